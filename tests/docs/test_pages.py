"""Links lead somewhere, and the commands in examples have the options that they are given."""

import collections
import re
import shlex
import tomllib
from pathlib import Path

import pytest
import typer

import perword as pw
from perword.cli.main import app

ROOT = Path(__file__).parents[2]
DOCS = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *DOCS]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def links(page):
    found = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    return [link.partition("#")[::2] for link in found if "://" not in link]


def anchors(page):
    """As GitHub makes them."""
    seen = collections.Counter()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


@each_page
def test_links_and_anchors_resolve(page):
    for file, anchor in links(page):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_leads_to_every_page():
    assert set(DOCS) <= {ROOT / file for file, _ in links(ROOT / "README.md")}


@each_page
def test_examples_are_well_formed(page):
    commands = typer.main.get_command(app).commands
    for language, code in FENCED.findall(page.read_text("utf-8")):
        if language == "toml":
            tomllib.loads(code)
        elif language == "python":
            compile(code, page.name, "exec")
            assert set(re.findall(r"\bpw\.(\w+)", code)) <= {*pw.__all__, "__version__"}
        for line in re.findall(r"^\S*perword ([a-z].*)", code.replace("\\\n", ""), re.MULTILINE):
            name, *arguments = shlex.split(line, comments=True)
            known = {flag for option in commands[name].params for flag in option.opts}
            assert {a for a in arguments if re.fullmatch(r"--?[a-z-]+", a)} <= known, line


def test_the_citation_and_the_changelog_are_of_this_version():
    assert f"\nversion: {pw.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert f"\n## {pw.__version__}" in (ROOT / "CHANGELOG.md").read_text("utf-8")
