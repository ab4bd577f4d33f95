"""`perword parse`."""

from pathlib import Path
from typing import Annotated

import typer

from perword.cli.options import OF_READINGS, SCORING, Source, with_source
from perword.cli.outputs import check_outputs

_FOR_PARSING = ("model", "parser", "action_beam", "word_beam", "fast_track", "device")
_UNUSED = ("where", "critical", *OF_READINGS, *(o for o in SCORING if o not in _FOR_PARSING))


@with_source(without=_UNUSED)
def parse(
    source: Source,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the trees here."),
    ] = None,
) -> None:
    """Write a grammar's best tree for each sentence, one to a line.

    If SOURCE is a file of trees, its tokens are parsed afresh and the bracket F1 is reported.
    """
    from perword.api import parsing

    check_outputs(source, other=output)
    parsing.write_trees(parsing.parse(source.name, **source.options), output)
