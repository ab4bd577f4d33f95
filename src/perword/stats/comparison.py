"""The result of comparing a target model with a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from perword.stats.fitting import Fit
from perword.stats.heldout import HeldOut
from perword.stats.inference import ALPHA
from perword.stats.nested_tests import TermTest

SUMMARY = {
    "name": pl.String,
    "rows": pl.Int64,
    "delta_loglik": pl.Float64,
    "df": pl.Int64,
    **dict.fromkeys(["p_likelihood_ratio", "p_likelihood_ratio_adjusted"], pl.Float64),
    **dict.fromkeys(["heldout_delta_loglik", "heldout_std_error"], pl.Float64),
    **dict.fromkeys(["p_permutation", "p_permutation_adjusted"], pl.Float64),
    **dict.fromkeys(["converged", "singular", "reliable"], pl.Boolean),
    **dict.fromkeys(["p_value", "p_value_adjusted"], pl.Float64),
    **dict.fromkeys(["model_p_likelihood_ratio", "model_p_permutation"], pl.Float64),
}


@dataclass(frozen=True, eq=False)
class Comparison:
    """Every difference is the target's less the baseline's, in nats. `unit` is each row's word."""

    name: str
    base: Fit = field(repr=False)
    target: Fit = field(repr=False)
    correction: str = field(repr=False)
    unit: np.ndarray = field(repr=False)
    test: TermTest | None = None
    """The one test behind the verdict. There is none for models that are neither nested nor
    cross-validated."""
    p_value_adjusted: float | None = None
    p_likelihood_ratio: float | None = None
    model_p_likelihood_ratio: float | None = field(default=None, repr=False)
    p_likelihood_ratio_adjusted: float | None = None
    folds: int = 0
    heldout_delta_loglik: float | None = None
    heldout_std_error: float | None = None
    p_permutation: float | None = None
    p_permutation_adjusted: float | None = None
    model_p_permutation: float | None = field(default=None, repr=False)
    by_fold: pl.DataFrame | None = field(default=None, repr=False)
    heldout: tuple[HeldOut, HeldOut] | None = field(default=None, repr=False)

    @property
    def p_value(self) -> float | None:
        return self.test.p_value if self.test else None

    @property
    def reliable(self) -> bool:
        """The verdict: whether the terms that differ matter or, if not nested, the target wins."""
        return self.p_value_adjusted is not None and self.p_value_adjusted < ALPHA

    @property
    def is_nested(self) -> bool:
        return self.model_p_likelihood_ratio is not None

    @property
    def added_variances(self) -> pl.DataFrame:
        """The target's variance components that the baseline lacks."""
        return find_added_variances(self.base, self.target)

    @property
    def rows(self) -> int:
        return self.base.rows

    @property
    def delta_loglik(self) -> float:
        return self.target.loglik - self.base.loglik

    @property
    def df(self) -> int:
        return self.target.parameters - self.base.parameters

    @property
    def by_row(self) -> np.ndarray | None:
        return self.heldout[1].loglik - self.heldout[0].loglik if self.heldout else None

    @property
    def converged(self) -> bool:
        in_folds = any(model.unconverged for model in self.heldout or ())
        return self.base.converged and self.target.converged and not in_folds

    @property
    def singular(self) -> bool:
        return self.base.singular or self.target.singular

    @property
    def warnings(self) -> list[str]:
        sentences = []
        for i, (role, fit) in enumerate([("Baseline", self.base), ("Target", self.target)]):
            sentences += [f"{role} model: {sentence}" for sentence in fit.warnings]
            if self.heldout and (folds := self.heldout[i].unconverged):
                listed = ", ".join(map(str, folds))
                sentences.append(f"{role} model: The fit did not converge without fold {listed}.")
        return sentences

    def to_dict(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in (*SUMMARY, "correction", "folds", "warnings")},
            "test": self.test and self.test.to_dict(),
            "added_variances": self.added_variances.to_dicts(),
            "by_fold": None if self.by_fold is None else self.by_fold.to_dicts(),
            "base": self.base.to_dict(),
            "target": self.target.to_dict(),
        }


def find_added_variances(base: Fit, target: Fit) -> pl.DataFrame:
    variances = target.variances.drop_nulls("term")
    return variances.join(base.variances, ["group", "term"], "anti", maintain_order="left")


def comparison_table(comparisons: Sequence[Comparison]) -> pl.DataFrame:
    rows = [[getattr(comparison, name) for name in SUMMARY] for comparison in comparisons]
    return pl.DataFrame(rows, SUMMARY, orient="row")
