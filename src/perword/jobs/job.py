"""A piece of work, and which of a study's pieces are still to do."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Literal, get_args

from perword import cache

Kind = Literal["training", "scoring", "fitting"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Job:
    """Work that leaves its result in the cache. Repeating it, even twice at once, does no harm."""

    name: str
    """Unique in its study, such as `score provo with gpt2`."""
    kind: Kind
    run: Callable[[], object]
    """Does the work. For a cluster it is pickled, so it should hold names and not tables."""
    done: Callable[[], bool]
    """Whether the result is stored. Asked only once every job that this one needs is done."""
    needs: tuple[str, ...] = ()
    """The names of the jobs whose results it reads."""
    download: Callable[[], object] | None = None
    """Fetches all that `run` would, for a compute node that has no network."""

    @property
    def label(self) -> str:
        """The name, fit for a file or a queue."""
        return "-".join(re.findall(r"[A-Za-z0-9]+", self.name[:80])) or "job"

    def complete(self) -> None:
        """Do the work unless it is done. A result that cannot be stored is an error."""
        with cache.required():
            if not self.done():
                self.run()


def pending(jobs: Iterable[Job]) -> list[Job]:
    """The jobs that are not done or need one that is not, each after those that it needs."""
    by_name: dict[str, Job] = {}
    for job in jobs:
        namesake = by_name.setdefault(job.name, job)
        assert namesake is job, f"Two jobs are named {job.name}."
    TopologicalSorter({name: job.needs for name, job in by_name.items()}).prepare()  # No cycles.
    left: dict[str, Job] = {}
    seen: set[str] = set()

    def visit(job: Job) -> None:
        # Depth first keeps the given order, in which jobs that load the same model are together.
        if job.name not in seen:
            seen.add(job.name)
            for name in job.needs:
                visit(by_name[name])
            if any(name in left for name in job.needs) or not job.done():
                left[job.name] = job

    for job in by_name.values():
        visit(job)
    return list(left.values())
