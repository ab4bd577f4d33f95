"""The differences that readers show: estimated from their times, or taken from a table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from perword import stats
from perword.analysis.effects.predicted import CELL, differences
from perword.analysis.effects.regions import POOLED
from perword.analysis.labels import column
from perword.corpus import Corpus
from perword.errors import PerwordError
from perword.stats.coefficients import margin

OBSERVED = ["observed", "observed_lower", "observed_upper"]
_FROM_TIMES = {
    **dict.fromkeys(CELL, pl.String),
    **dict.fromkeys(OBSERVED, pl.Float64),
    "trials": pl.Int64,
    "observed_model": pl.String,
    "converged": pl.Boolean,
    "singular": pl.Boolean,
}


def from_times(times: pl.DataFrame, baseline: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The difference in each cell, with its interval, and in each item.

    `times` has a `time` for each reading of a region's word, with its item and cell.
    """
    reader = ["participant"] * ("participant" in times)
    trials = times.group_by(*reader, *CELL, "item", maintain_order=True).agg(pl.mean("time"))
    by_item = differences(trials, ["time"], baseline).rename({"time": "observed"})
    several = bool(reader) and trials["participant"].n_unique() > 1
    rows = []
    for cell, items in by_item.group_by(CELL, maintain_order=True):
        construction, condition, region = cell
        used = trials.filter(
            pl.col("condition").is_in([condition, baseline]),
            pl.col("item").is_in(items["item"].implode()),
            construction=construction,
            region=region,
        ).with_columns(condition=(pl.col("condition") != baseline) - 0.5)
        found = _mixed(used) if several and used.height > 2 else _paired(items["observed"])
        rows.append(dict(zip(CELL, cell, strict=True)) | found | {"trials": used.height})
    return pl.DataFrame(rows, _FROM_TIMES), by_item


def _mixed(trials: pl.DataFrame) -> dict[str, object]:
    """With the intercepts and slopes by reader and item that the design can support."""
    terms = ["condition"]
    for group in ("participant", "item"):
        levels, cells = trials[group].n_unique(), trials.n_unique([group, "condition"])
        if 1 < levels < trials.height:
            crossed = levels < cells < trials.height
            terms.append(f"(1 + condition || {group})" if crossed else f"(1 | {group})")
    fit = stats.fit(trials, f"time ~ {' + '.join(terms)}", reml=len(terms) > 1)
    estimate = fit.coefficients.filter(term="condition").select("estimate", "lower", "upper")
    return dict(zip(OBSERVED, estimate.row(0), strict=True)) | {
        "observed_model": str(fit.formula),
        "converged": fit.converged,
        "singular": fit.singular,
    }


def _paired(by_item: pl.Series) -> dict[str, object]:
    values = by_item.to_numpy()
    if len(values) == 1:
        return {"observed": values[0]}
    half = margin(np.std(values, ddof=1) / np.sqrt(len(values)), len(values) - 1)
    return dict(zip(OBSERVED, values.mean() + np.array([0, -half, half]), strict=True))


def from_tables(
    tables: Sequence[Corpus], places: pl.DataFrame, baseline: str
) -> tuple[pl.DataFrame | None, pl.DataFrame | None]:
    """Estimates made elsewhere, for the design's `places`: overall, and by item."""
    read = [_estimates(table, places, baseline) for table in tables]
    overall = [table for table in read if "item" not in table]
    by_item = [table.select(*CELL, "item", "observed") for table in read if "item" in table]
    if len(overall) > 1 or len(by_item) > 1:
        raise PerwordError("Give --observed at most one table of overall effects, and one by item.")
    if by_item and not overall:
        groups = by_item[0].group_by(CELL, maintain_order=True)
        rows = [dict(zip(CELL, at, strict=True)) | _paired(each["observed"]) for at, each in groups]
        overall = [pl.DataFrame(rows, _FROM_TIMES).select(*CELL, *OBSERVED)]
    return next(iter(overall), None), next(iter(by_item), None)


def _estimates(source: Corpus, places: pl.DataFrame, baseline: str) -> pl.DataFrame:
    table, places = source.table(), places.filter(pl.col("condition") != baseline)
    cells = places.select(CELL).unique(maintain_order=True)
    keys = [key for key in (*CELL, "item") if column(table, key)]
    needed = ["estimate", *(key for key in CELL if cells[key].n_unique() > 1)]
    if absent := [name for name in needed if not column(table, name)]:
        raise PerwordError(
            f"{source.name} has no `{absent[0]}` column. Observed effects need"
            f" {', '.join(needed)}, and may have lower, upper and item."
        )
    numbers = {}
    for ours, name in zip(OBSERVED, ("estimate", "lower", "upper"), strict=True):
        values = table[found] if (found := column(table, name)) else pl.Series([None] * len(table))
        numbers[ours] = values.cast(pl.Float64, strict=False).fill_nan(None)
        if len(stray := values.filter(~numbers[ours].is_finite().fill_null(values.is_null()))):
            raise PerwordError(f'`{name}` in {source.name} must be in ms, but has "{stray[0]}".')
    labels = {
        key: stats.as_text(table[column(table, key) or key]).str.strip_chars() for key in keys
    }
    implied = {key: pl.lit(cells[key][0]) for key in CELL if key not in keys}
    table = pl.DataFrame(labels | numbers).with_columns(**implied).drop_nulls("observed")
    keys = [*implied, *keys]
    for row in table.filter(pl.struct(keys).is_duplicated()).head(1).to_dicts():
        place = ", ".join(f"{key} {row[key]}" for key in labels)
        raise PerwordError(f"{source.name} has several estimates for {place}. Keep one.")
    known = table.join(cells, on=CELL, how="semi", maintain_order="left")
    if known.is_empty():
        example = ", ".join(f"{key} {cells[key][0]}" for key in CELL if key in labels)
        raise PerwordError(f"No row of {source.name} matches the items, which have {example}.")
    if baseline in table["condition"]:
        raise PerwordError(
            f'{source.name} has an estimate for "{baseline}", the baseline. '
            "Give each other condition's difference from it."
        )
    for key in (key for key in ("region", "item") if key in labels):
        _require_same_names(source.name, key, table[key], stats.as_text(places[key]))
    if "item" in known:
        items = places.select("construction", item=stats.as_text(places["item"]))
        known = known.join(items, on=items.columns, how="semi", maintain_order="left")
    return _with_pooled(known, cells, [key for key in keys if key != "region"])


def _require_same_names(name: str, key: str, theirs: pl.Series, ours: pl.Series) -> None:
    """Either side may have more. If both do, they are numbered or named in different ways."""
    extra, lacking = (
        sorted(set(a) - {*b, POOLED}, key=str) for a, b in ((theirs, ours), (ours, theirs))
    )
    if extra and lacking:
        raise PerwordError(
            f'{name} has {key} "{extra[0]}", which the items lack, and lacks their {key} '
            f'"{lacking[0]}". Label each {key} as the items do; the critical word is region 0.'
        )


def _with_pooled(table: pl.DataFrame, cells: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """The mean of a table's regions follows from them, but its interval does not."""
    if POOLED not in cells["region"] or POOLED in table["region"]:
        return table
    whole = table.filter(pl.len().over(keys) == cells["region"].n_unique() - 1)
    pooled = whole.group_by(keys, maintain_order=True).agg(pl.mean("observed"))
    return pl.concat([table, pooled.with_columns(region=pl.lit(POOLED))], how="diagonal")
