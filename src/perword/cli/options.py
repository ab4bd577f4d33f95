"""The argument and options that every command with a SOURCE shares."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from perword.errors import PerwordError

Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write the table here (.csv, .tsv, .xlsx or .parquet) instead of printing it.",
    ),
]
Lags = Annotated[
    int,
    typer.Option(metavar="N", help="Add each predictor at N earlier words, as NAME_lag1, ..."),
]


@dataclass(frozen=True)
class Source:
    """What the user named, not yet read."""

    name: str
    predictors: list[str]
    where: str | None
    options: dict[str, Any]
    """Those given, as keyword arguments of `perword.load`."""


@dataclass(frozen=True)
class _Option:
    name: str
    kind: type
    metavar: str | None
    help: str
    repeatable: bool = False
    flags: tuple[str, ...] = ()

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @property
    def parameter(self) -> inspect.Parameter:
        """Every value is collected, since Typer would silently keep only the last."""
        kind: Any = bool if self.kind is bool else list[self.kind]  # type: ignore[name-defined]
        help = f"{self.help} Repeatable." if self.repeatable else self.help
        option = typer.Option(*(self.flags or [self.flag]), metavar=self.metavar, help=help)
        annotation = Annotated[kind | None, option]
        return inspect.Parameter(self.name, _BY_NAME, default=None, annotation=annotation)

    def value(self, given: Any) -> Any:
        if self.repeatable or self.kind is bool:
            return given
        if len(set(given)) > 1:
            advice = _ON_REPEATS.get(self.name, "Give it once.")
            raise PerwordError(f"{self.flag} is given {len(given)} times. {advice}")
        return given[0]


_BY_NAME = inspect.Parameter.KEYWORD_ONLY
_ON_REPEATS = {
    "where": "Join the conditions with &.",
    "columns": "Join the roles with commas.",
    "model": """For several models, give each a column: -p 'a=surprisal(model="gpt2")'.""",
}
_SOURCE = inspect.Parameter(
    "source",
    _BY_NAME,
    annotation=Annotated[str, typer.Argument(metavar="SOURCE", help="A file or a corpus's name.")],
)
_SCORING = [
    _Option(
        "model",
        str,
        "NAME",
        "A Hugging Face name, a folder or an ARPA file. Default for English: gpt2.",
    ),
    _Option(
        "predictors",
        str,
        "PREDICTOR",
        "A column to compute, such as 'renyi=entropy(alpha=0.5)'.",
        repeatable=True,
        flags=("--predictor", "-p"),
    ),
    _Option(
        "context", str, "text|sentence", "What is read as a whole. Default: text, if it can be."
    ),
    _Option("context_words", int, "N", "The most words that the model has read before a word."),
    _Option(
        "trees",
        str,
        "FILE|corpus",
        "The text's trees, bracketed or CoNLL-U. A grammar then follows them.",
        repeatable=True,
    ),
    _Option("revision", str, "NAME", "A branch, tag or commit of the model, such as step1000."),
    _Option("verbatim", bool, None, "Show the model quotes and accents as they were typed."),
    _Option(
        "window", int, "N", "The most subwords read at once. Default: all that the model allows."
    ),
    _Option("restart_windows", bool, None, "Open every window with the start token."),
    _Option("overlap", int, "N", "The subwords that a window shares with the last. Default: half."),
    _Option("parser", str, "FOLDER", "An RNNG that finds the parses which a grammar scores."),
    _Option(
        "action_beam", int, "N", "The hypotheses that a grammar's search extends. Default: 100."
    ),
    _Option("word_beam", int, "N", "The parses that it keeps after each word. Default: 10."),
    _Option("fast_track", int, "N", "The best shifts kept at each step. Default: the word beam."),
    _Option("dtype", str, "float32|bfloat16", "The precision of the weights. Default: float32."),
    _Option("device", str, "NAME", "cpu, cuda or mps. By default a CUDA GPU, if there is one."),
]
_OF_READINGS = [
    _Option("alignment", str, "corrected|original", "For Natural Stories. Default: corrected."),
    _Option("skipped", str, "missing|zero", "The time of an unfixated word. Default: missing."),
    _Option("identifiers", bool, None, "Keep IP hashes, recruitment IDs and the like."),
    _Option("exclude", str, "RULE", "Readings to leave out, such as 'rt<100'.", repeatable=True),
]
_OTHERS = [
    _Option("language", str, "CODE", "The text's language, such as de. Needed unless English."),
    _Option("where", str, "CONDITION", "Rows to keep, after scoring and lags."),
    _Option(
        "critical",
        str,
        "COLUMN",
        "Each text's critical word or its position. Adds from_critical, which is 0 there.",
    ),
    _Option("data", str, "FOLDER", "Read the corpus from here instead of downloading it."),
    _Option("columns", str, "ROLES", "Which column is which: text=item+condition,word=token."),
    _Option("words", str, "FILE", "The stimuli, to be joined to the readings."),
    _Option("condition_columns", str, "A,B", "Columns that each hold a version of the item."),
    _Option("region_columns", str, "A,B", "Columns that each hold a region of the text."),
    _Option(
        "split", str, "PATTERN", "Divide a column: 'Type={item}_{condition}'.", repeatable=True
    ),
    _Option("sheet", str, "NAME", "The sheet of a workbook."),
    _Option("encoding", str, "NAME", "The file's encoding, if it is detected wrongly."),
    _Option("no_cache", bool, None, "Neither reuse nor keep results."),
]
SCORING = tuple(option.name for option in _SCORING)
"""The options that say what to compute for each word, and with which model."""
OF_READINGS = tuple(option.name for option in _OF_READINGS)
"""The options that mean nothing to a command that reads only the words."""


def with_source(
    command: Callable[..., None] | None = None, *, without: tuple[str, ...] = ()
) -> Any:
    """Give a command the shared options, which it receives as its parameter `source: Source`."""
    if command is None:
        return functools.partial(with_source, without=without)
    shared = [
        option for option in (*_SCORING, *_OTHERS, *_OF_READINGS) if option.name not in without
    ]

    @functools.wraps(command)
    def run(source: str, **arguments: Any) -> None:
        values = {option: arguments.pop(option.name) for option in shared}
        given = {option.name: option.value(value) for option, value in values.items() if value}
        if given.pop("no_cache", False):
            given["cache"] = False
        predictors, where = given.pop("predictors", []), given.pop("where", None)
        command(source=Source(source, predictors, where, given), **arguments)

    own = [
        parameter.replace(kind=_BY_NAME)
        for parameter in inspect.signature(command).parameters.values()
        if parameter.name != "source"
    ]
    parameters = [_SOURCE, *own, *(option.parameter for option in shared)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
