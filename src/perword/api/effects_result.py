"""What `effects` returns."""

from typing import Any

import polars as pl

from perword.analysis.dataset import Dataset
from perword.analysis.effects.estimation import Effects
from perword.analysis.record import FORMAT, record
from perword.api.reported import Reported
from perword.report.effects import page, wording


class EffectsResult(Reported):
    """Predicted and observed differences between conditions. Times are in ms."""

    def __init__(self, effects: Effects, items: Dataset) -> None:
        self._effects, self._items = effects, items

    @property
    def table(self) -> pl.DataFrame:
        """A row per predictor, construction, condition and region."""
        return self._effects.table

    @property
    def by_item(self) -> pl.DataFrame:
        """The same for each item."""
        return self._effects.by_item

    @property
    def conversion(self) -> pl.DataFrame:
        """Each predictor's slope at each lag, and their total."""
        return self._effects.slopes

    @property
    def warnings(self) -> list[str]:
        """What a reader of the result must know, in sentences."""
        return self._effects.warnings

    @property
    def answer(self) -> str:
        """The result for the first predictor, in a sentence or two."""
        return page.answer(self._effects)

    def _methods(self) -> tuple[list[str], list[str]]:
        return wording.methods(self._effects, self._items)

    def _record(self) -> dict[str, Any]:
        plan, corpus = self._effects.plan, self._items.corpus
        settled = {"baseline": self._effects.baseline, "measure": plan.measure}
        fits = {each.predictor: each.analysis for each in self._effects.conversions}
        return {
            "options": vars(plan.design) | settled,
            "source": corpus.describe_source(),
            "notes": corpus.list_notes(),
            "predictors": {name: self._items.records.get(name) for name in fits},
            "readings_dropped": plan.experiment.left_out,
            "observed_from": plan.estimated_in,
            "conversion_fits": {
                name: {"formula": str(fit.base.formula), "rows": fit.base.rows, **record(fit)}
                for name, fit in fits.items()
            },
            "format": FORMAT,
        }

    def to_dict(self) -> dict[str, Any]:
        """The numbers, and how they were obtained."""
        tables = {"effects": self.table, "conversion": self.conversion, "by_item": self.by_item}
        numbers = {name: table.to_dicts() for name, table in tables.items()}
        return numbers | {"warnings": self.warnings} | self._record()

    def html(self) -> str:
        """The report, as one page that needs no other file."""
        return page.html(self._effects, self._items, self._record())

    def _pdfs(self) -> dict[str, bytes]:
        return page.drawn(self._effects, self._items, pdf=True).figures

    def __repr__(self) -> str:
        return page.summary(self._effects, self._items)

    def _repr_html_(self) -> str:
        return page.notebook(self._effects, self._items)
