"""Checking a table of a study file, so that every mistake is reported with its key."""

import dataclasses
import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Self

import pydantic

from perword.errors import PerwordError, Unavailable, unknown

# A list, for which one text may stand.
Texts = Annotated[
    list[str], pydantic.BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
# The command line's options are a study's keys.
_OPTION = re.compile(
    r"--(?=(add|alignment|by|columns|drop|exclude|language|model|smooth|trees|where|words)\b)"
)
_read: dict[tuple[type, str, str], Any] = {}


class Mistake(PerwordError):
    """An error that already names its key."""


@contextmanager
def at(key: str) -> Iterator[None]:
    """Name the key that any error inside concerns, unless an inner one is named."""
    try:
        yield
    except (Mistake, Unavailable):
        raise
    except PerwordError as error:
        raise Mistake(describe_mistake(key, error)) from error


def describe_mistake(key: str, error: PerwordError) -> str:
    return f"{key}: {_OPTION.sub('', str(error))}"


class Settings(pydantic.BaseModel):
    """A table of a study file. A validator may raise `PerwordError`."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, defer_build=True, ser_json_inf_nan="strings"
    )
    key: str = pydantic.Field(default="", exclude=True)
    """Where in the file it is."""

    @classmethod
    def read(cls, given: Any, key: str, also: tuple[str, ...] = ()) -> Self:
        """`also` names the table's keys that are dealt with elsewhere."""
        if not isinstance(given, dict):
            raise Mistake(f"{key}: must be a table, as in [{key}], not {given!r}.")
        # The points of a grid share most of their tables.
        if (memo := (cls, key, repr(given))) not in _read:
            known = [*(name for name in cls.model_fields if name != "key"), *also]
            for name in (name for name in given if name not in known):
                raise Mistake(f"{_path(key, name)}: {unknown('key', name, known)}")
            own = {name: value for name, value in given.items() if name not in also}
            try:
                _read[memo] = cls.model_validate(own | {"key": key})
            except pydantic.ValidationError as error:
                raise Mistake(_message(error.errors(), key)) from error
        return _read[memo]

    @functools.cached_property
    def identity(self) -> str:
        """What it says, wherever it stands."""
        return self.model_dump_json(exclude_defaults=True)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.identity == getattr(other, "identity", None)

    def __hash__(self) -> int:
        return hash(self.identity)


def with_keys_of(options: Any, base: type[Settings] = Settings, **renamed: str) -> Any:
    """`base`, with a key for each field of the dataclass `options`, under its name or `renamed`."""
    keys: dict[str, Any] = {
        renamed.get(field.name, field.name): (field.type, field.default)
        for field in dataclasses.fields(options)
    }
    return pydantic.create_model(f"{options.__name__}Keys", __base__=base, **keys)


def _message(faults: list[Any], key: str) -> str:
    # A misspelt key also leaves one missing, and the misspelling says more.
    fault = min(faults, key=lambda fault: fault["type"] != "extra_forbidden")
    # pydantic adds the name of each type that it tried, such as list[str], and counts from 0.
    steps = [step for step in fault["loc"] if step not in ("str", "int", "float", "bool")]
    path = _path(key, *(s + 1 if isinstance(s, int) else s for s in steps if "[" not in str(s)))
    if isinstance(cause := fault.get("ctx", {}).get("error"), PerwordError):
        return f"{path}: {cause}"
    if fault["type"] == "missing":
        return f"{path}: this key is required."
    if fault["type"] == "extra_forbidden":
        return f"{path}: there is no such key."
    return f"{path}: {fault['msg'].replace('Input should', 'must')}, not {fault['input']!r}."


def _path(key: str, *steps: object) -> str:
    return ".".join(str(step) for step in (key, *steps) if step != "")
