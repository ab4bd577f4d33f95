"""Fitting and comparing models on a dataset."""

from contextlib import suppress
from dataclasses import replace

import polars as pl

from perword import stats
from perword.analysis.changes import Change
from perword.analysis.coding import nest_within_texts
from perword.analysis.controls import find_rotated_columns, plan_subword_control, run_placebos
from perword.analysis.dataset import Dataset, Specs
from perword.analysis.outcome import Analysis
from perword.analysis.request import Request
from perword.analysis.rows import Rows, check_request, regression_rows
from perword.predictors import Predictor
from perword.stats.comparing import IdenticalModelsError


def run_fit(dataset: Dataset, predictors: Specs, request: Request) -> Analysis:
    dataset, request = _resolve_names(dataset, request)
    dataset = dataset.annotate(**_plan(dataset, predictors, request))
    request, rows = _build_rows(dataset, request)
    fit = stats.fit(
        rows.frame,
        request.formulas[0],
        reml=request.reml,
        inference=rows.inference,
        **_options(request, rows),
    )
    return Analysis(dataset, request, rows, fit)


def run_comparison(
    dataset: Dataset,
    predictors: Specs,
    request: Request,
    changes: list[Change],
    folds: int,
    seed: int,
    correction: str,
) -> Analysis:
    """Compare the first of the request's formulas with each of the others."""
    dataset, request = _resolve_names(dataset, request)
    planned, controls = _plan(dataset, predictors, request), {}
    for change, target in zip(changes, request.formulas[1:], strict=True):
        if request.placebos:
            find_rotated_columns(request, target)
        if control := plan_subword_control(
            request, target, change, {**dataset.predictors, **planned}
        ):
            controls[change.name] = control
    counts = {name: it for control in controls.values() for name, it in control.counts.items()}
    missing = {name: it for name, it in counts.items() if name not in dataset.columns}
    dataset = dataset.annotate(**planned, **missing)

    def compare(request: Request, names: list[str]) -> Analysis:
        request, rows = _build_rows(dataset, request)
        base, *targets = request.formulas
        comparisons = stats.compare(
            rows.frame,
            base,
            dict(zip(names, targets, strict=True)),
            units=rows.word_key,
            groups=[request.fold_column] if request.fold_column else (),
            folds=folds,
            seed=seed,
            correction=correction,
            conventions=request.conventions,
            inference=rows.inference,
            **_options(request, rows),
        )
        return Analysis(
            dataset, request, rows, comparisons[0].base, comparisons, changes, seed=seed
        )

    analysis = compare(request, [change.name for change in changes])
    request, rows, comparisons = analysis.request, analysis.rows, analysis.comparisons
    words, given_subwords = dataset.words, {}
    for name, control in controls.items():
        # A count that never varies explains nothing, and one that is collinear leaves no model.
        if words is not None and all(
            words[it].drop_nulls().n_unique() > 1 for it in control.counts
        ):
            with suppress(IdenticalModelsError):
                (given_subwords[name],) = compare(control.request, [name]).comparisons
    return replace(
        analysis,
        errors=_errors(comparisons, rows.frame, request) if request.category else None,
        given_subwords=given_subwords,
        placebos={
            comparison.name: run_placebos(
                comparison, rows, request, seed, **_options(request, rows)
            )
            for comparison in comparisons
            if request.placebos
        },
    )


def _resolve_names(dataset: Dataset, request: Request) -> tuple[Dataset, Request]:
    """Match columns in any letter case, and put pseudonyms in place of identifiers."""
    if request.where and (pseudonyms := dataset.corpus.pseudonyms):
        request = replace(request, where=request.where.replace_strings(pseudonyms))
    return dataset.matching_case(request.columns), request


def _plan(dataset: Dataset, predictors: Specs, request: Request) -> dict[str, Predictor]:
    """Return the columns to compute, once the request is known to be possible."""
    aliases = dataset.corpus.aliases
    planned = dataset.plan(predictors, [name for name in request.columns if name not in aliases])
    dataset.require_model_used(planned, request.columns)
    check_request(dataset.corpus, request, list(planned))
    return planned


def _build_rows(dataset: Dataset, request: Request) -> tuple[Request, Rows]:
    request, notes = nest_within_texts(dataset.corpus, request)
    rows = regression_rows(dataset.corpus, request)
    return request, replace(rows, notes=[*notes, *rows.notes])


def _options(request: Request, rows: Rows) -> dict:
    return {
        "family": request.family,
        "contrasts": request.contrasts,
        "weights": rows.weights,
        "keys": rows.keys,
    }


def _errors(
    comparisons: list[stats.Comparison], frame: pl.DataFrame, request: Request
) -> pl.DataFrame:
    """Each target against the baseline; and of just two, the second against the first."""
    categories, least = frame[str(request.category)], request.category_rows
    pairs: list = [(comparison, None) for comparison in comparisons]
    if len(comparisons) == 2:
        pairs.append((comparisons[1], comparisons[0]))
    return pl.concat(
        stats.breakdown(target, categories, against=rival, min_rows=least).select(
            pl.lit(target.name).alias("target"),
            pl.lit(rival.name if rival else "baseline").alias("against"),
            pl.all(),
        )
        for target, rival in pairs
    )
