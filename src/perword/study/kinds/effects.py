"""Differences between conditions in ms: those that a predictor implies, and the observed ones."""

# ruff: noqa: RUF012 (pydantic copies mutable defaults)

import dataclasses

import polars as pl

from perword import cache
from perword.analysis.dataset import Dataset
from perword.analysis.effects.conversion import CONTROLS
from perword.analysis.effects.design import Design
from perword.analysis.effects.estimation import Plan, estimate, plan
from perword.analysis.effects.fillers import own_fillers
from perword.analysis.effects.observed import OBSERVED
from perword.analysis.effects.predicted import CELL
from perword.report.effects import wording
from perword.report.section import Block, Findings
from perword.stats import Expression, Formula
from perword.study.kinds.base import Analysis, Need, Tables
from perword.study.validation import Texts, with_keys_of


class Effects(with_keys_of(Design, Analysis)):  # type: ignore[misc]
    """The keys are the options of `perword.effects`. `conversion` and `observed` name corpora."""

    LABELS = ("predictor", *CELL, "lag")
    convert: Texts = ["surprisal"]
    conversion: str | None = None
    observed: Texts = []

    @property
    def _design(self) -> Design:
        given = self.model_dump(include={field.name for field in dataclasses.fields(Design)})
        return dataclasses.replace(Design(**given), convert=tuple(self.convert))

    def needs(self) -> list[Need]:
        design = self._design
        of_items = [*design.convert, *_columns(design.where)]
        controls = Formula.parse(f"1 ~ {self.controls}").columns if self.controls else CONTROLS
        of_fillers = [*design.convert, *controls, *_columns(design.fillers)]
        needs = [Need(self.corpus, of_items), Need(self.conversion or "", of_fillers)]
        if self.conversion in (None, self.corpus):
            needs = [Need(self.corpus, [*of_items, *of_fillers])]
        return [*needs, *map(Need, self.observed)]

    def _plan(self, datasets: list[Dataset]) -> tuple[Dataset, Dataset, Plan]:
        own = len(datasets) - len(self.observed)
        items, fillers, design = datasets[0], datasets[own - 1], self._design
        if fillers is items and not design.fillers:
            design = dataclasses.replace(design, fillers=own_fillers(items.corpus))
        return (
            items,
            fillers,
            plan(items, fillers, design, [each.corpus for each in datasets[own:]]),
        )

    def check(self, datasets: list[Dataset]) -> None:
        items, fillers, planned = self._plan(datasets)
        planned.check(items, fillers, [], [])

    def compute(self, datasets: list[Dataset]) -> Tables:
        items, fillers, planned = self._plan(datasets)
        found = estimate(items, fillers, planned)
        table, slopes, baseline = found.table, found.slopes, found.baseline
        seen = table.select(name for name in (*CELL, *OBSERVED) if name in table)
        unit = wording.unit(found, items)
        about = {
            "baseline": baseline,
            "unit": unit,
            # Points that agree in this can share a figure.
            "observations": cache.key(self.corpus, baseline, unit, seen.rows()),
            "methods": " ".join(wording.design_methods(found, items)),
            **wording.facts(found, items),
        }
        results = [
            _results(table, "predicted", "predicted_lower", "predicted_upper"),
            _results(table, "predictor_difference"),
            _results(slopes, "slope", "lower", "upper"),
            *([_results(table, *OBSERVED)] if "observed" in table else []),
        ]
        warning = pl.lit(" ".join(found.warnings) or None, pl.String)
        return {
            "results": pl.concat(results, how="diagonal").with_columns(warning=warning),
            "effects": table,
            "items": found.by_item,
            "slopes": slopes,
            "about": pl.DataFrame([about]),
        }

    @classmethod
    def section(cls, findings: Findings) -> list[Block]:
        from perword.report.effects.section import section

        return section(findings)


def _columns(condition: str | None) -> list[str]:
    return Expression.parse(condition).columns if condition else []


def _results(table: pl.DataFrame, statistic: str, *ends: str) -> pl.DataFrame:
    labels = [name for name in ("predictor", *CELL, "lag") if name in table]
    interval = dict(zip(("lower", "upper"), ends, strict=False))
    return table.select(*labels, statistic=pl.lit(statistic), value=statistic, **interval)
