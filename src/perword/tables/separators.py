"""Judging from its first rows what separates the cells of a file."""

import csv
import io
import itertools
import re
from collections import Counter
from typing import Any

from perword.tables.header import SAMPLE_ROWS, filled, has_usual_name

ONE_COLUMN = "\x1f"  # A separator that never occurs.
_SAMPLE = 120_000  # Characters: fewer than the standard library's reader allows in a cell.


def row_reader(text: str, separator: str, quoted: bool = True, strict: bool = False) -> Any:
    """The standard library's reader, which is slow but tolerant."""
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    lines = io.StringIO(text)
    return csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict
    )


def first_rows(text: str, separator: str, quoted: bool = True) -> list[list[str]]:
    """The rows from which a file's layout is judged."""
    head = text[:_SAMPLE]
    if len(text) > _SAMPLE and (whole_lines := head.rpartition("\n")[0]).strip():
        head = whole_lines
    return list(itertools.islice(row_reader(head, separator, quoted), SAMPLE_ROWS))


def regularity(rows: list[list[str]]) -> float:
    """The share of rows that have the usual number of cells, if that is more than one."""
    widths = [len(row) for row in rows if filled(row)]
    common = Counter(width for width in widths if width > 1).most_common(1)
    return common[0][1] / len(widths) if common else 0


def find_separator(text: str) -> str:
    """The separator that yields a header of usual names, or else rows of one length."""
    if declared := re.match(r'"?sep=([\t !#-~])"?\n', text):
        return declared[1]
    scores = {}
    for separator in "\t;,| ":
        rows = first_rows(text, separator, quoted=separator != "\t")
        share = regularity(rows)
        named = any(len(row) > 1 and has_usual_name(row) for row in rows[:30])
        if separator == " ":  # Sentences have spaces too, so ask for more.
            named = named and has_usual_name(rows[0]) and share > 0.9
            share = share / 2 if share > 0.9 or regularity(rows[1:]) == 1 else 0
        scores[separator] = named + share
    best = max(scores, key=lambda separator: scores[separator])
    lines = [row for row in first_rows(text, ONE_COLUMN) if filled(row)]
    if not lines:
        return ONE_COLUMN
    alone = has_usual_name(lines[0]) or (scores[best] <= 1 and any(map(has_usual_name, lines[:3])))
    undivided = best not in lines[0][0] and best == " "
    return ONE_COLUMN if alone or undivided or scores[best] < 0.3 else best
