"""Averaging readings once, for the many regressions of a study that need only their means."""

import functools
from dataclasses import replace

import numpy as np
import polars as pl

from perword.analysis.dataset import Dataset
from perword.analysis.dependence import DESIGN_COLUMNS, add_item_columns, choose_inference
from perword.analysis.exclusions import rows_meeting
from perword.analysis.request import Request
from perword.analysis.spillover import joined
from perword.stats import Expression, Inference, Shift
from perword.stats.heldout import numbered
from perword.text.words import KEY

_MOST_KEPT = 8
_latest: list["WordMeans"] = []


class WordMeans:
    """The mean of one response for each word. The words may gain columns, but keep their rows."""

    def __init__(self, readings: pl.DataFrame, response: str, words: pl.DataFrame) -> None:
        self.readings, self.name = readings, response
        value = pl.col(response).cast(pl.Float64).fill_nan(None)
        usable = readings.filter(pl.col("excluded").is_null(), value.is_not_null()).drop_nulls(KEY)
        self.table = usable.group_by(KEY, maintain_order=True).agg(value.mean())
        self.response = self.table[response].to_numpy()
        self.rank = numbered(self.table, KEY)
        self._words = words.select(KEY).with_row_index("row")
        self._rows = functools.cache(self._find_rows)
        described = add_item_columns(words)
        columns = [name for name in DESIGN_COLUMNS if name in described]
        self._design = joined(self.table, described, columns, [])
        self._inferences: dict[tuple[bytes, str], Inference] = {}
        self._met: dict[tuple, np.ndarray] = {}

    def instead_of_readings(self, dataset: Dataset) -> Dataset:
        return replace(dataset, corpus=replace(dataset.corpus, readings=self.table))

    def _find_rows(self, offset: int) -> np.ndarray:
        shift = Shift("row", offset)
        rows = joined(self.table, self._words, ["row"], [shift] * bool(offset))[shift.name]
        return rows.cast(pl.Int64).fill_null(-1).to_numpy()

    def values(self, words: pl.DataFrame, shift: Shift) -> np.ndarray:
        """A column of numbers beside the means, with NaN where there is none."""
        return np.append(words[shift.column].to_numpy(), np.nan)[self._rows(shift.offset)]

    def choose_inference(self, kept: np.ndarray, request: Request) -> Inference:
        """Return that of a least-squares model of the `kept` words, without requested clusters."""
        key = np.packbits(kept).tobytes(), request.inference
        if key not in self._inferences:
            self._inferences[key] = choose_inference(self._design.filter(kept), request)
        return self._inferences[key]

    def meets(self, where: Expression, words: pl.DataFrame) -> np.ndarray:
        arrays = [words[name].to_numpy() for name in where.columns]
        key = (where, *(tuple(it) if it.dtype == object else it.tobytes() for it in arrays))
        if key not in self._met:
            self._met = {key: rows_meeting(where, self.table, words).to_numpy()}
        return self._met[key]


def word_means(dataset: Dataset, request: Request) -> WordMeans | None:
    """Those that the regression would take, if it needs nothing else of the readings."""
    words, readings, left = dataset.words, dataset.readings, request.formulas[0].left
    if words is None or readings is None or left.kind != "name" or request.by == "reading":
        return None
    response, of_readings, of_words = str(left.value), set(readings.columns), set(words.columns)
    others = {*request.predictors, *request.labels, *getattr(request.where, "columns", ())}
    if (
        not {response, "excluded", *KEY} <= of_readings
        or not others <= (of_words - of_readings) | set(KEY)
        or (request.family == "binomial" and not request.unweighted)
        or not (readings[response].dtype.is_numeric() or readings[response].dtype == pl.Boolean)
    ):
        return None
    for means in _latest:
        if means.readings is readings and means.name == response:
            return means
    _latest[:] = [*_latest[1 - _MOST_KEPT :], WordMeans(readings, response, words)]
    return _latest[-1]
