"""The networks that learn from trees: the grammars, the RNNG and their words-only baseline."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import cast

from tokenizers import Tokenizer, pre_tokenizers
from torch import Tensor, nn

from perword.errors import PerwordError
from perword.models.checkpoint import find
from perword.models.syntactic.actions import Actions
from perword.models.syntactic.config import Config, Network, config_of
from perword.models.syntactic.networks import load_actions, read_tokenizer, untrained
from perword.models.syntactic.spelling import START_TOKEN, Unspellable, with_endings
from perword.notes import note
from perword.training import subwords
from perword.training.plan import Plan
from perword.trees import Leaf, Open, read_trees

LONGEST_TREE = 2048  # subwords and brackets
MOST_LABELS = 200
_REPEATS_AT_ONCE = 10_000


class TreebankRecipe:
    thread_safe = True

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan, self.folder = plan, folder

    def files(self) -> dict[str, str | bytes]:
        tokenizer, config = self._design()
        described = json.dumps(config.to_json(), indent=1)
        return {"tokenizer.json": tokenizer.to_str(), "config.json": described}

    def _design(self) -> tuple[Tokenizer, Config]:
        plan, size = self.plan, self.plan.size.dimensions
        assert size
        if plan.tokenizer and not ((theirs := config_of(plan.tokenizer)) and not theirs.base):
            raise PerwordError(
                f"A {plan.kind} cannot use the subwords of {plan.tokenizer.name}. Give the folder "
                "of one that was trained on trees from scratch, or leave out --tokenizer."
            )
        nodes, labels = self._nodes_and_labels()
        # The baseline leaves room for brackets too, so that it learns the grammar's subwords.
        tokenizer = self._tokenizer(nodes, size.vocabulary - 2 * len(labels))
        return tokenizer, Config(
            cast(Network, plan.kind),
            tokenizer.get_vocab_size(),
            () if plan.kind == "transformer-xl" else labels,
            size.layers,
            size.heads,
            size.width,
            feedforward=4 * size.width,
        )

    def _nodes_and_labels(self) -> tuple[Counter, tuple[str, ...]]:
        trees = (tree for path in self.plan.files for tree in read_trees(path))
        nodes = Counter(node for tree in trees for node in tree)
        labels = sorted(node.label for node in nodes if isinstance(node, Open))
        if len(labels) > MOST_LABELS:
            raise PerwordError(
                f"The trees have {len(labels):,} labels, such as {labels[-1]}, and a grammar takes "
                f"at most {MOST_LABELS}. Remove the features or words that the labels carry."
            )
        return nodes, tuple(labels)

    def _tokenizer(self, nodes: Counter, size: int) -> Tokenizer:
        if self.plan.tokenizer:
            return read_tokenizer(self.plan.tokenizer.path)
        texts = (
            with_endings(node.text) * min(_REPEATS_AT_ONCE, count - done)
            for node, count in nodes.items()
            if isinstance(node, Leaf)
            for done in range(0, count, _REPEATS_AT_ONCE)
        )
        split = pre_tokenizers.Split(" ", "merged_with_previous")
        return subwords.learn(texts, split, size, START_TOKEN)

    @cached_property
    def _actions(self) -> Actions:
        config = config_of(checkpoint := find(str(self.folder)))
        assert config
        return load_actions(checkpoint, config)

    def sequences(self, files: list[Path]) -> Iterator[list[int]]:
        for path in files:
            left_out: Counter[str] = Counter()
            for tree in read_trees(path):
                if self._actions.unknown_labels(tree):
                    left_out["with a label that no training tree has"] += 1
                    continue
                try:
                    actions = self._actions.of(tree)
                except Unspellable:
                    left_out["with a character that the subwords lack"] += 1
                    continue
                if len(actions) > LONGEST_TREE:
                    left_out[f"of more than {LONGEST_TREE:,} subwords and brackets"] += 1
                else:
                    yield actions
            for reason, count in left_out.items():
                note(f"{path}: left out {count:,} tree{'s' * (count > 1)} {reason}.")

    def network(self) -> nn.Module:
        return untrained(self._actions.config)

    def subwords_in(self, sequence: Sequence[int]) -> int:
        return sum(action < self._actions.config.subwords for action in sequence)

    def weights(self, network: nn.Module) -> dict[str, Tensor]:
        return dict(network.named_parameters())
