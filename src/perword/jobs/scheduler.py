"""Talking to Slurm: submitting through submitit, and reading the queue."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import submitit
from submitit.core.utils import FailedJobError, FailedSubmissionError, environment_variables

from perword import cache
from perword.errors import PerwordError
from perword.jobs.resources import Resources
from perword.jobs.task import Task

_ENDED = {
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
}
_WARNING_SECONDS = 30


@dataclass(frozen=True)
class Entry:
    """A line of the queue."""

    id: str
    state: str
    reason: str = ""

    @property
    def ended(self) -> bool:
        return self.state in _ENDED


def require_usable(logs: Path) -> None:
    """Refuse a machine without Slurm, and a folder that cannot be named in a batch script."""
    if not all(map(shutil.which, ("sbatch", "squeue", "srun"))):
        raise PerwordError(
            "Slurm's commands (sbatch, squeue, srun) are not on this machine. "
            "Run this on the cluster's login node, or leave out --slurm."
        )
    if found := re.search(r"[%\\\x00-\x1f]", str(logs)):
        raise PerwordError(
            f"Slurm cannot write logs to {str(logs)!r}, as the path holds {found[0]!r}. "
            "Choose another folder with -o."
        )


def submit(task: Task, resources: Resources, after: Collection[str]) -> Entry:
    """Queue a task, to start once the Slurm jobs `after` have ended in whatever way."""
    # -P keeps the working folder, which may have come with the study, off the import path.
    python = f"{shlex.quote(sys.executable)} -P"
    executor = submitit.SlurmExecutor(task.folder.path, resources.requeues, python=python)
    executor.update_parameters(
        job_name=task.folder.path.name,
        time=resources.minutes,
        ntasks_per_node=resources.processes,
        signal_delay_s=_WARNING_SECONDS,
        dependency=f"afterany:{':'.join(sorted(after))}" if after else None,
        stderr_to_stdout=True,
        wckey=None,
        additional_parameters={"requeue": True, **resources.sbatch_options()},
        # From Slurm 22.05, srun does not inherit the number of CPUs.
        srun_args=["--kill-on-bad-exit=1"] + [f"-c{resources.cpus}"] * bool(resources.cpus),
        setup=[
            f"export PERWORD_CACHE={shlex.quote(str(cache.folder().absolute()))}",
            "export HF_HUB_OFFLINE=1 PERWORD_OFFLINE=1 PYTHONIOENCODING=utf-8",
            f"export OMP_NUM_THREADS=$((SLURM_CPUS_ON_NODE / {resources.processes}))",
            "export POLARS_MAX_THREADS=$OMP_NUM_THREADS",
        ],
    )
    # Within a Slurm job, that job's settings would leak into the new one.
    inside = submitit.helpers.clean_env() if "SLURM_JOB_ID" in os.environ else nullcontext()
    kept = {name: os.environ[name] for name in ["SLURM_CONF"] if name in os.environ}
    try:
        with inside, environment_variables(**kept):
            return Entry(executor.submit(task).job_id, "PENDING")
    except (FailedJobError, FailedSubmissionError) as error:
        said = " ".join(str(error).replace("sbatch: error: ", "").split()).rstrip(".")
        raise PerwordError(
            f'Slurm refused the job "{task.jobs[0].name}": {said}. Check the study\'s [slurm] '
            "table and run again. Jobs that were accepted go on."
        ) from error


def queue() -> dict[str, Entry]:
    """The user's Slurm jobs by name, with those that ended in the last few minutes.

    submitit would ask `sacct`, which needs an accounting database that not every cluster has.
    """
    options = ["--all", "--me", "--states=all", "--format=%i|%T|%r|%j"]
    unfiltered = {name: value for name, value in os.environ.items() if name[:7] != "SQUEUE_"}
    done = subprocess.run(
        ["squeue", "--noheader", *options],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=unfiltered,
    )
    if done.returncode:
        raise PerwordError(
            f"Cannot read Slurm's queue ({done.stderr.strip()}). Any jobs go on: "
            "run the same command again later."
        )
    rows = [line.split("|", 3) for line in done.stdout.splitlines()]
    return {row[3]: Entry(*row[:3]) for row in rows if len(row) == 4}


def cancel(entry: Entry) -> None:
    subprocess.run(["scancel", "--quiet", entry.id], capture_output=True)
