"""Eye measures averaged by word type, and the effects of the types' properties on them."""

from collections.abc import Sequence

import polars as pl

from perword import stats
from perword.analysis.exclusions import rows_meeting
from perword.corpus import Corpus
from perword.corpus.eye.word_types import word_type_means
from perword.errors import PerwordError
from perword.stats import Expression
from perword.stats.formulas.syntax import Node

LEAST_TYPES = 10
MOST_BINS = 8


def type_means(
    corpus: Corpus, predictors: Sequence[str], where: Expression | None, least_readings: int
) -> pl.DataFrame:
    """A row per word type, with its mean of each measure and of each predictor."""
    table = corpus.table()
    if "word" not in table or "position" not in table:
        raise PerwordError(f"Means by type need a row per word, which {corpus.name} lacks.")
    for name in predictors:
        if not (table[name].dtype.is_numeric() or table[name].dtype == pl.Boolean):
            raise PerwordError(f"{name} cannot be averaged by word type, as it is not a number.")
    kept = pl.col("excluded").is_null() if "excluded" in table else pl.lit(True)
    if where is not None:
        kept &= rows_meeting(where, corpus.aliased(table))
    means = word_type_means(table.filter(kept), also=predictors)
    return means.filter(pl.col("readings") >= least_readings)


def estimable(types: pl.DataFrame, measure: str, predictors: Sequence[str]) -> bool:
    """Whether enough types have the measure, and it varies among them."""
    if measure not in types:
        return False
    values = types.drop_nulls([measure, *predictors])[measure]
    return len(values) >= LEAST_TYPES + len(predictors) and values.n_unique() > 1


def effects(types: pl.DataFrame, measure: str, predictors: Sequence[str]) -> pl.DataFrame:
    """Each predictor's effect per standard deviation, by least squares with a row per type."""
    rows = types.drop_nulls([measure, *predictors])
    terms = {str(Node("name", name)): name for name in predictors}
    fit = stats.fit(rows, f"{measure} ~ {' + '.join(terms)}")
    tests = fit.coefficients.select("term", "std_error")
    return fit.effects.join(tests, on="term", maintain_order="left").select(
        measure=pl.lit(measure),
        predictor=pl.col("term").replace_strict(terms),
        value="effect",
        std_error=pl.col("std_error") * pl.col("sd").fill_null(1),
        lower="lower",
        upper="upper",
        p_value="p_value",
        rows=pl.lit(fit.rows, pl.Int64),
        warning=pl.lit(" ".join(fit.warnings) or None, pl.String),
    )


def binned(types: pl.DataFrame, measure: str, predictor: str) -> pl.DataFrame:
    """The measure's mean and its standard error, among types with like values of the predictor."""
    x, y = pl.col(predictor), pl.col(measure)
    # A count such as length is binned whole: a type's mean strays from it only by punctuation.
    count = pl.when((x == x.round()).mean() > 0.5).then(x.round()).otherwise(x)
    share = (count.rank("min") - 1).cast(pl.Int64) * MOST_BINS // pl.len()
    place = pl.when(count.n_unique() <= MOST_BINS).then(count).otherwise(share)
    return (
        types.drop_nulls([measure, predictor])
        .cast({predictor: pl.Float64})
        .group_by(place.alias("(bin)"))
        .agg(x.mean().alias("x"), y.mean().alias("y"), (y.std() / pl.len().sqrt()).alias("error"))
        .drop_nulls("error")
        .sort("x")
        .select("x", "y", "error", measure=pl.lit(measure), predictor=pl.lit(predictor))
    )
