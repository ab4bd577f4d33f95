"""How often each default test rejects a placebo on real reading times, and its power.

    PERWORD_DATA=corpora python -m benchmarks.placebos [DESIGN ...] [--draws 400]

A DESIGN selects the rows whose names contain it. Each cell is a percentage of p-values below 0.05,
and `conventional` is the likelihood ratio under `--inference model`. The exit status is 1 if a
default test rejects more than 8% of any placebo.
"""

import argparse
import dataclasses
import functools
import logging
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl

import perword as pw
from perword.stats import Expression
from perword.tables import read_table
from tests.regressions.placebos import KINDS, measure_corpus_rates, measure_permuted_rates

MAX_RATE = 0.08
TESTS = ("verdict", "coefficient", "likelihood ratio", "permutation", "between", "errors by")
SPILLOVER = "length * log_frequency + lag(surprisal, 0:3)"
LEXICAL = "lag(length, 0:1) + lag(log_frequency, 0:1) + position"
STORIES, STORIES_MIXED = f"rt ~ {SPILLOVER}", f"rt ~ {SPILLOVER} + (1 | participant)"
WITH_SLOPE = ["x + (0 + x | participant)"]
# The corpus, the baseline, and further arguments of `measure_corpus_rates`.
CORPUS_DESIGNS = {
    "Natural Stories, by word": ("natural-stories", STORIES, {}),
    "Natural Stories, by reading": ("natural-stories", STORIES_MIXED, {}),
    "UCL gaze, by word": ("ucl-eye", f"gaze_duration ~ {LEXICAL}", {}),
    "UCL gaze, by reading": ("ucl-eye", f"gaze_duration ~ {LEXICAL} + (1 | participant)", {}),
    "UCL self-paced, by word": ("ucl-spr", f"rt ~ {LEXICAL}", {}),
    "UCL self-paced, by reading": ("ucl-spr", f"log(rt) ~ {LEXICAL} + (1 | participant)", {}),
    "Provo, by word": ("provo", f"total_time ~ {SPILLOVER}", {}),
    "MECO German, by word": ("meco de", f"gaze_duration ~ {SPILLOVER}", {}),
    "MECO Finnish, by word": ("meco fi", f"gaze_duration ~ {SPILLOVER}", {}),
    "MECO L2, by reading": ("meco-l2", f"gaze_duration ~ {SPILLOVER} + (1 | participant)", {}),
    "Natural Stories, with a slope": ("natural-stories", STORIES_MIXED, {"add": WITH_SLOPE}),
    "MECO L2, word intercepts": (
        "meco-l2",
        f"gaze_duration ~ {SPILLOVER} + (1 | participant) + (1 | text:position)",
        {"folds": 0},
    ),
    "UCL skipping, by word": ("ucl-eye", f"skipped ~ {LEXICAL}", {"family": "binomial"}),
    "UCL skipping, by reading": (
        "ucl-eye",
        f"skipped ~ {LEXICAL} + (1 | participant)",
        {"family": "binomial", "folds": 0},
    ),
    "Natural Stories, four lags": ("natural-stories", STORIES, {"add": ["lag(x, 0:3)"]}),
    "MECO German, four lags": ("meco de", f"gaze_duration ~ {SPILLOVER}", {"add": ["lag(x, 0:3)"]}),
    "MECO German, a smooth": ("meco de", f"gaze_duration ~ {SPILLOVER} + x", {"add": ["s(x)"]}),
    "Natural Stories, a smooth": ("natural-stories", f"{STORIES} + x", {"add": ["s(x)"]}),
    "Natural Stories, two candidates": ("natural-stories", STORIES, {"add": ["x", "z"]}),
    "Natural Stories, errors by tag": ("natural-stories", STORIES, {"category": "pos", "folds": 0}),
    **{
        f"Natural Stories, {count} of the texts": (
            "natural-stories",
            STORIES,
            {"where": Expression.parse(f"text <= {count}")},
        )
        for count in (1, 3, 6)
    },
    "power for 1.5 ms": ("natural-stories", STORIES, {"effect": 1.5}),
}
CROSSED = "(1 | subj) + (1 | item)"
# The table, the baseline, and the factor whose labels are permuted.
FACTORIAL_DESIGNS = {
    "kb07, crossed terms": ("kb07", f"log(rt_raw) ~ load + {CROSSED}", "prec"),
    "kb07, no random terms": ("kb07", "log(rt_raw) ~ load", "prec"),
    "Wagers, one region": ("wagers 8 8", f"log(RT) ~ gramm + {CROSSED}", "match"),
    "Wagers, three regions": ("wagers 7 9", f"log(RT) ~ gramm + {CROSSED}", "match"),
    "Brothers, participants only": ("brothers", "SUM_3RT_trimmed ~ (1 | subj)", "condition"),
    "Linger, all words": ("linger", "log(time) ~ (1 | subj)", "condition"),
}


@functools.cache
def load_corpus(name):
    name, _, language = name.partition(" ")
    dataset = pw.load(name, language=language or None)
    if name == "meco":  # GPT-2 knows only English.
        words = dataset.words.rename({"mgpt_surprisal": "surprisal"})
        return dataclasses.replace(dataset, corpus=dataclasses.replace(dataset.corpus, words=words))
    return dataset.annotate("surprisal", *["pos"] * (name == "natural-stories"))


@functools.cache
def load_experiment(name):
    """Return a table whose participants and items are in `subj` and `item`."""
    directory, (name, *regions) = Path(os.environ["PERWORD_DATA"], "experiments"), name.split()
    if name == "kb07":
        return read_table(directory / "kb07.csv")
    if name == "wagers":
        table = read_table(directory / "Wagers.Rdata", sheet="Experiment4")
        in_regions = pl.col("Region").cast(pl.String).cast(int).is_between(*map(int, regions))
        return table.filter(in_regions).select("RT", "gramm", "match", subj="Subj", item="Item")
    if name == "brothers":
        table = read_table(directory / "brothers2021" / "brothers_2021.tsv.gz")
        return table.select("SUM_3RT_trimmed", "condition", subj="SUB", item="ITEM").drop_nulls()
    lines = [
        line.split()
        for path in sorted((directory / "linger").glob("*.dat"))
        for line in path.read_text(encoding="latin-1").splitlines()
    ]
    rows = [(c[0], c[2], c[3], float(c[7])) for c in lines if c[1] == "gug" and c[4] != "?"]
    return pl.DataFrame(rows, ["subj", "item", "condition", "time"], orient="row")


def measure_cell(design, kind, draw_count):
    logging.getLogger("perword").setLevel(logging.ERROR)
    if design in FACTORIAL_DESIGNS:
        name, formula, factor = FACTORIAL_DESIGNS[design]
        table = load_experiment(name)
        return measure_permuted_rates(table, formula, factor, ["subj", "item"], draw_count)
    name, formula, options = CORPUS_DESIGNS[design]
    return measure_corpus_rates(load_corpus(name), formula, kind, draw_count, **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=[""])
    parser.add_argument("--draws", type=int, default=400)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    options = parser.parse_args()
    cells = [(design, kind) for design in CORPUS_DESIGNS for kind in KINDS]
    cells += [(design, "labels") for design in FACTORIAL_DESIGNS]
    cells = [cell for cell in cells if any(part in cell[0] for part in options.designs)]
    os.environ |= dict.fromkeys(["POLARS_MAX_THREADS", "OMP_NUM_THREADS"], "1")
    columns, max_rate = (*TESTS, "conventional"), 0
    print(f"{'':36}{'':8}" + "".join(f"{name:>18}" for name in columns))
    with ProcessPoolExecutor(options.processes, multiprocessing.get_context("spawn")) as pool:
        futures = [pool.submit(measure_cell, *cell, options.draws) for cell in cells]
        for (design, kind), future in zip(cells, futures, strict=True):
            rates = future.result()
            shown = (f"{100 * rates[name]:.1f}" if name in rates else "" for name in columns)
            print(f"{design:36}{kind:8}" + "".join(f"{it:>18}" for it in shown), flush=True)
            if not design.startswith("power"):
                max_rate = max(max_rate, *(rates.get(name, 0) for name in TESTS))
    print(f"The highest rate of a default test is {max_rate:.1%}.")
    sys.exit(max_rate > MAX_RATE)


if __name__ == "__main__":
    main()
