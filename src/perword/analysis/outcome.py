"""A finished analysis, and what its reader must be warned of."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from perword import stats
from perword.analysis.between import between_candidates
from perword.analysis.changes import Change
from perword.analysis.controls import Placebos
from perword.analysis.dataset import Dataset
from perword.analysis.request import Request
from perword.analysis.rows import Rows
from perword.stats import ALPHA
from perword.stats.heldout import numbered


def dominant_unit(unit: np.ndarray, gains: np.ndarray, p: float | None) -> tuple[int, float] | None:
    """The word that gives over half of a reliable gain, and its share."""
    by_word = np.bincount(unit, gains)
    if (p or 1) >= ALPHA or not 0 < by_word.sum() < 2 * by_word.max():
        return None
    return int(by_word.argmax()), float(by_word.max() / by_word.sum())


@dataclass(frozen=True)
class Analysis:
    """A model, any models compared with it, and all that they were computed from."""

    dataset: Dataset
    request: Request
    rows: Rows
    base: stats.Fit
    comparisons: list[stats.Comparison] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    errors: pl.DataFrame | None = None  # by category
    seed: int | None = None
    given_subwords: dict[str, stats.Comparison] = field(default_factory=dict)
    """By target, if it adds a sum over subwords: its comparison given the subword count."""
    placebos: dict[str, Placebos] = field(default_factory=dict)

    @property
    def fits(self) -> dict[str, stats.Fit]:
        """Every model, under the name that results give it."""
        if len(self.comparisons) == 1:
            return {"baseline": self.base, "target": self.comparisons[0].target}
        targets = {f"with {each.name}": each.target for each in self.comparisons}
        return {"baseline" if targets else "model": self.base, **targets}

    @cached_property
    def between(self) -> pl.DataFrame | None:
        """The candidates against each other, if there are several and rows were held out."""
        if len(self.comparisons) < 2 or not self.comparisons[0].folds:
            return None
        column = self.request.fold_column
        groups = numbered(self.rows.frame, [column]) if column else None
        return between_candidates(self.comparisons, groups, self.seed or 0)

    @property
    def featured(self) -> str:
        """The model to describe in full: a lone target, unless it only lacks terms."""
        if len(self.changes) == 1 and self.changes[0].add:
            return "target"
        return next(iter(self.fits))

    @property
    def warnings(self) -> list[str]:
        if not self.comparisons:
            return [*self.rows.notes, *self.base.warnings]
        several = len(self.comparisons) > 1
        lines = (
            line.replace("Target model", f"With {each.name}", several)
            for each in self.comparisons
            for line in each.warnings
        )
        doubts = [*map(self._lopsided, self.comparisons), self._powerless()]
        return [*self.rows.notes, *dict.fromkeys(lines), *filter(None, doubts)]

    def _powerless(self) -> str | None:
        column = self.request.fold_column
        if column is None or 0.5 ** (groups := self.rows.frame[column].n_unique()) < ALPHA:
            return None
        return (
            f"With folds by {column}, of which there are only {groups}, the permutation test"
            f" cannot reach p < {ALPHA}. Use folds by word."
        )

    def _lopsided(self, comparison: stats.Comparison) -> str | None:
        """A reliable gain that is mostly one word's has a size that nobody should quote."""
        gains, p = comparison.by_row, comparison.model_p_permutation
        if gains is None or not (dominant := dominant_unit(comparison.unit, gains, p)):
            return None
        unit, share = dominant
        row = self.rows.frame.row(int((comparison.unit == unit).argmax()), named=True)
        place = ", ".join(f"{key} {row[key]}" for key in self.rows.word_key)
        return (
            f"One {self.rows.word_noun}{f' ({place})' if place else ''} gives {share:.0%} of the"
            f" held-out gain of {comparison.name}. It may be an outlier."
        )

    @property
    def converged(self) -> bool:
        return self.base.converged and all(each.converged for each in self.comparisons)

    @property
    def singular(self) -> bool:
        return any(fit.singular for fit in self.fits.values())

    @property
    def curves(self) -> list[stats.Curve]:
        """Each smooth, from the last model that has it, unless the featured model does."""
        fits = [*self.fits.values(), self.fits[self.featured]]
        return list({curve.term: curve for fit in fits for curve in fit.smooths}.values())
