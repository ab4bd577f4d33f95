"""Reading bracketed trees as treebanks ship them."""

import functools
import itertools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from perword.errors import PerwordError
from perword.trees.dialect import (
    CODE,
    LABELLED_END,
    NAME,
    NOT_WORDS,
    PIECE,
    UNTAGGED_PIECE,
    Dialect,
    dialect_of,
)
from perword.trees.lines import LONGEST_LINE, Lines, malformed, numbered_lines
from perword.trees.tree import NO_TAG, Close, Leaf, Node, Open, Tree, token_text

DEEPEST = 1000  # phrases, one within another
LARGEST = 100_000  # tokens and brackets in one tree
COMMENTS = ("#", "%", ";", "*", "<", "//")
_WRAPPERS = ("", "ROOT", "TOP", "VROOT", "S1")
_WRAPPED = re.compile(r"\(\s*(ROOT\s|TOP\s|\()")
_FUNCTION_TAGS = re.compile(r"(?<=.)[-=|].*")
_TREES_SAMPLED = 20
_PIECES_REMEMBERED = 2**17

# A phrase's two ends, a leaf, or one of these three.
_END, _NOTHING, _UNTAGGED = "end", "nothing", "untagged"
_Meaning = tuple[Open, Close] | Leaf | str


def read_trees(path: str | os.PathLike[str]) -> Iterator[Tree]:
    """A file's trees, one at a time, without traces, function tags and outer wrappers."""
    return (tree for _, tree in numbered_trees(Path(path), numbered_lines(Path(path))))


def numbered_trees(path: Path, lines: Lines) -> Iterator[tuple[int, Tree]]:
    """Each tree, with the line on which it starts."""
    blocks = _balanced_blocks(path, lines)
    opening = list(itertools.islice(blocks, _TREES_SAMPLED))
    dialect = dialect_of([text[:LARGEST] for _, text in opening])
    meaning = functools.lru_cache(_PIECES_REMEMBERED)(functools.partial(_meaning, dialect))
    found = False
    for line, text in itertools.chain(opening, blocks):
        for tree in _trees(path, line, text, dialect, meaning):
            found = True
            yield line, tree
    if not found:
        raise PerwordError(f"{path} holds no trees. They look like (S (NP (PRP It)) (VP ...)).")


def _balanced_blocks(path: Path, lines: Lines) -> Iterator[tuple[int, str]]:
    """The shortest runs of lines that close all their brackets, and where each starts."""
    block: list[str] = []
    start = depth = size = 0
    for number, line in lines:
        if not block:
            first = line.lstrip()
            if not first or first.startswith(COMMENTS):
                continue
            if first[0] not in "()":
                problem = f'"{first[:30].strip()}" is not a tree, which starts with "(".'
                raise malformed(path, number, f"{problem} Start a comment with #.")
            start, size = number, 0
        elif line[0] == "(" and _WRAPPED.match(line) and _WRAPPED.match(block[0]):
            break  # The next tree has begun.
        block.append(line)
        depth += line.count("(") - line.count(")")
        size += len(line)
        if depth < 0:
            problem = 'the tree has a ")" too many. Write a bracket in the text as -RRB-.'
            raise malformed(path, number, problem)
        if depth == 0:
            yield start, "".join(block)
            block.clear()
        elif size > LONGEST_LINE:
            break
    if block:
        problem = 'the tree that starts here lacks a ")". Write a bracket in the text as -LRB-.'
        raise malformed(path, start, problem)


def _meaning(dialect: Dialect, piece: str) -> _Meaning:
    if piece == ")":
        return _END
    if piece[0] != "(":
        tag, token = NO_TAG, piece
        if dialect.tagged:
            return _UNTAGGED
    elif piece[-1] == ")":
        tag, token = NAME.findall(piece)
    else:
        label = "".join(NAME.findall(piece))
        label = label if label.startswith("-") else _FUNCTION_TAGS.sub("", label)
        return Open(label), Close(label)
    text = token_text(CODE.sub("", token) if dialect.coded else token)
    return Leaf(text, None if tag == NO_TAG else tag) if text and tag not in NOT_WORDS else _NOTHING


def _trees(
    path: Path, line: int, text: str, dialect: Dialect, meaning: Callable[[str], _Meaning]
) -> Iterator[Tree]:
    pattern = PIECE if dialect.tagged else UNTAGGED_PIECE
    if dialect.labelled_ends:
        text = LABELLED_END.sub("", text)
    pieces = pattern.findall(text)

    def fault(index: int, problem: str) -> PerwordError:
        offset = next(itertools.islice(pattern.finditer(text), index, None)).start()
        return malformed(path, line + text.count("\n", 0, offset), problem)

    nodes: list[Node] = []
    ends: list[Close] = []
    for index, item in enumerate(map(meaning, pieces)):
        if type(item) is tuple:
            nodes.append(item[0])
            ends.append(item[1])
            if len(ends) > DEEPEST:
                limit = f"the limit of {DEEPEST:,} phrases"
                raise fault(index, f'the tree is deeper than {limit}. Look for missing ")".')
        elif item is _END and ends:
            end = ends.pop()
            if type(nodes[-1]) is not Open:
                nodes.append(end)
            elif pieces[index - 1][-1] == ")":
                nodes.pop()  # It held only traces.
            else:
                raise fault(index, f'"({end.label})" is empty. Give it a word, or delete it.')
            if not ends and nodes:
                if len(nodes) > LARGEST:
                    limit = f"the limit of {LARGEST:,} tokens and brackets"
                    raise fault(index, f"the tree is over {limit}. Divide it into sentences.")
                yield _unwrapped(nodes)
                nodes = []
        elif type(item) is Leaf and ends:
            nodes.append(item)
        elif item is _UNTAGGED and ends:
            word = pieces[index][:30]
            raise fault(index, f'"{word}" has no tag of its own. Write it as ({NO_TAG} {word}).')
        elif item is not _NOTHING:
            problem = f'"{pieces[index][:30]}" is outside any phrase. Look for a ")" too many.'
            raise fault(index, problem)


def _unwrapped(nodes: list[Node]) -> Tree:
    """Without its wrappers, and under `S` if that leaves several roots or none."""
    inner = [node for node in nodes if isinstance(node, Leaf) or node.label not in _WRAPPERS]
    depth = 0
    for node in itertools.islice(inner, len(inner) - 1):
        depth += (type(node) is Open) - (type(node) is Close)
        if depth == 0:
            break
    return tuple(inner) if depth else (Open("S"), *inner, Close("S"))
