"""What a corpus card may say. A card is data: nothing in it is ever run."""

from pathlib import Path
from typing import Any, Literal, Required, cast

from typing_extensions import TypedDict

from perword.errors import PerwordError
from perword.tables.toml import read_toml

BUNDLED = Path(__file__).parent / "cards"


class Repair(TypedDict, total=False):
    """A change to the rows whose cells match the patterns in `where`, or do not, in `unless`."""

    why: Required[str]
    when: dict[str, str]
    where: dict[str, str]
    unless: dict[str, str]
    drop: bool
    set: dict[str, str]
    replace: dict[str, list[str]]
    add: dict[str, int]
    divide: dict[str, float]


class Part(TypedDict, total=False):
    """One file, or several of one layout."""

    file: Required[str]
    other_names: list[str]
    url: str
    checksum: str
    zipped: bool
    separator: str
    header: bool
    encoding: str
    sheet: str
    split: list[str]
    repairs: list[Repair]
    columns: dict[str, str]
    keep: list[str]
    distinct: bool
    starts_sentence: bool
    exclude: list[str]


class Layout(TypedDict, total=False):
    """One of the forms in which a corpus is found."""

    name: Required[str]
    checked: bool
    when: dict[str, str]
    unit: str
    note: str
    realign: bool
    words: Part
    readings: Required[Part]
    extras: list[Part]
    trees: list[Part]
    tree_spellings: dict[str, str]
    tree_labels: dict[str, str]


class Card(TypedDict, total=False):
    """A corpus. Each of its `editions` is one too, with {name} in the card filled in."""

    format: Required[Literal[1]]
    name: str
    title: Required[str]
    language: Required[str]
    method: str
    citation: str
    licence: str
    homepage: str
    folder: str
    alignments: list[str]
    exclude: list[str]
    editions: dict[str, dict[str, str]]
    layouts: Required[list[Layout]]


def read_card(path: Path, trusted: bool = False) -> Card:
    """The card in a TOML file. Bundled cards are `trusted`, as the tests have checked them."""
    _, card = read_toml(path, "utf-8")
    if not trusted:
        card = _validated(card, path)
    return cast(Card, {"name": path.stem, **card})


def _validated(card: dict[str, Any], path: Path) -> dict[str, Any]:
    import pydantic

    try:
        return dict(pydantic.TypeAdapter(Card).validate_python(card, extra="forbid"))
    except pydantic.ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        raise PerwordError(
            f"{path} is not a corpus card of format 1. {'; '.join(faults[:5])}."
        ) from error
