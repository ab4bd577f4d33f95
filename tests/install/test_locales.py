"""The locale changes nothing that a command prints or writes."""

import json
import os
import subprocess
import sys

import pytest

WORDS = ["Die", "Möwe", "„läuft“", "小猫", "γάτος", "schnell."]
STUDY = """format = 1
title = "Möwen und 小猫"
corpora.mine = { source = "readings.csv", language = "de" }
analyses.length = { corpus = "mine", formula = "rt ~ 1", add = "größe" }
"""
COMMANDS = [
    "score readings.csv --language de -p length -p log_frequency",
    "check readings.csv --language de",
    "export readings.csv --language de -o tidy.tsv",
    "fit readings.csv --language de --formula rt~log_frequency --report fit.html",
    "fit readings.csv --language de --formula rt~groesse",
    "corpora natural-stories",
    "new pimentel2023",
    "run study.toml -o results",
]
# One process runs them all, to start Python once.
DRIVER = """
import json, sys
from perword.cli.main import main
for command in json.loads(sys.argv[1]):
    try:
        main(command.split())
    except SystemExit as stop:
        print("status", stop.code)
"""


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """All that the commands print and write, given some environment variables."""

    def run(variables):
        folder = tmp_path_factory.mktemp("locale")
        rows = [
            f"{reader},{text},{position},{word},{len(word) + text % 3},{300 + 7 * text % 11}"
            for reader in ("Zoë", "Łukasz")
            for text in range(1, 5)
            for position, word in enumerate(WORDS, 1)
        ]
        table = "\n".join(["participant,text,position,word,größe,rt", *rows])
        (folder / "readings.csv").write_text(table, "utf-8")
        (folder / "study.toml").write_text(STUDY, "utf-8")
        command = [sys.executable, "-c", DRIVER, json.dumps(COMMANDS)]
        env = os.environ | variables | {"PERWORD_CACHE": str(folder / "cache")}
        done = subprocess.run(command, capture_output=True, cwd=folder, env=env)
        printed = {"out": done.stdout, "errors": done.stderr}
        names = ("tidy.tsv", "fit.html", "pimentel2023.toml", "results/results.csv")
        assert done.returncode == 0, done.stderr
        return printed | {name: (folder / name).read_bytes() for name in names}

    return run


@pytest.fixture(scope="module")
def in_utf8(outputs):
    found = outputs({"PYTHONUTF8": "1"})
    assert found["out"].count(b"status 0") == len(COMMANDS) - 1
    assert "小猫" in found["out"].decode()
    assert 'Did you mean "größe"?' in found["errors"].decode()
    return found


@pytest.mark.parametrize("locale", ["ASCII", "cp1252"])
def test_every_output_has_the_same_bytes_as_in_utf8(locale, locales, outputs, in_utf8):
    assert outputs(locales[locale]) == in_utf8
