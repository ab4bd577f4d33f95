"""The columns that mean something to perword, and which of a file's columns play them."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import polars as pl

from perword.errors import PerwordError, require_choice

FIRST_PASS_TIMES = (
    "first_fixation",
    "single_fixation",
    "gaze_duration",
    "right_bounded",
    "go_past",
)
EYE_MEASURES = (
    *FIRST_PASS_TIMES,
    *("total_time", "skipped", "fixation_count"),
    *("regression_in", "regression_out", "saccade_in", "saccade_out"),
)
TIMES = ("rt", *FIRST_PASS_TIMES, "total_time")
LEAST_MILLISECONDS = 20  # A mean time below this is in seconds, or on some other scale.
RESPONSES = ("rt", *EYE_MEASURES)
IDENTIFIERS = ("participant", "text", "sentence", "line", "trial")
ROLES = (
    *IDENTIFIERS,
    "position",
    "word",
    "duration",
    "character",
    "fixation_index",
    "correct",
    *RESPONSES,
)
ALSO_BY_NAME = ("space_after", "accuracy", "excluded")  # Found in any letter case, as roles are.
DESIGN_NAMES = ("item", "condition", "region", "construction", "critical", "sentence", "line")
OF_STIMULI = ("text", "position", "word", "sentence", "space_after")

Columns: TypeAlias = dict[str, list[str]]
ColumnsOption: TypeAlias = str | Mapping[str, str | Sequence[str]] | None


def parse_columns(option: ColumnsOption, known: Sequence[str] | None = ROLES) -> Columns:
    """Read "text=item+condition,word=token", or a dictionary that says the same."""
    if isinstance(option, str):
        pairs = [pair.partition("=") for pair in option.split(",") if pair.strip()]
        option = {role.strip().lower(): names for role, _, names in pairs}
        if len(option) < len(pairs):
            raise PerwordError("Give each role once. To join columns, write text=item+condition.")
    columns = {}
    for role, names in (option or {}).items():
        if known is not None:
            require_choice("role", role, known)
        parts = [name.strip() for name in (names.split("+") if isinstance(names, str) else names)]
        if (
            not parts
            or not all(parts)
            or (len(parts) > 1 and role not in (*IDENTIFIERS, "fixation_index"))
        ):
            raise PerwordError(
                f"Name the column that plays `{role}`, as in --columns text=item+condition,"
                f"word=token. Only {', '.join(IDENTIFIERS)} may join several with +."
            )
        if len({name.casefold() for name in parts}) < len(parts):
            raise PerwordError(f"{role}={'+'.join(parts)} names a column twice. Name each once.")
        columns[role] = parts
    return columns


def present(columns: Columns, cells: pl.DataFrame) -> Columns:
    """The roles whose columns a table has, in any letter case, with the table's own spelling."""
    spelling = {name.casefold(): name for name in reversed(cells.columns)}
    return {
        role: [name if name in cells.columns else spelling[name.casefold()] for name in parts]
        for role, parts in columns.items()
        if all(name.casefold() in spelling for name in parts)
    }
