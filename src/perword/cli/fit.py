"""`perword fit`."""

from typing import Annotated

from typer import Option

from perword.cli import regression_options as shared
from perword.cli.options import Source, with_source
from perword.cli.outputs import check_outputs, deliver


@with_source
def fit(
    source: Source,
    formula: shared.FormulaText,
    family: shared.Family = "gaussian",
    reml: Annotated[bool, Option("--reml", help="REML instead of maximum likelihood.")] = False,
    contrasts: shared.Contrasts = "treatment",
    weights: shared.Weights = None,
    unweighted: shared.Unweighted = False,
    by: shared.By = None,
    inference: shared.Inference = "auto",
    clusters: shared.Clusters = None,
    as_json: shared.AsJson = False,
    output: shared.Coefficients = None,
    report: shared.Report = None,
) -> None:
    """Fit a linear, mixed, binomial or smooth regression."""
    from perword.api import regression

    check_outputs(source, output, report=report)
    result = regression.fit(
        source.name,
        formula,
        family=family,
        reml=reml,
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
    deliver(result, as_json, report, {output: result.coefficients})
