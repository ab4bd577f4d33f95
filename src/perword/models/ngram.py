"""Back-off n-gram models in the ARPA format of SRILM and KenLM."""

import itertools
import math
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from perword.errors import PerwordError
from perword.models.request import Request, Scores
from perword.notes import note
from perword.tables.content import read_bytes
from perword.text.passages import Passage

MOST_ORDER = 20
_BITS_PER_DIGIT = math.log2(10)
_COUNT = r"^ngram [0-9]+ ?= ?([0-9]{1,18})$"
# Only ASCII white space separates: a word may hold any other kind.
_ENTRY = r"^(?P<probability>[^ ]+) (?P<gram>(?:[^ ]+ ){%d}[^ ]+)(?: (?P<backoff>[^ ]+))?$"


def read_arpa(path: Path) -> list[pl.DataFrame]:
    """For each order from 1, a table of `gram`, log10 `probability` and log10 `backoff`."""

    def damaged(problem: str) -> PerwordError:
        return PerwordError(f"{path} is not a whole ARPA model in UTF-8: {problem}.")

    advice = "Keep only the n-grams of your texts, with KenLM's filter or SRILM's -limit-vocab."
    try:
        lines = pl.Series("line", [read_bytes(path, advice=advice).decode("utf-8-sig")])
    except UnicodeError as error:
        raise damaged(str(error)) from error
    lines = lines.str.split("\n").explode(empty_as_null=False)
    lines = lines.str.replace_all(r"[ \t\r]+", " ").str.strip_chars(" ")
    table = lines.to_frame().with_row_index("number", 1)
    line = pl.col("line")
    table = table.filter(line != "")
    table = table.with_columns(section=line.str.extract(r"^\\(.+?)[:\\]$").forward_fill())
    promised = table.filter(section="data")["line"].str.extract(_COUNT).drop_nulls()
    if promised.is_empty():
        raise damaged("it has no \\data\\ section")
    if len(promised) > MOST_ORDER:
        raise PerwordError(f"{path} is past the limit of {MOST_ORDER}-grams. Use a lower order.")
    orders = []
    for order, count in enumerate(promised.cast(pl.Int64), start=1):
        entries = (
            table.filter(section=f"{order}-grams")
            .slice(1)
            .select("number", line.str.extract_groups(_ENTRY % (order - 1)).struct.unnest())
            .with_columns(
                pl.col("probability").cast(pl.Float64, strict=False),
                pl.col("backoff").fill_null("0").cast(pl.Float64, strict=False),
            )
        )
        # Polars counts NaN as greater than any number. Rounding may leave a little over 0.
        sound = (pl.col("probability") < 0.001) & (pl.col("backoff") < math.inf)
        for number in entries.filter(~sound.fill_null(False))["number"].head(1):
            raise damaged(f"line {number} is not a {order}-gram with its log probability")
        if len(entries) != count:
            raise damaged(f"it lists {len(entries):,} of its {count:,} {order}-grams")
        orders.append(entries.drop("number"))
    expected = ["data", *(f"{order}-grams" for order in range(1, len(orders) + 1)), "end"]
    if table["section"].drop_nulls().rle().struct.field("value").to_list() != expected:
        raise damaged(f"its sections must be {', '.join(expected)}")
    return orders


class NgramReader:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.orders = read_arpa(path)
        words = self.orders[0]["gram"]
        self.vocabulary = set(words) - {"<s>", "</s>"}
        self.longest = max(map(len, self.vocabulary), default=0)
        words = words.filter(~words.str.contains("^<.*>$"))
        self.has_capitals = words.str.contains(r"\p{Lu}").any()
        self.has_lower_case = words.str.contains(r"\p{Ll}").any()
        self.unknown = next((t for t in ("<unk>", "<UNK>") if t in self.vocabulary), "<unk>")

    def _tokens(self, word: str) -> list[str]:
        """The word as typed if the model knows it, and otherwise as the model would spell it."""
        if not self.has_capitals:
            word = word.lower()
        elif not self.has_lower_case:
            word = word.upper()
        marks = [unicodedata.category(character)[0] in "PS" for character in word]
        opening = marks.index(False) if False in marks else len(word)
        closing = len(word) - marks[::-1].index(False) if False in marks else len(word)
        # The longest known form, so that an abbreviation keeps its stop.
        starts = range(max(0, closing - self.longest), opening + 1)
        stops = range(min(len(word), opening + self.longest), closing - 1, -1)
        forms = itertools.product(starts, stops)
        start, stop = next(
            (f for f in forms if word[slice(*f)] in self.vocabulary), (opening, closing)
        )
        core = word[start:stop]
        return [
            *(mark for mark in word[:start] if mark in self.vocabulary),
            *([core if core in self.vocabulary else self.unknown] if core else []),
            *(mark for mark in word[stop:] if mark in self.vocabulary),
        ]

    def read(
        self, passages: Sequence[Passage], request: Request, context_words: int | None = None
    ) -> Scores:
        sizes, grams = [], []
        for passage in passages:
            history, starts = ["<s>"], []
            for region in passage.words:
                starts.append(len(history))
                cut = 0
                if context_words is not None and len(starts) > context_words + 1:
                    cut = starts[-1 - context_words]
                for token in (token for word in region.split() for token in self._tokens(word)):
                    history.append(token)
                    grams.append(history[max(cut, len(history) - len(self.orders)) :])
                sizes.append(len(history) - starts[-1])
        unknown = sum(gram[-1] == self.unknown for gram in grams)
        if unknown and self.unknown in self.vocabulary:
            note(f"{unknown:,} words are not in {self.name}, and have its value for <unk>.")
        return Scores(np.array(sizes), -self._log_probabilities(grams) * _BITS_PER_DIGIT)

    def _log_probabilities(self, grams: list[list[str]]) -> np.ndarray:
        """Each gram's last word given the others: the longest match, plus the back-offs to it."""
        listed = pl.Series(grams, dtype=pl.List(pl.String))
        result = np.full(len(grams), np.nan)
        for order, table in enumerate(self.orders, start=1):
            gram = listed.list.tail(order)
            if order > 1:
                context = _lookup(gram.list.head(order - 1), self.orders[order - 2], "backoff")
                result += np.where(gram.list.len() == order, np.nan_to_num(context), 0.0)
            found = _lookup(gram, table, "probability")
            result = np.where(np.isnan(found), result, found)
        return result


def _lookup(grams: pl.Series, table: pl.DataFrame, column: str) -> np.ndarray:
    wanted = grams.list.join(" ").to_frame("gram")
    found = table.join(wanted, on="gram", how="semi").unique("gram", keep="last")
    return wanted.join(found, on="gram", how="left", maintain_order="left")[column].to_numpy()
