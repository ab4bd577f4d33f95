"""Starting from a pretrained causal model: on trees, on their words alone, or on raw text."""

import json
from pathlib import Path
from typing import cast

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from perword.errors import PerwordError
from perword.models.families import shape_of
from perword.models.language_model import FINE_TUNED_FROM
from perword.models.layers import Parts
from perword.models.syntactic.config import Base, Config, Network
from perword.models.syntactic.fine_tuned import FineTuned
from perword.models.tokenizer import Subwords
from perword.models.weights import Weights
from perword.training.plain_text import PlainTextRecipe
from perword.training.plan import Plan
from perword.training.treebank import TreebankRecipe


class _Pretrained:
    def __init__(self, plan: Plan) -> None:
        shape = shape_of(plan.pretrained.config) if plan.pretrained else None
        assert plan.pretrained and shape
        self.kind, self.checkpoint, self.shape = plan.kind, plan.pretrained, shape
        self.subwords, self.weights = Subwords(self.checkpoint), Weights(self.checkpoint)
        name = self.checkpoint.name if self.checkpoint.on_hub else self.checkpoint.path.name
        self.name = f"{name}@{self.checkpoint.revision[:7]}"

    def config(self, labels: tuple[str, ...]) -> Config:
        checkpoint, shape = self.checkpoint, self.shape
        if self.subwords.start is None:
            raise PerwordError(f"{checkpoint.name} has no start token, so it cannot be fine-tuned.")
        parts = Parts(self.weights, shape, torch.device("cpu"), torch.float32)
        return Config(
            cast(Network, self.kind),
            len(parts.tensors("embedding")[0]),
            labels,
            shape.layers,
            shape.heads,
            shape.heads * shape.head_width,
            feedforward=len(parts.tensors("up", 0)[0]),
            base=Base(self.name, self.subwords.start, checkpoint.config),
        )


def _weights_of(network: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.float() for name, tensor in cast(FineTuned, network).weights().items()}


class TreebankFineTuning(TreebankRecipe):
    """A transformer reads the grammar's subwords, one sentence at a time, without the brackets."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        super().__init__(plan, folder)
        self.pretrained = _Pretrained(plan)

    def _design(self) -> tuple[Tokenizer, Config]:
        labels = () if self.plan.kind == "transformer" else self._nodes_and_labels()[1]
        return self.pretrained.subwords.unprefixed, self.pretrained.config(labels)

    def network(self) -> nn.Module:
        return FineTuned(self._actions.config, self.pretrained.weights)

    def weights(self, network: nn.Module) -> dict[str, Tensor]:
        return _weights_of(network)


class PlainTextFineTuning(PlainTextRecipe):
    """The result is in Hugging Face's format, like the model that it came from."""

    thread_safe = True

    def __init__(self, plan: Plan, folder: Path) -> None:
        super().__init__(plan, folder)
        self.pretrained = _Pretrained(plan)
        # Within the span of local attention, every layer sees the whole window.
        shape = self.pretrained.shape
        self.window = min(self.window, shape.positions, *shape.spans.values())

    def files(self) -> dict[str, str | bytes]:
        checkpoint = self.pretrained.checkpoint
        config = {key: value for key, value in checkpoint.config.items() if "dtype" not in key}
        copied = {file.name: file.read_bytes() for file in checkpoint.tokenizer_files()}
        config |= {"dtype": "float32", FINE_TUNED_FROM: self.pretrained.name}
        return {**copied, "config.json": json.dumps(config, indent=1)}

    def network(self) -> nn.Module:
        return FineTuned(self.pretrained.config(()), self.pretrained.weights)

    def weights(self, network: nn.Module) -> dict[str, Tensor]:
        stored = self.pretrained.weights.stored_names
        return {stored[name]: tensor for name, tensor in _weights_of(network).items()}
