"""What a word that was not fixated counts as."""

import polars as pl

from perword.corpus.roles import FIRST_PASS_TIMES

SKIPPED = ("missing", "zero")


def with_skips(readings: pl.DataFrame, skipped: str) -> pl.DataFrame:
    """Make the times of skipped words null or 0, whichever way the source marked them.

    A first run on a word that was skipped and then returned to is no first pass, so it has no
    `regression_out` either.
    """
    blank = 0 if skipped == "zero" else None
    flag = readings.get_column("skipped", default=None)
    if flag is not None and flag.dtype != pl.Boolean:
        is_flag = flag.dtype.is_numeric() and flag.cast(pl.Float64).is_in([0.0, 1.0]).all()
        flag = flag.cast(pl.Boolean) if is_flag else None
    changed = []
    for name in (*FIRST_PASS_TIMES, "total_time"):
        if name in readings.columns:
            time = pl.col(name)
            if flag is None:
                # A word with several fixations has no single fixation, but was not skipped.
                absent = (time == 0) | (time.is_null() & (name != "single_fixation"))
            elif name == "total_time":
                absent = (time == 0) | (time.is_null() & flag)
            else:
                absent = pl.lit(flag)
            changed.append(pl.when(absent).then(blank).when(time != 0).then(time).alias(name))
    if flag is not None and "regression_out" in readings.columns:
        changed.append(pl.when(~flag.fill_null(False)).then("regression_out"))
    return readings.with_columns(changed)
