"""How a tree's tokens become subwords, with a network's own tokenizer or a pretrained one."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from perword.errors import PerwordError
from perword.models.syntactic.tokens import parts
from perword.models.tokenizer import Encoded, Subwords
from perword.text.passages import Passage

START_TOKEN = "<s>"
_ATTACHED = tuple(",.;:!?%)]}-/'")


class Unspellable(PerwordError):
    """A token has a character that the tokenizer lacks."""


class Spelling(Protocol):
    tokenizer: Tokenizer

    def __call__(self, token: str) -> list[int]: ...


def with_endings(token: str) -> str:
    """The space after each part makes its last subword end it.

    So a token's probability is the plain product over its subwords, with nothing to correct.
    """
    return "".join(f"{part} " for part in parts(token))


class OwnSpelling:
    """Subwords that were learned from the trees."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        tokenizer.encode_special_tokens = True

    def __call__(self, token: str) -> list[int]:
        return self.tokenizer.encode(with_endings(token)).ids


class PretrainedSpelling:
    """As near to ordinary text as a token alone allows: a space first, unless it is attached."""

    def __init__(self, subwords: Subwords) -> None:
        self.subwords, self.tokenizer = subwords, subwords.tokenizer

    def __call__(self, token: str) -> list[int]:
        written = [part if part.startswith(_ATTACHED) else f" {part}" for part in parts(token)]
        ids = [index for part in written for index in self.tokenizer.encode(part).ids]
        encoded = Encoded(np.array(ids, dtype=np.int64), np.array([len(ids)]))
        if not (ids and self.subwords.known([Passage([token])], [encoded]).all()):
            raise Unspellable(
                f'The subwords of {self.subwords.name} cannot spell "{token}". Replace it, or '
                "fine-tune a model whose subwords are made of bytes, such as gpt2."
            )
        return ids

    def continuations(self, size: int) -> NDArray[np.bool_]:
        """Which of `size` subwords can only carry on a token, and never begin one."""
        starts = self.subwords.word_starts(size)
        if starts is None:
            return np.zeros(size, dtype=bool)
        vocabulary = self.tokenizer.get_vocab()
        attached = [index for text, index in vocabulary.items() if text.startswith(_ATTACHED)]
        return ~(starts | np.isin(np.arange(size), attached + self.subwords.special))
