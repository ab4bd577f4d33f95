"""`--where` and `--lags` for the commands that return rows rather than fit them."""

import dataclasses

import polars as pl

from perword.analysis.dataset import Dataset
from perword.errors import PerwordError, require_choice, whole_number
from perword.notes import note
from perword.predictors import Predictor

MOST_LAGS = 100


def annotated_where(
    dataset: Dataset, planned: dict[str, Predictor], where: str | None, by_word: bool, lags: int = 0
) -> tuple[Dataset, pl.Series | bool]:
    """The dataset with the `planned` columns, and which of its words or readings to keep.

    The condition is applied last, so every word serves as context and as a lag. A predictor that
    only the condition names is computed, and not added.
    """
    lags = whole_number("--lags", lags, 0, MOST_LAGS)
    if lags and not (planned or dataset.records):
        raise PerwordError("--lags repeats computed predictors. Name one, as in -p surprisal.")
    lagged = {
        f"{name}_lag{offset}": (name, offset)
        for name in {**dataset.records, **planned}
        for offset in range(1, lags + 1)
    }
    if where is None:
        return _with_lags(dataset.annotate(**planned), lagged), True

    from perword.analysis.exclusions import rows_meeting
    from perword.stats import Expression

    condition = Expression.parse(where).replace_strings(dataset.corpus.pseudonyms)
    dataset = dataset.matching_case(condition.columns)
    needed = dataset.plan(planned, condition.columns)
    rows = dataset.corpus.require_words() if by_word else dataset.readings
    assert rows is not None
    reaches_words = by_word or "position" in rows.columns
    known = rows.columns if by_word or not reaches_words else dataset.columns
    aliases = {name: role for name, role in dataset.corpus.aliases.items() if role in known}
    computed = [*needed, *lagged] if reaches_words else []
    for name in condition.columns:
        require_choice("column", name, [*known, *computed, *aliases])

    scored = _with_lags(dataset.annotate(**needed), lagged)
    words = scored.words if reaches_words else None
    if by_word:
        rows, words = scored.corpus.require_words(), None
    if words is not None:
        words = scored.corpus.aliased(words)
    kept = rows_meeting(condition, scored.corpus.aliased(rows), words)
    if not kept.any():
        note(f'no row meets --where "{condition}".')
    if hidden := needed.keys() - planned.keys():
        corpus = dataclasses.replace(
            scored.corpus, words=scored.corpus.require_words().drop(hidden)
        )
        records = {name: record for name, record in scored.records.items() if name not in hidden}
        scored = dataclasses.replace(scored, corpus=corpus, records=records)
    return scored, kept


def _with_lags(dataset: Dataset, lagged: dict[str, tuple[str, int]]) -> Dataset:
    """Add columns' values at earlier words, under names that R accepts."""
    if not lagged:
        return dataset

    from perword.analysis.spillover import joined
    from perword.stats import Shift

    words = dataset.corpus.require_words()
    shifts = {name: Shift(*origin) for name, origin in lagged.items()}
    for name in shifts.keys() & set(dataset.columns):
        raise PerwordError(f'{dataset.corpus.name} already has a column "{name}". Rename it.')
    earlier = joined(words, None, [], shifts.values())
    words = words.hstack([earlier[shift.name].alias(name) for name, shift in shifts.items()])
    return dataclasses.replace(dataset, corpus=dataclasses.replace(dataset.corpus, words=words))
