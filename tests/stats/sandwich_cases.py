"""Clustered models that R's sandwich and clubSandwich cover, on simulated readings.

python -m tests.stats.sandwich_cases  rewrites sandwich_answers.json, and needs those R packages.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

ANSWERS = Path(__file__).with_name("sandwich_answers.json")
BINOMIAL = {"family": "binomial"}
# perword's formula, its clusters and options, and an R expression for the covariance.
CASES = {
    "one-way": ("y ~ x + z", "text", {}, "vcovCL(lm(F, d), ~text)"),
    "weighted": ("y ~ x", "text", {"weights": "w"}, "vcovCL(lm(F, d, weights = w), ~text)"),
    "two-way": ("y ~ x + z", "text,type", {}, "vcovCL(lm(F, d), ~text + type)"),
    "binomial": ("hit ~ x + z", "text", BINOMIAL, "vcovCL(glm(F, binomial, d), ~text)"),
    "crossed": ("hit ~ x", "text,type", BINOMIAL, "vcovCL(glm(F, binomial, d), ~text + type)"),
    "mixed": (
        "y ~ x + z + (1 + z | text)",
        "text",
        {"reml": True},
        'vcovCR(lmer(F, d), type = "CR1")',
    ),
    "nested mixed": (
        "y ~ x + (1 | text) + (1 | sentence_id)",
        "text",
        {"reml": True},
        'vcovCR(lmer(F, d), d$text, type = "CR1")',
    ),
}  # fmt: skip


def simulate_rows():
    """Slopes and intercepts vary by text and by type, and intercepts by sentence."""
    random, row_count = np.random.RandomState(0), 2400
    text, sentence = np.arange(row_count) // 100, np.arange(row_count) // 10
    word_type = random.randint(60, size=row_count)
    x, z = random.normal(size=(2, row_count)) + 0.5 * random.normal(size=(2, 60))[:, word_type]
    by_text, by_type = (
        random.normal(size=(3, 24))[:, text],
        random.normal(size=(3, 60))[:, word_type],
    )
    intercept, x_slope, z_slope = 0.5 * (by_text + by_type)
    mean = intercept + x_slope * x + z_slope * z + 0.5 * random.normal(size=240)[sentence]
    return pl.DataFrame(
        {
            "text": text,
            "sentence_id": sentence,
            "type": word_type,
            "x": x,
            "z": z,
            "w": random.uniform(0.5, 2, row_count),
            "y": mean + random.normal(size=row_count),
            "hit": random.binomial(1, special.expit(mean)),
        }
    )


def compute_r_errors(formula, expression, path):
    script = (
        "suppressMessages({library(sandwich); library(clubSandwich); library(lme4)});"
        f'd <- read.csv("{path}"); F <- {formula};'
        f"cat(format(sqrt(diag(as.matrix({expression}))), digits = 10))"
    )
    output = subprocess.run(["Rscript", "-e", script], stdout=subprocess.PIPE, check=True).stdout
    return [float(number) for number in output.split()]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        simulate_rows().write_csv(path := Path(directory, "rows.csv"))
        answers = {name: compute_r_errors(case[0], case[3], path) for name, case in CASES.items()}
    ANSWERS.write_text(json.dumps(answers, indent=1) + "\n", encoding="utf-8")
