"""Differences between conditions: those that a predictor implies, and those that readers show."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

from perword import corpus
from perword.analysis.dataset import Dataset, Specs
from perword.analysis.effects.design import Design
from perword.analysis.effects.estimation import estimate, plan
from perword.analysis.effects.fillers import own_fillers
from perword.analysis.effects.matching import require_alike
from perword.api.effects_result import EffectsResult
from perword.api.loading import load
from perword.corpus import catalogue
from perword.corpus.roles import ColumnsOption
from perword.errors import PerwordError
from perword.notes import note

DEFAULT_CONVERSION = "natural-stories"


def effects(
    source: Any,
    *,
    item: str = "item",
    condition: str = "condition",
    baseline: str | None = None,
    construction: str | None = None,
    critical: str | None = None,
    region: str | None = None,
    after: int = 2,
    fillers: str | None = None,
    conversion: Any = None,
    conversion_columns: ColumnsOption = None,
    lags: int = 3,
    controls: str | None = None,
    inference: str = "auto",
    measure: str | None = None,
    observed: Any = None,
    convert: str | Sequence[str] = (),
    predictors: Specs = (),
    where: str | None = None,
    **options: Any,
) -> EffectsResult:
    """Predict the differences between conditions in ms, and set the observed ones beside them.

    Args:
        source: The items, each version a text, with or without reading times.
        item, condition, construction: Columns. A column named `construction` is used unasked.
        baseline: The condition that the others are compared with.
        critical: A column with each text's critical word or its position, or a condition that
            the word meets. That word and the `after` that follow are the regions.
        region: Instead of `critical`, a column that labels the words' regions.
        fillers: A condition on the rows that the conversion to ms is fitted on. By default, the
            texts that some column labels `filler`.
        conversion: Other reading times to fit it on. `conversion_columns` is their `columns`.
            For English items without fillers it is Natural Stories.
        lags: The number of later words that a word's cost spills over to.
        controls: The conversion's other terms, as in a formula.
        inference: For the conversion's intervals, as in `fit`.
        measure: `rt`, or an eye measure in ms.
        observed: One or two tables of effects estimated elsewhere, overall and by item.
        convert: The columns to convert. By default `predictors`, or else surprisal.
        where: A condition on the items and their readings.
        options: As for `perword.load`.
    """
    design = Design(
        item=item,
        condition=condition,
        baseline=None if baseline is None else str(baseline),
        construction=construction,
        critical=critical,
        region=region,
        after=after,
        where=where,
        measure=measure,
        fillers=fillers,
        lags=lags,
        controls=controls,
        inference=inference,
    )
    for_corpora = {} if _is_corpus(source) else _taken(options, "data", "alignment")
    items = load(source, **options)
    if conversion is None:
        design = dataclasses.replace(design, fillers=fillers or own_fillers(items.corpus))
        conversion = None if design.fillers else _default_conversion(items)
    others = _conversion_data(items, conversion, conversion_columns, for_corpora, options)
    chosen = tuple([convert] if isinstance(convert, str) else convert)
    design = dataclasses.replace(
        design, convert=tuple(dict.fromkeys(chosen or items.plan(predictors) or ["surprisal"]))
    )
    tables = observed if isinstance(observed, list | tuple) else [observed] * (observed is not None)
    planned = plan(items, others, design, [_estimates(table, options) for table in tables])

    for_items = items.plan(predictors, design.convert)
    for_others = others.plan(predictors, planned.columns(others))
    planned.check(items, others, list(for_items), list(for_others))
    if others is items:
        items = others = items.annotate(**for_others)
    else:
        items, others = items.annotate(**for_items), others.annotate(**for_others)
        if not chosen:
            require_alike(items, others, design.convert)
    return EffectsResult(estimate(items, others, planned), items)


def _is_corpus(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and catalogue.names_corpus(source)


def _taken(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}


def _default_conversion(items: Dataset) -> str:
    if items.language != "en":
        raise PerwordError(
            "The conversion to ms needs reading times in the items' language. Say which texts are"
            " fillers with --fillers, or give --conversion a file or corpus."
        )
    note(
        f'no text with times is labelled "filler", so the conversion is fitted on'
        f" {DEFAULT_CONVERSION}. Choose other data with --fillers or --conversion."
    )
    return DEFAULT_CONVERSION


def _conversion_data(
    items: Dataset,
    source: Any,
    columns: ColumnsOption,
    for_corpora: dict[str, Any],
    options: dict[str, Any],
) -> Dataset:
    """It is scored as the items are. A corpus has exclusions of its own, and a file the items'."""
    if source is None or isinstance(source, Dataset):
        for name in [*for_corpora, *["conversion-columns"] * bool(columns)]:
            raise PerwordError(f"--{name} needs a --conversion that is yet to be read.")
        if source is None:
            return items
        other = source
    else:
        shared = ["skipped"] if _is_corpus(source) else ["skipped", "exclude", "language"]
        given = {name: options[name] for name in shared if name in options}
        other = Dataset(
            corpus.load(source, columns=columns, cache=items.cache, **for_corpora, **given)
        )
    return dataclasses.replace(items, corpus=other.corpus, records=other.records)


def _estimates(source: Any, options: dict[str, Any]) -> corpus.Corpus:
    return corpus.load(source, cache=options.get("cache", True))
