"""Running jobs on a Slurm cluster whose nodes share the cache."""

import dataclasses
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from perword import cache
from perword.files import locked, writing
from perword.jobs import scheduler
from perword.jobs.failures import Failure, summary
from perword.jobs.job import Job, pending
from perword.jobs.resources import Resources
from perword.jobs.task import Folder, Task, TrainingTask
from perword.jobs.watching import Submitted, wait_for
from perword.notes import inform

FITS_TO_A_TASK = 10
# NFS may take this long to show one machine a file that another has written.
SECONDS_TO_APPEAR = 90


def run_on_slurm(
    jobs: Iterable[Job], logs: Path, resources: Callable[[Job], Resources]
) -> list[Job]:
    """Like `run_locally`, but on the cluster.

    Everything is queued at once, so the work goes on if this process ends. Called again with the
    same `logs`, it waits for what is still queued and submits only the rest.
    """
    logs = logs.resolve()
    scheduler.require_usable(logs)
    jobs = list(jobs)
    missing = left = pending(jobs)
    for job in left:
        if job.download:
            job.download()
    while left:
        holders = _submit_and_wait(left, logs, resources)
        left = _still_missing(jobs, holders)
        failures = {job.name: _failure(job, holders) for job in _startable(left)}
        if left and all(failures.values()):
            not_started = [job.name for job in left if job.name not in failures]
            raise summary({name: why for name, why in failures.items() if why}, not_started)
    return missing


def _submit_and_wait(
    left: Sequence[Job], logs: Path, resources: Callable[[Job], Resources]
) -> dict[str, Submitted]:
    """The Slurm job that held each job, once all have ended."""
    holders: dict[str, Submitted] = {}
    try:
        with writing(logs, "Choose another folder with -o."), locked(logs / "submitting"):
            holders |= _queued_earlier(logs, {job.name for job in left})
            adopted = len(set(holders.values()))
            _submit(left, logs, resources, holders)
        submitted = list(dict.fromkeys(holders.values()))
        inform(
            f"Slurm jobs: {len(submitted) - adopted:,} submitted"
            + (f", and {adopted:,} already queued" if adopted else "")
            + f". Their logs are in {logs}."
        )
        wait_for(submitted)
    except KeyboardInterrupt:
        if ids := sorted({job.entry.id for job in holders.values() if not job.entry.ended}):
            inform(
                "the Slurm jobs go on. Run the same command to wait for them, or stop them with: "
                f"scancel {' '.join(ids)}"
            )
        raise
    return holders


def _queued_earlier(logs: Path, wanted: set[str]) -> dict[str, Submitted]:
    folders = {path.name: Folder(path) for path in logs.glob("*")}
    found = [
        Submitted(folders[name], entry, adopted=True)
        for name, entry in scheduler.queue().items()
        if name in folders and not entry.ended
    ]
    return {name: job for job in found for name in job.folder.names if name in wanted}


def _submit(
    left: Sequence[Job],
    logs: Path,
    resources: Callable[[Job], Resources],
    holders: dict[str, Submitted],
) -> None:
    """Queue the jobs that `holders` lacks, and add them to it."""
    names = {job.name for job in left}
    left = [dataclasses.replace(j, needs=tuple(sorted(names & set(j.needs)))) for j in left]
    for bundle in _bundles(left, resources, skip=set(holders)):
        first = bundle[0]
        after = list(dict.fromkeys(holders[name] for name in first.needs))
        kind = TrainingTask if first.kind == "training" else Task
        task = kind(bundle, _ancestors(first, left), Folder.create(logs, bundle))
        entry = scheduler.submit(task, resources(first), [job.entry.id for job in after])
        holders |= dict.fromkeys((job.name for job in bundle), Submitted(task.folder, entry, after))


def _bundles(
    left: Sequence[Job], resources: Callable[[Job], Resources], skip: set[str]
) -> list[list[Job]]:
    """The jobs of each Slurm job. Fits take seconds, so those with the same needs share one."""
    needed = {name for job in left for name in job.needs}
    alike: dict[object, list[Job]] = {}
    for job in left:
        if job.name not in skip:
            shares = job.kind == "fitting" and job.name not in needed
            alike.setdefault((job.needs, resources(job)) if shares else job.name, []).append(job)
    return [
        jobs[start : start + FITS_TO_A_TASK]
        for jobs in alike.values()
        for start in range(0, len(jobs), FITS_TO_A_TASK)
    ]


def _ancestors(job: Job, ordered: Sequence[Job]) -> list[Job]:
    names = set(job.needs)
    for other in reversed(ordered):
        if other.name in names:
            names.update(other.needs)
    return [other for other in ordered if other.name in names]


def _startable(left: Sequence[Job]) -> list[Job]:
    names = {job.name for job in left}
    return [job for job in left if names.isdisjoint(job.needs)]


def _still_missing(jobs: Sequence[Job], holders: dict[str, Submitted]) -> list[Job]:
    """What is pending, once the results of jobs that succeeded have had time to appear."""
    ours = {name: holder for name, holder in holders.items() if not holder.adopted}
    deadline = time.monotonic() + SECONDS_TO_APPEAR
    while True:
        left = pending(jobs)
        names = [job.name for job in _startable(left) if job.name in ours]
        if all(ours[name].failure(name) for name in names) or time.monotonic() > deadline:
            return left
        time.sleep(2)


def _failure(job: Job, holders: dict[str, Submitted]) -> Failure | None:
    """Why a job is not done, or None if it is yet to be tried."""
    if not (holder := holders.get(job.name)):
        return None
    if (failure := holder.failure(job.name)) or holder.adopted:
        return failure  # An adopted job may have worked for an earlier version of the study.
    return Failure(
        f"it left no result in {cache.folder()}. Either the nodes do not share that folder, "
        "or the data or perword changed after the job was submitted.",
        holder.folder.log,
    )
