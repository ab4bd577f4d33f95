"""The corpora that perword knows by name."""

import functools
import json
import os
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from perword.corpus.card import BUNDLED, Card, Layout, read_card
from perword.errors import PerwordError, unknown


def editions(card: Card) -> dict[str, Card]:
    """The corpora that a card describes, by name."""
    named = {}
    for suffix, values in card.get("editions", {"": {}}).items():
        text = json.dumps(card)
        for name, value in values.items():
            text = text.replace(f"{{{name}}}", json.dumps(value)[1:-1])
        name = f"{card['name']}-{suffix}" if suffix else card["name"]
        named[name] = json.loads(text) | {"name": name}
    return named


@functools.cache
def _cards() -> dict[str, Card]:
    return {path.stem: read_card(path, trusted=True) for path in sorted(BUNDLED.glob("*.toml"))}


def bundled() -> dict[str, Card]:
    """Every corpus that comes with perword."""
    return {name: edition for card in _cards().values() for name, edition in editions(card).items()}


def names_corpus(source: str | os.PathLike[str]) -> bool:
    """Whether `source` is to be read through a card, rather than as a file of data."""
    path = Path(source).expanduser()
    # Unlike pathlib, os.path takes a long text for a name that is not there.
    return path.suffix.lower() == ".toml" or not os.path.exists(path) or path.is_dir()  # noqa: PTH110


def find_card(source: str | os.PathLike[str], language: str | None) -> Card | None:
    """The card that `source` names, or None if it is a file of data."""
    if not names_corpus(source):
        return None
    path = Path(source).expanduser()
    if path.suffix.lower() == ".toml":
        card = read_card(path)
        home = {"folder": str(path.resolve().parent / card.get("folder", "."))}
        choices = editions(card | home)  # type: ignore[arg-type]
    else:
        known, name = bundled(), os.fspath(source).lower()
        family = editions(_cards()[name]) if name in _cards() else {}
        family = {name: known[name]} if name in known else family
        choices = family or {key: known[key] for key in known if f"{key}-".startswith(f"{name}-")}
        if not choices:
            raise _not_found(path, known)
    fitting = [c for c in choices.values() if len(choices) == 1 or c["language"] == language]
    if len(fitting) != 1:
        raise PerwordError(f"{source} has several parts. Choose from: {', '.join(choices)}.")
    return fitting[0]


def _not_found(path: Path, known: dict[str, Card]) -> PerwordError:
    if os.path.isdir(path):  # noqa: PTH112
        return PerwordError(
            f"{path} is a folder. Give a file, or a corpus's name and --data {path}."
        )
    if " " in path.name and not path.suffix[1:].isalnum():
        return PerwordError(
            f'There is no file "{str(path)[:60]}". Put texts in a .txt file, or a Python list.'
        )
    if path.suffix and os.path.isdir(path.parent):  # noqa: PTH112
        near = sorted(file.name for file in path.parent.glob(f"*{path.suffix}"))
        if near:
            return PerwordError(f"There is no file {path}. {unknown('file', path.name, near)}")
    return PerwordError(f"There is no file {path}. {unknown('corpus', path, known)}")


def overview() -> pl.DataFrame:
    """A row per corpus, with the layouts that have and have not been tried on a real file."""
    fields = ("name", "title", "language", "method", "licence", "citation", "homepage")
    rows = []
    for card in bundled().values():
        layouts = card["layouts"]
        rows.append(
            {name: card.get(name) for name in fields}
            | {
                "checked": "; ".join(one["name"] for one in layouts if one.get("checked")),
                "unchecked": "; ".join(one["name"] for one in layouts if not one.get("checked")),
                "download": any(map(_downloadable, layouts)),
            }
        )
    return pl.DataFrame(rows)


def describe(name: str | None = None) -> str:
    """Every corpus in a few lines or, given a name, that one with its files and addresses."""
    cards = _cards()
    if name is not None:
        card = cards.get(name) or find_card(name, None)
        if card is None:
            raise unknown("corpus", name, bundled())
        return "\n".join([*_lines(card), *_files(card)])
    return "\n\n".join("\n".join(_lines(card)) for card in cards.values())


def _lines(card: Card) -> Iterator[str]:
    named = editions(card)
    languages = ", ".join(edition["language"] for edition in named.values())
    yield ", ".join(named)
    title = re.sub(r",? ?\{\w+\}", "", card["title"])
    details = [f"{title}; {card.get('method', 'reading')}; {languages}"]
    details += [
        f"{field.title()}: {card[field]}" for field in ("licence", "citation") if field in card
    ]
    for layout in card["layouts"]:
        checked = "checked" if layout.get("checked") else "not checked"
        got = "downloaded" if _downloadable(layout) else "from --data"
        details.append(f"Layout: {layout['name']} ({got}; {checked} against a real file)")
    for detail in details:
        yield textwrap.fill(detail, 100, initial_indent="  ", subsequent_indent="    ")


def _files(card: Card) -> Iterator[str]:
    if "homepage" in card:
        yield f"  Home: {card['homepage']}"
    for layout in card["layouts"]:
        yield f"  Files for {layout['name']}:"
        optional = [*layout.get("extras", []), *layout.get("trees", [])]
        for part in (layout.get("words"), layout["readings"], *optional):
            if part is not None:
                yield f"    {part['file']}  {part.get('url', '')}".rstrip()


def _downloadable(layout: Layout) -> bool:
    return "url" in layout["readings"] and "url" in layout.get("words", layout["readings"])
