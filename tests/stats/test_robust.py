"""Cluster-robust variances against R, and against dense matrices where R has no equivalent."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import stats as scipy_stats

import perword as pw

from .sandwich_cases import ANSWERS, CASES, simulate_rows

ROWS = simulate_rows()


@pytest.mark.parametrize("name", CASES)
def test_standard_errors_equal_those_of_r(name):
    formula, clusters, options, _ = CASES[name]
    actual = pw.fit(ROWS, formula, clusters=clusters, **options).coefficients["std_error"]
    assert actual.to_list() == pytest.approx(json.loads(ANSWERS.read_bytes())[name], rel=1e-4)


def test_the_interval_and_the_test_use_one_degree_of_freedom_fewer_than_the_clusters():
    result = pw.fit(ROWS.with_columns(x=pl.col("x").sign()), "y ~ x", clusters="text")
    row = result.coefficients.row(1, named=True)
    distribution = scipy_stats.t(23, row["estimate"], row["std_error"])
    assert (row["lower"], row["upper"]) == pytest.approx(distribution.interval(0.95))
    assert row["p_value"] == pytest.approx(2 * min(distribution.cdf(0), distribution.sf(0)))


def test_random_effects_that_cross_the_clusters_keep_their_variance_under_the_model():
    fit = pw.fit(rows := ROWS.head(1200), "y ~ x + (1 + x || type)", clusters="text").model
    design = np.column_stack([np.ones(len(rows)), rows["x"]])
    indicators = rows["type"].to_dummies().to_numpy().astype(float)
    *variances, residual_variance = fit.variances["variance"]
    shared = sum(
        variance * (z := indicators * column[:, None]) @ z.T
        for variance, column in zip(variances, design.T, strict=True)
    )
    weighted = np.linalg.solve(shared + residual_variance * np.eye(len(rows)), design)
    influences = weighted @ np.linalg.inv(design.T @ weighted)
    totals = rows["text"].to_dummies().to_numpy().T @ (influences * fit.residuals[:, None])
    expected = 12 / 11 * totals.T @ totals + influences.T @ shared @ influences
    assert fit.coefficients["std_error"].to_numpy() == pytest.approx(np.sqrt(np.diag(expected)))


def test_a_coefficient_that_one_cluster_determines_is_not_made_certain():
    """Its residuals sum to zero within that cluster, and so would its robust variance."""
    rows = ROWS.filter(pl.col("text") < 12)
    table = pw.fit(rows, "y ~ factor(text)", clusters="text").coefficients
    assert (table["std_error"] >= table["model_std_error"]).all()
    assert table["df"].max() == 1


def test_a_test_of_several_terms_does_not_depend_on_their_coding():
    first, second = (
        pw.compare(ROWS, "y ~ 1", terms, clusters="text,type", folds=0)
        for terms in ("x + z", "I(1000 * (x + z)) + I(x - 2 * z)")
    )
    assert first.p_value == pytest.approx(second.p_value)
    assert first.p_likelihood_ratio == pytest.approx(second.p_likelihood_ratio)


def test_the_model_based_verdict_on_several_terms_is_the_f_test():
    result = pw.compare(ROWS.head(40), "y ~ w", "x + z", inference="model", folds=0)
    small, large = (np.square(fit.residuals).sum() for fit in (result.base, result.target))
    assert result.p_value == pytest.approx(scipy_stats.f.sf((small / large - 1) * 36 / 2, 2, 36))


def test_the_order_of_the_rows_changes_nothing():
    expected, actual = (
        pw.fit(rows, "y ~ x + (1 | sentence_id)", clusters="text,type").coefficients
        for rows in (ROWS, ROWS.sample(fraction=1, shuffle=True, seed=0))
    )
    assert actual[:, 1:].to_numpy() == pytest.approx(expected[:, 1:].to_numpy(), rel=1e-5)
