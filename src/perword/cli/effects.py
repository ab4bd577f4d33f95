"""`perword effects`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from perword.cli import regression_options as shared
from perword.cli.options import Source, with_source
from perword.cli.outputs import check_outputs, deliver


def _text(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, show_default=False)


@with_source(without=("critical",))
def effects(
    source: Source,
    item: Annotated[str, _text("COLUMN", "What an item's versions share. Default: item.")] = "item",
    condition: Annotated[
        str, _text("COLUMN", "What tells them apart. Default: condition.")
    ] = "condition",
    baseline: Annotated[
        str | None, _text("VALUE", "The condition that the others are compared with.")
    ] = None,
    construction: Annotated[
        str | None, _text("COLUMN", "Kinds of item, each analysed by itself.")
    ] = None,
    critical: Annotated[
        str | None,
        _text("COLUMN", "Each text's critical word, its position, or a condition that it meets."),
    ] = None,
    after: Annotated[int, Option(metavar="N", help="Words to follow after the critical one.")] = 2,
    region: Annotated[
        str | None, _text("COLUMN", "Instead of --critical: the label of each word's region.")
    ] = None,
    fillers: Annotated[
        str | None, _text("CONDITION", "The rows on which the conversion to ms is fitted.")
    ] = None,
    conversion: Annotated[
        str | None, _text("SOURCE", "Fit it on this corpus or file, not on SOURCE's fillers.")
    ] = None,
    conversion_columns: Annotated[str | None, _text("ROLES", "--columns, for that file.")] = None,
    lags: Annotated[int, Option(metavar="N", help="Later words that a cost spills over to.")] = 3,
    controls: Annotated[
        str | None, _text("TERMS", "The conversion's other terms, as in a formula.")
    ] = None,
    measure: Annotated[str | None, _text("NAME", "rt, or an eye measure in ms.")] = None,
    convert: Annotated[
        list[str] | None,
        _text("COLUMN", "What to convert. Default: each -p, or surprisal. Repeatable."),
    ] = None,
    observed: Annotated[
        list[str] | None,
        _text("FILE", "Effects estimated elsewhere, overall or by item. Repeatable."),
    ] = None,
    inference: shared.Inference = "auto",
    as_json: shared.AsJson = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the table of effects.")
    ] = None,
    by_item: Annotated[Path | None, _text("FILE", "Write each item's effects.")] = None,
    report: shared.Report = None,
) -> None:
    """Predict differences between conditions in ms, beside the observed ones."""
    from perword.api import effects as api

    inputs = [name for name in (conversion, *(observed or [])) if name]
    check_outputs(source, output, by_item, inputs=inputs, report=report)
    result = api.effects(
        source.name,
        item=item,
        condition=condition,
        baseline=baseline,
        construction=construction,
        critical=critical,
        region=region,
        after=after,
        fillers=fillers,
        conversion=conversion,
        conversion_columns=conversion_columns,
        lags=lags,
        controls=controls,
        inference=inference,
        measure=measure,
        observed=observed,
        convert=convert or (),
        predictors=source.predictors,
        where=source.where,
        **source.options,
    )
    deliver(result, as_json, report, {output: result.table, by_item: result.by_item})
