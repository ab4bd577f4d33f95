"""Listing, checking and exporting reading data, and computing eye measures."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl

from perword import corpus
from perword.api.options import check_options
from perword.corpus import EYE_MEASURES, catalogue
from perword.corpus.eye.word_types import word_type_means
from perword.corpus.problems import collecting
from perword.errors import PerwordError, require_choice
from perword.notes import note

if TYPE_CHECKING:
    from perword.analysis.checks import Check
    from perword.analysis.dataset import Specs


def corpora() -> pl.DataFrame:
    """The corpora known by name, with licence, citation and the layouts tried on real files."""
    return catalogue.overview()


def export(
    source: Any,
    predictors: "Specs" = (),
    *,
    lags: int = 0,
    where: str | None = None,
    **options: Any,
) -> pl.DataFrame:
    """A row per reading, with the columns and predictors of its word.

    Excluded readings stay, with the reason in `excluded`. `lags` adds each computed predictor's
    values at that many earlier words, as `surprisal_lag1` and so on. `options` are as for
    `perword.load`.
    """
    from perword.analysis.selection import annotated_where
    from perword.api.loading import load

    dataset = load(source, **options)
    if not predictors and options.get("model"):
        predictors = ["surprisal"]
    planned, readings = dataset.plan(predictors), dataset.readings
    # Readings of whole sentences have no place for a word's predictors.
    by_word = readings is None or (bool(planned or dataset.records) and "position" not in readings)
    dataset, kept = annotated_where(dataset, planned, where, by_word, lags)
    table = (dataset.corpus.require_words() if by_word else dataset.corpus.table()).filter(kept)
    table = table.drop(dataset.corpus.personal_columns, strict=False)
    if "excluded" in table.columns and (count := table["excluded"].count()):
        note(f"{count:,} rows have a reason in `excluded`. Leave them out before you analyse.")
    return table


def check(
    source: Any, predictors: "Specs" = (), *, where: str | None = None, **options: Any
) -> "Check":
    """What was read, and anything that looks wrong. `options` are as for `perword.load`.

    The alignment of times with words is tested against the first of `predictors`: by default
    surprisal if a model is named, and length if not.
    """
    from perword.analysis.checks import examine
    from perword.analysis.selection import annotated_where
    from perword.api.loading import load

    with collecting() as problems:
        dataset = load(source, **options)
    if where is not None and dataset.readings is None:
        raise PerwordError(
            f"--where chooses readings to check, and {dataset.corpus.name} has none."
        )
    name, planned = None, {}
    if dataset.words is not None and (dataset.readings is not None or dataset.corpus.trees.given):
        default = "surprisal" if dataset.model or "surprisal" in dataset.columns else "length"
        planned = dataset.plan(predictors, [] if predictors else [default])
        name = next(iter(planned), default) if dataset.readings is not None else None
    dataset, kept = annotated_where(dataset, planned, where, by_word=False)
    examined = dataset.corpus
    if examined.readings is not None:
        examined = replace(examined, readings=examined.readings.filter(kept))
    return examine(examined, problems, name, hidden=() if predictors else planned)


def measures(source: Any, *, by: str = "reading", **options: Any) -> pl.DataFrame:
    """Eye measures from fixations in time order.

    Args:
        by: `"reading"` for a row per participant and word, `"type"` for means by word type.
        options: `columns`, `words`, `skipped`, `exclude` and the others that say how to read.
    """
    require_choice("unit of measures", by, ("reading", "type"))
    check_options(options, corpus.load)
    read = corpus.load(source, fixations=True, **options)
    table = read.table().drop(read.personal_columns, strict=False)
    if not set(EYE_MEASURES) & set(table.columns):
        raise PerwordError(f"{read.name} has no fixations or eye measures.")
    if by == "type":
        read.require_words()
        if "word" not in table.columns:
            raise PerwordError(f"Means by type need a row per word, which {read.name} lacks.")
        return word_type_means(table.filter(pl.col("excluded").is_null()))
    if "participant" in table.columns and "total_time" in table.columns:
        table = table.with_columns(pl.col("total_time").fill_null(0))
    if "excluded" in table.columns and not (options.get("exclude") or table["excluded"].count()):
        table = table.drop("excluded")
    first = [
        name for name in ("participant", "text", "position", "word", *EYE_MEASURES) if name in table
    ]
    return table.select(*first, *(name for name in table.columns if name not in first))
