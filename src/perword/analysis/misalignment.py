"""Finding reading times that are filed under a neighbouring word."""

import numpy as np
import polars as pl

from perword.text import with_layout
from perword.text.words import KEY

LEAST_WORDS = 200
LEAST_T = 4.0  # Large, because many texts and readers are tested and neighbours are correlated.
_OFFSETS = {"next": -1, "own": 0, "previous": 1, "second_previous": 2}


def against_predictor(
    words: pl.DataFrame, readings: pl.DataFrame, time: str, predictor: str
) -> list[str]:
    """Look for times that follow the predictor of the wrong word, overall and text by text.

    A reader cannot be slowed much by a word not yet read. Spillover makes the previous word
    matter in self-paced reading, so only eye movements can show a shift in that direction.
    """
    table = _with_neighbours(words, predictor).join(_word_means(readings, time), on=KEY)
    if direction := _direction(table, time):
        offset = "next" if direction == "earlier" else "previous"
        follows, own = (table.select(pl.corr("mean", name)).item() for name in (offset, "own"))
        return [
            f"Readings look shifted by one word: {time} correlates {follows:.2f} with the "
            f"{predictor} of the {offset} word, and {own:.2f} with that of the word itself. "
            f"Each time seems to be filed one word {direction} than it belongs."
        ]
    texts = table.filter(pl.len().over("text") >= LEAST_WORDS).partition_by("text")
    return [
        f"Text {text['text'][0]} looks shifted by one word: by {predictor}, each {time} seems to "
        f"be filed one word {direction} than it belongs."
        for text in texts
        if (direction := _direction(text, time))
    ]


def _word_means(readings: pl.DataFrame, time: str) -> pl.DataFrame:
    return readings.group_by(KEY).agg(mean=pl.col(time).log().mean())


def _with_neighbours(words: pl.DataFrame, predictor: str) -> pl.DataFrame:
    """Words inside sentences, since wrap-up would pass for an effect of the next word."""
    value = pl.col(predictor).cast(pl.Float64)
    laid = with_layout(words).sort(KEY)
    neighbours = {
        name: pl.when(pl.col("position").diff(offset) == offset)
        .then(value.shift(offset))
        .over("text")
        for name, offset in _OFFSETS.items()
    }
    inside = (pl.col("sentence").shift(-1) == pl.col("sentence")).over("text")
    return laid.select(*KEY, inside=inside, **neighbours).filter("inside").drop_nulls()


def _direction(table: pl.DataFrame, time: str) -> str | None:
    if len(table) < LEAST_WORDS:
        return None
    centred = table.select(
        pl.col("mean", *_OFFSETS) - pl.col("mean", *_OFFSETS).mean().over("text")
    )
    y, x = centred["mean"].to_numpy(), centred.select(*_OFFSETS).to_numpy()
    inverse = np.linalg.pinv(x.T @ x)
    slopes = inverse @ x.T @ y
    errors = np.sqrt(np.diag(inverse) * np.var(y - x @ slopes))
    following, own, previous, _ = slopes
    if following > LEAST_T * errors[0] and following > max(own, previous) / 2:
        return "earlier"
    if time != "rt" and previous > LEAST_T * errors[2] and previous > 2 * own:
        return "later"
    return None


def against_other_readers(readings: pl.DataFrame, time: str) -> list[str]:
    """Look for a reader whose times follow the others' times on the neighbouring word."""
    log = pl.col(time).log()
    own = readings.select("participant", *KEY, own=log - log.mean().over("participant", "text"))
    totals = (
        own.group_by(KEY).agg(total=pl.sum("own"), readers=pl.len()).filter(pl.col("readers") > 4)
    )
    own = own.join(totals, on=KEY).with_columns(
        others=(pl.col("total") - pl.col("own")) / (pl.col("readers") - 1)
    )
    own = own.sort("participant", *KEY)
    trial_goes_on = {
        step: (pl.col("position").diff(step) == step)
        & (pl.col("text").shift(step) == pl.col("text"))
        for step in (1, -1)
    }
    fits = (
        own.with_columns(
            before=pl.when(trial_goes_on[1]).then(pl.col("others").shift(1)),
            after=pl.when(trial_goes_on[-1]).then(pl.col("others").shift(-1)),
        )
        .drop_nulls()
        .group_by("participant", maintain_order=True)
        .agg(
            *(pl.corr("own", name).alias(name) for name in ("others", "before", "after")), pl.len()
        )
    )
    lead = pl.max_horizontal("before", "after") - pl.col("others")
    shifted = fits.fill_nan(None).filter(lead > 0.15, lead > LEAST_T * (2 / pl.col("len")).sqrt())
    return [
        f"Participant {row['participant']} looks shifted by one word: their {time} correlates "
        f"{max(row['before'], row['after']):.2f} with the others' on the "
        f"{'previous' if row['before'] > row['after'] else 'next'} word, and "
        f"{row['others']:.2f} on the same word."
        for row in shifted.iter_rows(named=True)
    ]
