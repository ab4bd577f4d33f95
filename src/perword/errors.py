"""The one error type: a mistake that the user can mend."""

import difflib
import itertools
import math
import traceback
from collections.abc import Iterable
from numbers import Real
from pathlib import Path

MOST_CHOICES_LISTED = 60


class PerwordError(ValueError):
    """Says where the problem is, what it is, and how to proceed."""

    def _render_traceback_(self) -> list[str]:
        """A notebook shows the user's own line and the message, not the frames of perword."""
        package = Path(__file__).parent
        frames = traceback.extract_tb(self.__traceback__)
        outside = itertools.takewhile(lambda f: package not in Path(f.filename).parents, frames)
        places = [f"In line {frame.lineno}: {frame.line}" for frame in outside]
        return [*places[-1:], f"{type(self).__name__}: {self}"]


class Unavailable(PerwordError):
    """Data or a model is not at hand, and this says how to supply it. A study goes on without."""


def unknown(kind: str, name: object, choices: Iterable[object], where: str = "") -> PerwordError:
    """The error for a name that is not one of `choices`, with the nearest suggested."""
    names = [str(choice) for choice in choices]
    by_case = {choice.casefold(): choice for choice in names}
    near = difflib.get_close_matches(str(name).casefold(), by_case, n=1)
    listed = ", ".join(names[:MOST_CHOICES_LISTED]) or "(none)"
    if len(names) > MOST_CHOICES_LISTED:
        listed += f" and {len(names) - MOST_CHOICES_LISTED} more"
    return PerwordError(
        f'Unknown {kind} "{name}"{f" in {where}" if where else ""}.'
        + (f' Did you mean "{by_case[near[0]]}"?' if near else "")
        + f" Choose from: {listed}."
    )


def require_choice(kind: str, name: object, choices: Iterable[object]) -> None:
    """Refuse an option's value unless it is one of `choices`."""
    valid = list(choices)
    if name not in valid:
        raise unknown(kind, name, valid)


def whole_number(name: str, value: object, least: int, most: float = math.inf) -> int:
    """An option's value as an `int`, from whichever kind of number it was given as."""
    if isinstance(value, Real) and least <= float(value) <= most and float(value).is_integer():
        return int(float(value))
    span = f"from {least:,} to {most:,}" if most < math.inf else f"of {least:,} or more"
    raise PerwordError(f"{name} must be a whole number {span}, not {value}.")
