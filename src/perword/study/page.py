"""A study's report: what was left out, a section for each analysis, and how it was all made."""

import json
import platform
from collections.abc import Mapping
from html import unescape
from importlib.metadata import version

from perword import cache
from perword.report.document import Section, document, remembered_section, section
from perword.report.references import cited_in
from perword.report.section import Findings
from perword.report.table import Table
from perword.study.output import STUDY_HEADING
from perword.study.planning import Plan
from perword.study.points import Point, Sweep, corpora_named, extent
from perword.study.provenance import (
    corpus_records,
    corpus_table,
    predictor_records,
    predictor_table,
)
from perword.study.results import FORMAT

_PACKAGES = (
    "perword",
    "numpy",
    "scipy",
    "polars",
    "torch",
    "transformers",
    "tokenizers",
    "wordfreq",
)


def page(plan: Plan, found: Mapping[str, Findings]) -> tuple[str, dict[str, bytes]]:
    """The page, and each of its figures as a PDF."""
    contents = plan.study.contents
    sections = [_section(each, found[each.name]) for each in plan.sweeps if each.name in found]
    if plan.left_out:
        sections.append(section("_left-out", "Left out", [_left_out(plan.left_out)]))
    corpora, predictors = corpus_records(plan), predictor_records(plan)
    sections.append(
        section("_data", "Data and predictors", [corpus_table(plan), predictor_table(predictors)])
    )
    cited = {contents.citation, *(each.get("citation") for each in corpora.values())}
    cited |= {work for made in predictors.values() for each in made for work in each["citations"]}
    cited |= {work for each in sections for work in cited_in(unescape(each.html))}
    record = {
        "format": FORMAT,
        "corpora": corpora,
        "predictors": predictors,
        "versions": {name: version(name) for name in _PACKAGES},
        "python": platform.python_version(),
    }
    lacking = "; ".join(n for points in plan.left_out.values() for n in corpora_named(points))
    warning = f"Some analyses could not be run on: {lacking}. “Left out” says how to supply them."
    html = document(
        contents.title or plan.study.name,
        sections,
        lead=_paragraphs(contents.description),
        facts=_facts(plan, found),
        warnings=[warning] * bool(lacking),
        references=sorted(filter(None, cited)),
        records={
            STUDY_HEADING: plan.study.text,
            "Options, model revisions, file hashes and versions": json.dumps(
                record, indent=2, ensure_ascii=False
            ),
        },
    )
    return html, {name: pdf for each in sections for name, pdf in each.figures.items()}


def _paragraphs(text: str) -> list[str]:
    return [paragraph for paragraph in text.split("\n\n") if paragraph.strip()]


def _facts(plan: Plan, found: Mapping[str, Findings]) -> dict[str, str]:
    study = plan.study
    used = {name for each in found.values() for name in each.choices}
    choices = [
        f"{name}: {', '.join(map(str, study.variables[name].values))}"
        for name in study.contents.choices
        if name in used
    ]
    facts = {
        "Paper": study.contents.citation,
        "Corpora": ", ".join(dict.fromkeys(s.name for t in plan.tasks for s in t.point.sources)),
        "Choices": "; ".join(choices),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _section(sweep: Sweep, findings: Findings) -> Section:
    title = sweep.heading.title or sweep.name

    def draw() -> Section:
        from perword.report.drawing import styled

        with styled():
            blocks = [*_paragraphs(sweep.heading.description), *sweep.kind.section(findings)]
            return section(sweep.name, title, blocks)

    return remembered_section(
        sweep.name,
        title,
        draw,
        [sweep.heading.identity, findings.grid, findings.choices],
        [settings.identity for settings in findings.settings],
        [cache.table_digest(table) for table in findings.tables.values()],
    )


def _left_out(left_out: Mapping[str, list[Point]]) -> Table:
    rows = [[extent(points), reason] for reason, points in left_out.items()]
    return Table("", ["What", "Why, and how to supply it"], rows, 2)
