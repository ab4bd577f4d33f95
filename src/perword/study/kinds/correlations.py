"""The kind `correlations`: how alike the predictors are."""

import itertools

import numpy as np
import polars as pl
import pydantic

from perword import stats
from perword.analysis.dataset import Dataset
from perword.analysis.exclusions import meets
from perword.analysis.spillover import joined
from perword.errors import PerwordError
from perword.report.section import Block, Findings, Plot, parts
from perword.report.side_by_side import side_by_side
from perword.study.kinds.base import Analysis, Need, Tables
from perword.text.words import KEY

MOST_FIGURES = 12


class Correlations(Analysis):
    """Pearson's r between each pair of `terms`, over the words that have them all."""

    LABELS = ("term", "other")
    terms: list[str] = pydantic.Field(min_length=2)
    where: str | None = None

    @property
    def _expressions(self) -> list[stats.Expression]:
        return [stats.Expression.parse(text) for text in (*self.terms, self.where or "TRUE")]

    def needs(self) -> list[Need]:
        if len(set(map(str, self._expressions[:-1]))) < len(self.terms):
            raise PerwordError("one of the terms is listed twice. Keep one.")
        columns = dict.fromkeys(name for each in self._expressions for name in each.columns)
        return [Need(self.corpus, list(columns))]

    def _values(self, dataset: Dataset) -> pl.DataFrame:
        *terms, where = expressions = self._expressions
        table, columns = dataset.words, self.needs()[0].columns
        if table is None:
            table = dataset.corpus.table()
        else:
            for name in (name for name in columns if name not in table and name not in KEY):
                raise PerwordError(f"{name} belongs to readings. Define a predictor with per_word.")
        rows = joined(table, None, columns, [s for each in expressions for s in each.shifts])
        rows = rows.filter(meets(where, rows))
        values = pl.DataFrame([stats.evaluate(term, rows) for term in terms])
        for column in (c for c in values if not c.dtype.is_numeric() and c.dtype != pl.Boolean):
            raise PerwordError(f"{column.name} holds text, but a correlation needs numbers.")
        return values.cast(pl.Float64).filter(pl.all_horizontal(pl.all().is_finite()))

    def check(self, datasets: list[Dataset]) -> None:
        self._values(datasets[0])

    def compute(self, datasets: list[Dataset]) -> Tables:
        values = self._values(datasets[0])
        rows = [
            (one, other, "correlation", values.select(pl.corr(one, other)).item(), len(values))
            for one, other in itertools.combinations(values.columns, 2)
        ]
        names = ["term", "other", "statistic", "value", "rows"]
        table = pl.DataFrame(rows, names, orient="row").cast({"value": pl.Float64})
        return {"results": table.fill_nan(None)}

    @classmethod
    def section(cls, findings: Findings) -> list[Block]:
        from perword.report.figures import correlations

        results, blocks = findings.results, list[Block]()
        axes = findings.varying(results)
        points = parts(results, [*axes, *(n for n in findings.choices if results[n].count())])
        for name, part in itertools.islice(points, MOST_FIGURES):
            terms = list(dict.fromkeys([*part["term"], *part["other"]]))
            matrix = np.eye(len(terms))
            matrix.T[np.triu_indices(len(terms), 1)] = part["value"].to_numpy()
            caption = f"Pearson's r over {part['rows'][0]:,} words{f': {name}' if name else ''}."
            blocks.append(Plot(name or "matrix", correlations(terms, matrix), caption))
        labels = [*axes, "term", "other"]
        return [
            *blocks,
            side_by_side("Correlations", results, labels, findings.choices, folded=True),
        ]
