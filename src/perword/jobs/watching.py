"""Following Slurm jobs until they end."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from perword.errors import PerwordError
from perword.jobs import scheduler
from perword.jobs.failures import Failure
from perword.jobs.scheduler import Entry
from perword.jobs.task import OUT_OF_TIME, Folder
from perword.notes import inform, progress

_LONGEST_PAUSE = 30  # seconds
_LONGEST_SILENCE = 900
_ENDINGS = {
    "CANCELLED": "it was cancelled.",
    "TIMEOUT": OUT_OF_TIME,
    "OUT_OF_MEMORY": "it ran out of memory. Give it more memory under [slurm].",
    "PREEMPTED": "it was pre-empted, and the cluster did not requeue it.",
}
# Waiting does not mend these.
_STUCK = ("PartitionTimeLimit", "PartitionConfig", "BadConstraints", "Invalid", "Held", "held")


@dataclass(eq=False)
class Submitted:
    """A Slurm job of this study."""

    folder: Folder
    entry: Entry
    after: list["Submitted"] = field(default_factory=list)
    """Those that must succeed for this one to be of use."""
    adopted: bool = False
    """Whether an earlier run submitted it."""

    def failure(self, name: str) -> Failure | None:
        """Why one of its jobs has no result, unless there is no sign of a failure."""
        reported, state = self.folder.failures, self.entry.state
        if name not in reported and state == "COMPLETED":
            return None
        reason = reported.get(name) or _ENDINGS.get(state, f"it ended as {state}.")
        if not (log := self.folder.log) and state == "FAILED":
            reason += f" It left no log: can the nodes write to {self.folder.path.parent}?"
        return Failure(f"{reason} (Slurm job {self.entry.id})", log)


def wait_for(submitted: Sequence[Submitted]) -> None:
    """Return when all have ended, each with its last entry. The queue is read ever less often."""
    running = list(submitted)
    start = heard = time.monotonic()
    with progress("Slurm jobs", len(running)) as advance:
        while running:
            time.sleep(min(_LONGEST_PAUSE, 0.5 + (time.monotonic() - start) / 20))
            try:
                queue, heard = scheduler.queue(), time.monotonic()
            except PerwordError:  # A busy controller fails to answer now and then.
                if time.monotonic() - heard > _LONGEST_SILENCE:
                    raise
                continue
            for job in running:
                _update(job, queue.get(job.folder.path.name, Entry(job.entry.id, "COMPLETED")))
            for job in running:
                if not job.entry.ended and any(map(_went_wrong, job.after)):
                    scheduler.cancel(job.entry)
            advance(sum(job.entry.ended for job in running))
            running = [job for job in running if not job.entry.ended]


def _went_wrong(job: Submitted) -> bool:
    return job.entry.ended and job.entry.state != "COMPLETED"


def _update(job: Submitted, entry: Entry) -> None:
    before, job.entry = job.entry, entry
    named = f"Slurm job {entry.id} ({job.folder.path.name})"
    if _went_wrong(job) and not any(map(_went_wrong, job.after)):
        inform(f"{named} ended as {entry.state}. The others go on.")
    elif entry.reason != before.reason and any(sign in entry.reason for sign in _STUCK):
        inform(f"{named} cannot start: {entry.reason}. Mend that, or cancel it with scancel.")
