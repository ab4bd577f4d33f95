"""`lag` and `lead`: which shifted columns an expression reads. The caller supplies them."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from perword.errors import PerwordError
from perword.stats.formulas.syntax import Node

MOST_OFFSETS = 100
FURTHEST_OFFSET = 10_000  # words


@dataclass(frozen=True)
class Shift:
    """A column's value `offset` words earlier, or later if the offset is negative."""

    column: str
    offset: int

    @functools.cached_property
    def name(self) -> str:
        return str(_shifted(Node("name", self.column), self.offset)) if self.offset else self.column


def _shifted(node: Node, offset: int) -> Node:
    if offset == 0:  # Without its call, lag(a + b, 0) would be written as two terms.
        is_variable = node.kind in ("name", "call") and not node.calls("s", "te")
        return node if is_variable else Node("call", "I", (node,))
    return Node("call", "lag" if offset > 0 else "lead", (node, Node("constant", abs(offset))))


def integers(node: Node, most: int) -> list[int] | None:
    """The values of `2`, `0:3` or `c(1, 3)`; None for anything else or for too many."""
    ranged = node.applies(":")
    numbers = [n.number for n in (node.children if ranged or node.calls("c") else [node])]
    whole = [int(number) for number in numbers if number is not None and number.is_integer()]
    if not whole or len(whole) < len(numbers) or max(map(abs, whole)) > 2**53:
        return None
    if ranged:
        step = 1 if whole[0] <= whole[1] else -1
        whole = list(range(whole[0], whole[1] + step, step)[: most + 1])
    return whole if len(whole) <= most else None


def offsets(call: Node) -> list[int]:
    given = [*call.arguments[1:], *call.options.values()] or [Node("constant", 1)]
    found = integers(given[0], MOST_OFFSETS)
    if not found or len(given) > 1 or not call.arguments or set(call.options) - {"n", "k"}:
        raise PerwordError(
            f"{call} needs a column and up to {MOST_OFFSETS} whole numbers of words, "
            f"as in {call.value}(x, 1) or {call.value}(x, 0:3)."
        )
    if max(map(abs, found)) > FURTHEST_OFFSET:
        raise PerwordError(f"{call} reaches past the limit of {FURTHEST_OFFSET:,} words.")
    return found if call.value == "lag" else [-offset for offset in found]


def spread(node: Node) -> list[Node]:
    """One expression for each offset: `log(lag(x, 0:1))` gives `log(x)`, `log(lag(x, 1))`."""
    choices: list[list]
    if shifting := node.calls("lag", "lead"):
        choices = [offsets(node), spread(node.arguments[0])]
    else:
        choices = [spread(child) for child in node.children]
    if math.prod(map(len, choices)) > MOST_OFFSETS:
        raise PerwordError(f"{node} stands for more than {MOST_OFFSETS} columns. Use fewer lags.")
    combinations = itertools.product(*choices)
    if shifting:
        return [_shifted(inner, offset) for offset, inner in combinations]
    return [replace(node, children=children) for children in combinations]


def single(node: Node) -> Node:
    """An expression where only one column will do."""
    first, *others = spread(node)
    if others:
        raise PerwordError(f"{node} stands for several columns, but one is needed. Give one lag.")
    return first


def _reads(node: Node, offset: int) -> Iterator[Shift]:
    if node.kind == "name":
        yield Shift(str(node.value), offset)
    if node.calls("lag", "lead"):
        offset += offsets(node)[0]
    for child in node.children:
        yield from _reads(child, offset)


def reads(nodes: Iterable[Node]) -> list[Shift]:
    return list(dict.fromkeys(shift for node in nodes for shift in _reads(node, 0)))


class ReadsColumns:
    """What a formula or an expression needs from a table."""

    @property
    def variables(self) -> list[Node]:
        raise NotImplementedError

    @functools.cached_property
    def _reads(self) -> list[Shift]:
        return reads(self.variables)

    @property
    def columns(self) -> list[str]:
        """Every column named, shifted or not."""
        return list(dict.fromkeys(shift.column for shift in self._reads))

    @property
    def shifts(self) -> list[Shift]:
        return [shift for shift in self._reads if shift.offset]

    @property
    def inputs(self) -> list[str]:
        """The columns that evaluation reads, with each shift under its own name."""
        return [shift.name for shift in self._reads]

    @functools.cached_property
    def required(self) -> list[str]:
        """The inputs that a row must have: all but those of variables that use is.na."""
        names = []
        for variable in self.variables:
            tested = reads(node for node in variable.walk() if node.calls("is.na"))
            # Under a lag, is.na would take the edge of a text for a missing value.
            if not tested or not set(tested) <= set(reads([variable])):
                names += [shift.name for shift in reads([variable])]
        return list(dict.fromkeys(names))
