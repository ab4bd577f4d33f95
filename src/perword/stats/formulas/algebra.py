"""The algebra of R's model formulas: `a*b` is `a + b + a:b`."""

import functools
import itertools
import operator
from collections.abc import Iterable

from perword.errors import PerwordError
from perword.stats.formulas.shifts import spread
from perword.stats.formulas.syntax import Node
from perword.stats.formulas.terms import (
    INTERCEPT,
    KNOTS,
    Product,
    Random,
    Smooth,
    Term,
    smooth_term,
)

MOST_TERMS = 2_000
MOST_ORDER = 9
_MOST_PAIRS = 50 * MOST_TERMS  # crossed at once, though most may prove to be repeats

# While it is being crossed, a product is a number with a bit for each of its variables.
_Terms = list[int | Random | Smooth]


def expand(node: Node, intercept: bool = False) -> list[Term]:
    """The terms in R's order, main effects first. `intercept` holds unless `node` has a 0 or 1."""
    expansion = _Expansion(intercept)
    terms = expansion.terms(node, removing=False)
    products = [
        Product(tuple(variable for variable, bit in expansion.bits.items() if bit & term))
        for term in sorted((term for term in terms if isinstance(term, int)), key=int.bit_count)
    ]
    others = [term for term in terms if not isinstance(term, int)]
    return [*[INTERCEPT] * expansion.intercept, *products, *others]


class _Expansion:
    """As in R, the last 0 or 1 decides the intercept wherever it stands, and is never crossed."""

    def __init__(self, intercept: bool) -> None:
        self.intercept = intercept
        self.bits: dict[Node, int] = {}

    def terms(self, node: Node, removing: bool) -> _Terms:
        if node.kind == "constant" and node.number in (0, 1):
            self.intercept = bool(node.number) != removing
            return []
        if node.kind == "group" or node.applies("+"):
            return _distinct(t for child in node.children for t in self.terms(child, removing))
        if node.applies("-"):
            kept = self.terms(node.children[0], removing) if len(node.children) == 2 else []
            removed = set(self.terms(node.children[-1], not removing))
            return [term for term in kept if term not in removed]
        if node.applies("|", "||"):
            return _distinct(_random(node))
        if node.calls(*KNOTS):
            return _distinct(map(smooth_term, spread(node)))
        if node.kind in ("name", "call"):
            return _distinct(self.bits.setdefault(v, 1 << len(self.bits)) for v in spread(node))
        if node.applies(":", "*", "/", "^"):
            return _distinct(self._crossed(node, removing))
        raise PerwordError(f"{node} is not a term of a formula. For arithmetic, write I({node}).")

    def _crossed(self, node: Node, removing: bool) -> list[int]:
        left = self._products(node, 0, removing)
        if node.value == "^":
            order = node.children[1].number
            if order not in range(1, MOST_ORDER + 1) or len(left) < 2:
                raise PerwordError(
                    f"In a formula ^ crosses terms, as in (a + b)^2, up to ^{MOST_ORDER}. "
                    f"Write I({node}) for a power."
                )
            crossed = left
            for _ in range(int(order or 0) - 1):
                crossed = _cross(left, crossed)
            return crossed
        right = self._products(node, 1, removing)
        if node.value == "/":
            return [*left, *_cross([functools.reduce(operator.or_, left)], right)]
        return _cross(left, right) if node.value == ":" else [*left, *right, *_cross(left, right)]

    def _products(self, node: Node, side: int, removing: bool) -> list[int]:
        terms = self.terms(node.children[side], removing)
        if not terms:
            raise PerwordError(
                f"In {node}: {node.children[side]} has no variable to cross. "
                f"For arithmetic, write I({node})."
            )
        return _only(int, terms, node)


def _only(kind: type, terms: list, within: Node) -> list:
    if not all(isinstance(term, kind) for term in terms):
        raise PerwordError(f"In {within}: a smooth or random term must stand alone, after a +.")
    return terms


def _too_many() -> PerwordError:
    return PerwordError(
        f"The formula expands to more than {MOST_TERMS:,} terms. Cross fewer variables, or keep "
        "to the interactions of pairs, as in (a + b + c)^2."
    )


def _distinct(terms: Iterable) -> list:
    found = {}
    for term in terms:
        found[term] = term
        if len(found) > MOST_TERMS:
            raise _too_many()
    return list(found)


def _cross(left: list[int], right: list[int]) -> list[int]:
    if len(left) * len(right) > _MOST_PAIRS:
        raise _too_many()
    return _distinct(itertools.starmap(operator.or_, itertools.product(left, right)))


def _random(node: Node) -> Iterable[Random]:
    effects = _only(Product, expand(node.children[0], intercept=True), node)
    groups = _only(Product, expand(node.children[1]), node)
    if not effects or not groups or INTERCEPT in groups:
        raise PerwordError(f"({node}) needs effects and a group, as in (1 + x | participant).")
    if len(effects) * len(groups) > MOST_TERMS:
        raise _too_many()
    blocks = [(effect,) for effect in effects] if node.value == "||" else [tuple(effects)]
    return (Random(block, group) for group in groups for block in blocks)
