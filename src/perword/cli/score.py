"""`perword score`."""

from perword.cli.options import Lags, Output, Source, with_source
from perword.cli.outputs import check_outputs


@with_source
def score(source: Source, output: Output = None, lags: Lags = 0) -> None:
    """Compute predictors for every word: surprisal, unless others are named."""
    from perword.api import scoring
    from perword.tables import write_table

    check_outputs(source, output)
    table = scoring.score(
        source.name, predictors=source.predictors, lags=lags, where=source.where, **source.options
    )
    write_table(table, output)
