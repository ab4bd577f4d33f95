"""Finding the columns that label a design's texts."""

import polars as pl

from perword.corpus.roles import present
from perword.errors import PerwordError


def column(words: pl.DataFrame, name: str) -> str | None:
    """The column of that name, in any letter case."""
    return present({name: [name]}, words).get(name, [None])[0]


def of_texts(words: pl.DataFrame, values: pl.Series, name: str) -> pl.DataFrame:
    """Each text's one value, as `name`. Some of its words may lack it."""
    held = pl.DataFrame({"text": words["text"], name: values}).drop_nulls()
    held = held.unique(maintain_order=True)
    for text in held.filter(pl.col("text").is_duplicated())["text"].head(1):
        raise PerwordError(
            f"{values.name} changes within text {text}, but the {name} belongs to a whole text."
            " Give each version of an item its own text, as in --columns text=item+condition."
        )
    return held
