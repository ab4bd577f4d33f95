"""Reducing an eye tracker's table to one eye's fixations, in an order that can be trusted."""

import re
from dataclasses import replace

import polars as pl
import polars.selectors as cs

from perword.corpus.division import repeated
from perword.corpus.eye.trials import TRIAL
from perword.corpus.problems import complain
from perword.corpus.table import Table, with_roles
from perword.notes import note

_EYE = re.compile(r"(.*[\W_])?eye([\W_]?(used|tracked|side))?", re.IGNORECASE)
_BOTH_EYES = r"^(b|both|bino.*|lr|average|mean|ou)$"
_FIXATION = r"(?i)^e?fix(ation)?s?( [lr])?$"
_OTHER_EVENT = r"(?i)^e?(sacc?(ade)?s?|blinks?)( [lr])?$"
_ORDER = re.compile(
    r"(current.)?fix(ation)?.?(start|onset|begin|order|index|idx|id|n|nr|no|num|number)"
    r"(.?(time|ms))?|(start|begin|st?).?(time|ms)|onset(.?(time|ms))?|(t|time).?(start|onset)"
    r"|time(.?stamp)?",
    re.IGNORECASE,
)
_SAMPLE_ROWS = 2000


def select_fixations(table: Table) -> Table:
    """Leave out saccades, blinks and a second eye, and find the column that orders the rest."""
    table = _with_order(_drop_second_eye(_drop_other_events(table)))
    if table.has("fixation_index"):
        key = [*_get_trial_key(table), "fixation_index"]
        rows = table.rows.drop_nulls("fixation_index")
        if len(again := rows.filter(repeated(rows, key))):
            complain(
                f"{table.where(again)}: fixation {again['fixation_index'][0]} appears again in its "
                f"trial ({len(again):,} such rows). Give a row for each fixation, not each sample."
            )
    return table


def _get_trial_key(table: Table) -> list[str]:
    return [*TRIAL, *["trial"] * table.has("trial")]


def _drop_other_events(table: Table) -> Table:
    sample = table.rows.head(_SAMPLE_ROWS).drop("word", "sentence", *TRIAL, strict=False)
    for column in sample.select(cs.string() | cs.enum()):
        kinds, is_named = column.unique().cast(pl.String), "event" in column.name.lower()
        pattern = f"{_FIXATION}|^f$" if is_named else _FIXATION
        if kinds.str.contains(pattern).any() and (
            is_named or kinds.str.contains(_OTHER_EVENT).any()
        ):
            rows = table.rows.filter(pl.col(column.name).cast(pl.String).str.contains(pattern))
            if count := len(table.rows) - len(rows):
                note(f"{table.name}: {count:,} rows that are no fixations were left out.")
                return replace(table, rows=rows.drop(column.name))
    return table


def _drop_second_eye(table: Table) -> Table:
    for eyes in (it for it in table.rows if _EYE.fullmatch(it.name) and it.n_unique() > 1):
        label = pl.col(eyes.name).cast(pl.String).str.normalize("NFKC").str.to_lowercase()
        label = label.str.strip_suffix(".").replace({"l": "left", "r": "right"})
        eye = pl.when(~label.str.contains(_BOTH_EYES)).then(label)
        first_eye = eye.drop_nulls().first().over(_get_trial_key(table))
        rows = table.rows.filter((eye == first_eye).fill_null(True))
        if count := len(table.rows) - len(rows):
            note(
                f"{table.name} has both eyes. Each trial keeps the eye of its first row, and "
                f"{count:,} fixations of the other were left out."
            )
            return replace(table, rows=rows)
    return table


def _with_order(table: Table) -> Table:
    """A start time or a counter orders the fixations, unless it is one of a trial or of a word."""
    key = _get_trial_key(table)
    for name, dtype in () if table.has("fixation_index") else table.rows.schema.items():
        if not (_ORDER.fullmatch(name) and dtype.is_numeric()):
            continue
        steps = table.rows.select(pl.col(name).cast(pl.Float64).diff().over(key)).to_series()
        restarts_by_word = (
            table.has("position")
            and repeated(table.rows, [*key, name]).any()
            and not repeated(table.rows, [*key, "position", name]).any()
        )
        if (steps != 0).any() and not restarts_by_word:
            if (steps < 0).any():
                note(f"{table.name}: the fixations were put in the order of `{name}`.")
            return with_roles(table, {"fixation_index": [name]})
    return table
