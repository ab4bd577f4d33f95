"""Which texts are versions of one item, and which of them the others are compared with."""

from dataclasses import dataclass

import polars as pl

from perword.analysis.effects.design import Design
from perword.analysis.labels import column, of_texts
from perword.errors import PerwordError, unknown
from perword.stats import as_text

ITEM = ["construction", "item"]
USUAL_BASELINES = ("baseline", "control", "unambiguous", "grammatical")


@dataclass(frozen=True)
class Versions:
    table: pl.DataFrame  # text, construction, item, condition
    baseline: str
    unpaired: list[str]  # texts that have nothing to be compared with


def require_column(words: pl.DataFrame, name: str, option: str) -> str:
    if found := column(words, name):
        return found
    raise PerwordError(
        f"{unknown('column', name, words.columns, 'the stimuli')} Name it with --{option}. All"
        " readers of a text must share its value, so each version of an item needs a text of its"
        " own, as in --columns text=item+condition."
    )


def versions(words: pl.DataFrame, texts: pl.Series, design: Design) -> Versions:
    """Of the `texts` that have regions, each baseline version and each version that has one."""
    names = {
        "item": require_column(words, design.item, "item"),
        "condition": require_column(words, design.condition, "condition"),
        "construction": require_column(words, design.construction, "construction")
        if design.construction
        else column(words, "construction"),
    }
    table = words.select(pl.col("text").unique(maintain_order=True), construction=pl.lit("all"))
    for role, name in names.items():
        if name:
            values = of_texts(words, as_text(words[name]).str.strip_chars(), role)
            table = table.drop(role, strict=False).join(
                values, on="text", how="left", maintain_order="left"
            )
    has_regions = pl.col("text").is_in(texts.implode())
    labelled = table.filter(has_regions | pl.col("condition").is_not_null())
    table = table.filter(has_regions).drop_nulls()
    baseline = _baseline(table["condition"].unique(maintain_order=True).to_list(), design)
    is_baseline = pl.col("condition") == baseline
    table = table.filter((is_baseline.any() & (~is_baseline).any()).over(ITEM))
    if table.is_empty():
        raise PerwordError(
            f'No {names["item"]} has both a "{baseline}" version and another one. The versions of'
            " an item must share their value of --item, and of --construction if there is one."
        )
    _refuse_repeats(table)
    unpaired = labelled.join(table, on="text", how="anti")["text"]
    return Versions(table, baseline, as_text(unpaired).to_list())


def _baseline(conditions: list[str], design: Design) -> str:
    if design.baseline is not None:
        if design.baseline not in conditions:
            raise unknown("baseline", design.baseline, conditions, design.condition)
        return design.baseline
    usual = [name for name in conditions if name.casefold() in USUAL_BASELINES]
    if len(usual) != 1:
        raise PerwordError(
            "Say which condition the others are compared with: give --baseline one of"
            f" {', '.join(conditions[:20]) or '(none)'}."
        )
    return usual[0]


def _refuse_repeats(table: pl.DataFrame) -> None:
    groups = table.group_by(*ITEM, "condition", maintain_order=True).agg("text")
    for row in groups.filter(pl.col("text").list.len() > 1).head(1).to_dicts():
        first, second, *_ = row["text"]
        raise PerwordError(
            f"Texts {first} and {second} are both item {row['item']} in condition"
            f' "{row["condition"]}". Name the column that tells them apart with --construction.'
        )
