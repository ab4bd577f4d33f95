"""What a reader of a fit must be told."""

from collections import Counter

import numpy as np

from perword.stats.engine.system import System
from perword.stats.model import Model

# A fitted log odds with a variance beyond this is on its way to infinity.
SEPARATED = 1e4


def collinear(model: Model) -> list[str]:
    """Columns left out of the fit. The x of x + s(x) is not among them: the curve includes it."""
    design = model.design
    smoothed = {str(node) for term in model.formula.smooths for node in term.variables}
    pairs = zip(design.columns, design.kept, strict=True)
    names = [column.name for column, kept in pairs if not kept and column.name not in smoothed]
    for group in design.groups:
        rows = zip(group.columns, group.transform, strict=True)
        names += [f"({column.name} | {group.factor})" for column, row in rows if not row.any()]
    return names


def repeated(model: Model) -> list[str]:
    """Effects that two terms both let vary by one group, as in (1 | g) + (1 + x | g)."""
    names = Counter(f"{c.name} by {g.factor}" for g in model.design.groups for c in g.columns)
    return [name for name, count in names.items() if count > 1]


def split_factors(model: Model) -> list[str]:
    """Random terms that give every level of a factor an effect, beside its group's intercept."""
    return [
        f"{', '.join(dict.fromkeys(str(node) for node, _ in term[0].parts))} by {group.factor}"
        for group in model.design.groups
        if any([column.name for column in term] == ["(Intercept)"] for term in group.terms)
        for term in group.terms
        if len(term) > 1 and term[0].parts and all(column.is_contrast for column in term)
    ]


def is_separated(model: Model, system: System) -> bool:
    if model.family != "binomial":
        return False
    fixed = model.design.matrix.dense[:, -model.components.fixed :]
    return bool(np.vecdot(fixed @ system.fixed_covariance, fixed).max() > SEPARATED)


def warnings(model: Model, singular: list[str], converged: bool, separated: bool) -> list[str]:
    sentences = []
    if twice := repeated(model):
        sentences.append(
            f"More than one random term has {', '.join(twice)}, so those variances cannot be told "
            "apart and the parameters are overcounted. Write each effect once, as in (0 + x | g)."
        )
    if split := split_factors(model):
        sentences.append(
            f"As in lme4, || leaves a factor's levels correlated ({'; '.join(split)}), and gives "
            "them more variances than can be told apart. For uncorrelated effects, code the factor "
            'as a number, such as I((condition == "b") - 0.5).'
        )
    if dropped := collinear(model):
        sentences.append(f"Left out as collinear with earlier columns: {', '.join(dropped)}.")
    if singular:
        sentences.append(
            f"The fit is singular: the random effects by {' and '.join(singular)} have a variance "
            "of zero or a perfect correlation. Simpler random effects fit as well."
        )
    if separated:
        sentences.append(
            "The fit did not converge: the predictors separate the outcomes perfectly in some "
            "rows, so the estimates with huge standard errors are really infinite."
        )
    elif not converged:
        sentences.append("The fit did not converge, so its estimates and tests are unreliable.")
    return sentences
