"""The `[slurm]` table of a study file: what each job asks of the cluster."""

import fnmatch
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

from perword.jobs import KINDS, Job, Kind, Resources
from perword.study.validation import Mistake, with_keys_of

_Table = with_keys_of(Resources, minutes="time")


def _read(given: Any, key: str, also: tuple[str, ...] = ()) -> dict[str, Any]:
    values = _Table.read(given, key, also).model_dump(exclude_unset=True)
    if values.get("gpus") == "0":
        values["gpus"] = None
    return {"minutes" if name == "time" else name: value for name, value in values.items()}


@dataclass(frozen=True)
class Requests:
    """Later tables override earlier: all jobs, a kind of job, then jobs picked out by name."""

    shared: dict[str, Any]
    by_kind: dict[Kind, dict[str, Any]]
    by_name: dict[str, dict[str, Any]]

    @classmethod
    def read(cls, table: Any) -> Self:
        shared = _read(table, "slurm", also=(*KINDS, "jobs"))
        if not isinstance(named := table.get("jobs", {}), dict):
            raise Mistake('slurm.jobs: must hold tables, as in [slurm.jobs."*opt-66b*"].')
        return cls(
            shared,
            {kind: _read(table.get(kind, {}), f"slurm.{kind}") for kind in KINDS},
            {name: _read(given, f'slurm.jobs."{name}"') for name, given in named.items()},
        )

    def resources(self, job: Job) -> Resources:
        values = self.shared | self.by_kind[job.kind]
        for pattern, given in self.by_name.items():
            if _picks(pattern, job):
                values |= given
        if job.kind == "fitting":  # Regressions have no use for a GPU, but a partition may insist.
            values |= {name: self.by_kind[job.kind].get(name) for name in ("gpus", "gres")}
        if job.kind != "training":
            values["processes"] = 1
        values.setdefault("processes", int((values.get("gpus") or "1").rpartition(":")[2]) or 1)
        return Resources(**values)

    def unused(self, jobs: Collection[Job]) -> list[str]:
        """The patterns that pick out none of the jobs."""
        return [name for name in self.by_name if not any(_picks(name, job) for job in jobs)]


def _picks(pattern: str, job: Job) -> bool:
    return fnmatch.fnmatchcase(job.name, pattern)
