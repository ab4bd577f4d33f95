"""What `compare` returns."""

from typing import Any

import polars as pl

from perword import stats
from perword.api.results import Result, flagged
from perword.errors import PerwordError, require_choice


class ComparisonResult(Result):
    """A baseline against one target, or against several candidates."""

    @property
    def base(self) -> stats.Fit:
        """The baseline's fit."""
        return self.analysis.base

    @property
    def table(self) -> pl.DataFrame:
        """A row for each target."""
        table = stats.comparison_table(self.analysis.comparisons)
        p_values = [placebos.p_value for placebos in self.analysis.placebos.values()]
        return table.with_columns(p_placebo=pl.Series(p_values)) if p_values else table

    @property
    def coefficients(self) -> pl.DataFrame:
        """Those of the baseline and then of each target, told apart by `model`."""
        return pl.concat(
            flagged(fit).with_columns(model=pl.lit(name))
            for name, fit in self.analysis.fits.items()
        )

    @property
    def between(self) -> pl.DataFrame | None:
        """The held-out difference between each pair of candidates, with a two-sided test."""
        return self.analysis.between

    @property
    def errors(self) -> pl.DataFrame | None:
        """The error in each category of `errors_by`."""
        return self.analysis.errors

    def __getitem__(self, candidate: str) -> stats.Comparison:
        """One candidate's comparison with the baseline."""
        by_name = {comparison.name: comparison for comparison in self.analysis.comparisons}
        require_choice("candidate", candidate, by_name)
        return by_name[candidate]

    @property
    def _only(self) -> stats.Comparison:
        first, *others = self.analysis.comparisons
        if others:
            raise PerwordError(
                f'There are several candidates. See .table, or choose one: result["{first.name}"].'
            )
        return first

    @property
    def target(self) -> stats.Fit:
        """The target's fit."""
        return self._only.target

    @property
    def delta_loglik(self) -> float:
        """The total gain in log-likelihood, in sample."""
        return self._only.delta_loglik

    @property
    def p_likelihood_ratio(self) -> float | None:
        """None unless one model is nested in the other."""
        return self._only.p_likelihood_ratio

    @property
    def heldout_delta_loglik(self) -> float | None:
        """The mean gain in log-likelihood per held-out row."""
        return self._only.heldout_delta_loglik

    @property
    def p_permutation(self) -> float | None:
        """One-sided: whether the target predicts held-out rows better."""
        return self._only.p_permutation

    @property
    def p_value(self) -> float | None:
        """That of the one test behind the verdict."""
        return self._only.p_value

    @property
    def reliable(self) -> bool:
        """The verdict. Of several candidates, whether it holds for any."""
        return any(comparison.reliable for comparison in self.analysis.comparisons)

    @property
    def p_placebo(self) -> float | None:
        """The rank of the gain among those of the `placebos`, as a share. None without them."""
        placebos = self.analysis.placebos.get(self._only.name)
        return placebos.p_value if placebos else None

    @property
    def given_subwords(self) -> dict[str, stats.Comparison]:
        """By target, if it adds a sum over subwords: its comparison given the subword count."""
        return self.analysis.given_subwords

    def _describe(self, comparison: stats.Comparison) -> dict[str, Any]:
        numbers = comparison.to_dict()
        if control := self.given_subwords.get(comparison.name):
            numbers["given_subwords"] = control.to_dict()
        placebos = self.analysis.placebos.get(comparison.name)
        return numbers | (placebos.to_dict() if placebos else {})

    def _numbers(self) -> dict[str, Any]:
        each = [self._describe(comparison) for comparison in self.analysis.comparisons]
        several = {"rows": self.rows, "reliable": self.reliable, "candidates": each}
        numbers = each[0] if len(each) == 1 else several
        tables = {"between": self.between, "errors": self.errors}
        return numbers | {key: rows.to_dicts() for key, rows in tables.items() if rows is not None}
