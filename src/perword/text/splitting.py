"""From a passage per row to a word per row."""

import polars as pl

from perword.errors import PerwordError
from perword.notes import note
from perword.text.layout import with_layout
from perword.text.typography import INVISIBLE, UNSPACED_LETTERS, UNSPACED_MARKS, mostly_unspaced
from perword.text.words import LONGEST_TEXT, require_few_words, word_table

# Text divided by its author has a space every few characters; ordinary text has hardly any.
_LEAST_SPACES_PER_CHARACTER = 0.1
_LONGEST_LONE_WORD = 4  # characters: among divided texts, one this short needs no space
_CHUNK = rf"\S*[^\s{INVISIBLE}]\S*"


def split_passages(
    frame: pl.DataFrame, column: str = "sentence", language: str | None = None
) -> pl.DataFrame:
    """The word table of the passages in `column`, with the other columns repeated.

    Rows that share a `text` follow each other in it, by `position` if they are numbered, and each
    starts a sentence. Without that column each row is a text. `space_after` and `sentence` are
    added only if the words alone do not show the spaces and the sentences.
    """
    if "text" not in frame.columns:
        frame = frame.with_columns(text=pl.int_range(1, pl.len() + 1))
    passages = frame[column].cast(pl.String).fill_null("")
    if passages.str.len_bytes().cast(pl.Int64).sum() > LONGEST_TEXT:  # Else too few to count.
        counts = frame.select("text", words=_fewest_words(passages))
        require_few_words(counts, pl.sum("words"))
    chunks = passages.str.extract_all(_CHUNK)
    if (chunks.list.len() == 0).any():
        text = frame.filter(chunks.list.len() == 0)["text"][0]
        raise PerwordError(f"Text {text} has an empty `{column}`. Fill it in or delete the row.")
    unspaced = (
        pl.DataFrame({"word": passages})
        .select(mostly_unspaced(pl.col("word"), language).over(pl.int_range(pl.len())))
        .to_series()
    )
    spaces = chunks.list.eval(pl.element().is_not_null())
    if unspaced.any():
        chunks, spaces = _divide_unspaced(chunks, passages, unspaced, language)
    numbered = "position" in frame.columns and frame["position"].dtype.is_numeric()
    words = (
        frame.drop(column)
        .with_columns(word=chunks, space_after=spaces, sentence=pl.int_range(pl.len()))
        .explode("word", "space_after", empty_as_null=False)
    )
    order = pl.struct(pl.col("position") if numbered else pl.lit(0), "sentence")
    words = word_table(words.with_columns(position=order.rank("ordinal").over("text")))
    bare = words.drop("space_after", "sentence")
    usual = with_layout(bare, language)
    first = pl.col("position").min().over("sentence", usual["sentence"])
    words = words.with_columns(sentence=first)
    own = words.select(
        pl.col("space_after").fill_null(usual["space_after"]),
        sentence=pl.col("sentence").rank("dense").over("text").cast(pl.Int64),
    )
    return bare.with_columns(column for column in own if not column.equals(usual[column.name]))


def _fewest_words(passages: pl.Series) -> pl.Series:
    """Counted without dividing them, which takes many times their room."""
    unspaced = passages.str.count_matches(f"[{UNSPACED_LETTERS}]") // _LONGEST_LONE_WORD
    return passages.str.count_matches(_CHUNK).clip(unspaced).cast(pl.Int64)


def _divide_unspaced(
    chunks: pl.Series, passages: pl.Series, unspaced: pl.Series, language: str | None
) -> tuple[pl.Series, pl.Series]:
    """The words of each passage, and whether a space follows each (null: as is usual)."""
    tight = f"[{UNSPACED_LETTERS}{UNSPACED_MARKS}]"
    characters = passages.str.count_matches(f"[{UNSPACED_LETTERS}]")
    divided = unspaced & passages.str.contains(rf"{tight}\s+{tight}")
    divided &= passages.str.count_matches(rf"\s{tight}") >= _LEAST_SPACES_PER_CHARACTER * characters
    if divided.any():
        note("spaces in Chinese, Japanese or similar text divide its words, and are not scored.")
        divided |= unspaced & (characters <= _LONGEST_LONE_WORD)
    undivided = unspaced & ~divided
    if undivided.any():
        other_script = passages.filter(unspaced).str.contains(rf"[[{UNSPACED_LETTERS}]--\p{{Han}}]")
        if language != "zh" and (other_script.any() or language is not None):
            raise PerwordError(
                f'"{passages.filter(undivided)[0][:20]}" has no spaces between its words, and '
                "perword divides only Chinese. Put spaces between the words, or give a table with "
                "a word per row."
            )
        note("Chinese text was divided into words by jieba. Spaces between words override it.")
    words: list[list[str]] = []
    spaces: list[list[bool | None]] = []
    for passage, is_divided, whole in zip(chunks.to_list(), divided, undivided, strict=True):
        if whole:
            import rjieba

            parts = [rjieba.cut(chunk) for chunk in passage]
            words.append([word for part in parts for word in part])
            spaces.append([i == len(part) - 1 for part in parts for i in range(len(part))])
        else:
            words.append(passage)
            spaces.append([None if is_divided else True] * len(passage))
    return pl.Series(words), pl.Series(spaces, dtype=pl.List(pl.Boolean))
