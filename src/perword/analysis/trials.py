"""An outcome of a whole trial, such as `correct`, which a table repeats on each of its words."""

import polars as pl

from perword.analysis.dependence import PARTICIPANT
from perword.analysis.request import Request
from perword.analysis.unit import Unit


def reduce_to_trials(frame: pl.DataFrame, request: Request, unit: Unit) -> pl.DataFrame | None:
    """Return a row for each trial, if nothing that the models read differs within one."""
    if request.by is not None or unit.name == "row" or request.shifts:
        return None
    of_reading = not unit.averaged or not set(request.responses).isdisjoint(unit.varying)
    keys = [name for name in ("text", *[PARTICIPANT] * of_reading) if name in frame]
    columns = [name for name in request.modelled if name not in keys]
    is_constant = pl.all_horizontal(pl.col(columns).n_unique() == 1).alias("constant")
    spans_words = (pl.col("position").n_unique() > 1).alias("spans_words")
    for rows in (frame.head(1000), frame):  # The first rows nearly always rule it out.
        trials = rows.group_by(keys).agg(is_constant, spans_words)
        if not trials["constant"].all():
            return None
    if not trials["spans_words"].any():
        return None
    return frame.unique(keys, keep="first", maintain_order=True).drop("position")
