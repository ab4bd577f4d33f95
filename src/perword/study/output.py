"""A study's folder of results. Only files that a study wrote are ever replaced."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from perword.errors import PerwordError
from perword.files import check_writable, make_folder, replacing
from perword.report.document import CREATOR
from perword.tables import write_table

FILES = ("report.html", "results.csv", "words.parquet")
STUDY_HEADING = "The study file"
WORD_COLUMNS = ["corpus", "source", "text", "position"]


def check_output(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that cannot be written, or where anything but results would be lost."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise PerwordError(f"{nearest} is a file. Name a folder for the results with -o.")
    for name in FILES:
        check_writable(nearest / name if nearest == folder else nearest / f"{folder.name}-{name}")
    for path in (folder / name for name in FILES if (folder / name).exists()):
        if any(path.samefile(read) for read in inputs):
            raise PerwordError(f"The study reads {path}. Name another folder for results with -o.")
        _require_own(path)


def list_saved_analyses(directory: Path) -> list[str]:
    """The analyses whose results an earlier run left in `directory`."""
    if not (path := directory / "results.csv").is_file():
        return []
    saved = pl.read_csv(path, columns=["analysis"], infer_schema=False, glob=False)
    return saved["analysis"].unique(maintain_order=True).to_list()


def _require_own(path: Path) -> None:
    if path.exists() and not _is_own(path):
        raise PerwordError(
            f"{path} was not written by a study, and would be replaced. Move it, or name another "
            "folder for the results with -o."
        )


def _is_own(path: Path) -> bool:
    if path.suffix == ".parquet":
        try:
            return list(pl.read_parquet_schema(path))[: len(WORD_COLUMNS)] == WORD_COLUMNS
        except pl.exceptions.PolarsError:
            return False
    with path.open("rb") as file:
        if path.suffix == ".csv":
            header = file.readline().rstrip()
            return header.startswith(b"analysis,") and header.endswith(b",format")
        mark = f"/Creator ({CREATOR})" if path.suffix == ".pdf" else f"<summary>{STUDY_HEADING}<"
        return mark.encode() in file.read()


def write_output(
    folder: Path, results: pl.DataFrame, words: pl.DataFrame, html: str, figures: dict[str, bytes]
) -> None:
    pages = {f"figures/{name}.pdf": pdf for name, pdf in figures.items()}
    for name in (*FILES, *pages):
        _require_own(folder / name)
    make_folder(folder / "figures")
    write_table(results, folder / "results.csv")
    write_table(words, folder / "words.parquet")
    _remove_old_figures(folder, set(pages))
    for name, content in (pages | {"report.html": html.encode()}).items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)


def _remove_old_figures(folder: Path, current: set[str]) -> None:
    """Those of the last report that this one lacks, which would pass for its own."""
    if (last := folder / "report.html").is_file():
        text = last.read_text("utf-8", errors="replace")
        for file in (folder / "figures").glob("*.pdf"):
            if (
                (name := f"figures/{file.name}") not in current
                and f">{name}<" in text
                and _is_own(file)
            ):
                file.unlink(missing_ok=True)
