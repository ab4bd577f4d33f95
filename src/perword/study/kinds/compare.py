"""The kind `compare`: does a change to a regression predict reading better?"""

# ruff: noqa: RUF012 (pydantic copies mutable defaults)

import functools
import itertools
from typing import Any, Literal, Self

import polars as pl
import pydantic

from perword import stats
from perword.analysis.changes import Change, changes_of
from perword.analysis.dataset import Dataset
from perword.analysis.regression import run_comparison
from perword.analysis.request import Request, parse_clusters
from perword.analysis.rows import check_request
from perword.analysis.tidy import tidy_tables
from perword.analysis.word_grid import plain_comparison
from perword.analysis.word_means import word_means
from perword.errors import unknown
from perword.report import wording
from perword.report.section import Block, Findings
from perword.study.corrections import adjusted
from perword.study.kinds.base import Analysis, Need, Tables
from perword.study.validation import Mistake, Settings, Texts, at


class Figure(Settings):
    """Each of the first four names a variable, or a label such as `term`."""

    x: str | None = None
    colour: str | None = None
    columns: str | None = None
    rows: str | None = None
    statistic: Literal[
        "heldout_delta_loglik", "delta_loglik", "effect", "rmse_improvement", None
    ] = None
    style: Literal["points", "bars", "lines"] = "points"
    only: dict[str, list[str | bool | int | float]] = {}
    caption: str = ""


class Compare(Analysis):
    """The keys are the arguments of `perword.compare`, and the conventions of published work."""

    LABELS = ("target", "term", "category")
    SHOWN = frozenset(
        {"correction", "correction_over", "figures", "across", "scale", "decimals", "unit"}
    )
    formula: str
    add: Texts = []
    drop: Texts = []
    smooth: Texts = []
    candidates: dict[str, str] | Texts = []
    where: str | None = None
    by: str | None = None
    family: str = "gaussian"
    contrasts: str = "treatment"
    weights: str | None = None
    unweighted: bool = False
    inference: str = "auto"
    clusters: Texts = []
    folds: int = 10
    folds_by: str = "word"
    seed: int = 0
    shuffle: bool = True
    variance: Literal["ml", "unbiased"] = "ml"
    test: Literal["words", "words_two_sided", "folds"] = "words"
    effects: Texts = []
    errors_by: str | None = None
    least_rows: int = 1
    correction: str = "holm"
    correction_over: Texts = []
    figures: list[Figure] = [Figure()]
    across: str | None = None
    scale: pydantic.PositiveFloat = 1.0
    decimals: int | None = pydantic.Field(None, ge=0, le=15)
    unit: str = ""

    @pydantic.field_validator("formula", "where")
    @classmethod
    def _readable(cls, text: str, field: pydantic.ValidationInfo) -> str:
        (stats.Formula if field.field_name == "formula" else stats.Expression).parse(text)
        return text

    @pydantic.model_validator(mode="after")
    def _possible(self) -> Self:
        stats.check_comparison(self.folds, self.seed, self.correction, self._conventions)
        return self

    @property
    def _conventions(self) -> stats.Conventions:
        return stats.Conventions(self.shuffle, self.variance, self.test)

    @functools.cached_property
    def changes(self) -> list[Change]:
        return changes_of(self.add, self.drop, self.smooth, self.candidates)

    @functools.cached_property
    def request(self) -> Request:
        base, changes = stats.Formula.parse(self.formula), self.changes
        given = [name for name in ("add", "drop", "smooth", "candidates") if getattr(self, name)]
        with at(f"{self.key}.{' or '.join(given)}"):
            targets = [_updated(base, change.add, change.drop) for change in changes]
        return Request(
            (base, *targets),
            None if self.where is None else stats.Expression.parse(self.where),
            **self.model_dump(include={"by", "family", "contrasts", "weights", "unweighted"}),
            fold_column=None if self.folds_by == "word" or not self.folds else self.folds_by,
            category=self.errors_by,
            category_rows=self.least_rows,
            conventions=self._conventions,
            inference=self.inference,
            clusters=parse_clusters(self.clusters),
        )

    def needs(self) -> list[Need]:
        for effect, target in itertools.product(self.effects, self.request.formulas[1:]):
            # A factor's effects are named by it and a level.
            if not any(effect.startswith(str(v)) for t in target.fixed for v in t.variables):
                raise Mistake(f"{self.key}.effects: {unknown('term', effect, target.terms)}")
        return [Need(self.corpus, self.request.columns)]

    @property
    def alike(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in sorted(self.SHOWN)}

    @property
    def mentions(self) -> dict[str, list[str]]:
        placed = [n for f in self.figures for n in (f.x, f.colour, f.columns, f.rows, *f.only)]
        return {
            "figures": [name for name in placed if name],
            "across": [self.across] if self.across else [],
            "correction_over": self.correction_over,
        }

    @property
    def checked(self) -> str:
        keys = {"where", "by", "family", "weights", "folds_by", "clusters"}
        said = self.model_dump_json(include=keys)
        return f"{self.request.formulas[0].left} {said} {bool(self.request.shifts)}"

    def check(self, datasets: list[Dataset]) -> None:
        dataset, means = datasets[0], word_means(datasets[0], self.request)
        corpus = (means.instead_of_readings(dataset) if means else dataset).corpus
        check_request(corpus, self.request, list(dataset.records))

    def compute(self, datasets: list[Dataset]) -> Tables:
        (dataset,), request, folds, seed = datasets, self.request, self.folds, self.seed
        if means := word_means(dataset, request):
            words = dataset.corpus.require_words()
            names = [change.name if self.candidates else None for change in self.changes]
            if plain := plain_comparison(means, words, request, names, folds, seed, self.effects):
                tables, inference = plain
                return tables | _about("word", folds, "", inference)
            dataset = means.instead_of_readings(dataset)
        found = run_comparison(dataset, (), request, self.changes, folds, seed, "none")
        rows, fold_count = found.rows, found.comparisons[0].folds
        about = _about(rows.unit.name, fold_count, wording.weights(found), rows.inference)
        return tidy_tables(found, self.effects, named=bool(self.candidates)) | about

    @classmethod
    def combine(cls, findings: Findings) -> Tables:
        """Correct each gain's p-value across candidates and the variables of `correction_over`."""
        first: Any = findings.settings[0]
        results = adjusted(findings, first.correction, first.correction_over)
        return findings.tables | {"results": results}

    @classmethod
    def section(cls, findings: Findings) -> list[Block]:
        from perword.report.comparisons import comparison_blocks

        return comparison_blocks(findings)


def _about(row: str, folds: int, weights: str, inference: stats.Inference) -> Tables:
    """What the report cannot tell from the settings."""
    facts = {"(row)": row, "(folds)": folds, "(weights)": weights}
    return {"about": pl.DataFrame([facts | {"(inference)": wording.describe_inference(inference)}])}


_updated = functools.lru_cache(maxsize=1024)(stats.Formula.update)
