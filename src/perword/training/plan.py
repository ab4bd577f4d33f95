"""What a training run is asked to do, checked before any work."""

import dataclasses
import filecmp
import itertools
import json
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from perword import cache
from perword.errors import PerwordError, require_choice, whole_number
from perword.models import Model, model
from perword.models.checkpoint import Checkpoint, find
from perword.models.families import FAMILIES
from perword.notes import note
from perword.training.sizes import FINE_TUNING, SIZES, Size

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Plan:
    kind: str
    files: list[Path]
    dev: list[Path]
    size: Size
    steps: int | None
    tokens: int | None
    data_tokens: int | None
    seed: int
    tokenizer: Checkpoint | None
    pretrained: Checkpoint | None

    def describe(self) -> dict[str, Any]:
        """All that the weights depend on, as JSON."""
        described = {
            "kind": self.kind,
            **{
                role: [{"name": path.name, "sha256": cache.file_digest(path)} for path in paths]
                for role, paths in (("files", self.files), ("dev", self.dev))
            },
            "size": dataclasses.asdict(self.size),
            **{name: getattr(self, name) for name in ("steps", "tokens", "data_tokens", "seed")},
            "tokenizer": self.tokenizer and self.tokenizer.revision,
            "from": self.pretrained and self.pretrained.revision,
        }
        return dict(json.loads(json.dumps(described)))

    def share_done(self, steps: int, tokens: int, in_epoch: int) -> float:
        """How much of the run lies behind: it ends at the first limit that it reaches."""
        if self.steps is None and self.tokens is None:
            return tokens / min(self.size.tokens, self.size.epochs * in_epoch)
        if self.steps == 0:
            return 1.0
        return max(steps / (self.steps or math.inf), tokens / (self.tokens or math.inf))


def checked_plan(
    kind: str,
    files: Paths,
    *,
    size: str | None = None,
    steps: int | None = None,
    tokens: int | None = None,
    data_tokens: int | None = None,
    dev: Paths | None = None,
    seed: int = 0,
    tokenizer: str | os.PathLike[str] | None = None,
    pretrained: str | os.PathLike[str] | Model | None = None,
    batch: int | None = None,
    learning_rate: float | None = None,
) -> Plan:
    require_choice("kind of model", kind, SIZES)
    require_choice("size", size or "small", SIZES[kind])
    base = None if pretrained is None else _base(kind, pretrained, size, tokenizer)
    chosen = FINE_TUNING[kind] if base else SIZES[kind][size or "small"]
    if batch is not None:
        chosen = dataclasses.replace(chosen, batch=whole_number("--batch", batch, 16, 2**24))
    if learning_rate is not None:
        if not (isinstance(learning_rate, Real) and 0 < learning_rate < 1):
            raise PerwordError(f"--learning-rate must be between 0 and 1, not {learning_rate}.")
        chosen = dataclasses.replace(chosen, learning_rate=float(learning_rate))
    training, held_out = _existing(files), _existing(dev or [])
    if not training:
        raise PerwordError("Give at least one file to train on.")
    for first, second in itertools.combinations([*training, *held_out], 2):
        if filecmp.cmp(first, second, shallow=False):
            raise PerwordError(
                f"{first} and {second} are the same. Give each file once: validation needs "
                "other sentences than training."
            )
    return Plan(
        kind,
        training,
        held_out,
        chosen,
        steps=None if steps is None else whole_number("--steps", steps, 0),
        tokens=None if tokens is None else whole_number("--tokens", tokens, 1),
        data_tokens=None if data_tokens is None else whole_number("--data-tokens", data_tokens, 1),
        seed=whole_number("--seed", seed, 0, 2**32 - 1),
        tokenizer=None if tokenizer is None else find(os.fspath(tokenizer)),
        pretrained=base,
    )


def _base(
    kind: str, name: str | os.PathLike[str] | Model, size: str | None, tokenizer: object
) -> Checkpoint:
    if kind not in FINE_TUNING:
        raise PerwordError(
            f"--from cannot be used for {kind}, whose network no pretrained model has. Train a "
            "grammar, or a transformer for its words-only control."
        )
    if tokenizer is not None:
        raise PerwordError("A pretrained model keeps its own subwords. Leave out --tokenizer.")
    chosen = model(name)
    if chosen.reads_sentences:
        raise PerwordError(f"{chosen.name} was trained on trees. --from needs a model like gpt2.")
    if not chosen.shape:
        raise PerwordError(
            f"{chosen.name} cannot be fine-tuned. --from needs a causal model of one of these "
            f"families, in its usual configuration: {', '.join(FAMILIES)}."
        )
    if size:
        note(f"--size has no effect with --from: the network is that of {chosen.name}.")
    return chosen.checkpoint


def _existing(given: Paths) -> list[Path]:
    paths = [given] if isinstance(given, str | os.PathLike) else given
    found = [Path(path).expanduser() for path in paths]
    for path in found:
        if path.is_dir():
            raise PerwordError(f"{path} is a folder. Name the files in it, as in {path / '*'}.")
        if not path.is_file():
            raise PerwordError(f"There is no file {path}.")
    return found
