"""A model formula: a response and its terms."""

import functools
from dataclasses import dataclass

from perword.errors import PerwordError, unknown
from perword.stats.formulas.algebra import expand
from perword.stats.formulas.parser import FUNCTIONS, parse
from perword.stats.formulas.shifts import ReadsColumns, reads, single
from perword.stats.formulas.syntax import Node
from perword.stats.formulas.terms import INTERCEPT, KNOTS, Product, Random, Smooth, Term

FORMULA_FUNCTIONS = (*FUNCTIONS, "s", "te", "cbind")


@dataclass(frozen=True)
class Formula(ReadsColumns):
    """`left ~ right`, and the terms that `right` expands to."""

    left: Node
    right: Node
    expanded: tuple[Term, ...]

    @classmethod
    def parse(cls, text: "str | Formula") -> "Formula":
        return text if isinstance(text, Formula) else cls._parsed(text)

    @classmethod
    @functools.lru_cache(maxsize=1024)  # The points of a study's grid share their formulas.
    def _parsed(cls, text: str) -> "Formula":
        tree = parse(text, FORMULA_FUNCTIONS)
        if not tree.applies("~") or sum(node.applies("~") for node in tree.walk()) > 1:
            raise PerwordError(
                f'"{text}" is not a formula. Write a response, one ~ and the predictors, '
                'as in "rt ~ length + surprisal".'
            )
        left, right = tree.children
        if right.applies("|", "||"):
            raise PerwordError(f'In "{text}": a random term needs parentheses, as in x + (1 | g).')
        formula = cls(single(left), right, tuple(expand(right, intercept=True)))
        names = [str(smooth) for smooth in formula.smooths]
        if len(set(names)) < len(names):
            raise PerwordError(f'"{text}" has {max(names, key=names.count)} twice. Keep one.')
        if Product((formula.left,)) in formula.fixed:
            raise PerwordError(f'"{text}" has its response, {left}, among the predictors.')
        return formula

    def __str__(self) -> str:
        return f"{self.left} ~ {self.right}"

    def update(self, add: str | None = None, drop: str | None = None) -> "Formula":
        """The formula without the terms of `drop`, and then with those of `add`.

        An added random term replaces any that it contains: (1 + x | g) takes the place of (1 | g).
        """
        kept = list(self.expanded)
        for term in expand(parse(drop, FORMULA_FUNCTIONS)) if drop else []:
            kept = self._without(kept, term)
        added = parse(add, FORMULA_FUNCTIONS) if add else None
        for new in expand(added) if added else []:
            if isinstance(new, Random):
                kept = [term for term in kept if term == new or not new.contains(term)]
        text = str(self)
        if kept != list(self.expanded):
            written = [_written(term) for term in kept if term != INTERCEPT]
            start = ["0"] if INTERCEPT not in kept else [] if written else ["1"]
            text = f"{self.left} ~ {' + '.join(start + written)}"
        if added:
            text += f" + ({added})" if added.applies("|", "||") else f" + {added}"
        return Formula.parse(text)

    def _without(self, terms: list[Term], unwanted: Term) -> list[Term]:
        for i, term in enumerate(terms):
            if term == unwanted or str(term) == str(unwanted):
                return terms[:i] + terms[i + 1 :]
        for i, term in enumerate(terms):
            # Dropping (0 + x | g) from (1 + x | g) leaves (1 | g).
            if (
                isinstance(term, Random)
                and isinstance(unwanted, Random)
                and term.contains(unwanted)
            ):
                left = tuple(effect for effect in term.effects if effect not in unwanted.effects)
                return [*terms[:i], *([Random(left, term.group)] if left else []), *terms[i + 1 :]]
        raise unknown("term", unwanted, self.terms, f'"{self}"')

    @property
    def response(self) -> str:
        return str(self.left)

    @property
    def response_columns(self) -> list[str]:
        return [shift.column for shift in reads([self.left])]

    @property
    def groups(self) -> list[str]:
        """The columns that random effects vary by."""
        return [s.column for s in reads(v for term in self.random for v in term.group.variables)]

    @property
    def grouping_columns(self) -> list[list[str]]:
        """For each random term, the inputs that define its groups."""
        return [[shift.name for shift in reads(term.group.variables)] for term in self.random]

    @property
    def terms(self) -> list[str]:
        return [str(term) for term in self.expanded if term != INTERCEPT]

    @property
    def variables(self) -> list[Node]:
        return [self.left, *(variable for term in self.expanded for variable in term.variables)]

    @property
    def fixed(self) -> list[Product]:
        return [term for term in self.expanded if isinstance(term, Product)]

    @property
    def random(self) -> list[Random]:
        return [term for term in self.expanded if isinstance(term, Random)]

    @property
    def smooths(self) -> list[Smooth]:
        return [term for term in self.expanded if isinstance(term, Smooth)]


def _written(term: Term) -> str:
    if isinstance(term, Smooth) and set(term.knots) != {KNOTS[term.function]}:
        knots = term.knots[0] if len(set(term.knots)) == 1 else f"c{term.knots}"
        return f"{str(term)[:-1]}, k = {knots})"
    return str(term)
