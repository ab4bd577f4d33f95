"""A methods section for a paper, true of the analysis that was run."""

import itertools

from perword.analysis.outcome import Analysis
from perword.analysis.record import predictors_used, versions
from perword.corpus.roles import TIMES
from perword.report import wording
from perword.report.numbers import counted, listed
from perword.report.references import cited_in, in_text
from perword.report.statistics_methods import models, tests

# By whether the shift looks back.
SHIFTS = {
    True: "lag(x, k) is the value of x for the word k places earlier",
    False: "lead(x, k) is the value of x for the word k places later",
}


def methods(analysis: Analysis) -> tuple[list[str], list[str]]:
    """The paragraphs, and the works that they cite."""
    software = f"The analysis used perword {versions(analysis)['perword']}."
    parts = [
        _data(analysis),
        _predictors(analysis),
        [*models(analysis), *tests(analysis), software],
    ]
    paragraphs = [" ".join(sentences) for sentences in parts if sentences]
    cited = cited_in(paragraphs[-1])
    cited.update(work for each in predictors_used(analysis).values() for work in each["citations"])
    if citation := analysis.dataset.corpus.provenance.get("citation"):
        cited.add(citation)
    return paragraphs, sorted(cited)


def _data(analysis: Analysis) -> list[str]:
    rows, provenance = analysis.rows, analysis.dataset.corpus.provenance
    options, noun = provenance.get("options", {}), rows.source_noun
    source = wording.title(analysis.dataset.corpus)
    method = provenance.get("method", "")
    about = [None if method in source else method, in_text(provenance.get("citation", ""))]
    if any(about):
        source += f" ({'; '.join(filter(None, about))})"
    if "alignment" in options:
        source += f", with the {options['alignment']} alignment of times to words"
    simulated = "simulated " if provenance.get("simulated") else ""
    read, kept = (f" by {counted(n, 'participant')}" if n else "" for n in rows.participants)
    said = [f"The data were {counted(rows.read, simulated + noun)}{read} from {source}."]
    said += provenance.get("notes", [])
    aliases = analysis.dataset.corpus.aliases
    if "skipped" in options and any(aliases.get(n, n) in TIMES for n in analysis.request.modelled):
        said.append(f"Unfixated words were counted as {options['skipped']}.")
    if rules := options.get("exclude"):
        said.append(f"The criteria for exclusion were {listed(rules)}.")
    if lost := [f"{each.reason} ({each.rows:,})" for each in rows.dropped if each.rows]:
        reasons = "; ".join(lost)
        said.append(f"We kept {counted(rows.kept, noun)}{kept}.")
        said.append(f"The reasons for leaving the rest out were: {reasons}.")
    if rows.unit.averaged:
        first = "" if analysis.base.formula.left.kind == "name" else ", before any transformation"
        words = counted(analysis.base.rows, "word")
        said.append(f"Readings were averaged by word{first}, giving {words}.")
    return said


def _predictors(analysis: Analysis) -> list[str]:
    """Predictors of one model share the clause that names it."""
    parts = [
        (name, *record["description"].partition(", from "))
        for name, record in predictors_used(analysis).items()
    ]
    said, first_with = [], dict[str, str]()

    def definition(name: str, meaning: str) -> str:
        first = first_with.setdefault(meaning, name)
        return f"“{name}”, {meaning if first == name else f'defined like “{first}”'}"

    for source, group in itertools.groupby(sorted(parts, key=lambda p: p[3]), lambda p: p[3]):
        defined = "; ".join(definition(name, meaning) for name, meaning, *_ in group)
        said.append(
            f"From {source}, we computed {defined}." if source else f"We computed {defined}."
        )
    if shifts := analysis.request.shifts:
        used = {shift.offset > 0 for shift in shifts}
        meanings = [meaning for back, meaning in SHIFTS.items() if back in used]
        defined = ", and ".join(meanings)
        said.append(f"The term {defined} in the same text, taken before any exclusion.")
    return said
