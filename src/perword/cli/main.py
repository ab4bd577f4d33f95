"""The `perword` command."""

import atexit
import gc
import importlib
import io
import sys
from typing import Annotated

import typer

from perword.errors import PerwordError
from perword.files import protect_inputs

# Each is a function of that name, in a module of that name.
COMMANDS = [
    "score",
    "fit",
    "compare",
    "effects",
    "run",
    "new",
    "demo",
    "measures",
    "check",
    "export",
    "corpora",
    "predict",
    "perplexity",
    "train",
    "parse",
    "cache",
]

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)
for _name in COMMANDS:
    _command = getattr(importlib.import_module(f"perword.cli.{_name}"), _name)
    app.command(_name, short_help=_command.__doc__.splitlines()[0])(_command)


def _print_version(asked: bool) -> None:
    if asked:
        import perword

        print(f"perword {perword.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Word-by-word predictors of reading difficulty, tested against human reading data."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake is a message and status 2, not a traceback."""
    # Searching the libraries' objects for garbage, on loading and at exit, takes half a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        # On Windows Typer expands wildcards, which only train wants, and would turn %% into %.
        with protect_inputs():
            app(arguments, prog_name="perword", windows_expand_args=sys.argv[1:2] == ["train"])
    except PerwordError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
