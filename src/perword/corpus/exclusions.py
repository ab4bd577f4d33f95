"""Rules that mark readings as excluded. No row is removed, so spillover still sees them all."""

import operator
import re
from collections.abc import Sequence

import polars as pl

from perword.corpus.corpus import Corpus
from perword.corpus.roles import EYE_MEASURES, LEAST_MILLISECONDS, TIMES
from perword.errors import PerwordError, unknown
from perword.tables.values import MISSING
from perword.text import with_layout
from perword.text.words import KEY, in_complete_text
from perword.trees.alignment import align

_COMPARISON = re.compile(
    r"(?:z\(log\((?P<logged>.+)\)\)|z\((?P<scaled>.+)\)|(?P<plain>[^()<>]+?))"
    r"\s*(?P<sign>[<>]=?)\s*(?P<limit>-?\d+\.?\d*|\.\d+)"
)
_SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EDGES = [f"{unit}-{end}" for unit in ("sentence", "line", "text") for end in ("initial", "final")]
_NOT_EXCLUDED = (
    r"(?i)^(0|0[.,]0+|f|false|falsch|faux|falso|n|no|nein|non|nee|nej"
    r"|good|ok|keep|kept|included?|valid|not excluded|)$"
)
_EXAMPLES = ["rt<100", "z(rt)>3", "z(log(rt))>3", "accuracy<0.8", "incorrect", *_EDGES]


def parse_rules(option: str | Sequence[str]) -> list[str]:
    """The rules of an option, each in its one spelling. Commas divide them too."""
    rules = []
    for rule in ",".join([option] if isinstance(option, str) else option).split(","):
        if parts := _COMPARISON.fullmatch(rule.strip()):
            if not parts["plain"] and ("<" in parts["sign"] or float(parts["limit"]) <= 0):
                raise PerwordError(
                    f'In "{rule.strip()}", z counts deviations either way. Write it as z(rt)>2.5.'
                )
            rules.append(re.sub(r"\s*([<>]=?)\s*", r" \1 ", rule.strip()))
        elif rule.strip() in ("incorrect", *_EDGES):
            rules.append(rule.strip())
        elif rule.strip():
            raise unknown("exclusion", rule.strip(), _EXAMPLES)
    return rules


def with_reasons(readings: pl.DataFrame) -> pl.DataFrame:
    """Turn a file's own `excluded` column, which may hold flags, into reasons."""
    if "excluded" not in readings.columns:
        return readings
    marks = readings["excluded"].cast(pl.String)
    answers = marks.unique().drop_nulls()
    no = answers.filter(answers.str.contains(_NOT_EXCLUDED) | answers.str.contains(MISSING))
    yes = answers.filter(answers.str.contains(r"(?i)^(1|1\.0|t|true|y|yes|ja|oui|wahr|vrai)$"))
    reasons = marks.replace(no, None).replace(yes, "marked in the file")
    if len(answers) == 2 and not reasons.has_nulls():
        raise PerwordError(
            f'`excluded` is "{answers.min()!s}" or "{answers.max()!s}", and both would exclude '
            "a row. Leave the cells of the rows to keep empty, or write 0 there."
        )
    return readings.with_columns(reasons)


def excluding(corpus: Corpus, rules: Sequence[str]) -> pl.DataFrame:
    """The readings, with the first rule that applies to each in `excluded`."""
    if corpus.readings is None:
        raise PerwordError(f"{corpus.name} has no readings to exclude. Choose words with --where.")
    readings = corpus.readings
    if "excluded" not in readings.columns:
        readings = readings.with_columns(excluded=pl.lit(None, pl.String))
    for rule in rules:
        applies = _edge(corpus, rule) if rule in _EDGES else _fault(corpus, readings, rule)
        reason = pl.when(applies).then(pl.lit(rule))
        readings = readings.with_columns(pl.col("excluded").fill_null(reason))
    return readings


def _edge(corpus: Corpus, rule: str) -> pl.Series:
    unit, end = rule.split("-")
    words, readings = corpus.require_words(), corpus.readings
    if readings is None or "position" not in readings.columns:
        raise PerwordError(f"{rule} needs a row per word, which {corpus.name} does not have.")
    if unit == "line" and "line" in readings.columns:  # Each reader's window broke the lines.
        words, group = readings, ["participant", "text", "line"]
    elif unit == "line" and "line" not in words.columns:
        raise PerwordError(f"{rule} needs each word's line. Name it with --columns line=NAME.")
    else:
        words, group = _laid(corpus) if unit == "sentence" else words, list({"text", unit})
    position = pl.col("position")
    at_edge = position == (position.min() if end == "initial" else position.max()).over(group)
    at_edge &= pl.col(unit).is_not_null()
    if words is readings:
        return readings.select(at_edge).to_series()
    if end == "initial":  # A table may leave out a text's first words.
        opening = (position > position.min().over("text")) | (position <= 1)
        at_edge &= opening | in_complete_text(words)
    edges = words.select(*KEY, at_edge=at_edge)
    return readings.select(KEY).join(edges, on=KEY, how="left", maintain_order="left")["at_edge"]


def _laid(corpus: Corpus) -> pl.DataFrame:
    """The words in their sentences: the user's own, or those of the trees, or by punctuation."""
    words, trees = corpus.require_words(), corpus.trees
    laid = with_layout(words, corpus.language)
    if "sentence" in words or trees.dividing is None:
        return laid
    whole = in_complete_text(laid)
    parsed = align(laid.filter(whole), trees.dividing, trees.spellings).parses_of_words[0]
    by_trees = laid.filter(whole).with_columns(sentence=pl.Series(parsed, dtype=pl.Int64))
    return pl.concat([by_trees, laid.filter(~whole)])


def _fault(corpus: Corpus, readings: pl.DataFrame, rule: str) -> pl.Series:
    def column(*names: str) -> pl.Series:
        aliases = corpus.matching_case(names).aliases
        for name in (aliases.get(name, name) for name in names):
            table = readings if name in readings.columns else corpus.table()
            if name in table.columns:
                if table[name].dtype == pl.String:
                    raise PerwordError(f'"{rule}" needs numbers in `{name}`, such as 1 and 0.')
                if not table[name].count():
                    raise PerwordError(
                        f'"{rule}" cannot apply, as `{name}` is empty. Leave it out.'
                    )
                return table[name].cast(pl.Float64)
        raise unknown("column", names[-1], corpus.table().columns, f'the exclusion "{rule}"')

    def read_scores(name: str) -> pl.Series:
        """A trial's score may stand on only one of its rows."""
        scores, trial = column(name), [it for it in ("participant", "text") if it in readings]
        if not (scores.has_nulls() and "text" in trial):
            return scores
        filled = pl.col(scores.name).forward_fill().backward_fill().over(trial)
        return readings.select(*trial, scores).select(filled).to_series()

    if rule == "incorrect":
        scores = read_scores("accuracy" if "correct" not in readings.columns else "correct")
        if not (scores.drop_nulls().is_between(0, 1).all() or scores.is_in([0.0, 100.0]).all()):
            raise PerwordError(
                f"`incorrect` needs 1 or 0 for each trial, but `{scores.name}` runs from "
                f"{scores.min()!r} to {scores.max()!r}. Write a limit, such as '{scores.name}<1'."
            )
        return scores == 0
    parts = _COMPARISON.fullmatch(rule)
    assert parts is not None
    reader = pl.col("participant") if "participant" in readings.columns else pl.lit(0)
    value, limit = pl.col("#value"), float(parts["limit"])
    if (parts["plain"] or "").casefold() == "accuracy":  # Over trials, and not over words.
        values = read_scores("accuracy" if "accuracy" in readings.columns else "correct")
        once = pl.col("text").is_first_distinct() if "text" in readings.columns else pl.lit(True)
        value = pl.when(once).then(value).mean().over(reader)
        limit = _convert_accuracy(limit, values, rule)
    elif parts["plain"]:
        values = column(parts["plain"].strip())
        median = values.filter(values > 0).median() if values.name in TIMES else None
        if isinstance(median, float) and median < LEAST_MILLISECONDS / 2 < limit / 5:
            raise PerwordError(
                f'"{rule}" is in milliseconds, but the median of `{values.name}` is {median:g}. '
                "Write the limit in the column's own unit."
            )
    else:  # Each participant's own mean and deviation, among the readings still kept.
        values = column((parts["logged"] or parts["scaled"]).strip())
        if parts["logged"]:
            value = pl.when(value > 0).then(value.log())
        elif values.name in EYE_MEASURES:  # Zero means that the word was not fixated.
            value = pl.when(value != 0).then(value)
        kept = value.filter(pl.col("excluded").is_null())
        value = ((value - kept.mean()) / kept.std()).abs().over(reader).fill_nan(None)
    measured = readings.with_columns(values.alias("#value")).select(value).to_series()
    return _SIGNS[parts["sign"]](measured, limit)


def _convert_accuracy(limit: float, scores: pl.Series, rule: str) -> float:
    """Return the limit on the scale of the scores, which are proportions or percentages."""
    lowest, highest = scores.to_frame().select(pl.all().min().alias("-"), pl.all().max()).row(0)
    if lowest >= 0 and highest <= 1 and limit <= 100:
        return limit / 100 if limit > 1 else limit
    is_flag_with_code = scores.drop_nulls().n_unique() <= 3 and (scores == 1).any()
    if lowest >= 0 and 50 <= highest <= 100 and limit <= 100 and not is_flag_with_code:
        return round(limit * 100, 9) if limit <= 1 else limit
    if lowest >= 0 and 1 < limit <= highest:  # A count of right answers.
        return limit
    raise PerwordError(
        f'"{rule}" cannot apply, as `{scores.name}` runs from {lowest:g} to {highest:g}. Code '
        "it as 1 or 0, or write the limit on its scale."
    )
