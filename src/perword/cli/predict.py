"""`perword predict`."""

from typing import Annotated

import typer

from perword.cli.options import OF_READINGS, Output, Source, with_source
from perword.cli.outputs import check_outputs

_UNUSED = ("predictors", "where", "critical", "context", "context_words", "trees", "no_cache")


@with_source(without=(*_UNUSED, *OF_READINGS))
def predict(
    source: Source,
    output: Output = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many words to list.")] = 10,
    candidate: Annotated[
        list[str] | None,
        typer.Option(metavar="WORD", help="A word to try after every text. Repeatable."),
    ] = None,
    candidates_from: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Each text's own candidate.")
    ] = None,
) -> None:
    """List the likeliest words after each text, or give the probabilities of candidates."""
    from perword.api import predicting
    from perword.tables import write_table

    check_outputs(source, output)
    table = predicting.predict(
        source.name,
        top=top,
        candidates=candidate or (),
        candidates_from=candidates_from,
        **source.options,
    )
    write_table(table, output)
