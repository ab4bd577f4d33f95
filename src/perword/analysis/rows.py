"""From words and readings to the rows of a regression."""

from dataclasses import dataclass

import polars as pl
import polars.selectors as cs

from perword.analysis.coding import find_coded_conditions
from perword.analysis.column_checks import code_answers, require_clear_factors
from perword.analysis.dependence import (
    DESIGN_COLUMNS,
    PARTICIPANT,
    add_item_columns,
    add_participant_column,
    choose_inference,
)
from perword.analysis.exclusions import (
    SKIPPED,
    Dropped,
    add_skipped_column,
    exclude,
    meets,
    nothing_left,
    unmet_reason,
)
from perword.analysis.request import Request
from perword.analysis.spillover import READING, joined
from perword.analysis.trials import reduce_to_trials
from perword.analysis.unit import Unit, choose_unit
from perword.corpus import Corpus
from perword.errors import PerwordError, unknown
from perword.predictors import PREDICTORS
from perword.stats import Expression, Inference
from perword.stats.formulas.operations import as_factor
from perword.text.words import KEY

SAMPLE = 1000  # rows enough to show that a lag or a condition cannot be computed
TRIALS = "(readings)"  # how many readings a word's mean rests on


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame
    unit: Unit
    read: int  # rows of the source, before exclusions and averaging
    dropped: list[Dropped]
    weights: str | None
    participants: tuple[int, int]  # in the rows read and in those kept; 0 if there are none
    inference: Inference
    notes: list[str]  # how columns were read, where that is not as written

    @property
    def kept(self) -> int:
        return self.read - sum(dropped.rows for dropped in self.dropped)

    @property
    def word_key(self) -> list[str]:
        return [] if self.unit.name in ("row", "trial") else KEY

    @property
    def word_noun(self) -> str:
        """What is held out whole, unless folds are by another column."""
        return "word" if self.word_key else self.unit.name

    @property
    def source_noun(self) -> str:
        """What `read` counts."""
        return "reading" if self.unit.averaged or self.unit.name == "trial" else self.unit.name

    @property
    def keys(self) -> list[str]:
        """The columns that name a row."""
        return [key for key in READING if key in self.frame]


def check_request(corpus: Corpus, request: Request, coming: list[str]) -> None:
    """Refuse what is bound to fail, before the predictors in `coming` are computed."""
    words = corpus.words
    if words is not None:
        words = words.with_columns(pl.lit(0.0).alias(name) for name in coming)
    table, words = _tables(corpus, words, request)
    _unit(corpus, table, request)
    if coming or request.where:
        sample = joined(table.head(SAMPLE), words, request.columns, request.shifts)
        if request.where and not meets(request.where, sample).any():
            _require_some(request.where, table, words, coming)


def _require_some(
    where: Expression, table: pl.DataFrame, words: pl.DataFrame | None, coming: list[str]
) -> None:
    """A condition that no row meets, unless it waits for a predictor."""
    if set(where.columns).isdisjoint(coming):
        rows = joined(table, words, where.columns, where.shifts)
        if not meets(where, rows).any():
            raise nothing_left(rows, [Dropped(unmet_reason(where), rows.height, None)], where)


def regression_rows(corpus: Corpus, request: Request) -> Rows:
    """Join, take spillover, exclude, and only then average."""
    table, words = _tables(corpus, corpus.words, request)
    unit = _unit(corpus, table, request)
    table = add_skipped_column(add_participant_column(table), request, corpus.aliases)
    if words is None:
        table = add_item_columns(table)
    else:
        words = add_item_columns(words)
    known = {*table.columns, *(() if words is None else words.columns)}
    carried = [name for name in ("excluded", SKIPPED, *DESIGN_COLUMNS) if name in known]
    frame = joined(table, words, [*request.columns, *carried], request.shifts)
    frame, dropped = exclude(
        frame.with_columns(cs.float().fill_nan(None)), request, by_word=unit.name != "row"
    )
    if words is not None and (unread := words.join(table, on=KEY, how="anti").height):
        dropped.insert(0, Dropped("the word has no readings", 0, unread))

    weights, participants = request.weights, (_participants(table), _participants(frame))
    require_clear_factors(frame, request)
    conditions = find_coded_conditions(frame, request)
    frame = frame.with_columns(as_factor(frame[name]) for name in conditions)
    notes = [
        f"{name} is read as a factor. For a slope, write as.numeric({name})." for name in conditions
    ]
    if (trials := reduce_to_trials(frame, request, unit)) is not None:
        response = request.formulas[0].response
        frame, unit = (
            trials,
            Unit("trial", f"Each trial is a row, as {response} is of a whole trial."),
        )
    if unit.averaged:
        frame = _word_means(frame, request, unit)
        proportions = request.family == "binomial" and request.responses[0] in unit.varying
        if proportions and not request.unweighted:
            # Proportions weighted by their counts have the likelihood of the single readings.
            frame = frame.with_columns(pl.col(TRIALS) * (pl.col(weights) if weights else 1))
            weights = TRIALS
    inference = choose_inference(frame, request)
    frame = frame.drop(SKIPPED, *DESIGN_COLUMNS, strict=False)
    return Rows(frame, unit, table.height, dropped, weights, participants, inference, notes)


def _participants(table: pl.DataFrame) -> int:
    return table["participant"].drop_nulls().n_unique() if "participant" in table else 0


def _tables(
    corpus: Corpus, words: pl.DataFrame | None, request: Request
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The table whose rows are analysed, and the words to join to it, if any."""
    tables = [
        code_answers(corpus.aliased(table), request)
        for table in (corpus.readings, words)
        if table is not None
    ]
    known = dict.fromkeys(name for table in tables for name in table.columns)
    computable = dict.fromkeys(PREDICTORS if words is not None else ())
    for name in request.columns:
        if name not in known:
            raise unknown("column", name, known | computable, corpus.name)
    if len(tables) == 1:
        return tables[0], None
    readings, words = tables
    if "position" in readings:
        return readings, words
    return _passages_or_words(readings, words, request), None


def _passages_or_words(
    passages: pl.DataFrame, words: pl.DataFrame, request: Request
) -> pl.DataFrame:
    """For a source with a passage in each row."""
    of_words = [name for name in request.columns if name not in passages]
    if not of_words:
        return passages
    of_rows = [name for name in request.columns if name not in words]
    if "excluded" in passages and passages["excluded"].count():
        of_rows.append("--exclude")
    if of_rows:
        raise PerwordError(
            f"{of_rows[0]} concerns readings of whole passages, but {of_words[0]} has a value for"
            " each word. Run perword score, sum it by text, and add that column to the table."
        )
    if request.by != "word" and all(name in passages for name in request.responses):
        raise PerwordError(
            f"{request.formulas[0].response} has one value for each passage, but {of_words[0]} has"
            " one for each word, so a passage would count once for every word in it. To go on,"
            ' give --by word, and choose one word of each, as in --where "position == 3".'
        )
    return words


def _unit(corpus: Corpus, table: pl.DataFrame, request: Request) -> Unit:
    aliases = [alias for alias, role in corpus.aliases.items() if role == "participant"]
    readers = ["participant", *aliases]
    # A fault in the table must not turn an analysis of word means into one of single readings.
    unmatched = corpus.unmatched_readers
    if unmatched and request.by != "reading" and {unmatched, *readers}.isdisjoint(request.modelled):
        raise PerwordError(f"{corpus.unscorable} To use the rows as they are, give --by reading.")
    if corpus.guessed_texts and request.by is None:
        return Unit("reading", "Each reading is a row, because no words confirm the guessed texts.")
    return choose_unit(table, request, readers)


def _word_means(frame: pl.DataFrame, request: Request, unit: Unit) -> pl.DataFrame:
    means = {*unit.varying, *(s.name for s in request.shifts if s.column in unit.varying)}
    of_words = [name for name in DESIGN_COLUMNS if name in frame and name != PARTICIPANT]
    names = [
        n for n in dict.fromkeys([*request.inputs, *request.labels, *of_words]) if n not in KEY
    ]
    return frame.group_by(KEY, maintain_order=True).agg(
        *(pl.mean(name) if name in means else pl.first(name) for name in names),
        pl.len().alias(TRIALS),
    )
