"""docs/limits.md states the limits that the code has."""

import importlib
import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
UNITS = {"": 1, " MB": 2**20, " GB": 2**30}
CONSTANTS = {
    "A file, unpacked": "tables.sizes LARGEST_FILE",
    "Columns": "tables.sizes MOST_COLUMNS",
    "Cells": "tables.sizes MOST_CELLS",
    "Cells of a sheet": "tables.xlsx MOST_SHEET_CELLS",
    "A sheet that is written": "tables.writing SHEET_ROWS SHEET_COLUMNS CELL_CHARACTERS",
    "Characters in a word": "text.words LONGEST_WORD",
    "Words in a text": "text.words LONGEST_TEXT",
    "Words in all": "text.words MOST_WORDS",
    "Words of context": "predictors.settings MOST_CONTEXT",
    "Characters in a predictor": "predictors.notation LONGEST",
    "Order of an n-gram model": "models.ngram MOST_ORDER",
    "`predict --top`": "predictors.continuations MOST_WORDS",
    "`--lags`": "analysis.selection MOST_LAGS",
    "Words that fixations": "corpus.eye.trials LONGEST_TEXT MOST_WORDS",
    "A file for `--trees`": "trees.treebank LARGEST_TREEBANK",
    "Characters in a line": "trees.lines LONGEST_LINE",
    "Depth of a bracketed tree": "trees.brackets DEEPEST",
    "Tokens and brackets": "trees.brackets LARGEST",
    "Tokens in a sentence": "trees.conllu LONGEST_SENTENCE",
    "Subwords in a sentence": "models.syntactic.sentences LONGEST_SENTENCE",
    "Hypotheses": "models.syntactic.config MOST_HYPOTHESES",
    "Phrase labels": "training.treebank MOST_LABELS",
    "Subwords and brackets": "training.treebank LONGEST_TREE",
    "Characters in a formula": "stats.formulas.parser MOST_CHARACTERS",
    "Nesting of a formula": "stats.formulas.parser MOST_DEPTH",
    "Numbers in a range": "stats.formulas.expressions MOST_RANGE",
    "Terms": "stats.formulas.algebra MOST_TERMS",
    "Order of interactions": "stats.formulas.algebra MOST_ORDER",
    "Offsets": "stats.formulas.shifts MOST_OFFSETS",
    "Words that a lag": "stats.formulas.shifts FURTHEST_OFFSET",
    "Knots": "stats.formulas.terms MOST_KNOTS",
    "Columns of fixed effects": "stats.design.columns MOST_COLUMNS",
    "Values in a model": "stats.design.design MOST_CELLS",
    "Random effects for each": "stats.design.design MOST_EFFECTS",
    "Random effects outside": "stats.design.design MOST_DENSE_COEFFICIENTS",
    "Folds": "stats.comparing MOST_FOLDS",
    "Folds in a test": "stats.significance MOST_EXACT_SIGNS",
    "Placebos": "stats.placebos MAX_PLACEBOS",
    "Words of spillover": "analysis.effects.design MOST_WORDS",
    "A study file": "tables.toml LARGEST_TOML",
    "Nesting of its tables": "tables.toml DEEPEST_TOML",
    "Points": "study.grids MOST_POINTS",
    "Nesting of variables": "study.grids DEEPEST",
    "Characters in a text": "study.grids LONGEST_TEXT",
    "Values filled in": "study.grids MOST_VALUES",
}


def test_each_row_of_the_page_gives_its_constant():
    rows = re.findall(r"^\| (?!What)(.+?) \| (.+?) \|", PAGE.read_text(encoding="utf-8"), re.M)
    for (what, stated), (opening, where) in zip(rows, CONSTANTS.items(), strict=True):
        assert what.startswith(opening)
        module, *names = where.split()
        values = [getattr(importlib.import_module(f"perword.{module}"), name) for name in names]
        numbers = re.findall(r"(\d+(?:,\d+)*)((?: [MG]B)?)", stated)
        assert [int(number.replace(",", "")) * UNITS[unit] for number, unit in numbers] == (
            [*values[0].values()] if isinstance(values[0], dict) else values
        ), what
