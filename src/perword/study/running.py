"""Running a study, from its file to its folder of results."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from perword import cache as caching
from perword import jobs
from perword.corpus.download import deferred
from perword.errors import PerwordError
from perword.notes import inform, note
from perword.report.numbers import counted
from perword.report.terminal import plain_blocks
from perword.study.bundle import find
from perword.study.file import read_study
from perword.study.output import FILES, check_output, list_saved_analyses, write_output
from perword.study.planning import Plan, plan
from perword.study.points import extent
from perword.study.preview import Preview, preview
from perword.study.results import findings_of, tidy, words_table
from perword.study.slurm import Requests
from perword.study.validation import Mistake
from perword.study.work import jobs_of


@dataclass(frozen=True, repr=False)
class StudyResult:
    """What `perword.run` wrote to `folder`."""

    folder: Path
    results: pl.DataFrame
    words: pl.DataFrame
    left_out: dict[str, str]
    """Each reason, which says how to supply what is missing, and what it left out."""
    jobs: list[str]
    """The jobs that had to be run. The cache held the results of the others."""

    @property
    def report(self) -> Path:
        return self.folder / FILES[0]

    def __repr__(self) -> str:
        analyses = self.results["analysis"].unique(maintain_order=True)
        done = f"{counted(len(self.results), 'result')} of: {', '.join(analyses)}."
        ran = f"Ran {counted(len(self.jobs), 'job')}." if self.jobs else "All were in the cache."
        lacking = [f"Left out: {what}. {why}" for why, what in self.left_out.items()]
        wrote = f"Wrote {', '.join(FILES)} and figures/ in {self.folder}."
        return f"{plain_blocks([f'{done} {ran}', *lacking])}\n\n{wrote}"


def run(
    study: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    only: str | Iterable[str] = (),
    dry_run: bool = False,
    slurm: bool = False,
    cache: bool = True,
) -> StudyResult | Preview:
    """Do whatever of a study the cache lacks, and write its report and tables.

    Args:
        study: A TOML file, or the name of a bundled study.
        output: A folder; by default, one named after the study.
        only: The analyses to run; by default, all.
        dry_run: Only check the study, and list its jobs and downloads.
        slurm: Submit the jobs to a Slurm cluster, with the resources in the study's `[slurm]`.
        cache: Whether to reuse and keep results.
    """
    if slurm and not cache:
        raise PerwordError("Jobs on a cluster meet only in the cache. Leave out --no-cache.")
    path, chosen = find(study), [only] if isinstance(only, str) else list(only)
    with _naming(study), contextlib.nullcontext() if cache else caching.bypassed():
        read = read_study(path)
        requests = Requests.read(read.slurm)
        folder = Path(read.name if output is None else output).expanduser()
        check_output(folder)
        with deferred() if dry_run else contextlib.nullcontext():
            planned = plan(read, chosen, local=not slurm)
            if chosen and not dry_run:
                planned, folder = _keep_saved_analyses(planned, chosen, folder)
            check_output(folder, planned.shelf.found)
            if dry_run:
                return preview(planned)
        _require_something(planned, bool(planned.tasks))
        if slurm:
            from perword.jobs.slurm import run_on_slurm

            every = jobs_of(planned)
            for pattern in requests.unused(every):
                note(f'slurm.jobs."{pattern}" matches no job. --dry-run lists their names.')
            ran = run_on_slurm(every, folder / "logs", requests.resources)
        else:
            ran = jobs.run_locally(jobs_of(planned), folder / "logs")
        return _written(planned, folder, [job.name for job in ran])


@contextlib.contextmanager
def _naming(study: object) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise PerwordError(f"{study}, {mistake}") from mistake


def _keep_saved_analyses(planned: Plan, chosen: list[str], directory: Path) -> tuple[Plan, Path]:
    """Add the directory's other analyses from the cache, or else write to a subdirectory."""
    if not (others := [name for name in list_saved_analyses(directory) if name not in chosen]):
        return planned, directory
    with contextlib.suppress(PerwordError):
        joint = plan(planned.study, [*chosen, *others], planned.shelf.local)
        saved = [task for task in joint.tasks if task.point.analysis in others]
        is_complete = {task.point.analysis for task in saved} == set(others)
        if is_complete and all(caching.holds(task.key) for task in saved):
            return joint, directory
    subdirectory = directory / re.sub(r"[^\w-]", "_", "-".join(["only", *chosen]))[:100]
    inform(
        f"the cache lacks the current results of {', '.join(others)}, so {directory} is left as it "
        f"is, and the output goes to {subdirectory}."
    )
    return planned, subdirectory


def _require_something(planned: Plan, there_is: bool) -> None:
    if not there_is:
        reasons = "".join(f"\n- {reason}" for reason in planned.left_out)
        raise PerwordError(f"No analysis of {planned.study.name} can be run:{reasons}")


def _written(planned: Plan, folder: Path, ran: list[str]) -> StudyResult:
    from perword.study.page import page

    gathered = {sweep.name: findings_of(planned, sweep) for sweep in planned.sweeps}
    found = {name: findings for name, findings in gathered.items() if findings}
    _require_something(planned, bool(found))
    results, words = tidy(found), words_table(planned)
    html, figures = page(planned, found)
    write_output(folder, results, words, html, figures)
    left_out = {reason: extent(points) for reason, points in planned.left_out.items()}
    return StudyResult(folder, results, words, left_out, ran)
