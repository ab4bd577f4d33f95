"""Whether a regression's rows are words, readings, or just the rows of a table."""

from dataclasses import dataclass

import polars as pl

from perword.analysis.request import Request
from perword.analysis.spillover import varying
from perword.errors import PerwordError
from perword.text.words import KEY


@dataclass(frozen=True)
class Unit:
    name: str  # "word", "reading", "trial" or "row"
    reason: str  # a sentence for the user
    averaged: bool = False
    varying: tuple[str, ...] = ()  # the columns of which averaging takes the mean


def choose_unit(table: pl.DataFrame, request: Request, participant: list[str]) -> Unit:
    """Average by word unless the user, or the meaning of the model, requires single readings.

    `participant` lists the names that the reader's column goes by.
    """
    if not all(key in table for key in KEY):
        if request.by == "word":
            raise PerwordError(
                "--by word needs to know each row's word, but the table lacks a text or position"
                " column. Name them, as in --columns text=item,position=word_number."
            )
        return Unit("row", "The table's rows are used as they are.")
    if "participant" not in table and table.n_unique(KEY) == table.height:
        return Unit("word", "The table has one row for each word.")
    if request.by == "reading":
        return Unit("reading", "Each reading is a row, as --by reading asks.")

    differing = tuple(varying(table, request.modelled))
    lost = _lost_by_averaging(table, request, differing)
    if request.by == "word":
        if lost:
            raise PerwordError(f"Cannot average by word, because {lost}. Use --by reading.")
        return Unit("word", "Readings are averaged by word, as --by word asks.", True, differing)
    if named := [name for name in participant if name in request.modelled]:
        return Unit("reading", f"Each reading is a row, because the analysis names {named[0]}.")
    # A mean can be taken of trial order, say, but its slope would answer another question.
    blurred = [_differs(name) for name in differing if name not in request.responses]
    if reason := lost or next(iter(blurred), None):
        return Unit("reading", f"Each reading is a row, because {reason}.")
    return Unit(
        "word", "Readings are averaged by word; --by reading keeps them apart.", True, differing
    )


def _lost_by_averaging(
    table: pl.DataFrame, request: Request, differing: tuple[str, ...]
) -> str | None:
    """Why word means would be meaningless, if they would."""
    for name in differing:
        number = table[name].dtype.is_numeric() or table[name].dtype == pl.Boolean
        if not number or name in request.labels or name == "participant":
            return _differs(name)
    formula = request.formulas[0]
    computed = formula.left.kind != "name" and set(request.responses) & set(differing)
    threshold = any(node.applies("<", "<=", ">", ">=", "==", "!=") for node in formula.left.walk())
    if computed and (threshold or request.family == "binomial"):
        return f"{formula.response} is an outcome of each reading"
    return None


def _differs(column: str) -> str:
    return f"{column} differs between readings of a word"
