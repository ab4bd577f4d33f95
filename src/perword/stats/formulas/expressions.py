"""The value of an expression on a table, with null wherever R gives NA."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from perword.errors import PerwordError, unknown
from perword.stats.formulas.operations import (
    ARITHMETIC,
    COMPARISONS,
    FOLDED,
    LOGICAL,
    alike,
    as_factor,
    as_numbers,
    as_text,
    calculated,
    choose,
    comparable,
    is_number,
    ordered_levels,
)
from perword.stats.formulas.parser import parse
from perword.stats.formulas.shifts import ReadsColumns, Shift, integers, offsets, reads, single
from perword.stats.formulas.syntax import Node

MOST_RANGE = 100_000


@functools.lru_cache(maxsize=1024)
def _tree(text: str) -> Node:
    return single(parse(text))


@dataclass(frozen=True)
class Expression(ReadsColumns):
    tree: Node

    @classmethod
    def parse(cls, text: "str | Expression") -> "Expression":
        return text if isinstance(text, Expression) else cls(_tree(text))

    @property
    def variables(self) -> list[Node]:
        return [self.tree]

    def replace_strings(self, replacements: Mapping[str, str]) -> "Expression":
        def replace(node: Node) -> Node:
            is_replaced = node.kind == "constant" and node.value in replacements
            return Node("constant", replacements[str(node.value)]) if is_replaced else node

        return Expression(self.tree.transform(replace))

    def __str__(self) -> str:
        return str(self.tree)


def evaluate(expression: str | Expression, frame: pl.DataFrame) -> pl.Series:
    return Evaluator(frame).column(Expression.parse(expression).tree)


@dataclass
class Evaluator:
    """`learnt` keeps the centres, spreads and levels found, to read new rows as the old were."""

    frame: pl.DataFrame
    learnt: dict[tuple[Node, int], tuple] = field(default_factory=dict)

    def column(self, node: Node) -> pl.Series:
        values = self._value(node, 0).alias(str(node))
        return (
            values if len(values) == len(self.frame) else values.new_from_index(0, len(self.frame))
        )

    def _numbers(self, node: Node, offset: int) -> pl.Series:
        return as_numbers(node, self._value(node, offset))

    def _truths(self, node: Node, offset: int) -> pl.Series:
        return self._numbers(node, offset).fill_nan(None) != 0

    def _value(self, node: Node, offset: int) -> pl.Series:
        name, arguments = node.value, node.arguments
        if node.kind == "constant":
            return pl.Series([name])
        if node.kind == "name":
            column = Shift(str(name), offset).name
            if column not in self.frame.columns:
                raise unknown("column", column, self.frame.columns)
            if self.frame[column].dtype.is_nested() or self.frame[column].dtype == pl.Object:
                raise PerwordError(
                    f"{column} holds {self.frame[column].dtype}, not numbers or text."
                )
            return self.frame[column]
        if node.calls("lag", "lead"):
            return self._value(arguments[0], offset + offsets(node)[0])
        if node.calls("scale") and len(arguments) == 1:
            return self._scale(node, offset)
        if node.calls("relevel") or (node.calls("factor") and len(node.children) > 1):
            return self._reordered(node, offset)
        if node.calls("log") and list(node.options) == ["base"]:
            arguments.append(node.options["base"])
        elif node.options:
            raise PerwordError(f"{node}: {name} takes no option {next(iter(node.options))}.")

        match name, arguments:
            case "" | "I", [inner]:
                return self._value(inner, offset)
            case "factor" | "as.factor", [inner]:
                return as_factor(self._value(inner, offset))
            case "as.numeric", [inner]:
                values = self._value(inner, offset)
                return (values if is_number(values) else as_text(values)).cast(float, strict=False)
            case "is.na", [inner]:
                return alike(self._value(inner, offset))[0].is_null()
            case "ifelse", [test, yes, no]:
                choices = alike(self._value(yes, offset), self._value(no, offset))
                return choose(self._truths(test, offset), *choices)
            case "%in%", [left, right]:
                values, members = comparable(
                    self._value(left, offset), self._members(right, offset)
                )
                return values.is_in(members.implode()).fill_null(False)
            case str(), [left, right] if name in COMPARISONS:
                return self._compare(node, left, right, offset)
            case str(), _ if name in LOGICAL:
                return LOGICAL[name](*(self._truths(a, offset) for a in arguments))
            case str(), [_, _, *_] if name in FOLDED:
                pairwise = functools.partial(calculated, FOLDED[name])
                return functools.reduce(pairwise, (self._numbers(a, offset) for a in arguments))
        if function := ARITHMETIC.get((name, len(arguments))):
            return calculated(function, *(self._numbers(a, offset) for a in arguments))
        raise PerwordError(f'Cannot compute {node}: "{name}" has no value with those arguments.')

    def _compare(self, node: Node, left: Node, right: Node, offset: int) -> pl.Series:
        if left.applies(*COMPARISONS):
            raise PerwordError(f"Cannot compute {node}. Join two comparisons with &.")
        sides = self._value(left, offset), self._value(right, offset)
        if not node.applies("==", "!=") and any(map(is_number, sides)):
            # R would order them as text, in which "10" comes before "9".
            sides = self._numbers(left, offset), self._numbers(right, offset)
        return COMPARISONS[str(node.value)](*comparable(*sides))

    def _members(self, node: Node, offset: int) -> pl.Series:
        if node.applies(":"):
            if not (whole := integers(node, MOST_RANGE)):
                raise PerwordError(
                    f"{node} must span at most {MOST_RANGE:,} whole numbers. "
                    "For another range, write x >= 1 & x <= 5."
                )
            return pl.Series(whole)
        if node.calls("c") and node.children:
            return pl.concat(alike(*(self._members(child, offset) for child in node.children)))
        return self._value(node, offset)

    def _reordered(self, node: Node, offset: int) -> pl.Series:
        """`relevel` names the first level, and `factor` all of them."""
        option = "ref" if node.calls("relevel") else "levels"
        given = [*node.arguments[1:], *node.options.values()]
        if len(given) != 1 or set(node.options) - {option} or not node.arguments or reads(given):
            raise PerwordError(
                f'Cannot compute {node}. Write relevel(x, ref = "b") or '
                'factor(x, levels = c("b", "a")).'
            )
        values = as_factor(self._value(node.arguments[0], offset))
        named = list(dict.fromkeys(as_text(self._members(given[0], offset).drop_nulls())))
        present = ordered_levels(values)
        others = [level for level in present if level not in named]
        if option == "levels" and others:  # R would make them missing, and drop their rows.
            raise PerwordError(f'{node} leaves out the level "{others[0]}". List every level.')
        if option == "ref" and present:
            known = self.learnt.setdefault((node, offset), tuple(present))
            if len(named) != 1 or named[0] not in known:
                raise unknown("level", ", ".join(named), known, str(node))
        return as_text(values).cast(pl.Enum([*named, *others]))

    def _scale(self, node: Node, offset: int) -> pl.Series:
        values = self._numbers(node.arguments[0], offset)
        if (node, offset) not in self.learnt:
            options = {name: value.value for name, value in node.options.items()}
            if set(options) - {"center", "scale"} or {*map(type, options.values())} - {bool}:
                raise PerwordError(f"{node}: the options are center and scale, TRUE or FALSE.")
            finite = values.filter(values.is_finite()).to_numpy()
            centre = finite.mean() if options.get("center", True) and len(finite) else 0.0
            spread = 1.0
            if options.get("scale", True) and len(finite) and finite.min() < finite.max():
                deviations = finite - centre
                spread = (deviations @ deviations / (len(finite) - 1)) ** 0.5
            self.learnt[node, offset] = centre, spread
        centre, spread = self.learnt[node, offset]
        return (values - centre) / spread
