import errno
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from perword import PerwordError, cache
from perword.corpus import download
from perword.errors import Unavailable
from perword.files import locked
from perword.jobs import Job, pending, run_locally
from perword.tables.writing import WRITERS


def test_jobs_run_after_what_they_need_and_only_once(job, ran, tmp_path):
    jobs = [job("fit", ["score"]), job("other"), job("score", ["train"]), job("train")]
    assert run_locally(jobs, tmp_path) == [jobs[i] for i in (3, 2, 0, 1)]
    assert run_locally(jobs, tmp_path) == []
    assert ran() == ["train", "score", "fit", "other"]


def test_a_job_is_not_asked_about_until_its_needs_are_done(job):
    unanswerable = Job("score", "scoring", print, lambda: 1 / 0, needs=("train",))
    assert [each.name for each in pending([unanswerable, job("train")])] == ["train", "score"]


def test_a_damaged_result_is_made_again(job, ran, tmp_path):
    run_locally([job("a")], tmp_path)
    [entry] = (cache.folder() / "tables").iterdir()
    entry.write_bytes(entry.read_bytes()[:-1])
    run_locally([job("a")], tmp_path)
    assert ran() == ["a", "a"]


def test_a_failed_job_is_named_with_its_log_and_the_others_are_kept(job, ran, tmp_path):
    others = [job("fit", ["score a/b"]), job("score c")]
    with pytest.raises(PerwordError, match="score a/b: ZeroDivisionError") as raised:
        run_locally([job("score a/b", first=lambda: 1 / 0), *others], tmp_path / "logs")
    [log] = (tmp_path / "logs").iterdir()
    assert str(log) in str(raised.value)
    assert "Traceback" in log.read_text()
    assert "1 job could not start" in str(raised.value)
    run_locally([job("score a/b"), *others], tmp_path / "logs")
    assert ran() == ["score a/b", "score c", "score a/b", "fit"]


def test_a_full_cache_fails_a_job_but_only_warns_elsewhere(job, tmp_path, monkeypatch, caplog):
    def full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(PerwordError, match=r"a: Cannot write to the cache.*No space.*Make room"):
        run_locally([job("a")], tmp_path)
    cache.store(cache.key("b"), pl.DataFrame())
    assert "not cached" in caplog.text
    assert list((cache.folder() / "tables").iterdir()) == []


def test_a_bypassed_cache_is_neither_read_nor_written(job, ran, tmp_path):
    run_locally([job("a")], tmp_path)
    with cache.bypassed():
        run_locally([job("a"), job("b")], tmp_path)
    run_locally([job("a"), job("b")], tmp_path)
    assert ran() == ["a", "a", "b", "b"]


def test_a_lock_is_waited_for_and_dies_with_its_process(tmp_path, monkeypatch):
    hold = (
        "import pathlib, sys; from perword.files import locked\n"
        "with locked(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    command = [sys.executable, "-c", hold, tmp_path / "model"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        monkeypatch.setattr("perword.files.inform", lambda message: holder.kill())
        with locked(tmp_path / "model"):
            assert holder.wait(10) < 0


def test_a_full_disk_does_not_pass_for_a_corpus_that_cannot_be_had(monkeypatch):
    def full(url, checksum, path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(download, "_download", full)
    with pytest.raises(PerwordError, match="Make room") as raised:
        download.fetch({"name": "a"}, {"url": "http://localhost/a.csv", "file": "a.csv"})
    assert not isinstance(raised.value, Unavailable)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_parquet_reports_a_full_disk_as_such():
    with pytest.raises(OSError, match="No space"), Path("/dev/full").open("wb", 0) as file:
        WRITERS[".parquet"](pl.DataFrame({"a": [1]}), file)
