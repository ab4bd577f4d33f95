"""The best complete tree of each sentence."""

from collections.abc import Iterator, Sequence

import numpy as np

from perword.models.language_model import Model
from perword.models.syntactic.hypotheses import NONE
from perword.models.syntactic.reader import SyntacticReader
from perword.models.syntactic.search import Paths
from perword.models.syntactic.sentences import divided
from perword.models.transfers import upload_indices
from perword.text.passages import Passage
from perword.trees import Close, Leaf, Open, Tree
from perword.trees.tree import Node


def best_trees(model: Model, passages: Sequence[Passage]) -> list[Tree]:
    """A passage's own tree, if it has one, gives only the tokens."""
    reader = model.reader()
    assert isinstance(reader, SyntacticReader)
    sentences = [divided(passage, reader.actions) for passage in passages]
    trees: list[Tree] = [()] * len(passages)

    def parse(batch: Sequence[int]) -> Iterator[None]:
        beam = reader.beam([sentences[index] for index in batch])
        lengths = np.array([len(sentence) for sentence in beam.sentences])
        history: list[Paths] = []
        for paths, _ in reader.searched(beam, [passages[index] for index in batch]):
            history.append(Paths(paths.origins.cpu(), paths.moves.cpu()))
            owners = beam.hypotheses.sentence.cpu().numpy()
            if len(rows := np.flatnonzero(lengths[owners] == len(history))):
                (indices,) = upload_indices(reader.device, rows)
                scores = beam.completed(indices, searching=reader.proposer is None).cpu().numpy()
                for ended in np.unique(owners[rows]):
                    row = rows[np.where(owners[rows] == ended, scores, -np.inf).argmax()]
                    tokens = beam.sentences[ended].tokens
                    trees[batch[ended]] = _tree(history, row, tokens, reader.config.labels)
            yield

    reader.in_batches(parse, dict(enumerate(sentences)), searches=True)
    return trees


def _tree(history: list[Paths], row: int, tokens: list[str], labels: Sequence[str]) -> Tree:
    backwards = []
    for paths in reversed(history):
        backwards.append([move for move in paths.moves[row].tolist() if move != NONE])
        row = int(paths.origins[row])
    nodes: list[Node] = []
    phrases: list[str] = []
    for moves, token in zip(reversed(backwards), tokens, strict=True):
        for move in moves:
            if move < len(labels):
                phrases.append(labels[move])
            nodes.append(Open(labels[move]) if move < len(labels) else Close(phrases.pop()))
        nodes.append(Leaf(token))
    return (*nodes, *map(Close, reversed(phrases)))
