"""What a trained folder's `config.json` says. Reading it needs no PyTorch."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal, get_args

from perword.errors import PerwordError
from perword.models.checkpoint import Checkpoint
from perword.models.families import Shape, shape_of

FORMAT = 1
MODEL_TYPE = "perword"
MOST_HYPOTHESES = 100_000
Network = Literal["grammar", "grammar-no-compose", "transformer-xl", "transformer", "rnng"]
TITLES: dict[Network, str] = {
    "grammar": "Transformer Grammar",
    "grammar-no-compose": "Transformer Grammar without composition",
    "transformer-xl": "Transformer-XL",
    "transformer": "Transformer",
    "rnng": "recurrent neural network grammar",
}


@dataclass(frozen=True)
class Base:
    """The pretrained model that a network was fine-tuned from."""

    name: str
    start: int
    config: dict[str, Any]
    """Its own `config.json`."""

    @property
    def shape(self) -> Shape:
        shape = shape_of(self.config)
        assert shape
        return shape


@dataclass(frozen=True)
class Config:
    """A network and its actions: the subwords, then an opener per label, then a closer for each."""

    network: Network
    subwords: int
    labels: tuple[str, ...]
    layers: int
    heads: int
    width: int
    feedforward: int
    base: Base | None = None

    @property
    def start(self) -> int:
        """The subword that opens every sentence."""
        return self.base.start if self.base else 0

    @property
    def first_closer(self) -> int:
        return self.subwords + len(self.labels)

    @property
    def actions(self) -> int:
        return self.subwords + 2 * len(self.labels)

    @property
    def composes(self) -> bool:
        """Whether a closed phrase takes the place of its parts."""
        return self.network in ("grammar", "rnng")

    @property
    def by_slot(self) -> bool:
        """Whether a position's depth is its slot on the stack, and not its depth in the tree.

        A pretrained network then finds what it sees at consecutive positions, as it is used to.
        """
        return self.base is not None or not self.composes

    def to_json(self) -> dict[str, Any]:
        return {"model_type": MODEL_TYPE, "format": FORMAT, **dataclasses.asdict(self)}


def config_of(checkpoint: Checkpoint) -> Config | None:
    """None for a model of any other kind."""
    stated = {} if checkpoint.path.is_file() else checkpoint.config
    if stated.get("model_type") != MODEL_TYPE:
        return None
    file = checkpoint.path / "config.json"
    if stated.get("format") != FORMAT:
        raise PerwordError(
            f"{file} has format {stated.get('format')}, and this perword reads format {FORMAT}. "
            "Upgrade perword."
        )
    values: dict[str, Any] = {f.name: stated.get(f.name) for f in dataclasses.fields(Config)}
    network, labels, base = (values.pop(name) for name in ("network", "labels", "base"))
    if not (
        network in get_args(Network)
        and isinstance(labels, list)
        and all(isinstance(label, str) for label in labels)
        and all(type(number) is int and number > 0 for number in values.values())
        and values["width"] % values["heads"] == 0
        and (network != "transformer" if base is None else _agrees(base, values))
    ):
        raise PerwordError(f"{file} is damaged. Restore it, or train the model again.")
    return Config(network, labels=tuple(labels), base=base and Base(**base), **values)


def _agrees(base: Any, sizes: dict[str, int]) -> bool:
    types = isinstance(base, dict) and {key: type(value) for key, value in base.items()}
    if types != {"name": str, "start": int, "config": dict}:
        return False
    shape, stated = shape_of(base["config"]), (sizes["layers"], sizes["heads"], sizes["width"])
    return (
        shape is not None
        and (shape.layers, shape.heads, shape.heads * shape.head_width) == stated
        and 0 <= base["start"] < sizes["subwords"]
    )


@dataclass(frozen=True)
class Beams:
    """The widths of a search."""

    action: int
    """The extensions that are kept at each step."""
    word: int
    """The parses that are kept after each word."""
    fast_track: int
    """The best shifts that are kept at each step, even if they are not among those extensions."""
