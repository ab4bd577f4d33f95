"""A page made of sections of paragraphs, tables and figures, as a study's report is."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl
from markupsafe import Markup

from perword import cache
from perword.report.section import Block, Plot
from perword.report.templating import TEMPLATES

CREATOR = "perword"
LONGEST_NAME = 80  # characters, so that a figure's file stays within 255 bytes


@dataclass(frozen=True)
class Section:
    """`name` is its anchor, and `figures` holds each figure's PDF by the name of its file."""

    name: str
    title: str
    html: str
    figures: dict[str, bytes] = field(default_factory=dict)


def section(name: str, title: str, blocks: Sequence[Block], pdf: bool = True) -> Section:
    """If there are figures, call it inside the `drawing.styled()` in which they were made."""
    shown: list[object] = []
    figures: dict[str, bytes] = {}
    for block in blocks:
        if not isinstance(block, Plot):
            shown.append(block)
            continue
        from perword.report.drawing import svg

        file = "-".join([name, *re.findall(r"\w+(?:\.\d+)?", block.name)])[:LONGEST_NAME]
        # Some file systems ignore case.
        file += f"-{len(figures) + 1}" * (file.casefold() in map(str.casefold, figures))
        drawing = Markup(svg(block.figure, file))
        shown.append({"svg": drawing, "caption": block.caption, "file": file if pdf else None})
        if pdf:
            block.figure.set_layout_engine("none")  # It has just been laid out.
            block.figure.savefig(
                saved := io.BytesIO(),
                format="pdf",
                metadata={"CreationDate": None, "Creator": CREATOR},
            )
            figures[file] = saved.getvalue()
    html = TEMPLATES.get_template("section.html").render(blocks=shown)
    return Section(name, title, html, figures)


def remembered_section(
    name: str, title: str, draw: Callable[[], Section], *content: object
) -> Section:
    """Drawing takes longer than most analyses. `content` is all that the section depends on."""

    def as_table() -> pl.DataFrame:
        made = draw()
        return pl.DataFrame(
            {"name": ["", *made.figures], "content": [made.html.encode(), *made.figures.values()]}
        )

    key = cache.result_key(name, content)
    (_, html), *figures = cache.remembered(key, as_table).iter_rows()
    return Section(name, title, html.decode(), dict(figures))


def document(
    headline: str,
    sections: Sequence[Section],
    *,
    lead: Sequence[str] = (),
    facts: Mapping[str, str] | None = None,
    warnings: Sequence[str] = (),
    methods: Sequence[str] = (),
    references: Sequence[str] = (),
    records: Mapping[str, str] | None = None,
) -> str:
    """One page that needs no other file. Each of `records` is plain text, folded under its name."""
    return TEMPLATES.get_template("document.html").render(
        headline=headline,
        sections=[(each.name, each.title, Markup(each.html)) for each in sections],
        lead=lead,
        facts=facts or {},
        warnings=warnings,
        methods=methods,
        references=references,
        records=records or {},
    )
