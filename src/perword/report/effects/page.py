"""The result of `perword effects`, for a terminal, a notebook or a page."""

import functools
import json
from typing import TYPE_CHECKING, Any

import polars as pl

from perword import cache
from perword.analysis.dataset import Dataset
from perword.analysis.effects.estimation import Effects
from perword.report.effects import tables, wording
from perword.report.section import Block
from perword.report.table import Table
from perword.report.terminal import plain_summary

if TYPE_CHECKING:
    from perword.report.document import Section

_NAME, _TITLE = "effects", "Differences between conditions"


def answer(effects: Effects) -> str:
    first = effects.table["predictor"][0]
    return wording.answer(effects.table.filter(predictor=first), first, effects.baseline)


def _frames(effects: Effects) -> list[pl.DataFrame]:
    frames = effects.table, effects.by_item, effects.slopes
    return [frame.with_columns(series="predictor") for frame in frames]


def _tables(effects: Effects, items: Dataset) -> list[Table]:
    (cells, _, slopes), unit = _frames(effects), wording.unit(effects, items)
    return [tables.differences(cells, effects.baseline, unit), tables.slopes(slopes, unit)]


def summary(effects: Effects, items: Dataset) -> str:
    opening = [answer(effects), *(f"Warning: {warning}" for warning in effects.warnings)]
    return plain_summary(opening, wording.facts(effects, items), _tables(effects, items))


def notebook(effects: Effects, items: Dataset) -> str:
    from perword.report.templating import TEMPLATES

    return TEMPLATES.get_template("notebook.html").render(
        answer=answer(effects),
        simulation=None,
        warnings=effects.warnings,
        facts=wording.facts(effects, items),
        tables=dict(enumerate(_tables(effects, items))),
    )


def drawn(effects: Effects, items: Dataset, pdf: bool) -> "Section":
    from perword.report.document import section
    from perword.report.drawing import styled
    from perword.report.effects.plots import plots

    (cells, by_item, slopes), unit = _frames(effects), wording.unit(effects, items)
    differences, conversion = _tables(effects, items)
    with styled():
        *first, last = plots(cells, by_item, slopes, effects.baseline, unit)
        blocks: list[Block] = [*first, differences, last, conversion]
        return section(_NAME, _TITLE, blocks, pdf)


def html(effects: Effects, items: Dataset, record: dict[str, Any]) -> str:
    from perword.report.document import document, remembered_section

    draw = functools.partial(drawn, effects, items, pdf=False)
    content = (
        *map(cache.table_digest, _frames(effects)),
        effects.baseline,
        wording.unit(effects, items),
    )
    paragraphs, references = wording.methods(effects, items)
    recorded = json.dumps(record, indent=2, ensure_ascii=False)
    return document(
        answer(effects),
        [remembered_section(_NAME, _TITLE, draw, *content) if items.cache else draw()],
        facts=wording.facts(effects, items),
        warnings=effects.warnings,
        methods=paragraphs,
        references=references,
        records={"Options, model revisions, file hashes and versions": recorded},
    )
