"""The report: one page that needs no other file, no network and no script."""

import json

import polars as pl
from markupsafe import Markup

from perword import cache
from perword.analysis.outcome import Analysis
from perword.analysis.record import record
from perword.report import wording
from perword.report.methods import methods
from perword.report.shading import SHADES, shading
from perword.report.templating import render


def page(analysis: Analysis) -> str:
    paragraphs, references = methods(analysis)
    return render(
        "page.html",
        analysis,
        analysis=analysis,
        title=wording.title(analysis.dataset.corpus),
        figures={name: Markup(drawing) for name, drawing in _drawings(analysis).iter_rows()},
        shading=shading(analysis),
        shades=SHADES,
        notes=analysis.dataset.corpus.list_notes(),
        paragraphs=paragraphs,
        references=references,
        record=json.dumps(record(analysis), indent=2, ensure_ascii=False),
    )


def _drawings(analysis: Analysis) -> pl.DataFrame:
    """Each figure's name and SVG. They are cached, as drawing is half of a repeated command."""

    def draw() -> pl.DataFrame:
        from perword.report.drawing import styled, svg
        from perword.report.gallery import figures_of

        with styled():
            drawn = [(name, svg(figure, name)) for name, figure in figures_of(analysis).items()]
        return pl.DataFrame(drawn, {"name": pl.String, "svg": pl.String}, orient="row")

    if not analysis.dataset.cache:
        return draw()
    key = cache.result_key(
        record(analysis),
        cache.table_digest(analysis.rows.frame),
        [(name, str(fit.formula), fit.to_dict()) for name, fit in analysis.fits.items()],
        [comparison.to_dict() for comparison in analysis.comparisons],
        [placebos.to_dict() for placebos in analysis.placebos.values()],
    )
    return cache.remembered(key, draw)
