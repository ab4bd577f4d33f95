"""What the results of `fit` and `compare` share."""

import io
from abc import abstractmethod
from typing import Any

import polars as pl

from perword import stats
from perword.analysis.outcome import Analysis
from perword.analysis.record import record
from perword.api.reported import Reported
from perword.report.answer import answer
from perword.report.methods import methods
from perword.report.terminal import summary


class Result(Reported):
    """What a fit and a comparison share."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis

    @property
    def rows(self) -> int:
        """How many rows were fitted."""
        return self.analysis.base.rows

    @property
    def by(self) -> str:
        """What a row is: `"word"`, `"reading"`, `"trial"`, or `"row"` of a plain table."""
        return self.analysis.rows.unit.name

    @property
    def inference(self) -> dict[str, Any]:
        """The tests' `method`, the number of `clusters` of each kind, and the `reason`."""
        return self.analysis.rows.inference.to_dict()

    @property
    def data(self) -> pl.DataFrame:
        """The rows that were fitted, with their spillover columns."""
        return self.analysis.rows.frame

    @property
    def dropped(self) -> pl.DataFrame:
        """For each reason, the rows left out and the words thereby lost."""
        schema = {"reason": pl.String, "rows": pl.Int64, "words": pl.Int64}
        return pl.DataFrame([vars(each) for each in self.analysis.rows.dropped], schema)

    @property
    def converged(self) -> bool:
        """Whether every fit reached a maximum."""
        return self.analysis.converged

    @property
    def singular(self) -> bool:
        """Whether any fit has a variance of zero or a perfect correlation."""
        return self.analysis.singular

    @property
    def warnings(self) -> list[str]:
        """What a reader of the result must know, in sentences."""
        return self.analysis.warnings

    @property
    def answer(self) -> str:
        """The result in a sentence."""
        return answer(self.analysis)

    def _methods(self) -> tuple[list[str], list[str]]:
        return methods(self.analysis)

    def to_dict(self) -> dict[str, Any]:
        """The numbers, and how they were obtained."""
        flags = {"converged": self.converged, "singular": self.singular, "warnings": self.warnings}
        return self._numbers() | flags | record(self.analysis)

    @abstractmethod
    def _numbers(self) -> dict[str, Any]: ...

    def html(self) -> str:
        """The report, as one page that needs no other file."""
        from perword.report.page import page

        return page(self.analysis)

    def _pdfs(self) -> dict[str, bytes]:
        from perword.report.drawing import styled
        from perword.report.gallery import figures_of

        pdfs = {}
        with styled():
            for name, figure in figures_of(self.analysis).items():
                figure.savefig(buffer := io.BytesIO(), format="pdf")
                pdfs[name] = buffer.getvalue()
        return pdfs

    def __repr__(self) -> str:
        return summary(self.analysis)

    def _repr_html_(self) -> str:
        from perword.report.templating import render

        return render("notebook.html", self.analysis)


def flagged(fit: stats.Fit) -> pl.DataFrame:
    """The coefficients, with the fit's flags, so that a saved table keeps them."""
    return fit.coefficients.with_columns(converged=fit.converged, singular=fit.singular)
