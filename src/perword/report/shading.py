"""The opening of the texts, with each word's predictors as shades."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from perword.analysis.outcome import Analysis
from perword.report.numbers import number
from perword.text import with_layout
from perword.text.words import KEY

MOST_WORDS = 3000
MOST_CHARACTERS = 100_000
LAYERS = "abcdefgh"  # A word's class "b7" gives it shade 7 when the second column is chosen.
SHADES = 10


@dataclass(frozen=True)
class Layer:
    letter: str
    column: str
    lightest: str
    darkest: str


@dataclass(frozen=True)
class Shading:
    layers: list[Layer]
    texts: dict[str, list[tuple[str, str, str, bool]]]  # word, classes, values, space after
    shown: int
    total: int


def shading(analysis: Analysis) -> Shading | None:
    words = analysis.dataset.words
    if words is None:
        return None
    values = _values(analysis, words)
    names = values.columns[len(KEY) :][: len(LAYERS)]
    if not names:
        return None
    limits = {name: _limits(values[name]) for name in names}
    in_order = words.with_row_index("(row)").sort(pl.min("(row)").over("text"), "position")
    opening = in_order.head(MOST_WORDS).drop("(row)")
    opening = opening.filter(pl.col("word").str.len_chars().cum_sum() <= MOST_CHARACTERS)
    laid = with_layout(opening, analysis.dataset.corpus.language)
    keyed = laid.select(KEY).join(values, on=KEY, how="left", maintain_order="left")

    texts: dict[str, list] = {}
    places = laid.select("text", "word", "space_after").iter_rows()
    for (text, word, space), row in zip(places, keyed.select(names).iter_rows(), strict=True):
        known = [
            (a, name, v) for a, name, v in zip(LAYERS, names, row, strict=False) if v is not None
        ]
        classes = " ".join(
            f"{letter}{_shade(value, *limits[name])}" for letter, name, value in known
        )
        said = "\n".join(f"{name} {_short(value)}" for _, name, value in known)
        texts.setdefault(str(text), []).append((word, classes, said, space))
    layers = [
        Layer(a, name, *map(_short, limits[name])) for a, name in zip(LAYERS, names, strict=False)
    ]
    return Shading(layers, texts, laid.height, words.height)


def _values(analysis: Analysis, words: pl.DataFrame) -> pl.DataFrame:
    """By word: the predictors under test, the other predictors, and the mean response."""
    request, rows = analysis.request, analysis.rows
    base, *targets = request.formulas
    changed = [name for each in targets for name in set(each.columns) ^ set(base.columns)]
    names = [name for name in request.predictors if name in words and name not in KEY]
    computed = analysis.dataset.records
    names.sort(key=lambda name: (name not in changed, "model" not in computed.get(name, ())))
    values = words.select(*KEY, *(_finite(words[n]) for n in names if _is_number(words[n])))
    values = values[:, : len(KEY) + len(LAYERS) - 1]
    response = request.inputs[0]
    if rows.word_key and response not in values and _is_number(rows.frame[response]):
        means = rows.frame.group_by(KEY).agg(pl.mean(response))
        values = values.join(means, on=KEY, how="left")
    return values.select(*KEY, *(c for c in values.drop(KEY) if c.drop_nulls().n_unique() > 1))


def _is_number(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or column.dtype == pl.Boolean


def _finite(column: pl.Series) -> pl.Expr:
    value = pl.lit(column.cast(pl.Float64))
    return pl.when(value.is_finite()).then(value).alias(column.name)


def _limits(column: pl.Series) -> tuple[float, float]:
    """The values of the lightest and darkest shades, so that outliers do not bleach the rest."""
    least, low, high, most = np.quantile(column.drop_nulls(), [0, 0.02, 0.98, 1]).tolist()
    return (low, high) if low < high else (least, most)


def _shade(value: float, low: float, high: float) -> int:
    return round((SHADES - 1) * min(1, max(0, (value - low) / (high - low))))


def _short(value: float) -> str:
    return f"{value:.0f}" if value.is_integer() else number(value)
