"""What a regression is asked to use, checked before anything is read or scored."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from perword.errors import PerwordError, require_choice, whole_number
from perword.stats import INFERENCES, Conventions, Expression, Formula, Shift, check_model
from perword.stats.placebos import MAX_PLACEBOS

UNITS = ("word", "reading")


def parse_clusters(option: str | Iterable[str] | None) -> tuple[str, ...]:
    """Read `"text, word"`, or a list that says the same."""
    names = ",".join([option] if isinstance(option, str) else option or []).split(",")
    return tuple(dict.fromkeys(name.strip() for name in names if name.strip()))


@dataclass(frozen=True)
class Request:
    """Formulas with one response, to be fitted to the same rows."""

    formulas: tuple[Formula, ...]
    where: Expression | None = None
    by: str | None = None
    family: str = "gaussian"
    contrasts: str = "treatment"
    weights: str | None = None
    reml: bool = False
    fold_column: str | None = None  # rows that agree in it share a fold; None for words
    category: str | None = None  # errors are broken down by it
    category_rows: int = 1  # a category with fewer is not tested
    unweighted: bool = False  # a word's proportion counts once, however many readings it has
    conventions: Conventions = field(default_factory=Conventions)
    inference: str = "auto"
    clusters: tuple[str, ...] = ()  # each is a column, or several joined by colons
    placebos: int = 0

    def __post_init__(self) -> None:
        check_model(self.family, self.reml, self.contrasts)
        require_choice("inference", self.inference, INFERENCES)
        whole_number("--placebos", self.placebos, 0, MAX_PLACEBOS)
        if self.clusters and self.inference == "model":
            raise PerwordError("Model-based inference has no clusters. Leave out --clusters.")
        if self.by is not None:
            require_choice("value of --by", self.by, UNITS)
        base, *targets = self.formulas
        if not base.response_columns:
            raise PerwordError(f'The response of "{base}" names no column. Put one before the ~.')
        for target in targets:
            if set(target.expanded) == set(base.expanded):
                raise PerwordError(
                    f'The target, "{target}", has the same terms as "{base}". Add a term that the'
                    " formula lacks, or drop one that it has."
                )

    @cached_property
    def responses(self) -> list[str]:
        return self.formulas[0].response_columns

    @cached_property
    def cluster_columns(self) -> list[str]:
        return [name for cluster in self.clusters for name in cluster.split(":")]

    @cached_property
    def _option_columns(self) -> list[str]:
        """The columns that options name, and that every row needs."""
        return [*filter(None, [self.weights, self.fold_column]), *self.cluster_columns]

    @cached_property
    def inputs(self) -> list[str]:
        """The columns that the models read, with each shift under its own name."""
        named = [name for formula in self.formulas for name in formula.inputs]
        return list(dict.fromkeys([*named, *self._option_columns]))

    @cached_property
    def required(self) -> list[str]:
        """The inputs in which no row may be missing."""
        named = [name for formula in self.formulas for name in formula.required]
        return [name for name in self.inputs if name in (*named, *self._option_columns)]

    @cached_property
    def _groups(self) -> list[str]:
        """The columns that are treated as categories, even if they hold numbers."""
        groups = [name for formula in self.formulas for name in formula.groups]
        factors = [
            name
            for formula in self.formulas
            for variable in formula.variables
            if variable.calls("factor", "as.factor")
            for name in Expression(variable).columns
        ]
        return [*groups, *factors]

    @cached_property
    def labels(self) -> list[str]:
        """The columns that mean nothing once averaged."""
        return [*self._groups, *self._option_columns, *filter(None, [self.category])]

    @cached_property
    def predictors(self) -> list[str]:
        """The columns whose values, rather than labels, explain the response."""
        named = [
            name
            for formula in self.formulas
            for term in formula.expanded
            for variable in term.variables
            for name in Expression(variable).columns
        ]
        return [name for name in dict.fromkeys(named) if name not in self._groups]

    @cached_property
    def modelled(self) -> list[str]:
        """Every column that the models or their tests name."""
        named = [name for formula in self.formulas for name in formula.columns]
        return list(dict.fromkeys([*named, *self.labels]))

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.modelled, *(self.where.columns if self.where else [])]))

    @cached_property
    def shifts(self) -> list[Shift]:
        readers = [*self.formulas, *([self.where] if self.where else [])]
        return list(dict.fromkeys(shift for reader in readers for shift in reader.shifts))
