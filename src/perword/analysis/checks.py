"""What a corpus holds, and what in it looks wrong."""

import itertools
import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import polars as pl

from perword.analysis import misalignment
from perword.corpus import Corpus
from perword.corpus.division import repeated
from perword.corpus.roles import TIMES
from perword.text.words import KEY, in_complete_text

SHORTEST_MS, LONGEST_MS = 50, 30_000
_MANY_WORDS = 8
_NESTED = ("first_fixation", "gaze_duration", "right_bounded", "go_past")  # Each holds the last.


@dataclass(frozen=True, repr=False)
class Check:
    """The result of `perword check`."""

    summary: dict[str, str]
    problems: list[str]

    def __repr__(self) -> str:
        width = max(map(len, self.summary)) + 2
        lines = [
            textwrap.fill(
                value, 100, initial_indent=name.ljust(width), subsequent_indent=" " * width
            )
            for name, value in self.summary.items()
        ]
        verdict = "Looks wrong:" if self.problems else "Nothing looks wrong."
        return "\n".join([*lines, "", verdict, *(f"- {problem}" for problem in self.problems)])


def examine(
    corpus: Corpus, problems: list[str], predictor: str | None, hidden: Collection[str] = ()
) -> Check:
    """Add to the `problems` met while loading. `predictor` is a column that should slow readers.

    The `hidden` columns were computed only for the check.
    """
    summary, problems = _summary(corpus, hidden), list(problems)
    words, readings = corpus.words, corpus.readings
    if words is not None:
        problems += _word_faults(words)
    elif readings is not None and ("word" in readings.columns or corpus.unmatched_readers):
        problems.append(corpus.unscorable)
    if readings is None:
        return Check(summary, problems)
    if "excluded" in readings.columns and readings["excluded"].dtype == pl.String:
        readings = readings.filter(pl.col("excluded").is_null())
    times = [name for name in TIMES if name in readings.columns]
    in_ms = corpus.provenance.get("unit", "ms") == "ms"
    problems += _reading_faults(readings, times if in_ms else [])
    time = next((name for name in ("rt", "gaze_duration", "total_time") if name in times), None)
    if time is not None and set(KEY) <= set(readings.columns):
        timed = readings.filter(pl.col(time) > 0, pl.col(time).is_finite())
        if words is not None and predictor and timed.n_unique(KEY) >= misalignment.LEAST_WORDS:
            summary["Alignment"] = f"{time} was tested against each word's {predictor}"
            problems += misalignment.against_predictor(words, timed, time, predictor)
        if "participant" in timed.columns and timed["position"].dtype.is_integer():
            problems += misalignment.against_other_readers(timed, time)
    return Check(summary, problems)


def _summary(corpus: Corpus, hidden: Collection[str]) -> dict[str, str]:
    words, readings, provenance = corpus.words, corpus.readings, corpus.provenance
    summary = {"Source": provenance.get("title", corpus.name)}
    if "layout" in provenance:
        summary["Layout"] = " ".join([f"{provenance['layout']}.", *provenance["notes"]])
    if words is not None:
        summary["Words"] = f"{len(words):,} in {_counted(words['text'])}"
        summary["Word columns"] = ", ".join(words.drop(hidden).columns)
    if readings is None:
        return summary
    summary["Rows"] = f"{len(readings):,}"
    if "participant" in readings.columns:
        summary["Rows"] += f" from {_counted(readings['participant'])}"
    summary["Row columns"] = ", ".join(readings.columns)
    for time in (readings[name] for name in TIMES if name in readings.columns):
        spread = (time.median(), time.min(), time.max())
        known = "median {:,.6g}, from {:,.6g} to {:,.6g}; ".format(*spread) if time.count() else ""
        summary[time.name] = f"{known}{time.null_count():,} missing"
    if "excluded" in readings.columns and readings["excluded"].count():
        counts = readings["excluded"].drop_nulls().value_counts().sort("excluded").rows()
        summary["Excluded"] = "; ".join(f"{reason}: {count:,}" for reason, count in counts)
    return summary


def _counted(column: pl.Series) -> str:
    return f"{column.n_unique():,} {column.name}{'s' * (column.n_unique() != 1)}"


def _found(rows: pl.DataFrame, what: str, column: str) -> Iterator[str]:
    for row in rows.head(1).iter_rows(named=True):
        place = ", ".join(f"{key} {row[key]}" for key in ("participant", *KEY) if key in row)
        yield f"{what}: {len(rows):,}, such as {row[column]}{f' at {place}' if place else ''}."


def _word_faults(words: pl.DataFrame) -> Iterator[str]:
    gaps = words.filter(~in_complete_text(words))["text"].unique(maintain_order=True)
    if len(gaps):
        yield (
            f"Texts with missing words, which models do not score: {len(gaps):,}, such as text "
            f"{gaps[0]}. Give the whole stimuli with --words."
        )
    garbled = words.filter(pl.col("word").str.contains("\ufffd|Ã[\u00a0-\u00bf]|â€|^#NAME"))
    yield from _found(garbled, "Words garbled by an encoding or a spreadsheet", "word")


def _reading_faults(readings: pl.DataFrame, times: list[str]) -> Iterator[str]:
    key = ["participant", *KEY]
    if set(key) <= set(readings.columns):
        again = readings.filter(repeated(readings, key))
        yield from _found(again, "Duplicate readings of a word", "position")
        if {"skipped", "total_time"} <= set(readings.columns):
            yield from _late_starts(readings)
    # The measures of one fixation repeat its fault, so the shortest and the longest stand for all.
    for name in dict.fromkeys(times[:1] + times[-1:]):
        time = pl.col(name)
        if readings.select(time.filter(time > 0).median() < 10).item():
            yield f"{name} seems to be in seconds. perword and its exclusions expect milliseconds."
            continue
        faults = {
            "Impossible times, 0 or less": (time <= 0) if name == "rt" else (time < 0),
            f"Implausible times, under {SHORTEST_MS} ms": time.is_between(0, SHORTEST_MS, "none"),
            f"Implausible times, over {LONGEST_MS:,} ms": time > LONGEST_MS,
        }
        for what, faulty in faults.items():
            yield from _found(readings.filter(faulty), f"{what}, in {name}", name)
    if "participant" in readings.columns:
        nested = [name for name in _NESTED if name in times]
        pairs = [*itertools.pairwise(nested), ("gaze_duration", "total_time")]
        for part, whole in (pair for pair in pairs if set(pair) <= set(times)):
            impossible = readings.filter(pl.col(part) > pl.col(whole))
            yield from _found(impossible, f"Impossible times, {part} above {whole}", part)


def _late_starts(readings: pl.DataFrame) -> Iterator[str]:
    """A stray first fixation far into a text makes every word before it count as skipped."""
    position = pl.col("position")
    entered = position.filter(~pl.col("skipped").cast(pl.Boolean)).min()
    trials = readings.group_by("participant", "text", maintain_order=True).agg(
        position=entered, read_later=((position < entered) & (pl.col("total_time") > 0)).sum()
    )
    for row in (late := trials.filter(pl.col("read_later") >= _MANY_WORDS)).head(1).to_dicts():
        yield (
            f"Trials first fixated far into the text and then read from the top: {len(late):,}, "
            f"such as participant {row['participant']}, text {row['text']}, at position "
            f"{row['position']}. The words before that count as skipped. Remove the stray fixation."
        )
