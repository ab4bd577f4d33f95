"""What a job asks of Slurm, and the notation in which a study file may ask it."""

import datetime
import math
import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StrictInt

from perword.errors import PerwordError

LEAST_MINUTES = 2  # A job is warned, and stops, up to 90 seconds before its time is up.
_TIME = re.compile(r"(?:(\d{1,4})-)?(\d{1,7})(?::(\d{1,2}))?(?::(\d{1,2}))?", re.ASCII)


def _minutes(given: Any) -> int:
    """From any of the forms that `sbatch --time` takes."""
    if isinstance(given, datetime.time):
        given = f"{given:%H:%M:%S}"
    if not (found := _TIME.fullmatch(str(given))):
        raise PerwordError(f'must be minutes, or as in "4:00:00" or "2-00:00:00", not {given!r}.')
    days, *parts = found.groups()
    if days is None and parts[2] is None:
        parts = ["0", *parts[:2]]
    hours, minutes, seconds = (int(part or 0) for part in parts)
    total = (int(days or 0) * 24 + hours) * 60 + minutes + math.ceil(seconds / 60)
    if total < LEAST_MINUTES:
        raise PerwordError(
            f'must be at least {LEAST_MINUTES} minutes, not {given!r}. One hour is "1:00:00".'
        )
    return total


def _matching(pattern: str, example: str) -> BeforeValidator:
    """Values go into a batch script, so each may hold only what Slurm could mean by it."""

    def check(given: Any) -> str:
        if not re.fullmatch(pattern, str(given), re.ASCII) or isinstance(given, bool):
            raise PerwordError(f"must be like {example}, not {given!r}.")
        return str(given)

    return BeforeValidator(check)


Name = Annotated[str, _matching(r"\w[\w.,:/@+=-]{0,500}", '"gpu" or "short,long"')]
Selection = Annotated[str, _matching(r"[\w.,:&|*()\[\]-]{1,2000}", '"a100|h100" or "node[1-4]"')]
Memory = Annotated[str, _matching(r"[1-9]\d{0,8}(?i:[KMGT]B?)", '"64G" or "500M"')]
Gpus = Annotated[int | str, _matching(r"([\w.-]{1,100}:)?\d{1,3}", '4 or "a100:4"')]


@dataclass(frozen=True)
class Resources:
    """In Slurm's own notation. What is None is left to the cluster's defaults."""

    minutes: Annotated[int, BeforeValidator(_minutes)] = 120
    partition: Name | None = None
    account: Name | None = None
    qos: Name | None = None
    reservation: Name | None = None
    constraint: Selection | None = None
    exclude: Selection | None = None
    memory: Memory | None = None
    cpus: Annotated[StrictInt, Field(ge=1, le=4096)] | None = None
    """For each process."""
    processes: Annotated[StrictInt, Field(ge=1, le=64)] = 1
    """Several train one model together, on one node."""
    gpus: Gpus | None = None
    gres: Name | None = None
    requeues: Annotated[StrictInt, Field(ge=0, le=1000)] = 3
    """How often training that runs out of time goes back into the queue, to resume."""

    def sbatch_options(self) -> dict[str, object]:
        """All but the time, under the names that `sbatch` gives them."""
        same = ("partition", "account", "qos", "reservation", "constraint", "exclude", "gres")
        options = {name: getattr(self, name) for name in same}
        options |= {"mem": self.memory, "cpus-per-task": self.cpus, "gpus-per-node": self.gpus}
        return {name: value for name, value in options.items() if value}
