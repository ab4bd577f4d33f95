"""Variables, written {name} anywhere in a study, and the points of the grid that they span."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from perword.errors import unknown
from perword.report.section import as_label
from perword.study.validation import Mistake

MOST_POINTS = 100_000
DEEPEST = 20
LONGEST_TEXT = 100_000
MOST_VALUES = 100_000  # filled in at one point; a long text counts once for each 100 characters
_MENTION = re.compile(r"\{([^\W\d]\w*)(?:\.(\w+))?\}")
Found = TypeVar("Found")


@dataclass(frozen=True)
class Variable:
    """An axis has a value for each of its labels. A constant has one value and no label."""

    key: str
    values: Mapping[str | None, Any]

    @property
    def is_axis(self) -> bool:
        return None not in self.values


def variables(table: Any, key: str, axes: Callable[[str], bool]) -> dict[str, Variable]:
    """Those of a `grid` or of `choices`. A lone value is a constant, unless it is one of `axes`."""
    if not isinstance(table, dict):
        raise Mistake(f"{key}: must be a table of variables, as in {key}.lag = [0, 1, 2].")
    for name in table:
        if not name.isidentifier():
            raise Mistake(f"{key}.{name}: a variable's name has only letters, digits and _.")
    return {name: variable(given, f"{key}.{name}", axes(name)) for name, given in table.items()}


def variable(given: Any, key: str, axis: bool = True) -> Variable:
    if isinstance(given, dict) and given:
        return Variable(key, given)
    listed = given if isinstance(given, list) else [given]
    if not listed or any(isinstance(value, dict | list) for value in listed):
        raise Mistake(
            f"{key}: give a list of numbers or texts, or a name for each alternative, as in "
            '{ near = "lag(x, 1)", far = "lag(x, 3)" }.'
        )
    values = {as_label(value) if axis or listed is given else None: value for value in listed}
    if len(values) < len(listed):
        raise Mistake(f"{key}: a value is listed twice. Keep one.")
    return Variable(key, values)


class _Unbound(Exception):
    """An axis was mentioned for which no value has been chosen."""


@dataclass(frozen=True)
class Scope:
    """The variables in sight, and the label chosen for each axis so far."""

    variables: Mapping[str, Variable]
    labels: Mapping[str, str] = field(default_factory=dict)
    used: dict[str, Variable] = field(default_factory=dict)
    """Grows with each variable that is mentioned."""
    filled: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    """Counts values, since variables that each mention the next several times multiply."""

    def within(self, variables: Mapping[str, Variable]) -> "Scope":
        return replace(self, variables=variables)

    def tracked(self, read: Callable[["Scope"], Found]) -> tuple[Found, dict[str, str]]:
        """What `read` gives, and the labels that it depended on."""
        inner = replace(self, used={})
        found = read(inner)
        self.used.update(inner.used)
        return found, {name: label for name, label in self.labels.items() if name in inner.used}

    def fill(self, given: Any, key: str, depth: int = 0) -> Any:
        """`given` with its variables' values. A text that is only `{name}` becomes the value."""
        if depth > DEEPEST:
            raise Mistake(f"{key}: variables refer to each other in a circle, or too deeply.")
        for _ in range(1 + len(given) // 100 if isinstance(given, str) else 1):
            if next(self.filled) > MOST_VALUES:
                raise Mistake(
                    f"{key}: the variables and predictors expand to more than {MOST_VALUES:,} "
                    "values. Let fewer of them be defined by others."
                )
        if isinstance(given, dict):
            return {name: self.fill(it, f"{key}.{name}", depth + 1) for name, it in given.items()}
        if isinstance(given, list):
            return [self.fill(item, key, depth + 1) for item in given]
        if not isinstance(given, str) or "{" not in given:
            return given
        if (whole := _MENTION.fullmatch(given)) and whole[1] in self.variables:
            return self._value(whole, key, depth)
        filled = _MENTION.sub(lambda mention: self._text(mention, key, depth), given)
        if len(filled) > LONGEST_TEXT:
            raise Mistake(
                f"{key}: with its variables, this is over {LONGEST_TEXT:,} characters. Shorten it."
            )
        return filled

    def _text(self, mention: re.Match[str], key: str, depth: int) -> str:
        if mention[1] not in self.variables:
            if key.endswith(".split"):  # There, braces also name the parts of a column.
                return mention[0]
            raise Mistake(f"{key}: {unknown('variable', mention[1], self.variables)}")
        if isinstance(value := self._value(mention, key, depth), dict | list):
            raise Mistake(
                f"{key}: {mention[0]} is a list or table, so it cannot be part of a text."
            )
        return as_label(value)

    def _value(self, mention: re.Match[str], key: str, depth: int) -> Any:
        name, part = mention.groups()
        self.used[name] = found = self.variables[name]
        label = self.labels.get(name) if found.is_axis else None
        if found.is_axis and label is None:
            raise _Unbound(name, found)
        if label not in found.values:
            raise Mistake(
                f'{found.key}: another grid gives {name} the value "{label}". Rename one.'
            )
        value = found.values[label]
        if part is None:
            return label if isinstance(value, dict) else self.fill(value, found.key, depth + 1)
        if not isinstance(value, dict) or part not in value:
            parts = value if isinstance(value, dict) else ()
            raise Mistake(f"{key}: {unknown('key', part, parts, f'{found.key}.{label}')}")
        return self.fill(value[part], f"{found.key}.{label}.{part}", depth + 1)


def expand(read: Callable[[Scope], Found], key: str) -> Iterator[tuple[Found, Scope]]:
    """What `read` gives for every combination of the axes that it mentions, and for no others."""
    waiting: list[tuple[dict[str, str], int]] = [({}, 1)]
    while waiting:
        labels, size = waiting.pop()
        scope = Scope({}, labels)
        try:
            yield read(scope), scope
        except _Unbound as unbound:
            name, axis = unbound.args
            if (size := size * len(axis.values)) > MOST_POINTS:
                raise Mistake(
                    f"{key}: its grid has more than {MOST_POINTS:,} points. Give {name} fewer "
                    "values, or divide them among several analyses."
                ) from None
            waiting += [({**labels, name: label}, size) for label in reversed(axis.values)]
