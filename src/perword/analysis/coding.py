"""Columns whose numbers are labels: conditions coded 1 to k, and sentences numbered by text."""

import re
from dataclasses import replace

import polars as pl

from perword.analysis.request import Request
from perword.corpus import Corpus
from perword.stats import Formula
from perword.stats.formulas.syntax import Node

_CONDITION = re.compile(r"cond(ition)?([\W_]?(id|code|nr|no|num|number))?", re.IGNORECASE)
_NUMBERED_WITHIN_TEXTS = ("sentence", "line")


def find_coded_conditions(table: pl.DataFrame, request: Request) -> list[str]:
    """Return the predictors that are named as conditions and hold three or more whole numbers.

    A column that a formula transforms, as in `as.numeric(condition)`, or that has negative values,
    as a contrast does, stays a number.
    """
    variables = [v for formula in request.formulas for v in formula.variables]
    transformed = {n.value for v in variables if v.kind != "name" for n in v.walk()}
    return [
        name
        for name in request.predictors
        if _CONDITION.fullmatch(name) and name in table and name not in transformed
        if _holds_codes(table[name].drop_nulls())
    ]


def _holds_codes(values: pl.Series) -> bool:
    if not values.dtype.is_numeric():
        return False
    return values.n_unique() > 2 and bool(((values >= 0) & (values % 1 == 0)).all())


def nest_within_texts(corpus: Corpus, request: Request) -> tuple[Request, list[str]]:
    """Group by `text:sentence` where the request has `sentence` and its numbers restart.

    Returns:
        The request, and a sentence for the user on each column that was nested.
    """
    grouping = {*request.cluster_columns, *(g for f in request.formulas for g in f.groups)}
    names = [name for name in sorted(grouping) if _restarts_in_each_text(corpus, name)]
    if not names:
        return request, []

    def qualify(node: Node) -> Node:
        is_nested = node.kind == "name" and node.value in names
        return Node("operator", ":", (Node("name", "text"), node)) if is_nested else node

    def nest_group(node: Node) -> Node:
        if not node.applies("|", "||"):
            return node
        effects, group = node.children
        mentioned = {corpus.aliases.get(str(n.value), n.value) for n in group.walk()}
        return (
            node
            if "text" in mentioned
            else replace(node, children=(effects, group.transform(qualify)))
        )

    nested = replace(
        request,
        formulas=tuple(
            Formula.parse(f"{f.left} ~ {f.right.transform(nest_group)}") for f in request.formulas
        ),
        clusters=tuple(f"text:{name}" if name in names else name for name in request.clusters),
    )
    if nested == request:
        return request, []
    notes = [
        f"Numbers of {n} restart in each text, so rows are grouped by text:{n}." for n in names
    ]
    return nested, notes


def _restarts_in_each_text(corpus: Corpus, name: str) -> bool:
    if corpus.aliases.get(name, name).casefold() not in _NUMBERED_WITHIN_TEXTS:
        return False
    tables = (corpus.aliased(t) for t in (corpus.words, corpus.readings) if t is not None)
    table = next((table for table in tables if name in table and "text" in table), None)
    if table is None or not table[name].dtype.is_numeric():
        return False
    by_text = table.group_by("text").agg(first=pl.min(name), last=pl.max(name))
    return bool(
        by_text["first"].is_duplicated().any() and (by_text["last"] > by_text["first"]).any()
    )
