"""The checks that every load runs: what is certainly not data, and what is ambiguous."""

from dataclasses import replace

import polars as pl

from perword.corpus.corpus import Corpus
from perword.corpus.problems import complain, report_repair
from perword.corpus.roles import TIMES
from perword.tables.values import find_near_duplicates

IMPOSSIBLE_TIME = "impossible time"
_LOW_SENTINELS = [0.0, -1.0, -9.0, -99.0, -999.0, -9_999.0]
_HIGH_SENTINELS = [999.0, 9_999.0, 32_767.0, 65_535.0, 99_999.0, 999_999.0, 2.0**31 - 1]
# Residual or centred times have many different negative values, and a sentinel has few.
_MIN_RESIDUAL_SHARE, _MAX_SENTINEL_COUNT = 0.2, 3
_MIN_PLAUSIBLE_MS = 100


def validate_readings(corpus: Corpus) -> Corpus:
    """Make sentinel times missing, so that no spillover sees them, and exclude those of `rt`."""
    readings = corpus.readings
    if readings is None:
        return corpus
    in_milliseconds = corpus.provenance.get("unit", "ms") == "ms"
    for name in (name for name in TIMES if in_milliseconds and name in readings):
        if (sentinels := _find_sentinels(readings[name])) is None:
            continue
        report_repair(
            f"{corpus.name}: {sentinels.sum():,} values of `{name}`, such as "
            f"{readings[name].filter(sentinels)[0]:g}, cannot be reading times and were left out."
        )
        readings = readings.with_columns(pl.when(~sentinels).then(name).alias(name))
        if name == "rt":  # An eye measure may be missing while the row's others are sound.
            reason = pl.when(sentinels).then(pl.lit(IMPOSSIBLE_TIME))
            earlier = pl.col("excluded") if "excluded" in readings else None
            readings = readings.with_columns(excluded=pl.coalesce(earlier, reason))
    return replace(corpus, readings=readings)


def require_distinct_participants(corpus: Corpus) -> None:
    readings = corpus.readings
    if readings is None or readings.schema.get("participant") != pl.String:
        return
    if twins := find_near_duplicates(readings["participant"].unique().sort()):
        complain(
            f'{corpus.name}: participants "{twins[0]}" and "{twins[1]}" may be one person. If so, '
            "spell them alike. If not, rename one."
        )


def _find_sentinels(times: pl.Series) -> pl.Series | None:
    """Return which times are codes for a missing value, or None if none is."""
    if not times.dtype.is_numeric() or not times.count():
        return None
    # An eye measure of 0 means that the word was not fixated.
    sentinels = (times <= 0) if times.name == "rt" else (times < 0)
    low = times.filter(sentinels).cast(pl.Float64)
    is_varied = low.filter(~low.is_in(_LOW_SENTINELS)).n_unique() > _MAX_SENTINEL_COUNT
    if len(low) > _MIN_RESIDUAL_SHARE * len(times) and (
        is_varied or not (times > _MIN_PLAUSIBLE_MS).any()
    ):
        return None
    high = times.filter(times >= 0.9 * _HIGH_SENTINELS[0]).cast(pl.Float64)
    for code, count in high.filter(high.is_in(_HIGH_SENTINELS)).value_counts().iter_rows():
        # A real time has neighbours, and one time of 999 ms is ordinary.
        if count > max(high.is_between(0.9 * code, 1.1 * code).sum() - count, code < 1000):
            sentinels |= times == code
    return sentinels.fill_null(False) if sentinels.any() else None
