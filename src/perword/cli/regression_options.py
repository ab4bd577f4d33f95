"""The options that `fit`, `compare` and `effects` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

FormulaText = Annotated[
    str,
    Option("--formula", "-f", metavar="F", help="As in R: 'rt ~ length + lag(surprisal, 0:1)'."),
]
Family = Annotated[
    str, Option(metavar="gaussian|binomial", help="Binomial for proportions and 0/1 outcomes.")
]
Contrasts = Annotated[str, Option(metavar="treatment|sum", help="The coding of factors.")]
Weights = Annotated[
    str | None, Option(metavar="COLUMN", help="Prior weights, or the trials behind a proportion.")
]
Unweighted = Annotated[
    bool, Option("--unweighted", help="Count each word's proportion once, whatever its readings.")
]
By = Annotated[
    str | None,
    Option(
        metavar="word|reading",
        help="What a row is. Readings are averaged by word unless the formula names participant,"
        " or another property of a reading.",
    ),
]
Inference = Annotated[
    str,
    Option(
        metavar="auto|robust|model",
        help="Cluster-robust tests, or the model's own. auto keeps those only where the formula"
        " covers the design.",
    ),
]
Clusters = Annotated[
    str | None, Option(metavar="COLUMN,...", help="Cluster by these, in place of the usual ones.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of the summary.")]
Coefficients = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write the coefficients: .csv, .xlsx and so on."),
]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a report, in one page.")]
