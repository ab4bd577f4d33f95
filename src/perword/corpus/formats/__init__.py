"""What experiment software writes, as cells and the roles that their columns play."""

import re
from collections.abc import Sequence

import polars as pl

from perword.corpus.formats import data_viewer, ibex, prose
from perword.corpus.roles import ROLES, Columns
from perword.errors import PerwordError
from perword.tables.delimited import read_delimited
from perword.tables.header import NUMBER, filled, find_header
from perword.tables.origin import ROW
from perword.tables.reading import Source, extension, open_source, source_name
from perword.tables.separators import find_separator, first_rows, regularity
from perword.tables.values import WORDS

_MIN_TABULAR_SHARE = 0.5


def read_source(
    source: Source | Sequence[str],
    columns: Columns,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    wide_columns: Sequence[str] = (),
) -> tuple[pl.DataFrame, Columns]:
    """The cells of a file, a frame or a list of texts, and the roles that its format implies.

    `wide_columns` each hold a version or a region of the texts.
    """
    if isinstance(source, list | tuple) or len(getattr(source, "shape", ())) == 1:
        texts = list(source)  # type: ignore[arg-type]
        if not texts or not all(isinstance(text, str) for text in texts):
            raise PerwordError('Give one or more texts, each a string: ["The cat slept."].')
        return pl.DataFrame({"sentence": texts}).with_row_index(ROW, 1), {}
    name = source_name(source)
    word_columns = [part.casefold() for role in WORDS for part in columns.get(role, [role])]
    word_columns += [name.casefold() for name in (*wide_columns, *data_viewer.LABELS)]
    opened = open_source(source, sheet=sheet, encoding=encoding, word_columns=word_columns)
    if isinstance(opened, str):
        if ibex.is_results(opened):
            return ibex.read_results(opened, name), {}
        if extension(name) in (".txt", ".text", "") and not _is_table(opened, columns):
            return prose.read_texts(opened, name), {}
        opened = read_delimited(opened, name)
    return data_viewer.read_report(opened)


def _is_table(text: str, columns: Columns) -> bool:
    """A .txt file holds a text per line, unless it is plainly a table."""
    separator = find_separator(text)
    rows = first_rows(text, separator, quoted=separator != "\t")
    top, *body = rows[find_header(rows) :]
    header = [name.strip('"').casefold() for name in filled(top)]
    if separator == "\t" and len(header) > 2 and regularity([top, *body]) > _MIN_TABULAR_SHARE:
        return True  # Prose has no columns, so an irregular row is a fault of the table.
    if len(header) < 2 or not any(map(filled, body)):
        return False
    named = {name.casefold() for parts in columns.values() for name in parts}
    known = len(set(header) & {*ROLES, *named, "item", "subject", "condition"})
    if separator == " ":  # A sentence may well mention a word or a text.
        return (known * 2 > len(header) or _has_numeric_column(top, body)) and regularity(
            body
        ) > 0.9
    numeric = any(NUMBER.fullmatch(cell) for row in body for cell in filled(row))
    tabular = separator == "\t" or (numeric and not any(" " in name for name in header))
    return bool(known) or (tabular and regularity([top, *body]) == 1)


def _has_numeric_column(header: list[str], body: list[list[str]]) -> bool:
    """Whether names stand above rows of one length, with a column of numbers beyond the first."""
    rows = [filled(row) for row in body if filled(row)]
    names = filled(header)
    if (
        len(rows) < 2
        or any(map(NUMBER.fullmatch, names))
        or len(rows[0]) - len(names) not in (0, 1)
    ):
        return False
    if re.search(r"\w[.?!]$", names[-1]):  # It is a sentence.
        return False
    _, *columns = zip(*rows, strict=False)
    return any(all(NUMBER.fullmatch(it) or it == "NA" for it in column) for column in columns)
