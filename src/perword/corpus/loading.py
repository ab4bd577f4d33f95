"""The one way in for stimuli and reading data."""

import os
from collections.abc import Sequence
from dataclasses import replace

from perword.corpus import catalogue
from perword.corpus.corpus import Corpus
from perword.corpus.exclusions import excluding, parse_rules, with_reasons
from perword.corpus.eye.skipping import SKIPPED, with_skips
from perword.corpus.own_files import FileOptions, load_files
from perword.corpus.privacy import pseudonymize
from perword.corpus.published import load_card
from perword.corpus.roles import TIMES, ColumnsOption, parse_columns
from perword.corpus.validation import require_distinct_participants, validate_readings
from perword.corpus.wide import listed_columns
from perword.errors import PerwordError, require_choice
from perword.notes import collect_notes
from perword.tables.reading import Source, source_name
from perword.text.language import language_code
from perword.trees.treebank import TreeFiles


def load(
    source: Source | Sequence[str],
    *,
    data: str | os.PathLike[str] | None = None,
    columns: ColumnsOption = None,
    words: Source | Sequence[str] | None = None,
    condition_columns: str | Sequence[str] = (),
    region_columns: str | Sequence[str] = (),
    language: str | None = None,
    alignment: str | None = None,
    skipped: str = "missing",
    exclude: str | Sequence[str] = (),
    split: str | Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    identifiers: bool = False,
    trees: TreeFiles | None = None,
    readings: bool = True,
    fixations: bool = False,
    cache: bool = True,
) -> Corpus:
    """Read a corpus by name or card, a file, a data frame or a list of texts.

    `readings=False` spares a named corpus its readings. `fixations=True` says that each row is a
    fixation even if no word has two. The other options are those of the command line.
    """
    require_choice("treatment of skipped words", skipped, SKIPPED)
    rules = parse_rules(exclude)
    if rules and not readings:
        raise PerwordError(
            "--exclude leaves out readings, and only the words are used here. Choose words with "
            "--where, or write readings with `perword export`."
        )
    language = language_code(language) if language else None
    options = FileOptions(
        parse_columns(columns),
        listed_columns(condition_columns),
        listed_columns(region_columns),
        [split] if isinstance(split, str) else list(split),
        sheet,
        encoding,
    )
    card = catalogue.find_card(source, language) if isinstance(source, str | os.PathLike) else None
    with collect_notes() as notes:
        if card is not None:
            _refuse(card["name"], "a file", words=words, **options.given)
            choices = {"alignment": alignment, "skipped": skipped}
            corpus = load_card(card, data, choices, readings, cache)
            rules = corpus.provenance["options"].get("exclude", []) + rules
        else:
            _refuse(source_name(source), "a named corpus", data=data, alignment=alignment)
            corpus = load_files(source, words, options, language, fixations)
        corpus = replace(corpus, language=language or corpus.language).with_trees(trees)
        # A bundled corpus is public, and its labels are those of other papers.
        if readings and (card is None or card["name"] not in catalogue.bundled()):
            require_distinct_participants(corpus)
            corpus = corpus if identifiers else pseudonymize(corpus)
        corpus = _with_choices(corpus, skipped, rules) if readings else corpus
    return corpus.with_notes(notes)


def _refuse(name: str, kind: str, **options: object) -> None:
    for option in (option.replace("_", "-") for option in options if options[option] is not None):
        raise PerwordError(f"--{option} is for {kind}, and has no meaning for {name}.")


def _with_choices(corpus: Corpus, skipped: str, rules: list[str]) -> Corpus:
    """Apply the options that change values, and record them."""
    readings = corpus.readings
    chosen: dict[str, object] = {"exclude": rules} if rules else {}
    if readings is not None:
        if "position" in readings.columns and set(TIMES[1:]) & set(readings.columns):
            chosen["skipped"] = skipped
            readings = with_skips(readings, skipped)
        corpus = validate_readings(replace(corpus, readings=with_reasons(readings)))
    if skipped != SKIPPED[0] and "skipped" not in chosen:
        raise PerwordError(
            f"--skipped {skipped} is for eye measures by word, which {corpus.name} lacks. "
            "Leave it out."
        )
    if rules or (readings is not None and corpus.words is not None):
        corpus = replace(corpus, readings=excluding(corpus, rules))
    return corpus.recording(**chosen)
