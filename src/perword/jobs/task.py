"""What one Slurm job does on its node, and the folder through which it reports."""

import json
import os
import secrets
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from submitit.core.utils import UncompletedJobError
from submitit.helpers import DelayedSubmission

from perword.errors import PerwordError
from perword.files import replacing
from perword.jobs.failures import reason
from perword.jobs.job import Job, pending

OUT_OF_TIME = "it ran out of time. Give it a longer time under [slurm]."


@dataclass(frozen=True)
class Folder:
    """Holds a Slurm job's script and log. The job has the folder's name, so it can be found."""

    path: Path

    @classmethod
    def create(cls, logs: Path, jobs: Sequence[Job]) -> "Folder":
        folder = cls(logs / f"{jobs[0].label}-{secrets.token_hex(4)}")
        folder.path.mkdir(parents=True)
        folder._write("jobs.json", [job.name for job in jobs])
        return folder

    @property
    def names(self) -> list[str]:
        """The names of its jobs."""
        return self._read("jobs.json") or []

    @property
    def failures(self) -> dict[str, str]:
        """Why each of them failed, of those that could say."""
        return self._read("failures.json") or {}

    @property
    def log(self) -> Path | None:
        return min(self.path.glob("*_log.out"), default=None)

    def report(self, failures: dict[str, str]) -> None:
        with suppress(PerwordError):  # A full disk may be the very failure.
            # Of several processes, the first to fail knows the cause.
            self._write("failures.json", failures | self.failures)

    def _write(self, name: str, value: object) -> None:
        with replacing(self.path / name) as temporary:
            temporary.write_text(json.dumps(value, indent=1), encoding="utf-8")

    def _read(self, name: str) -> Any:
        try:
            return json.loads((self.path / name).read_bytes())
        except (OSError, ValueError):
            return None


@dataclass(frozen=True)
class Task:
    """Jobs that share a Slurm job, and those that had to run before them."""

    jobs: Sequence[Job]
    earlier: Sequence[Job]
    folder: Folder

    def __call__(self) -> None:
        # submitit ignores the signal with which Slurm cancels a job. There is nothing to save.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if missing := pending(self.earlier):
            print(f"Not started, for want of: {missing[0].name}")
            return
        failed = False
        for job in self.jobs:
            print(f"Starting: {job.name}")
            try:
                job.complete()
            except UncompletedJobError:  # Raised wherever the job is when its time is nearly up.
                self.folder.report({job.name: OUT_OF_TIME for job in self.jobs})
                raise
            except Exception as error:  # Whatever it was, the other jobs can still run.
                traceback.print_exc()
                self.folder.report({job.name: reason(error)})
                failed = True
        if failed:
            sys.exit(1)


class TrainingTask(Task):
    """It may run in several processes, and is queued again when its time is nearly up."""

    def __call__(self) -> None:
        if (count := os.environ.get("SLURM_NTASKS", "1")) != "1":
            # What torchrun would set, and accelerate reads.
            os.environ.update(dict.fromkeys(["WORLD_SIZE", "LOCAL_WORLD_SIZE"], count))
            os.environ.update(dict.fromkeys(["RANK", "LOCAL_RANK"], os.environ["SLURM_PROCID"]))
            port = 20_000 + int(os.environ["SLURM_JOB_ID"]) % 10_000
            os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port))
        super().__call__()

    def checkpoint(self) -> DelayedSubmission:
        return DelayedSubmission(self)
