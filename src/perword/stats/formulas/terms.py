"""The terms of a model: R's main effects and interactions, lme4's and mgcv's."""

from dataclasses import dataclass

from perword.errors import PerwordError
from perword.stats.formulas.syntax import Node

KNOTS = {"s": 10, "te": 5}
MOST_KNOTS = {"s": 200, "te": 30}


@dataclass(frozen=True, eq=False)
class Product:
    """A main effect, an interaction or, with no variables, the intercept."""

    variables: tuple[Node, ...] = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Product) and set(self.variables) == set(other.variables)

    def __hash__(self) -> int:
        return hash(frozenset(self.variables))

    def __str__(self) -> str:
        return ":".join(map(str, self.variables)) or "1"


INTERCEPT = Product()


@dataclass(frozen=True)
class Random:
    """Effects that vary by `group`, correlated with each other."""

    effects: tuple[Product, ...]
    group: Product

    @property
    def variables(self) -> tuple[Node, ...]:
        return tuple(v for term in (*self.effects, self.group) for v in term.variables)

    def contains(self, other: "Term") -> bool:
        return (
            isinstance(other, Random)
            and other.group == self.group
            and set(other.effects) <= set(self.effects)
        )

    def __str__(self) -> str:
        effects = self.effects if INTERCEPT in self.effects else ("0", *self.effects)
        return f"({' + '.join(map(str, effects))} | {self.group})"


@dataclass(frozen=True)
class Smooth:
    variables: tuple[Node, ...]
    knots: tuple[int, ...]

    @property
    def function(self) -> str:
        return "s" if len(self.variables) == 1 else "te"

    def __str__(self) -> str:
        return f"{self.function}({','.join(map(str, self.variables))})"


Term = Product | Random | Smooth


def smooth_term(call: Node) -> Smooth | Random:
    """What a call to `s` or `te` stands for."""
    function, variables, options = str(call.value), tuple(call.arguments), call.options
    basis = options.pop("bs", Node("constant", "cr")).value
    if basis == "re" and function == "s" and len(variables) == 1 and not options:
        return Random((INTERCEPT,), Product(variables))
    k = options.pop("k", Node("constant", KNOTS[function]))
    knots = [n.number for n in k.children] if k.calls("c") else [k.number] * len(variables)
    if options or basis != "cr" or {len(set(variables)), len(knots)} != {1 + (function == "te")}:
        raise PerwordError(
            f"Cannot fit {call}. Smooths are s(x) and te(x, y), cubic regression splines "
            'whose only options are k and bs = "cr".'
        )
    if any(number not in range(3, MOST_KNOTS[function] + 1) for number in knots):
        raise PerwordError(f"In {call}: k is a whole number from 3 to {MOST_KNOTS[function]}.")
    return Smooth(variables, tuple(int(number or 0) for number in knots))
