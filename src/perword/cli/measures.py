"""`perword measures`."""

from typing import Annotated

import typer

from perword.cli.options import SCORING, Output, Source, with_source
from perword.cli.outputs import check_outputs


@with_source(without=(*SCORING, "where", "critical", "alignment"))
def measures(
    source: Source,
    output: Output = None,
    by: Annotated[
        str,
        typer.Option(
            metavar="reading|type",
            help="A row per participant and word, or the means of each word type.",
        ),
    ] = "reading",
) -> None:
    """Compute eye-movement measures from fixations in time order."""
    from perword.api import reading_data
    from perword.tables import write_table

    check_outputs(source, output)
    write_table(reading_data.measures(source.name, by=by, **source.options), output)
