"""Windows neither deletes nor replaces an open or mapped file. Here Linux is made to refuse too."""

import errno
import os
from pathlib import Path

import polars as pl
import pytest

import perword as pw
from perword.cache import contents
from perword.files import check_writable
from perword.tables import read_table, write_table
from perword.training.loop import Trainer

PROCESS = Path("/proc/self")
pytestmark = pytest.mark.skipif(not PROCESS.exists(), reason="only Linux lists open files so")


def held_files():
    mapped = (line.split(maxsplit=5)[-1] for line in (PROCESS / "maps").read_text().splitlines())
    return {*mapped, *map(os.path.realpath, (PROCESS / "fd").iterdir())}


@pytest.fixture(autouse=True)
def windows_rules(monkeypatch, tmp_path):
    def guarded(function):
        def call(*paths, **options):
            folder = PROCESS / f"fd/{options['dir_fd']}" if options.get("dir_fd") else Path()
            for path in {os.path.realpath(folder / path) for path in paths} & held_files():
                if path.startswith(str(tmp_path)) and not path.endswith(".lock"):
                    raise PermissionError(errno.EACCES, "The file is in use", path)
            return function(*paths, **options)

        return call

    for name in ("remove", "unlink", "rename", "replace"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    monkeypatch.setenv("PERWORD_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.xlsx", "a.parquet"])
def test_a_table_that_was_read_can_be_replaced_but_not_one_held_open(name):
    write_table(pl.DataFrame({"word": ["old"], "rt": [300]}), name)
    table = read_table(name)
    write_table(table.with_columns(rt=400), name)
    with Path(name).open("rb"), pytest.raises(pw.PerwordError, match=r"in use.*unchanged"):
        write_table(table, name)
    assert read_table(name)["rt"].to_list() == [400]


def test_a_spreadsheet_open_in_excel_is_refused_before_any_work(monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    Path("a.xlsx").touch()
    monkeypatch.setattr(Path, "open", refuse)
    with pytest.raises(pw.PerwordError, match="Close it in any other program"):
        check_writable("a.xlsx")


def test_a_model_is_trained_resumed_used_and_its_results_cleared(simulated_trees, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    run = Trainer.run
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "run", lambda trainer, state, _: run(trainer, state, interrupt))
        pw.train("transformer-xl", simulated_trees, "model", size="tiny", steps=20)
    assert Path("model/unfinished/state.safetensors").exists()
    pw.train("transformer-xl", simulated_trees, "model", size="tiny", steps=20)
    assert not Path("model/unfinished").exists()
    assert pw.score(["the dog slept"], "model")["surprisal"].min() > 0
    assert contents.clear("results").entries > 0
