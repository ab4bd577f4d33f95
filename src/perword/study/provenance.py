"""Where a study's data came from, and how each of its columns was made."""

from collections.abc import Mapping
from dataclasses import replace

from perword.report.numbers import counted, listed
from perword.report.table import Table, table
from perword.report.wording import title
from perword.study.columns import Source
from perword.study.corpora import loaded
from perword.study.datasets import column_values, every_column
from perword.study.planning import Plan

MOST_VARIANTS = 4
LONGEST_OPEN_TABLE = 12


def _sources(plan: Plan) -> list[Source]:
    return list({s.corpus: s for task in plan.tasks for s in task.point.sources}.values())


def corpus_records(plan: Plan) -> dict[str, dict]:
    return {
        str(source): loaded(plan.shelf, source.corpus).corpus.provenance
        for source in _sources(plan)
    }


def corpus_table(plan: Plan) -> Table:
    rows = []
    for source in _sources(plan):
        corpus = loaded(plan.shelf, source.corpus).corpus
        provenance, readings = corpus.provenance, corpus.readings
        said = [f"{title(corpus)}.", *provenance.get("notes", [])]
        said += [f"Note: {message}" for message in corpus.list_notes()]
        if skipped := provenance.get("options", {}).get("skipped"):
            said.append(f"Unfixated words count as {skipped}.")
        if readings is not None and "excluded" in readings and readings["excluded"].count():
            reasons = readings["excluded"].drop_nulls().value_counts().sort("excluded").rows()
            said.append(f"Excluded: {listed([f'{why} ({count:,})' for why, count in reasons])}.")
        sizes = ["" if it is None else f"{len(it):,}" for it in (corpus.words, readings)]
        rows.append([str(source), " ".join(said), *sizes])
    names = ["Corpus", "Source", "Words", "Rows"]
    shown = table("Corpora", {name: [row[i] for row in rows] for i, name in enumerate(names)}, 2)
    return replace(shown, folded=len(rows) > LONGEST_OPEN_TABLE)


def predictor_records(plan: Plan) -> dict[str, list[dict]]:
    """The record of each definition that a column has anywhere on the grid."""
    records: dict[str, dict[str, dict]] = {}
    for source in (source for task in plan.tasks for source in task.point.sources):
        for name, column in every_column(plan.shelf, source.corpus, source.columns):
            record = column_values(plan.shelf, source.corpus, column, False)[1]
            records.setdefault(name, {})[record["description"]] = record
    return {name: list(variants.values()) for name, variants in records.items()}


def predictor_table(predictors: Mapping[str, list[dict]]) -> Table:
    rows = []
    for name, records in predictors.items():
        rows += [[name, record["description"]] for record in records[:MOST_VARIANTS]]
        if more := len(records[MOST_VARIANTS:]):
            rows.append([name, f"and {counted(more, 'more variant')}, in the record below"])
    return Table("Predictors", ["Column", "Definition"], rows, 2)
