"""From the text of a formula or expression to its syntax tree."""

import re
from typing import NoReturn

from perword.errors import PerwordError, unknown
from perword.stats.formulas.syntax import BINARY, NAME, SPELLINGS, TRUTHS, UNARY, Node

MOST_CHARACTERS = 20_000
MOST_DEPTH = 100

FUNCTIONS = (
    *("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "pmax", "pmin", "scale", "I"),
    *("factor", "as.factor", "relevel", "as.numeric", "ifelse", "is.na", "c", "lag", "lead"),
)
TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)L?
    |(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|“[^”]*”|‘[^’]*’)
    |(?P<quoted>`[^`]+`)
    |(?P<name>{NAME})
    |(?P<symbol>%in%|%/%|%%|\|\||&&|\*\*|[<>=!]=|\S)""",
    re.VERBOSE,
)


def parse(text: str, functions: tuple[str, ...] = FUNCTIONS) -> Node:
    """Refuses a call to anything but `functions`."""
    if len(text) > MOST_CHARACTERS:
        raise PerwordError(
            f"A formula or expression may have {MOST_CHARACTERS:,} characters, "
            f"and this one has {len(text):,}. Compute parts of it as columns first."
        )
    parser = _Parser(text, functions)
    tree = parser.expression(0, 0)
    if parser.kind != "end":
        parser.fail("== to compare two values" if parser.symbol == "=" else "an operator")
    level = [tree]  # A chain such as a - b - c deepens the tree, though it has no parentheses.
    for _ in range(MOST_DEPTH + 1):
        level = [child for node in level for child in node.children]
    if level:
        raise _too_deep()
    return tree


def _too_deep() -> PerwordError:
    return PerwordError(
        f"A formula or expression may be nested {MOST_DEPTH} deep at most, and each operator but + "
        "is a level. Write many alternatives as x %in% c(1, 2, 3), or compute parts as columns."
    )


class _Parser:
    """Precedence climbing over the tokens, of which `kind` and `token` are the next."""

    def __init__(self, text: str, functions: tuple[str, ...]) -> None:
        self.text, self.functions, self.tokens = text, functions, TOKEN.finditer(text)
        self.kind = self.token = self.symbol = ""
        self.advance()

    def advance(self) -> None:
        found = next(self.tokens, None)
        self.kind = str(found.lastgroup) if found else "end"
        self.token = found[self.kind] if found else ""
        self.start = found.start() if found else len(self.text)
        self.symbol = SPELLINGS.get(self.token, self.token if self.kind == "symbol" else "")

    def take(self, symbol: str) -> bool:
        found = self.symbol == symbol
        if found:
            self.advance()
        return found

    def fail(self, expected: str) -> NoReturn:
        found = f'"{self.token}" at character {self.start + 1}' if self.token else "the end"
        raise PerwordError(f'Cannot read "{self.text}": expected {expected}, but found {found}.')

    def expression(self, binding: int, depth: int) -> Node:
        left = self.operand(depth)
        while BINARY.get(operator := self.symbol, 0) > binding:
            self.advance()
            # A sum is one node, however many terms it has.
            summing = operator == "+" and left.applies("+") and len(left.children) > 1
            right = self.expression(BINARY[operator] - (operator == "^"), depth + 1)
            left = Node("operator", operator, (*(left.children if summing else [left]), right))
        return left

    def operand(self, depth: int) -> Node:
        if depth > MOST_DEPTH:
            raise _too_deep()
        kind, token, symbol = self.kind, self.token, self.symbol
        if kind == "end" or (symbol and symbol not in (*UNARY, "(")):
            self.fail("a column, a value or a function")
        self.advance()
        if symbol in UNARY:
            return Node("operator", symbol, (self.expression(UNARY[symbol], depth + 1),))
        if symbol == "(":
            inner = self.expression(0, depth + 1)
            return Node("group", "", (inner,)) if self.take(")") else self.fail('")"')
        if kind == "number":
            return Node(
                "constant", int(token) if re.fullmatch(r"\d{1,18}", token) else float(token)
            )
        if kind == "string":
            return Node("constant", re.sub(r"\\(.?)", self.escaped, token[1:-1]))
        if token in TRUTHS:
            return Node("constant", TRUTHS[token])
        name = token.strip("`")
        return self.call(name, depth + 1) if self.take("(") else Node("name", name)

    def escaped(self, escape: re.Match[str]) -> str:
        if escape[1] not in ("\\", '"', "'"):
            raise PerwordError(
                f'Cannot read "{self.text}": in quotes, type the character itself in place of '
                f"{escape[0]}, or write \\\\ for a backslash."
            )
        return escape[1]

    def call(self, function: str, depth: int) -> Node:
        if function not in self.functions:
            raise unknown("function", function, self.functions, f'"{self.text}"')
        arguments: list[Node] = []
        while not self.take(")"):
            if arguments and not self.take(","):
                self.fail('"," or ")"')
            argument = self.expression(0, depth)
            if argument.kind == "name" and self.take("="):
                argument = Node("option", argument.value, (self.expression(0, depth),))
            arguments.append(argument)
        return Node("call", function, tuple(arguments))
