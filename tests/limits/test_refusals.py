"""Input past a limit is refused by name, in a process whose memory stays small."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("oversized.py")
OVERSIZED = runpy.run_path(str(SCRIPT))
SAYS = {name: says for name, _, says in OVERSIZED["CASES"]}
MOST_MEGABYTES = 1000

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oversized")
    OVERSIZED["write_files"](folder)
    settings = dict.fromkeys(["POLARS_MAX_THREADS", "OMP_NUM_THREADS", "PERWORD_OFFLINE"], "1")
    environment = os.environ | settings | {"PERWORD_CACHE": str(folder / "cache")}
    done = subprocess.run(
        [sys.executable, SCRIPT], cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return {name: rest for name, *rest in map(json.loads, done.stdout.splitlines())}


@pytest.mark.parametrize("name", SAYS)
def test_oversized_input_is_refused_in_little_memory(outcomes, name):
    message, megabytes = outcomes[name]
    assert message.startswith(("PerwordError", "Mistake"))
    assert SAYS[name] in message
    assert megabytes < MOST_MEGABYTES
