"""docs/api.md describes the interface that there is."""

import dataclasses
import re
import runpy
from pathlib import Path

import pytest

import perword as pw
from perword import stats
from perword.analysis.checks import Check
from perword.api.comparison_result import ComparisonResult
from perword.api.effects_result import EffectsResult
from perword.api.fit_result import FitResult
from perword.api.reported import Reported
from perword.api.results import Result
from perword.models import Model
from perword.study.preview import Preview
from perword.study.running import StudyResult

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "api.md").read_text("utf-8")
RESULTS = [
    Reported,
    Result,
    FitResult,
    ComparisonResult,
    EffectsResult,
    Check,
    StudyResult,
    Preview,
]
PARTS = [stats.Comparison, stats.Fit, stats.Curve]
INTERNAL = {stats.Fit: {"design", "solver", "estimator"}, stats.Comparison: {"unit", "heldout"}}


def described(kind):
    section = PAGE.split(f"### `{kind.__name__}`")[1].split("\n#")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"(?:^|, )`(\w+)", cell)}


def public(kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return {name for name in (*dir(kind), *(f.name for f in fields)) if not name.startswith("_")}


def test_the_page_is_as_the_script_would_write_it():
    written = runpy.run_path(str(ROOT / "scripts" / "api_reference.py"))["page"]()
    assert written == PAGE, "Run: python scripts/api_reference.py"


def test_every_public_name_is_there():
    assert [name for name in pw.__all__ if not re.search(rf"pw\.{name}\b|# `{name}`", PAGE)] == []


@pytest.mark.parametrize("kind", [*RESULTS, *PARTS])
def test_a_result_has_just_the_attributes_that_are_described(kind):
    inherited = [described(base) for base in kind.__mro__ if base in (*RESULTS, *PARTS)]
    assert set().union(*inherited) == public(kind) - INTERNAL.get(kind, set())


@pytest.mark.parametrize("kind", [pw.Dataset, Model])
def test_a_handle_has_the_attributes_that_are_described(kind):
    assert set() < described(kind) <= public(kind)
