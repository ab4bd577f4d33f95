"""`perword new`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def new(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="A bundled study. Without one, list them.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Default: NAME.toml.")
    ] = None,
) -> None:
    """Copy a bundled study, to point at your own data or model."""
    from perword.study import bundle

    if name is None:
        for each, title in bundle.titles().items():
            print(f"{each:18}{title}")
    else:
        path = bundle.new(name, output)
        quoted = f'"{path}"' if " " in str(path) else path
        print(f"Wrote {path}. Edit it, then run: perword run {quoted}")
