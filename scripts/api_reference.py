"""Write docs/api.md from the docstrings and the commands' help: python scripts/api_reference.py

The section "Objects" is written in the page itself, and is kept as it stands.
"""

import collections
import inspect
import re
import textwrap
from pathlib import Path

import typer

import perword as pw
from perword import corpus
from perword.cli.main import app
from perword.predictors import PREDICTORS

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
SHARED_BY = 5  # An option of so many commands is described once.
HEAD = """# API reference

[Functions](#functions), [predictors](#predictors), [objects](#objects) and [commands](#commands).
`python scripts/api_reference.py` writes all but the objects from the source.

A `source` is a [corpus](corpora.md) by name, a [file](files.md), a polars or pandas frame, a
list of texts, or a [`Dataset`](#dataset). Tables are returned as polars frames."""


def table(header, rows):
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows]
    lines = [header, ["---"] * len(header), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if cells else ""


def call(name, function):
    """The signature, without its types."""
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return name + str(inspect.Signature(bare)).replace("'", '"')


def function_blocks(name, function):
    text, _, rest = inspect.getdoc(function).partition("\n\nArgs:\n")
    arguments, _, after = rest.partition("\n\n")
    entries = re.findall(r"^    (\w[\w, ]*): (.*(?:\n        .*)*)", arguments, re.MULTILINE)
    rows = [(re.sub(r"\w+", r"`\g<0>`", names), meaning) for names, meaning in entries]
    lines = textwrap.fill(call(f"pw.{name}", function), 100, subsequent_indent="    ")
    blocks = [f"### `{name}`", f"```\n{lines}\n```", text, table(["Argument", "Meaning"], rows)]
    if function is pw.load:
        own = {*inspect.signature(pw.load).parameters}
        others = [f"`{n}`" for n in inspect.signature(corpus.load).parameters if n not in own]
        said = f"The reading options are {', '.join(others)}. See [files.md](files.md)."
        blocks.append(textwrap.fill(said, 120))
    return [*blocks, after]


def option_row(option):
    if option.param_type_name == "argument":
        return f"`{option.metavar or option.name.upper()}`", option.help or ""
    value = "" if option.is_flag else f" {option.metavar or option.name.upper()}"
    unsaid = option.default and not option.is_flag and "Default" not in option.help
    default = f" Default: {option.default}." if unsaid else ""
    return f"`{', '.join(option.opts)}{value}`", option.help + default


def flag(row):
    return re.match(r"`[^ ,`]+", row[0])[0] + "`"


def command_blocks():
    commands = typer.main.get_command(app).commands
    rows = {name: list(map(option_row, command.params)) for name, command in commands.items()}
    counts = collections.Counter(row for own in rows.values() for row in own)
    shared = [row for row, count in counts.items() if count >= SHARED_BY]
    blocks = ["### Shared options", table(["Option", "Meaning"], shared)]
    for name, own in rows.items():
        blocks += [f"### `perword {name}`", commands[name].help]
        blocks.append(table(["Option", "Meaning"], [row for row in own if row not in shared]))
        has = [flag(row) for row in shared if row in own]
        lacks = [flag(row) for row in shared if flag(row) not in map(flag, own)]
        if len(has) > len(lacks):
            but = f", except {', '.join(lacks)}" * bool(lacks)
            blocks.append(f"It takes the [shared options](#shared-options){but}.")
        elif has:
            blocks.append(f"Of the [shared options](#shared-options), it takes {', '.join(has)}.")
    return blocks


def page():
    public = {name: getattr(pw, name) for name in pw.__all__}
    functions = {name: it for name, it in sorted(public.items()) if inspect.isfunction(it)}
    predictors = [
        (f"`{call(f'pw.{name}', kind)}`", inspect.getdoc(kind).split("\n\n")[0])
        for name, kind in PREDICTORS.items()
    ]
    blocks = [
        HEAD,
        "## Functions",
        *(block for name, it in functions.items() for block in function_blocks(name, it)),
        "## Predictors",
        "[predictors.md](predictors.md) defines each, with its options.",
        table(["Predictor", "Is"], predictors),
        re.search(r"## Objects\n.*?(?=\n\n## )", PAGE.read_text("utf-8"), re.DOTALL)[0],
        "## Commands",
        "Tables go to standard output as CSV unless `-o` names a file, and notes go to standard "
        "error. A mistake\nexits with status 2. `perword --version` prints the version.",
        *command_blocks(),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
