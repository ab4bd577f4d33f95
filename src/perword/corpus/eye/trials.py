"""The trials in a table of fixations: where each starts, and which words it covers."""

from functools import reduce
from operator import or_

import numpy as np
import polars as pl

from perword.corpus.division import first_row, repeated
from perword.corpus.eye.measures import Integers
from perword.corpus.problems import complain
from perword.corpus.table import Table
from perword.errors import PerwordError

TRIAL = ["participant", "text"]
LONGEST_TEXT, MOST_WORDS = 1_000_000, 100_000_000
_LONGEST_FIRST_SKIP = 30  # Words. A text first fixated beyond this continues another's numbering.


def _changes(*columns: pl.Series) -> Integers:
    """The first row, and those in which any of the columns differs from the row before."""
    differs = reduce(or_, (column[1:].ne_missing(column[:-1]) for column in columns))
    return np.append(0, differs.arg_true().to_numpy().astype(np.int64) + 1)


def constant_in_trials(column: pl.Series, starts: Integers) -> bool:
    """Whether a column changes only where a trial starts."""
    early = np.isin(_changes(column[:1000]), starts[:1000]).all()
    return bool(early and np.isin(_changes(column), starts).all())


def in_trial_order(table: Table) -> tuple[pl.DataFrame, Integers]:
    """The rows with each trial's together and in time order, and where each trial starts."""
    rows = table.rows
    starts = _changes(*rows.select(TRIAL))
    scattered = rows.select(TRIAL)[starts].hash_rows().n_unique() < len(starts)
    if table.has("trial") and (scattered or not constant_in_trials(rows["trial"], starts)):
        again = rows.filter(pl.col("trial") != pl.col("trial").first().over(TRIAL))
        for row in again.head(1).iter_rows(named=True):
            complain(
                f"{table.where(again)}: participant {row['participant']} reads text {row['text']} "
                "in a second trial. Name the columns that tell texts apart: --columns text=A+B."
            )
    order = ["fixation_index"] if table.has("fixation_index") else []
    if order and not scattered:
        backward = (rows["fixation_index"].cast(pl.Float64).diff() < 0).arg_true().to_numpy()
        order = [] if np.isin(backward, starts).all() else order
    if scattered and not (table.has("fixation_index") or table.has("trial")):
        _require_single_visits(table, rows[starts])
    if scattered or order:
        rows = rows.sort(first_row(rows, TRIAL), *order, maintain_order=True)
        starts = _changes(*rows.select(TRIAL))
    return rows, starts


def _require_single_visits(table: Table, runs: pl.DataFrame) -> None:
    """`runs` has the first row of each run of one trial. Participants may be interleaved."""
    text = pl.col("text")
    visits = runs.filter(text.ne_missing(text.shift()).over("participant"))
    if len(resumed := visits.filter(repeated(visits, TRIAL))):
        complain(
            f"{table.where(resumed)}: participant {resumed['participant'][0]} returns to text "
            f"{resumed['text'][0]}. If it is a second reading, give it its own `text`. If it is "
            "one trial, put its rows together or give --columns fixation_index=NAME."
        )


def extents(
    text: pl.Series, lowest: Integers, highest: Integers, stimuli: pl.DataFrame | None, source: str
) -> tuple[Integers, Integers]:
    """The first position and the number of words of each trial's text.

    Without stimuli, a text runs from 0 or 1 to the last word that anybody fixated. `lowest` and
    `highest` are the positions fixated in each trial; `highest` is negative if there are none.
    """
    if highest.max() < 0:
        raise PerwordError(f"{source} has no fixation on a word. Check its `position` column.")
    low, high = pl.col("low").min().over("text"), pl.col("high").max().over("text")
    trials = pl.LazyFrame({"text": text, "low": lowest, "high": highest})
    trials = trials.with_columns(low, high)
    low, high = pl.col("low"), pl.col("high")
    continues = (low > _LONGEST_FIRST_SKIP) & (high >= 0)
    first = pl.when(continues).then(low).otherwise(min(lowest.min(), 1))
    if stimuli is not None:
        position = pl.col("position")
        given = stimuli.lazy().group_by("text").agg(least=position.min(), most=position.max())
        trials = trials.join(given, on="text", how="left", maintain_order="left")
        first = (
            pl.when(pl.col("least").is_null())
            .then(first)
            .otherwise(pl.min_horizontal("least", low))
        )
        high = pl.max_horizontal("most", high)
    found = trials.select(first=first, size=(high - first + 1).clip(0)).collect()
    size = found["size"].to_numpy()
    if size.max() > LONGEST_TEXT or size.sum() > MOST_WORDS:
        raise PerwordError(
            f"{source} has positions up to {highest.max():,}. The limit is {LONGEST_TEXT:,} words "
            f"in a text and {MOST_WORDS:,} in all trials. `position` should count a text's words."
        )
    return found["first"].to_numpy(), size
