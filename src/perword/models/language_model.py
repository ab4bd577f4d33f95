"""A language model as users name it. Nothing is loaded until a value is not in the cache."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

import polars as pl

from perword import cache
from perword.errors import PerwordError
from perword.models.checkpoint import Checkpoint
from perword.models.families import Shape, get_positions, shape_of
from perword.models.kernels import get_cpu_kernel
from perword.models.request import Request, Scores
from perword.models.syntactic.config import TITLES, Beams, Config, config_of
from perword.text.passages import Passage

if TYPE_CHECKING:
    from perword.models.causal import CausalReader

Kind = Literal["causal", "masked", "n-gram", "grammar", "sentence-level"]
FINE_TUNED_FROM = "fine_tuned_from"  # In the config.json of a model fine-tuned on raw text.
DTYPES = ("float32", "bfloat16")
# The settings on which each kind's values depend.
OPTIONS: dict[Kind, tuple[str, ...]] = {
    "causal": ("dtype", "window", "restart_windows", "overlap"),
    "masked": ("dtype", "window"),
    "n-gram": (),
    "grammar": ("parser", "action_beam", "word_beam", "fast_track"),
    "sentence-level": (),
}


class Reader(Protocol):
    """A loaded model."""

    def read(
        self, passages: Sequence[Passage], request: Request, context_words: int | None
    ) -> Scores: ...


@dataclass(frozen=True)
class Model:
    """A model's files and the settings that it runs with. Make one with `perword.model`."""

    checkpoint: Checkpoint = field(repr=False)
    name: str
    kind: Kind
    dtype: str = "float32"
    device: str | None = None
    window: int | None = None
    restart_windows: bool = False
    overlap: int | None = None
    parser: "Model | None" = None
    action_beam: int = 100
    word_beam: int = 10
    fast_track: int | None = None

    @property
    def reads_sentences(self) -> bool:
        """Whether it was trained on trees, and so knows nothing beyond the sentence."""
        return self.kind in ("grammar", "sentence-level")

    @property
    def syntax(self) -> Config | None:
        """The network's dimensions and labels, if it was trained on trees."""
        return config_of(self.checkpoint) if self.reads_sentences else None

    @property
    def beams(self) -> Beams:
        return Beams(self.action_beam, self.word_beam, self.fast_track or self.word_beam)

    @property
    def shape(self) -> Shape | None:
        """The network's dimensions, if it is of a family that perword runs itself."""
        return shape_of(self.checkpoint.config) if self.kind == "causal" else None

    @property
    def identity(self) -> dict[str, object]:
        """Everything about the model that its values depend on."""
        settings = {name: getattr(self, name) for name in OPTIONS[self.kind]}
        if self.kind != "n-gram":
            settings["cpu_kernel"] = get_cpu_kernel()
        if self.parser:
            settings["parser"] = self.parser.checkpoint.revision
        return {"revision": self.checkpoint.revision, **dict(sorted(settings.items()))}

    def describe(self) -> str:
        """The model as a paper would name it."""
        found = self.checkpoint
        details = [f"{'revision' if found.on_hub else 'checksum'} {found.revision[:7]}"]
        if syntax := self.syntax:
            origin = f" fine-tuned from {syntax.base.name}" if syntax.base else ""
            details.insert(0, TITLES[syntax.network] + origin)
        elif self.kind != "n-gram":
            details.append(self.dtype)
            if base := found.config.get(FINE_TUNED_FROM):
                details.insert(0, f"fine-tuned from {base}")
        if self.window:
            details.append(f"windows of {self.window} subwords")
        if self.overlap:
            details.append(f"windows overlapping by {self.overlap}")
        elif self.kind == "causal":
            details.append("long texts in windows overlapping by half")
        if self.restart_windows:
            details.append("a start token in every window")
        name = self.name if found.on_hub else Path(self.name).name.strip(".") or found.path.name
        return f"{name} ({', '.join(details)})"

    def describe_input(self, use_cache: bool) -> dict[str, object]:
        """A causal model's start token, and the window that it reads texts in."""
        if self.kind != "causal":
            return {}
        read_start_token = functools.partial(_read_start_token, self.checkpoint)
        key = cache.result_key("start token", self.checkpoint.revision)
        token = cache.remembered(key, read_start_token) if use_cache else read_start_token()
        positions = self.shape.positions if self.shape else get_positions(self.checkpoint.config)
        return {"start_token": token.item(), "window_size": self.window or positions}

    def describe_search(self) -> str:
        proposer = f" by {self.parser.describe()}" if self.parser else ""
        return (
            f"the parses of word-synchronous beam search{proposer} with an action beam of "
            f"{self.action_beam}, a word beam of {self.word_beam} and a fast track of "
            f"{self.beams.fast_track} (Stern et al., 2017)"
        )

    def window_within(self, most: int) -> int:
        """The window to use with a network that reads at most `most` subwords."""
        if self.window and self.window > most:
            raise PerwordError(
                f"{self.name} reads at most {most:,} subwords. Give a smaller window."
            )
        return self.window or most

    def reader(self) -> Reader:
        self.checkpoint.require_unchanged()
        return _reader(self)

    def causal_reader(self) -> "CausalReader":
        from perword.models.causal import CausalReader

        if not isinstance(reader := self.reader(), CausalReader):
            kind = {"grammar": "a grammar", "sentence-level": "trained on the words of trees"}
            raise PerwordError(
                "Prediction needs a causal model such as gpt2; "
                f'"{self.name}" is {kind.get(self.kind, self.kind)}.'
            )
        return reader


@functools.cache  # Every predictor of a model records it, and a tokenizer is slow to load.
def _read_start_token(checkpoint: Checkpoint) -> pl.DataFrame:
    from perword.models.tokenizer import Subwords

    subwords = Subwords(checkpoint)
    token = None if subwords.start is None else subwords.tokenizer.id_to_token(subwords.start)
    return pl.DataFrame({"token": [token]})


@functools.lru_cache(maxsize=1)  # The latest model stays loaded between calls.
def _reader(chosen: Model) -> Reader:
    if chosen.reads_sentences:
        from perword.models.syntactic.reader import SyntacticReader

        return SyntacticReader(chosen)
    if chosen.kind == "n-gram":
        from perword.models.ngram import NgramReader

        return NgramReader(chosen.checkpoint.path)
    if chosen.kind == "masked":
        from perword.models.masked import MaskedReader

        return MaskedReader(chosen)
    from perword.models.causal import CausalReader

    return CausalReader(chosen)
