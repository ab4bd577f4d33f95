"""The columns of EyeLink Data Viewer's fixation and interest-area reports."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perword.corpus.roles import FIRST_PASS_TIMES, Columns
from perword.notes import note

AREA_LIST = "CURRENT_FIX_INTEREST_AREAS"
LABELS = ["CURRENT_FIX_INTEREST_AREA_LABEL", "IA_LABEL"]
# Where a role has several spellings, the last one that a report has is used.
_SPELLINGS = {
    "participant": ["DATA_FILE", "RECORDING_SESSION_LABEL"],
    "trial": ["TRIAL_INDEX"],
    "fixation_index": ["CURRENT_FIX_START", "CURRENT_FIX_INDEX"],
    "duration": ["CURRENT_FIX_DURATION"],
    "position": ["CURRENT_FIX_INTEREST_AREA_INDEX", "CURRENT_FIX_INTEREST_AREA_ID", "IA_ID"],
    "word": LABELS,
    "line": ["IA_TOP"],
    "first_fixation": ["IA_FIRST_FIXATION_DURATION"],
    "gaze_duration": ["IA_FIRST_RUN_DWELL_TIME"],
    "right_bounded": ["IA_SELECTIVE_REGRESSION_PATH_DURATION"],
    "go_past": ["IA_REGRESSION_PATH_DURATION"],
    "total_time": ["IA_DWELL_TIME"],
    "skipped": ["IA_SKIP"],
    "fixation_count": ["IA_FIXATION_COUNT"],
    "regression_in": ["IA_REGRESSION_IN"],
    "regression_out": ["IA_REGRESSION_OUT"],
}


def read_report(cells: pl.DataFrame) -> tuple[pl.DataFrame, Columns]:
    """A report's cells and the roles of its columns. Any other table is left as it is."""
    names = {name.upper(): name for name in cells.columns}
    if not {"CURRENT_FIX_DURATION", "IA_ID"} & set(names):
        return cells, {}
    columns = {
        role: [names[spelling]]
        for role, spellings in _SPELLINGS.items()
        for spelling in spellings
        if spelling in names
    }
    for name in columns.get("word", []):
        cells = cells.with_columns(_mended(cells[name].cast(pl.String)))
    if "skipped" not in columns and "SKIPPED" not in names and {*FIRST_PASS_TIMES} & {*columns}:
        if (skipped := _infer_skips(names, columns)) is not None:
            return cells.with_columns(skipped=skipped.cast(pl.Int64)), columns
        note(
            "the report has no IA_SKIP, so a first run cannot be told from a first pass, and there "
            "are no first-pass measures. Export that variable too."
        )
        columns = {
            r: c for r, c in columns.items() if r not in (*FIRST_PASS_TIMES, "regression_out")
        }
    return cells, columns


def _infer_skips(names: dict[str, str], columns: Columns) -> pl.Expr | None:
    """Whether each area was skipped, if a column other than IA_SKIP shows that."""

    def read_numbers(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.String).cast(pl.Float64, strict=False)

    if progressive := names.get("IA_FIRST_FIX_PROGRESSIVE"):
        return read_numbers(progressive).ne_missing(1)
    entry = names.get("IA_FIRST_FIXATION_INDEX") or names.get("IA_FIRST_FIXATION_TIME")
    if not (entry and {"participant", "trial"} <= set(columns)):
        return None
    earliest = read_numbers(entry).cum_min(reverse=True)
    trial, order = columns["participant"] + columns["trial"], read_numbers(columns["position"][0])
    return (read_numbers(entry) > earliest.over(trial, order_by=order)).fill_null(True)


def _mended(labels: pl.Series) -> pl.Series:
    """Data Viewer may encode labels twice, so that å is written as Ã¥."""
    foreign = labels.filter(labels.str.contains(r"[^\x00-\x7f].")).unique()
    if foreign.is_empty():
        return labels
    import ftfy

    # Together, the labels show the fault where a single letter would not.
    mended = ftfy.fix_encoding("\t".join(foreign)).split("\t")
    return labels.replace(foreign, mended) if len(mended) == len(foreign) else labels


def other_areas(fixations: pl.DataFrame) -> NDArray[np.int64]:
    """Fixations that also lie in an overlapping area: (2, n), their rows and those areas."""
    if AREA_LIST not in fixations.columns:
        return np.zeros((2, 0), dtype=np.int64)
    areas = pl.col(AREA_LIST).cast(pl.String)
    return (
        fixations.with_row_index("row")
        .filter(areas.str.contains(r"\d\D+\d"))
        .select("row", "position", area=areas.str.extract_all(r"\d{1,9}"))
        .explode("area", empty_as_null=False)
        .cast(pl.Int64)
        .filter(pl.col("area") != pl.col("position"))
        .select("row", "area")
        .to_numpy()
        .T
    )
