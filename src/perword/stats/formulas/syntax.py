"""The syntax tree of an R expression, and its text as R would print it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

# How tightly each operator binds, in R's order.
BINARY = {
    "~": 1,
    "|": 2,
    "||": 2,
    "&": 3,
    **dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], 5),
    "+": 6,
    "-": 6,
    "*": 7,
    "/": 7,
    "%in%": 8,
    "%%": 8,
    "%/%": 8,
    ":": 9,
    "^": 11,
}
UNARY = {"!": 4, "-": 10, "+": 10}
SPELLINGS = {"and": "&", "or": "|", "not": "!", "**": "^", "&&": "&", "−": "-"}
TRUTHS = {"TRUE": True, "True": True, "FALSE": False, "False": False}
UNSPACED = {"/", ":", "^", "%%", "%/%"}
NAME = r"(?:[^\W\d]|\.(?![0-9]))(?:[\w.]|[^\x00-\x7f\s‘’“”−])*"


@dataclass(frozen=True)
class Node:
    """`kind` is name, constant, call, operator, group (parentheses) or option (`k = 6`)."""

    kind: str
    value: str | float | bool
    children: tuple["Node", ...] = ()

    def __str__(self) -> str:
        parts = [str(child) for child in self.children]
        match self.kind, self.value:
            case "name", str(name):
                bare = re.fullmatch(NAME, name) and name not in SPELLINGS and name not in TRUTHS
                return name if bare else f"`{name}`"
            case "constant", bool(truth):
                return str(truth).upper()
            case "constant", str(text):
                return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
            case "constant", number:
                # Formulas are changed through their text, so no digit may be lost.
                short = f"{number:.15g}"
                return (short if float(short) == number else repr(number)).replace("inf", "1e999")
            case "call", function:
                return f"{function}({', '.join(parts)})"
            case "option", option:
                return f"{option} = {parts[0]}"
            case "group", _:
                return f"({parts[0]})"
        if len(parts) == 1:
            return f"{self.value}{parts[0]}"
        return (str(self.value) if self.value in UNSPACED else f" {self.value} ").join(parts)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def transform(self, function: Callable[["Node"], "Node"]) -> "Node":
        """Return the tree with `function` applied to every node, children first."""
        children = tuple(child.transform(function) for child in self.children)
        return function(Node(self.kind, self.value, children))

    def calls(self, *functions: str) -> bool:
        return self.kind == "call" and self.value in functions

    def applies(self, *operators: str) -> bool:
        return self.kind == "operator" and self.value in operators

    @property
    def arguments(self) -> list["Node"]:
        return [child for child in self.children if child.kind != "option"]

    @property
    def options(self) -> dict[str, "Node"]:
        return {str(c.value): c.children[0] for c in self.children if c.kind == "option"}

    @property
    def number(self) -> float | None:
        """The value of a literal number, with its sign."""
        if self.applies("-") and len(self.children) == 1:
            inner = self.children[0].number
            return None if inner is None else -inner
        literal = self.kind == "constant" and not isinstance(self.value, str)
        return float(self.value) if literal else None
