"""`perword corpora`."""

from typing import Annotated

import typer

from perword.cli.options import Output
from perword.errors import PerwordError


def corpora(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Show this corpus's files too.")
    ] = None,
    output: Output = None,
) -> None:
    """List the corpora known by name, with licence and citation."""
    from perword.corpus import catalogue
    from perword.tables import write_table

    if output is not None and name is not None:
        raise PerwordError("-o writes the table of all corpora. Leave out either it or the name.")
    if output is not None:
        write_table(catalogue.overview(), output)
    else:
        print(catalogue.describe(name))
