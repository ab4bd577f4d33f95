import shlex
import shutil

import pytest

from perword.cli.main import main


@pytest.fixture(autouse=True)
def working_directory(inputs, tmp_path, monkeypatch):
    """Each test runs in its own copy of `inputs/faults`."""
    monkeypatch.chdir(shutil.copytree(inputs / "faults", tmp_path / "faults"))


@pytest.fixture
def run_command(capsys):
    """Return the exit status and all the output of a command line."""

    def run_command(line):
        with pytest.raises(SystemExit) as stopped:
            main(shlex.split(line))
        return stopped.value.code, "".join(capsys.readouterr())

    return run_command
