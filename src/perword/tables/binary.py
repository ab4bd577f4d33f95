"""Tables that declare their types: Parquet, R data and frames in memory."""

import bz2
import gzip
import lzma
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from perword.errors import PerwordError, unknown
from perword.tables.content import GZIP, unpacked
from perword.tables.origin import ROW, require_plain_names
from perword.tables.sizes import require_shape, require_size

_R_PACKINGS: dict[bytes, Any] = {GZIP: gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_DECODE = """import sys, polars
for batch in polars.scan_parquet(sys.stdin.buffer.read()).collect_batches(): pass"""


def read_parquet(content: bytes, path: Path) -> pl.DataFrame:
    """A Parquet file, with the types that it declares."""
    try:
        table = pl.scan_parquet(content)
        require_shape(table.select(pl.len()).collect().item(), len(table.collect_schema()), path)
        _require_decodable(content, path)
        texts = table.select(cs.string().str.len_bytes().cast(pl.UInt64).sum())
        require_size(sum(size.item() for size in texts.collect(engine="streaming")), path)
        return from_frame(table)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise PerwordError(f"{path} is a damaged Parquet file: {error}") from error


def _require_decodable(content: bytes, path: Path) -> None:
    """Polars aborts its process on some damaged pages, so another process decodes them first."""
    trial = subprocess.run(
        [sys.executable, "-P", "-c", _DECODE], input=content, capture_output=True
    )
    if trial.returncode:
        raise PerwordError(f"{path} is a damaged Parquet file. Write or download it again.")


def read_r_data(content: bytes, path: Path, name: str | None) -> pl.DataFrame:
    """The data frame in an .rds or .rda file. `name` chooses among several."""
    if opener := _R_PACKINGS.get(content[:2]):
        content = unpacked(content, opener, path)
    if content[:2] in _R_PACKINGS:  # The parser would unpack it without limit.
        raise PerwordError(f"{path} is compressed several times over. Unpack it.")
    stored = _r_objects(content, path)
    objects = stored if isinstance(stored, dict) else {path.stem: stored}
    frames = {str(key): value for key, value in objects.items() if hasattr(value, "columns")}
    if name is None and len(frames) != 1:
        found = f"the tables {', '.join(frames)}. Choose with --sheet" if frames else "no table"
        raise PerwordError(f"{path} holds {found}.")
    if name is not None and name not in frames:
        raise unknown("table", name, frames, str(path))
    return from_frame(frames[name or next(iter(frames))])


def _r_objects(content: bytes, path: Path) -> Any:
    import rdata

    constructors = dict(rdata.parser.DEFAULT_ALTREP_MAP)
    size = len(content)

    def measured(expand: Any) -> Any:
        def constructor(sequence: Any) -> Any:  # R stores 1:n as three numbers.
            nonlocal size
            require_size(size := size + 8 * int(sequence.value[0]), path)
            return expand(sequence)

        return constructor

    for kind in (b"compact_intseq", b"compact_realseq"):
        constructors[kind] = measured(constructors[kind])
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Tibbles and the like are read as plain frames.
            parsed = rdata.parser.parse_data(content, altrep_constructor_dict=constructors)
            return rdata.conversion.convert(parsed)
    except PerwordError:
        raise
    except Exception as error:  # The parser has no error type of its own.
        raise PerwordError(f"Cannot read {path} as R data ({error}). Save it as CSV.") from error


def from_frame(frame: Any) -> pl.DataFrame:
    """A polars or pandas frame with NaN as null. Factors keep the order of their levels."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, pl.DataFrame):
        if any(frame.index.names):
            frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
        if frame.columns.has_duplicates:
            raise PerwordError("The table has two columns of one name. Rename or remove one.")
        frame = pl.DataFrame([_from_pandas(str(name), column) for name, column in frame.items()])
    require_plain_names(frame.columns, "The table")
    factors = cs.categorical() | cs.by_dtype(pl.Null)
    frame = frame.with_columns(factors.cast(pl.String), cs.float().fill_nan(None))
    return frame.with_row_index(ROW, 1)


def _from_pandas(name: str, column: Any) -> pl.Series:
    """Polars' own conversion needs pyarrow, which is large."""
    if column.dtype.kind in "biufM" and hasattr(column.dtype, "char"):
        return pl.Series(name, column.to_numpy())
    if column.dtype.name == "category" and column.cat.categories.dtype.name == "interval":
        column = column.cat.rename_categories(str)
    values = column.astype(object).where(column.notna(), None).tolist()
    series = pl.Series(name, values, strict=False)
    if column.dtype.name != "category":
        return series
    levels = pl.Series(column.cat.categories.tolist(), strict=False).cast(pl.String)
    return series.cast(pl.String).cast(pl.Enum(levels))
