"""What `fit` returns."""

from typing import Any

import numpy as np
import polars as pl

from perword import stats
from perword.analysis.spillover import joined
from perword.api.results import Result, flagged
from perword.tables import read_table


class FitResult(Result):
    """One model. `model` holds the rest: intervals, modes, curves, fitted values and residuals."""

    @property
    def model(self) -> stats.Fit:
        """The fit itself, with its intervals, modes, curves, fitted values and residuals."""
        return self.analysis.base

    @property
    def loglik(self) -> float:
        """The log-likelihood, in nats."""
        return self.model.loglik

    @property
    def coefficients(self) -> pl.DataFrame:
        """A row for each term, with its estimate, test and 95% interval."""
        return flagged(self.model)

    @property
    def effects(self) -> pl.DataFrame:
        """Per standard deviation, and in ms even if the response is logged."""
        return self.model.effects

    @property
    def main_effects(self) -> pl.DataFrame:
        """As `effects`, with each term averaged over the variables that it interacts with."""
        return self.model.main_effects

    @property
    def variances(self) -> pl.DataFrame:
        """Of the random effects and the residual."""
        return self.model.variances

    def predict(self, frame: Any = None, random: bool = True) -> np.ndarray:
        """Predictions for a table with the columns of `data`, or else for `data` itself.

        Lags that the table lacks are taken along its `position`. A row without the word that
        one needs gets NaN.
        """
        table = self.data if frame is None else read_table(frame)
        lacking = [
            s for s in self.model.formula.shifts if s.name not in table and s.column in table
        ]
        if not lacking:
            return self.model.predict(table, random=random)
        table = table.with_columns(joined(table, None, [], lacking))
        whole = table.select(pl.all_horizontal(pl.col(s.name).is_not_null() for s in lacking))
        predicted, rows = np.full(len(table), np.nan), whole.to_series()
        predicted[rows.to_numpy()] = self.model.predict(table.filter(rows), random=random)
        return predicted

    def _numbers(self) -> dict[str, Any]:
        return self.model.to_dict()
