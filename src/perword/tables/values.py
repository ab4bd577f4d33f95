"""From cells of text to numbers and flags, leaving words and identifiers as typed."""

import re
import unicodedata
from collections.abc import Collection

import polars as pl

from perword.errors import PerwordError
from perword.notes import note
from perword.tables.origin import ROW, locate, visible

MISSING = (
    r"(?i)^(n[/.]?a\.?|nan|null|none|missing|<na>|undefined(null)?|[.\-–—?]{1,3}|#[a-z/0]+[!?]?)$"
)
MOST_LABELS = 200
_MAX_COUNT_LEVELS = 10  # Beside so few whole numbers, "none" is a level and not a missing value.
OF_WORDS = re.compile(r"word|token|_label$", re.I)
WORDS = ("word", "sentence")
IDENTIFIER = re.compile(
    r"(.*[\W_])?id|item|text|participant|subject|subj|code|list|stimulus|label|version", re.I
)
# Numbers by their decimal mark, with or without marks between the thousands.
STYLES = {
    mark: rf"(?i)^[-+]?(((\d+|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    rf"(e[-+]?\d+)?|inf(inity)?)$".replace(r"\d", "[0-9]")
    for mark, other in (".,", ",.")
}
EITHER_STYLE = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


def typed(
    cells: pl.DataFrame,
    source: str,
    *,
    words: Collection[str] = (),
    identifiers: Collection[str] = (),
    numbers: Collection[str] = (),
) -> pl.DataFrame:
    """Give each column of text its type.

    `words` stay as they are. `identifiers` become integers only if that loses nothing, so 007
    and 1.10 survive. `numbers` must be numbers. Other columns are judged by name and content.
    """
    texts = [name for name in visible(cells) if cells[name].dtype == pl.String]
    texts = [name for name in texts if name not in words and (name in numbers or ROW not in cells)]
    found = {name: whole for name in texts if (whole := _plain_integers(cells[name])) is not None}
    texts = [name for name in texts if name not in found]
    labels = {
        name
        for name in texts
        if name in identifiers or (name not in numbers and _looks_like_identifier(cells[name]))
    }
    mark = _decimal_mark(cells.select(name for name in texts if name not in labels))
    for name in texts:
        if name in labels:
            found[name] = _label(cells[name])
        else:
            found[name] = _measurement(cells, name, source, mark, name in numbers)
        if found[name].dtype == pl.String and not OF_WORDS.search(name):
            _note_near_duplicates(found[name], source)
    return cells.with_columns(found.values())


def _looks_like_identifier(column: pl.Series) -> bool:
    # A `code` with negative values is a contrast.
    return bool(IDENTIFIER.fullmatch(column.name)) and not column.str.contains(r"^[-−][\d.,]").any()


def find_near_duplicates(column: pl.Series) -> tuple[str, str] | None:
    """Two labels that differ only in letter case, character width or a final stop."""
    labels = column.drop_nulls().unique(maintain_order=True)
    plain = labels.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    twins = labels.filter(plain.is_in(plain.filter(plain.is_duplicated()).head(1).implode()))
    return (twins[0], twins[1]) if len(twins) else None


def _note_near_duplicates(column: pl.Series, source: str) -> None:
    is_factor = column.n_unique() <= min(MOST_LABELS, len(column) // 2)
    if is_factor and (twins := find_near_duplicates(column)):
        note(f'{source}: "{twins[0]}" and "{twins[1]}" count as different in `{column.name}`.')


def _plain_integers(column: pl.Series) -> pl.Series | None:
    if column.head(100).str.contains("[^0-9-]").any():
        return None
    whole = column.cast(pl.Int64, strict=False)
    lossless = whole.null_count() == column.null_count() < len(column)
    return whole if lossless and not column.str.contains(r"^(\+|-?0.)").any() else None


def _label(column: pl.Series) -> pl.Series:
    distinct = column.drop_nulls().unique()
    present = distinct.filter(~distinct.str.contains(r"^(NA|NaN|NULL|n/a|\.|#[A-Z/0]+[!?]?)$"))
    present = present.str.normalize("NFKC")
    if len(present) and present.str.contains(r"^-?(0|[1-9][0-9]{0,17})(\.0)?$").all():
        return column.str.normalize("NFKC").str.strip_suffix(".0").cast(pl.Int64, strict=False)
    composed = distinct.str.normalize("NFC")
    return column if composed.equals(distinct) else column.str.normalize("NFC")


def _decimal_mark(cells: pl.DataFrame) -> str | None:
    """The decimal mark of a file, if its numbers leave no doubt."""
    marks = set()
    for column in cells.head(5000):
        present = column.filter(~column.str.contains(MISSING))
        fits = [mark for mark, style in STYLES.items() if present.str.contains(style).all()]
        marks.update(fits if len(fits) == 1 else [])
    return marks.pop() if len(marks) == 1 else None


def _measurement(
    cells: pl.DataFrame, name: str, source: str, mark: str | None, required: bool
) -> pl.Series:
    column = cells[name]
    distinct = column.drop_nulls().unique()
    spelled = distinct.filter(~distinct.str.contains(MISSING))
    if not required and spelled.is_empty():
        return column
    if not required and spelled.str.to_lowercase().is_in(["true", "false"]).all():
        flags = spelled.str.to_lowercase() == "true"
        return column.replace_strict(spelled, flags, default=None, return_dtype=pl.Boolean)
    plain = spelled.str.normalize("NFKC").str.replace(unicodedata.lookup("MINUS SIGN"), "-")
    is_count = len(plain) <= _MAX_COUNT_LEVELS and plain.str.contains(r"^[1-9]\d?$").all()
    if not required and is_count and (distinct.str.to_lowercase() == "none").any():
        return column
    is_percentage = plain.str.contains(r"\d ?%$")
    if is_percentage.any() and (is_percentage | (plain == "0")).all():
        bare = cells.with_columns(column.str.replace(" ?%$", ""))
        percentages = _measurement(bare, name, source, mark, required)
        # As a spreadsheet stores them, so that its xlsx and CSV files agree.
        return percentages / 100 if percentages.dtype.is_numeric() else column
    fits = {mark: plain.str.contains(style) for mark, style in STYLES.items()}
    best = max(fits, key=lambda mark: fits[mark].sum())
    doubtful = plain.str.contains(EITHER_STYLE)
    if not fits[best].all():
        wrong, problem = spelled.filter(~fits[best]), "is not a number. Mend it or leave it empty"
        if not required and _count(column, wrong) * 3 > _count(column, spelled):
            return _label(column)
    elif not required and plain.str.contains(r"^0\d|^\d{19,}$").any():
        return _label(column)
    else:
        if all(fit.all() for fit in fits.values()) and doubtful.any():
            # Alone, 1.020 is a decimal. 1,020 is in doubt, and so is 1.020 beside 950.
            usual = None if plain.str.contains(r",|^\d{3}$").any() else "."
            best = "" if usual and mark == "," else mark or usual or ""
        if best:
            return _numbers(column, spelled, plain, best, required)
        wrong = spelled.filter(doubtful)
        problem = "may have a decimal or a thousands mark. Write it as 1234 or 1.2340"
    rows = cells.filter(column.is_in(wrong.implode()))
    message = f'{locate(source, rows)}: "{rows[name][0]}" in column "{name}" {problem}.'
    if required:
        raise PerwordError(message)
    note(f"{message} The column was read as text.")
    return column


def _is_numbering(distinct: pl.Series) -> bool:
    """Whether the values count on from 1.1 to 1.10, as sections do."""
    tenths = distinct.filter(distinct.str.contains(r"^\d+\.10$"))
    return (
        bool(distinct.str.contains(r"^\d+\.[1-9]\d?$").all())
        and tenths.str.head(-1).is_in(distinct.implode()).any()
    )


def _count(column: pl.Series, values: pl.Series) -> float:
    return float(column.is_in(values.implode()).sum())


def _numbers(
    column: pl.Series, spelled: pl.Series, plain: pl.Series, mark: str, required: bool
) -> pl.Series:
    thousands = r"[ '’,]" if mark == "." else r"[ '’.]"
    digits = plain.str.replace_all(thousands, "").str.replace(",", ".")
    whole = digits.cast(pl.Int64, strict=False)
    values = digits.cast(pl.Float64) if whole.null_count() else whole
    if not required and _is_numbering(plain):
        return column
    # Casting is faster, and "NaN" is the one missing mark that it reads.
    if digits.equals(spelled):
        numbers = column.cast(values.dtype, strict=False)
        return numbers.fill_nan(None) if values.dtype.is_float() else numbers
    return column.replace_strict(spelled, values, default=None, return_dtype=values.dtype)
