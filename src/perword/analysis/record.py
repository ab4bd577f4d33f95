"""How an analysis was obtained, in a form that JSON can hold."""

import platform
from importlib.metadata import version
from typing import Any

from perword.analysis.outcome import Analysis

FORMAT = 1


def versions(analysis: Analysis) -> dict[str, str]:
    """Of the software that the numbers depend on."""
    records = predictors_used(analysis).values()
    packages = ["perword", "numpy", "scipy", "polars"]
    if any("model" in each for each in records):
        packages += ["torch", "transformers", "tokenizers"]
    if any(each["name"] == "log_frequency" for each in records):
        packages.append("wordfreq")
    return {name: version(name) for name in packages} | {"python": platform.python_version()}


def predictors_used(analysis: Analysis) -> dict[str, dict[str, Any]]:
    records = analysis.dataset.records
    return {name: records[name] for name in analysis.request.columns if name in records}


def record(analysis: Analysis) -> dict[str, Any]:
    request, rows, corpus = analysis.request, analysis.rows, analysis.dataset.corpus
    options: dict[str, Any] = {
        "where": str(request.where) if request.where else None,
        "family": request.family,
        "contrasts": request.contrasts,
        "weights": request.weights,
        "unweighted": request.unweighted,
        "inference": request.inference,
    }
    if analysis.comparisons:
        options |= {"folds_by": request.fold_column or "word", "seed": analysis.seed}
    return {
        "by": rows.unit.name,
        "rows_read": rows.read,
        "rows_dropped": [vars(dropped) for dropped in rows.dropped],
        "inference": rows.inference.to_dict(),
        "options": options,
        "source": corpus.describe_source(),
        "notes": corpus.list_notes(),
        "predictors": predictors_used(analysis),
        "versions": versions(analysis),
        "format": FORMAT,
    }
