"""Regressions on plain tables, and comparisons between them."""

from perword.stats.categories import breakdown
from perword.stats.comparing import check_comparison, compare
from perword.stats.comparison import Comparison, comparison_table
from perword.stats.curves import Curve
from perword.stats.design.columns import CONTRASTS
from perword.stats.fitting import Fit, fit
from perword.stats.formulas.expressions import Expression, evaluate
from perword.stats.formulas.formula import Formula
from perword.stats.formulas.operations import as_text
from perword.stats.formulas.shifts import Shift
from perword.stats.heldout import Conventions
from perword.stats.inference import ALPHA, INFERENCES, Clustering, Inference
from perword.stats.model import FAMILIES, check_model
from perword.stats.reuse import reusing
from perword.stats.significance import CORRECTIONS, PERMUTATIONS, adjust

__all__ = [
    "ALPHA",
    "CONTRASTS",
    "CORRECTIONS",
    "FAMILIES",
    "INFERENCES",
    "PERMUTATIONS",
    "Clustering",
    "Comparison",
    "Conventions",
    "Curve",
    "Expression",
    "Fit",
    "Formula",
    "Inference",
    "Shift",
    "adjust",
    "as_text",
    "breakdown",
    "check_comparison",
    "check_model",
    "compare",
    "comparison_table",
    "evaluate",
    "fit",
    "reusing",
]
