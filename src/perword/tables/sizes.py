"""How large a file or a table may be. Each is measured before it fills the memory."""

from pathlib import Path

from perword.errors import PerwordError

LARGEST_FILE = 2**31  # Bytes, unpacked: some fifty million fixations.
MOST_COLUMNS = 5_000
MOST_CELLS = 500_000_000
SPLIT_IT = "Leave out columns or split it."


def require_size(size: int, path: Path, most: int = LARGEST_FILE, advice: str = SPLIT_IT) -> None:
    """Refuse a file that holds more than `most` bytes."""
    if size > most:
        limit = f"{most / 2**30:g} GB" if most >= 2**30 else f"{most / 2**20:g} MB"
        raise PerwordError(f"{path} holds more than the limit of {limit}, unpacked. {advice}")


def require_shape(rows: int, columns: int, source: object) -> None:
    """Empty cells count: they take little room in a file, but as much as any other in memory."""
    if columns > MOST_COLUMNS:
        raise PerwordError(
            f"{source} has more than the limit of {MOST_COLUMNS:,} columns. "
            "Leave out those that you do not need, and put each word or reading in a row."
        )
    if rows * columns > MOST_CELLS:
        raise PerwordError(
            f"{source} has {rows:,} rows of {columns:,} columns, and the limit is "
            f"{MOST_CELLS:,} cells. {SPLIT_IT}"
        )
