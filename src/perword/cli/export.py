"""`perword export`."""

from perword.cli.options import Lags, Output, Source, with_source
from perword.cli.outputs import check_outputs


@with_source
def export(source: Source, output: Output = None, lags: Lags = 0) -> None:
    """Write tidy readings, with any predictors, for use in R."""
    from perword.api import reading_data
    from perword.tables import write_table

    check_outputs(source, output)
    table = reading_data.export(
        source.name, source.predictors, lags=lags, where=source.where, **source.options
    )
    write_table(table, output)
