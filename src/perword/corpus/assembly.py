"""From a table in any shape, and perhaps its stimuli, to a corpus."""

from dataclasses import replace

import polars as pl

from perword.corpus.corpus import Corpus
from perword.corpus.division import divide, divide_passages, with_keys, without_duplicates
from perword.corpus.eye.characters import are_letters, has_character_areas, on_words
from perword.corpus.eye.events import select_fixations
from perword.corpus.eye.fixations import measure
from perword.corpus.problems import collecting
from perword.corpus.roles import EYE_MEASURES, present
from perword.corpus.spelling import spelling
from perword.corpus.stimuli import join_stimuli, renumbered, require_clear_origin, with_same_ids
from perword.corpus.table import Table, require_columns, with_numbers, with_roles
from perword.corpus.texts import text_columns, usual_roles, with_one, with_usual_roles
from perword.errors import PerwordError
from perword.notes import note
from perword.tables.origin import visible
from perword.text import split_passages
from perword.text.words import KEY


def assemble(
    table: Table, stimuli: Table | None, language: str | None, fixations: bool = False
) -> Corpus:
    """Read a table as passages, words, readings or fixations, or else as a plain table."""
    if table.has("duration", "position"):
        table = with_usual_roles(table)
    forced = fixations and (table.has("duration") or not table.responses)
    fixations = forced or _holds_fixations(table)
    if not (table.has("word") or stimuli or fixations):
        if _holds_passages(table):
            return _passages(table, language)
        if not _has_usual_keys(table):
            return _plain(table)
    guessed_text = not table.has("text")
    if stimuli or fixations or (table.has("word") and not guessed_text):
        return _by_word(with_usual_roles(table), stimuli, language, fixations, guessed_text)
    # Its texts have to be guessed. If that fails, it is still a table that can be fitted.
    guessed = with_usual_roles(table)
    try:
        with collecting() as problems:
            corpus = _by_word(guessed, None, language, fixations, guessed_text)
    except PerwordError as error:
        problems = [str(error)]
    if not problems:
        return replace(corpus, guessed_texts=guessed_text and not table.has("word"))
    if not guessed.has("participant", *KEY):
        return _plain(table, problems[0])
    note(f"{problems[0]} Until then, it is read as a plain table.")
    reader = guessed.origins["participant"][0]
    reader = table.aliases.get(reader, reader)
    return replace(_plain(table, problems[0]), unmatched_readers=reader)


def stimulus_words(stimuli: Table, language: str | None, like: Table | None = None) -> Table:
    """The stimuli as a word table. Their texts are named as in `like`, if they can be."""
    if like is not None and not stimuli.has("text"):
        parts = present(like.origins, stimuli.rows).get("text")
        in_passages = _holds_passages(stimuli) and not stimuli.has("word")
        if not parts and in_passages and (own := text_columns(stimuli)):
            parts = own if stimuli.rows.select(own).is_unique().all() else None
        stimuli = with_roles(stimuli, {"text": parts} if parts else {}, keep=True)
    words = assemble(stimuli, None, language).require_words()
    return replace(stimuli, rows=words.drop(stimuli.responses, strict=False))


def _holds_fixations(table: Table) -> bool:
    if table.responses or not table.has("duration"):
        return False
    if table.origins["duration"][0].casefold() != "duration":
        return True
    if any(name.lower().startswith("fix") for name in table.rows.columns) and table.has(*KEY):
        return True
    # A `duration` for each word, once, is a response like any other.
    key = [name for name in ("participant", *KEY) if table.has(name)]
    if not table.has("position"):
        return table.has("character", "text")
    return table.has(*KEY) and (
        table.rows["position"].has_nulls() or table.rows.select(key).is_duplicated().any()
    )


def _has_usual_keys(table: Table) -> bool:
    """Whether readings without words name their readers, texts and positions in other ways.

    No word can show that `trial` means one text to everybody, so here it does not stand in.
    """
    renamed, guessed = usual_roles(table)
    return bool(guessed) and renamed.has("participant", *KEY) and guessed.get("text") != ["trial"]


def _holds_passages(table: Table) -> bool:
    if not table.has("sentence") or table.rows["sentence"].dtype != pl.String:
        return False
    labels = table.rows["sentence"].str.contains(r"^[a-zA-Z_.]*\d[\d.]*[a-z]?$").all()
    return not labels or (len(visible(table.rows)) == 1 and not table.responses)


def _passages(table: Table, language: str | None) -> Corpus:
    try:
        words, rows = divide_passages(table, language)
    except PerwordError as error:
        return _plain(table, str(error))
    alone = set(rows.columns) == {"text", "sentence"}
    return Corpus(table.name, words, None if alone else rows, aliases=table.aliases)


def _plain(table: Table, unscorable: str = "") -> Corpus:
    names = visible(table.rows)
    otherwise = "name several with --condition-columns or --region-columns"
    if table.responses or table.has("position"):
        otherwise = "give --words"
    unscorable = unscorable or (
        f"{table.name} has no `word` or `sentence` column. Say which holds the words or passages "
        f"(--columns word=NAME or sentence=NAME), or {otherwise}. It has: {', '.join(names)}."
    )
    return Corpus(table.name, None, table.rows.select(names), None, {}, table.aliases, unscorable)


def _by_word(
    table: Table, stimuli: Table | None, language: str | None, fixations: bool, guessed_text: bool
) -> Corpus:
    if stimuli is not None:
        stimuli = stimulus_words(stimuli, language, like=table)
    if fixations:
        table = _from_fixations(table, stimuli)
    else:
        if not table.has("word"):
            require_columns(table, "position")
        table = with_keys(table, guessed_text)
        if stimuli is not None and has_character_areas(table, stimuli.rows):
            table = on_words(*with_same_ids(table, stimuli))
        table = without_duplicates(table)
        stimuli = stimuli or _whole_sentences(table, language)
    if stimuli is not None:
        words, readings = join_stimuli(table, stimuli)
    elif not table.has("word"):
        return _plain(table)
    else:
        words, readings = divide(table)
    if stimuli is None and _holds_passages(table) and table.rows["position"].n_unique() == 1:
        note(f"each `word` of {table.name} is a text by itself. To use `sentence`, rename `word`.")
    if set(EYE_MEASURES) & set(table.responses) and are_letters(words["word"]):
        note(
            f"the areas of {table.name} are single letters, and each is taken for a word. To "
            "merge them, give the texts with --words."
        )
    moved = tuple(stimuli.rows.columns) if stimuli and renumbered(stimuli.rows, words) else ()
    return Corpus(table.name, words, readings, aliases=table.aliases, renumbered_columns=moved)


def _from_fixations(table: Table, stimuli: Table | None) -> Table:
    require_columns(table, "duration")
    for role in ("participant", "text"):
        table = table if table.has(role) else with_one(table, role)
    table = with_numbers(select_fixations(table), "duration", "character", "fixation_index")
    table = with_numbers(table, "position", whole=True)
    if stimuli is not None:
        require_clear_origin(table, stimuli)
        table, stimuli = with_same_ids(table, stimuli)
        if has_character_areas(table, stimuli.rows):
            table = on_words(table, stimuli)
    require_columns(table, "position")
    return measure(table, stimuli.rows if stimuli else None)


def _whole_sentences(table: Table, language: str | None) -> Table | None:
    """The stimuli, for a table that has only some words but each text's whole `sentence`."""
    if not table.has("sentence") or table.rows["sentence"].dtype != pl.String:
        return None
    passages = table.rows.select("text", "sentence").unique(maintain_order=True)
    spaced = passages["sentence"].fill_null("").str.contains(r"\S \S").all()
    if not (spaced and passages["text"].is_unique().all()):
        return None
    read = table.rows.select(*KEY, spelling(pl.col("word"))).unique()
    words = split_passages(passages, language=language)
    for origin in (1, 0):
        words = words.with_columns(pl.col("position") - pl.col("position").min() + origin)
        agreed = read.join(words.select(*KEY, spelling(pl.col("word"))), on=[*KEY, "word"])
        if len(words) > len(read) == len(agreed):
            return Table("the `sentence` column", words, {name: [name] for name in KEY})
    return None
