"""Loading a corpus from its card: choosing a layout, finding the files, and caching the result."""

import os
from pathlib import Path
from typing import Any

from perword import cache
from perword.corpus.assembly import assemble, stimulus_words
from perword.corpus.card import Card, Layout, Part
from perword.corpus.corpus import Corpus
from perword.corpus.download import fetch_all
from perword.corpus.exclusions import parse_rules
from perword.corpus.parts import applies, find_files, read_part, with_extra
from perword.corpus.problems import collecting, complain
from perword.corpus.repairs import realigned, usual_words
from perword.corpus.table import with_numbers
from perword.errors import PerwordError, Unavailable, require_choice
from perword.notes import collect_notes, note
from perword.trees.treebank import Trees

Options = dict[str, str | None]


def load_card(
    card: Card, data: str | os.PathLike[str] | None, options: Options, readings: bool, cached: bool
) -> Corpus:
    """The corpus that a card describes, from `data`, PERWORD_DATA or its download addresses."""
    alignments = card.get("alignments", [])
    if options["alignment"] is not None and not alignments:
        raise PerwordError(f"{card['name']} has only one alignment. Leave out --alignment.")
    if alignments:
        options = options | {"alignment": options["alignment"] or alignments[0]}
        require_choice("alignment", options["alignment"], alignments)
    layout, files = _locate(card, data, options, readings)
    if "note" in layout and readings:
        note(f"{card['name']}: {layout['note']}")
    digests = cache.file_digests(path for paths in files.values() for path in paths)
    name = cache.result_key(card["name"], card["language"], layout, options, digests)
    kinds = ["words", "readings"] if readings else ["words"]
    tables = [cache.fetch(f"{name}-{kind}") if cached else None for kind in kinds]
    if any(table is None for table in tables):
        with collecting() as problems, collect_notes() as notes:
            corpus = _build(card, layout, files, options, cached)
        for problem in problems:
            complain(problem)
        tables = [getattr(corpus, kind) for kind in kinds]
        for kind, table in zip(kinds, tables, strict=True):
            if cached and not problems and table is not None:
                cache.store(f"{name}-{kind}", table, notes)
    provenance = _provenance(card, layout, options) | {"files": digests}
    rules = list(card.get("exclude", []))
    for key, part in enumerate(layout.get("extras", []) if readings else ()):
        if files.get(str(key)):
            rules += part.get("exclude", [])
        elif any(part.get("exclude", [])):
            note(f"{part['file']} is absent, so these rules cannot apply: {part['exclude'][0]}.")
    provenance["options"] |= {"exclude": parse_rules(rules)} if any(rules) and readings else {}
    parses = tuple(path for key in files if key.startswith("trees") for path in files[key])
    return Corpus(
        card["name"],
        tables[0],
        tables[1] if readings else None,
        card["language"],
        provenance,
        trees=Trees(
            own_files=parses,
            spellings=layout.get("tree_spellings", {}),
            labels=layout.get("tree_labels", {}),
        ),
    )


def local_files(card: Card, data: str | os.PathLike[str] | None) -> list[Path]:
    """Every file on this machine that the card might read."""
    return [
        path
        for folder in _folders(card, data)
        for layout in card["layouts"]
        for part in (_parts(layout, readings=True) | _optional_parts(layout)).values()
        for path in find_files(part, folder)
    ]


def _parts(layout: Layout, readings: bool) -> dict[str, Part]:
    """The parts that must be there."""
    parts = {"words": layout["words"]} if "words" in layout else {}
    return parts | ({"readings": layout["readings"]} if readings or not parts else {})


def _optional_parts(layout: Layout) -> dict[str, Part]:
    extras = {str(key): part for key, part in enumerate(layout.get("extras", []))}
    return extras | {f"trees {key}": part for key, part in enumerate(layout.get("trees", []))}


def _folders(card: Card, data: str | os.PathLike[str] | None) -> list[Path]:
    own = card.get("folder", card["name"])  # A user's card has made this absolute.
    if data is not None:
        if not Path(data).expanduser().is_dir():
            raise PerwordError(f"--data needs a folder, and there is no folder {data}.")
        return [Path(data).expanduser(), Path(data).expanduser() / Path(own).name]
    home = Path(os.environ.get("PERWORD_DATA", "")).expanduser() / own
    return [home] if home.is_absolute() or os.environ.get("PERWORD_DATA") else []


def _locate(
    card: Card, data: str | os.PathLike[str] | None, options: Options, readings: bool
) -> tuple[Layout, dict[str, list[Path]]]:
    layouts = [one for one in card["layouts"] if applies(one.get("when", {}), options)]
    for folder in _folders(card, data):
        for layout in layouts:
            files = {
                key: find_files(part, folder) for key, part in _parts(layout, readings).items()
            }
            if all(files.values()):
                extras = _optional_parts(layout).items()
                return layout, files | {key: find_files(part, folder) for key, part in extras}
    for layout in layouts if data is None else ():
        parts = _parts(layout, readings)
        if all("url" in part for part in parts.values()):
            parts |= {key: part for key, part in _optional_parts(layout).items() if "url" in part}
            return layout, fetch_all(card, parts)
    wanted = "; or ".join(
        " and ".join(dict.fromkeys(part["file"] for part in _parts(layout, readings).values()))
        for layout in layouts
    )
    where = f"{data} does not hold" if data is not None else "perword cannot download"
    source = f" from {card['homepage']}" if "homepage" in card else ""
    raise Unavailable(
        f"{where} {card['name']}. Get its files{source}, and give --data a folder with: "
        f"{wanted or '(none suit these options)'}."
    )


def _build(
    card: Card, layout: Layout, files: dict[str, list[Path]], options: Options, cached: bool
) -> Corpus:
    language, stimuli = card["language"], None
    if "words" in files:
        stimuli = read_part(layout["words"], files["words"], options)
    if "readings" in files:
        table = read_part(layout["readings"], files["readings"], options, cached)
        if layout.get("realign"):
            table = with_numbers(table, "position", whole=True)
            stimuli = stimulus_words(stimuli, language) if stimuli else usual_words(table)
            table = realigned(table, stimuli)
        corpus = assemble(table, stimuli, language)
    else:
        assert stimuli is not None
        corpus = Corpus(card["name"], stimulus_words(stimuli, language).rows)
    for key, part in enumerate(layout.get("extras", [])):
        if paths := files.get(str(key)):
            corpus = with_extra(corpus, read_part(part, paths, options), part)
        elif part.get("starts_sentence"):
            note(f"{part['file']} is absent, so sentences are divided by their punctuation.")
    return corpus


def _provenance(card: Card, layout: Layout, options: Options) -> dict[str, Any]:
    repairs = [
        repair["why"]
        for part in _parts(layout, readings=True).values()
        for repair in part.get("repairs", [])
        if applies(repair.get("when", {}), options)
    ]
    described = ("title", "citation", "licence", "method", "homepage")
    return {name: value for name, value in card.items() if name in described} | {
        "layout": layout["name"],
        "unit": layout.get("unit", "ms"),
        "notes": list(dict.fromkeys([*([layout["note"]] if "note" in layout else []), *repairs])),
        "options": {"alignment": options["alignment"]} if options["alignment"] else {},
    }
