"""`perword perplexity`."""

from typing import Annotated

import typer

from perword.cli.options import OF_READINGS, Output, Source, with_source
from perword.cli.outputs import check_outputs


@with_source(without=("predictors", *OF_READINGS))
def perplexity(
    source: Source,
    output: Output = None,
    by_text: Annotated[bool, typer.Option("--by-text", help="Give a row for each text.")] = False,
) -> None:
    """Give a model's perplexity on the texts, per word and per subword."""
    from perword.api import scoring
    from perword.tables import write_table

    check_outputs(source, output)
    table = scoring.perplexity(source.name, by_text=by_text, where=source.where, **source.options)
    write_table(table, output)
