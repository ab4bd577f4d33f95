"""The wheel, built from the source distribution and used far from the checkout."""

import ast
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import packages_distributions
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl
import pytest

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "src"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    """The commands of a new environment. It borrows our dependencies, but not the checkout."""
    home = tmp_path_factory.mktemp("new environment")
    venv.create(home)
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    run(sys.executable, "-m", "pip", "--python", home, "install", "--no-deps", "--no-index", wheel)
    # Python follows this file, but none that it finds there, such as an editable install's.
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = Path(paths["scripts"], "python")
    assert str(home) in run(python, "-c", "import perword; print(perword.__file__)", cwd=home)
    return python.parent


@pytest.fixture
def perword(scripts, locales, tmp_path, monkeypatch):
    """Runs the installed command in an empty folder, and in a locale that has only ASCII."""
    monkeypatch.chdir(tmp_path)
    changed = locales["ASCII"] | {"PERWORD_DATA": str(tmp_path)}
    return lambda *arguments: run(scripts / "perword", *arguments, env=os.environ | changed)


def test_the_wheel_holds_every_file_of_the_package_and_no_other(wheel):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    paths = (path for path in SOURCE.rglob("[!.]*.*") if path.suffix != ".pyc")
    assert packed == {path.relative_to(SOURCE).as_posix() for path in paths}


def test_every_imported_library_is_a_dependency_with_a_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    bounded = [re.fullmatch(r"([\w-]+)>=[\d.]+", line) for line in project["dependencies"]]
    assert all(bounded)
    declared = {match[1].lower() for match in bounded}
    imported = set()
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", alias.name) for alias in node.names]
                imported |= {name.split(".")[0] for name in names}
    providers = packages_distributions()
    # IPython is imported only inside a notebook.
    for library in imported - sys.stdlib_module_names - {"perword", "IPython"}:
        assert declared & {name.lower().replace("-", "_") for name in providers[library]}, library


def test_the_demo_writes_its_report(perword):
    assert "Slopes in ms" in perword("demo", "--model", "EleutherAI/pythia-70m")
    page = Path("demo/report.html").read_text("utf-8")
    assert all(part in page for part in ("The readers are simulated", "<svg", "log₂"))


def test_a_bundled_study_runs_on_simulated_readers_of_a_known_corpus(perword):
    texts = files("perword.demo").joinpath("texts.txt").read_text("utf-8").splitlines()[:4]
    rows = [
        (reader, number, number, "c", position, word)
        for reader in range(1, 4)
        for number, text in enumerate(texts, 1)
        for position, word in enumerate(text.split(), 1)
    ]
    names = ["subj_nr", "sent_nr", "sent_pos", "correct", "word_pos", "word"]
    times = np.random.default_rng(0).integers(250, 350, len(rows))
    Path("ucl").mkdir()
    pl.DataFrame(rows, names, orient="row").with_columns(RT=times).write_csv(
        "ucl/selfpacedreading.RT.txt", separator="\t", quote_style="never"
    )

    perword("run", "pimentel2023", "--only", "spillover", "-o", "results")
    gains = pl.read_csv("results/results.csv").filter(corpus="ucl-spr").drop_nulls("value")
    assert set(gains["lag"]) == {0, 1, 2, 3}
    assert "Surprisal and its spillover" in Path("results/report.html").read_text("utf-8")
    assert list(Path("results/figures").glob("*.pdf"))
