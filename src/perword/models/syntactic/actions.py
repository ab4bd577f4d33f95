"""Tokens and trees as the numbers that a network reads."""

import functools

from perword.models.syntactic.config import Config
from perword.models.syntactic.spelling import Spelling
from perword.trees import Close, Leaf, Open, Tree

_TOKENS_REMEMBERED = 2**18


class Actions:
    def __init__(self, spelling: Spelling, config: Config) -> None:
        self.spelling, self.config = spelling, config
        self.labels = {label: number for number, label in enumerate(config.labels)}
        self.subwords = functools.lru_cache(_TOKENS_REMEMBERED)(spelling)

    def bracket(self, node: Open | Close) -> int:
        first = self.config.subwords if isinstance(node, Open) else self.config.first_closer
        return first + self.labels[node.label]

    def unknown_labels(self, tree: Tree) -> set[str]:
        if not self.labels:
            return set()
        return {node.label for node in tree if isinstance(node, Open)} - self.labels.keys()

    def of(self, tree: Tree) -> list[int]:
        """Depth first. A network without labels reads only the words."""
        found = []
        for node in tree:
            if isinstance(node, Leaf):
                found += self.subwords(node.text)
            elif self.labels:
                found.append(self.bracket(node))
        return found
