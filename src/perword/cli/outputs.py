"""A command's output files: checked before any work, and replaced only when all are ready."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from perword.cli.options import Source
from perword.errors import PerwordError
from perword.files import check_writable, identify_file, record_input, replacing

if TYPE_CHECKING:
    import polars as pl

    from perword.api.reported import Reported


def check_outputs(
    source: Source,
    *tables: Path | None,
    report: Path | None = None,
    other: Path | None = None,
    inputs: Iterable[str | Path | None] = (),
) -> None:
    """Call before any work. `other` is not a table; `inputs` are beyond the shared options'.

    This only refuses early: `protect_inputs` also covers the files that are not foreseen here.
    """
    from perword.tables import check_destination

    outputs = [path for path in (*tables, report, other) if path]
    if not outputs:
        return
    named = [source.options.get("words"), source.options.get("model"), *inputs]
    named += _named_in(source.predictors)
    for name in [*_files(source), *source.options.get("trees", ()), *filter(None, named)]:
        record_input(Path(name).expanduser())
    for table in tables:
        check_destination(table)
    if other:
        check_writable(other)
    if report:
        from perword.report import check_page_name

        check_page_name(report)
    identities = [identify_file(path) for path in outputs]
    for path, identity in zip(outputs, identities, strict=True):
        if identities.count(identity) > 1 and not path.is_char_device():
            raise PerwordError(f"{path} is already read or written here. Choose another name.")


def _files(source: Source) -> list[str | Path]:
    """The source itself and, if it is a corpus, the files that its card names."""
    from perword.corpus.catalogue import find_card
    from perword.corpus.published import local_files
    from perword.text.language import language_code

    language = source.options.get("language")
    card = find_card(source.name, language_code(language) if language else None)
    return [source.name, *(local_files(card, source.options.get("data")) if card else ())]


def _named_in(predictors: list[str]) -> list[str | Path | None]:
    """The options of predictors that may be files, such as `counts` and an ARPA `model`."""
    if not any("(" in spec for spec in predictors):
        return []
    from perword.predictors import notation

    values = (value for spec in predictors for value in vars(notation.parse(spec)[1]).values())
    return [value for value in values if isinstance(value, str | Path)]


def deliver(
    result: "Reported",
    as_json: bool,
    report: Path | None,
    tables: dict[Path | None, "pl.DataFrame"],
) -> None:
    """Replace the output files only once all are ready, and print the result."""
    from tempfile import TemporaryDirectory

    from perword.notes import note
    from perword.tables import write_table

    printed = result.to_json() if as_json else str(result)
    with ExitStack() as stack:
        if report:
            stack.enter_context(replacing(report)).write_text(result.html(), encoding="utf-8")
        for path, table in tables.items():
            if path:
                draft = Path(stack.enter_context(TemporaryDirectory()), path.name)
                write_table(table, draft)
                stack.enter_context(replacing(path)).write_bytes(draft.read_bytes())
    if as_json:
        for warning in result.warnings:
            note(warning)
    print(printed)
