"""`perword compare`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from perword.cli import regression_options as shared
from perword.cli.options import Source, with_source
from perword.cli.outputs import check_outputs, deliver

Terms = list[str] | None


@with_source
def compare(
    source: Source,
    formula: shared.FormulaText,
    add: Annotated[
        Terms, Option(metavar="TERMS", help="Terms that the target gains. Repeatable.")
    ] = None,
    drop: Annotated[
        Terms, Option(metavar="TERMS", help="Terms that the target loses. Repeatable.")
    ] = None,
    smooth: Annotated[
        Terms, Option(metavar="TERM", help="A linear term to replace with a spline. Repeatable.")
    ] = None,
    candidate: Annotated[
        Terms,
        Option(metavar="[NAME=]TERMS", help="Terms to try in a target of their own. Repeatable."),
    ] = None,
    folds: Annotated[int, Option(metavar="N", help="0 skips cross-validation.")] = 10,
    folds_by: Annotated[
        str, Option(metavar="word|text|participant", help="What is held out whole; any column.")
    ] = "word",
    seed: Annotated[int, Option(metavar="N", help="For the folds, permutations and placebos.")] = 0,
    correction: Annotated[
        str, Option(metavar="holm|bonferroni|bh|none", help="Of p-values, across candidates.")
    ] = "holm",
    errors_by: Annotated[
        str | None, Option(metavar="COLUMN", help="Break the error down by this category.")
    ] = None,
    placebos: Annotated[
        int, Option(metavar="N", help="Rank the gain among N rotated copies of the predictor.")
    ] = 0,
    family: shared.Family = "gaussian",
    contrasts: shared.Contrasts = "treatment",
    weights: shared.Weights = None,
    unweighted: shared.Unweighted = False,
    by: shared.By = None,
    inference: shared.Inference = "auto",
    clusters: shared.Clusters = None,
    as_json: shared.AsJson = False,
    output: shared.Coefficients = None,
    table: Annotated[
        Path | None, Option(metavar="FILE", help="Write the tests, a row for each target.")
    ] = None,
    report: shared.Report = None,
) -> None:
    """Test a change to a formula, and measure its gain on held-out data."""
    from perword.api import regression

    check_outputs(source, output, table, report=report)
    result = regression.compare(
        source.name,
        formula,
        add,
        drop,
        smooth=smooth,
        candidates=candidate,
        folds=folds,
        folds_by=folds_by,
        seed=seed,
        correction=correction,
        errors_by=errors_by,
        placebos=placebos,
        family=family,
        contrasts=contrasts,
        weights=weights,
        unweighted=unweighted,
        by=by,
        inference=inference,
        clusters=clusters,
        where=source.where,
        predictors=source.predictors,
        **source.options,
    )
    deliver(result, as_json, report, {output: result.coefficients, table: result.table})
