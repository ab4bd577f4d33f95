"""Plain text: a text on each line, or paragraphs whose lines were wrapped at a fixed width."""

import polars as pl

from perword.errors import PerwordError
from perword.notes import note
from perword.tables.origin import LINE, locate

_MIN_WRAP_WIDTH = 40  # characters
_MIN_CONTINUED_SHARE = 1 / 3
_ENDS_SENTENCE = r"[\p{Sentence_Terminal}…][\p{P}\s]*$"


def read_texts(content: str, source: str) -> pl.DataFrame:
    """Return a row for each text, in `sentence`. Blank lines are not texts."""
    lines = pl.DataFrame({"sentence": content.split("\n")}).with_row_index(LINE, 1)
    line = pl.col("sentence")
    lines = lines.filter(line.str.contains(r"[^\s\p{Cf}]"))
    is_adjacent = (pl.col(LINE).shift(-1) == pl.col(LINE) + 1).fill_null(False)
    width = line.str.strip_chars_end().str.len_chars()
    next_word = line.shift(-1).str.extract(r"(\S+)")
    # A line is full if the next word would barely have fitted, as widths need not be exact.
    is_full = width + next_word.str.len_chars() >= 0.8 * width.max()
    is_continued = ~line.str.contains(_ENDS_SENTENCE) & next_word.str.contains(r"^\p{Ll}") & is_full
    flags = lines.select(
        is_adjacent=is_adjacent,
        is_continued=(is_adjacent & is_continued).fill_null(False),
        is_short=is_adjacent & ~is_full,
    )
    continued_count = flags["is_continued"].sum()
    is_punctuated = lines["sentence"].str.contains(_ENDS_SENTENCE).any()
    is_punctuated &= not lines["sentence"].head(1).str.contains(r"^\s*\p{Ll}").any()
    if (
        not (continued_count and is_punctuated)
        or continued_count < _MIN_CONTINUED_SHARE * int(flags["is_adjacent"].sum())
        or lines.select(width.max()).item() < _MIN_WRAP_WIDTH
    ):
        return lines
    if flags["is_short"].any():
        raise PerwordError(
            f"{locate(source, lines.filter(flags['is_short']))}: the lines are wrapped, and a text "
            "may or may not end here. Put each text on one line, or a blank line between texts."
        )
    note(f"the lines of {source} are wrapped, so each paragraph was read as one text.")
    paragraph = (~flags["is_adjacent"]).shift(fill_value=True).cum_sum()
    grouped = lines.group_by(paragraph, maintain_order=True)
    return grouped.agg(pl.first(LINE), line.str.join(" ")).select(LINE, "sentence")
