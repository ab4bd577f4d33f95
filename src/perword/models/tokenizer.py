"""Subwords: how a model divides words, and which subwords begin one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer
from tokenizers.models import BPE

from perword.errors import PerwordError
from perword.models.checkpoint import Checkpoint, read_json
from perword.models.request import Integers
from perword.notes import note
from perword.text import spans
from perword.text.passages import Passage

_SPACE_MARKERS = ("Ġ", "▁", " ")
_PASSAGES_AT_ONCE = 1024


@dataclass(frozen=True)
class Encoded:
    """A passage's subwords, and how many of them each word has."""

    ids: Integers
    sizes: Integers


class Subwords:
    """A model's tokenizer. Text that spells a special token is read as ordinary text."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.name = checkpoint.name
        self.tokenizer, named = _load(checkpoint)
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        if isinstance(self.tokenizer.model, BPE):
            self.tokenizer.model.dropout = None  # Left from training, it divides words at random.
        framed = self.tokenizer.encode("a")
        content = [i for i, added in enumerate(framed.special_tokens_mask) if not added]
        self.opening = framed.ids[: min(content, default=0)]
        self.closing = framed.ids[max(content, default=len(framed)) + 1 :]
        self.tokenizer.post_processor = None  # It would trim the spaces from the offsets.
        self.tokenizer.encode_special_tokens = True

        config = checkpoint.config
        added = self.tokenizer.get_added_tokens_decoder()
        # Older models leave these two to their tokenizer class's defaults.
        bare = {token.content.strip("[<>]").lower(): token.content for token in added.values()}
        usual = {role: bare.get(role) for role in ("mask", "unk")}

        def special(role: str) -> int | None:
            token = named.get(f"{role}_token") or usual.get(role)
            token = token.get("content") if isinstance(token, dict) else token
            if token:
                return self.tokenizer.token_to_id(token)
            # A configuration may still hold its class's default, which is some ordinary subword.
            stated = np.atleast_1d(config.get(f"{role}_token_id", [])).tolist()
            return next((index for index in stated if index in added), None)

        self.end, self.mask = special("eos"), special("mask")
        # Some tokenizers gained a special token that their network has no embedding for.
        embedded = range(config.get("vocab_size") or 2**31)
        if self.end is not None and self.end not in embedded:
            self.end = self.tokenizer.token_to_id("</s>")
        starts = (*self.opening, special("bos"), special("eos"), self.tokenizer.token_to_id("<s>"))
        self.start = next((it for it in starts if it is not None and it in embedded), None)
        self.special = [index for index, token in added.items() if token.special]
        if (unknown := special("unk")) is not None:
            self.special.append(unknown)

    @cached_property
    def max_id(self) -> int:
        return max(self.tokenizer.get_vocab().values())

    @cached_property
    def _marker(self) -> str | None:
        """The character that stands for a space at the start of a subword, if there is one."""
        probe = self.tokenizer.encode("a a")
        later = (t for t, (_, stop) in zip(probe.tokens, probe.offsets, strict=True) if stop > 1)
        first_character = next(later, "")[:1]
        return first_character if first_character in _SPACE_MARKERS else None

    @cached_property
    def marks_first_word(self) -> bool:
        """Whether a text's first word is marked like any other."""
        return not self._marker or self.tokenizer.encode("a").tokens[0].startswith(self._marker)

    def word_starts(self, size: int) -> NDArray[np.bool_] | None:
        """Which of `size` subwords begin a word. None if each word's last subword ends it."""
        continuation = getattr(self.tokenizer.model, "continuing_subword_prefix", None)
        if not self._marker and not continuation:
            return None
        starts = np.zeros(max(size, self.tokenizer.get_vocab_size()), dtype=bool)
        for token, index in self.tokenizer.get_vocab().items():
            if index < len(starts):
                starts[index] = (
                    token.startswith((self._marker, " "))
                    if self._marker
                    else not token.startswith(str(continuation))
                )
        return starts[:size]

    def known(self, passages: Sequence[Passage], encoded: Sequence[Encoded]) -> NDArray[np.bool_]:
        """Which subwords spell their word: it has no unknown token, and lost no character."""
        known = ~np.isin(np.concatenate([passage.ids for passage in encoded]), self.special)
        model = self.tokenizer.model
        if isinstance(model, BPE) and not (model.unk_token or model.byte_fallback):
            words = list(chain.from_iterable(passage.words for passage in passages))
            if lost := {c for c in set("".join(words)) - {" "} if not self._spells(c)}:
                sizes = np.concatenate([passage.sizes for passage in encoded])
                known &= np.repeat([lost.isdisjoint(word) for word in words], sizes)
        return known

    def _spells(self, character: str) -> bool:
        normalizer, splitter = self.tokenizer.normalizer, self.tokenizer.pre_tokenizer
        text = normalizer.normalize_str(character) if normalizer else character
        pieces = [piece for piece, _ in splitter.pre_tokenize_str(text)] if splitter else [text]
        return all(self.tokenizer.token_to_id(symbol) is not None for symbol in "".join(pieces))

    def encode(self, passages: Sequence[Passage]) -> list[Encoded]:
        """Divide passages into subwords, none of which lies across two words."""
        encoded, divided = [], 0
        for start in range(0, len(passages), _PASSAGES_AT_ONCE):
            some = passages[start : start + _PASSAGES_AT_ONCE]
            wholes = self.tokenizer.encode_batch(["".join(passage.words) for passage in some])
            assigned = _assign([passage.words for passage in some], wholes)
            for passage, (result, crossed) in zip(some, assigned, strict=True):
                if len(crossed):
                    result = self._encode_apart(passage.words, set(crossed.tolist()))
                    divided += 1
                encoded.append(result)
        if divided:
            note(
                f"{divided:,} of {len(passages):,} passages were tokenized word by word, because a "
                f"subword of {self.name} lay across two of their words."
            )
        return encoded

    def _encode_apart(self, words: list[str], crossed: set[int]) -> Encoded:
        cuts = [i for i, word in enumerate(words) if i == 0 or i in crossed or word[0] != " "]
        parts = []
        for start, stop in zip(cuts, [*cuts[1:], len(words)], strict=True):
            tokenizer = self.unprefixed if start else self.tokenizer
            parts += _assign([words[start:stop]], [tokenizer.encode("".join(words[start:stop]))])
            if len(parts[-1][1]):
                return self._encode_apart(words, crossed | set((start + parts[-1][1]).tolist()))
        return Encoded(
            np.concatenate([part.ids for part, _ in parts]),
            np.concatenate([part.sizes for part, _ in parts]),
        )

    @cached_property
    def unprefixed(self) -> Tokenizer:
        """The tokenizer without the space that it may put before a text."""

        def without_prefix(step: dict[str, Any]) -> dict[str, Any]:
            if step.get("type") == "Prepend":
                return {"type": "Sequence", "normalizers": []}
            if step.get("type") == "Metaspace":
                return step | {"prepend_scheme": "never"}
            return step | {"add_prefix_space": False} if step.get("type") == "ByteLevel" else step

        described = json.loads(self.tokenizer.to_str(), object_hook=without_prefix)
        tokenizer = Tokenizer.from_str(json.dumps(described))
        tokenizer.encode_special_tokens = True
        return tokenizer


def _assign(passages: list[list[str]], encodings: list[Encoding]) -> list[tuple[Encoded, Integers]]:
    """For each passage, count each word's subwords, and list the words that a subword runs into."""
    word_bounds = np.cumsum([0, *map(len, passages)])
    subword_bounds = np.cumsum([0, *map(len, encodings)])
    word_ends = np.fromiter(map(len, chain.from_iterable(passages)), np.int64).cumsum()
    ids = np.fromiter(chain.from_iterable(encoding.ids for encoding in encodings), np.int64)
    pairs = chain.from_iterable(encoding.offsets for encoding in encodings)
    offsets = np.fromiter(chain.from_iterable(pairs), np.int64).reshape(-1, 2)

    # The passages are laid end to end. An empty subword at the end of one stays in its last word.
    passage_of = np.repeat(np.arange(len(passages)), np.diff(subword_bounds))
    offsets += np.append(0, word_ends)[word_bounds[passage_of], None]
    first, last = np.minimum(spans.owners(word_ends, offsets), word_bounds[passage_of + 1] - 1)
    sizes = np.bincount(first, minlength=len(word_ends))
    crossing = np.flatnonzero(first != last)
    crossed = first[crossing] + 1 - word_bounds[passage_of[crossing]]
    bounds = (subword_bounds, word_bounds, np.searchsorted(crossing, subword_bounds))
    return [
        (Encoded(ids[slice(*subwords)], sizes[slice(*words)]), crossed[slice(*crossings)])
        for subwords, words, crossings in zip(*(pairwise(b.tolist()) for b in bounds), strict=True)
    ]


def _load(checkpoint: Checkpoint) -> tuple[Tokenizer, dict[str, Any]]:
    """The tokenizer and the names of its special tokens."""
    folder = checkpoint.tokenizer_folder()
    settings = read_json(folder / "special_tokens_map.json")
    settings |= read_json(folder / "tokenizer_config.json")
    try:
        if (folder / "tokenizer.json").is_file() and not settings.get("add_prefix_space"):
            return Tokenizer.from_file(str(folder / "tokenizer.json")), settings
        # Older files need converting, which costs the seconds that transformers takes to import.
        from transformers import AutoTokenizer

        converted = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        return converted.backend_tokenizer, converted.special_tokens_map
    except Exception as error:  # tokenizers raises bare exceptions.
        is_sentencepiece = any(folder.glob("*.model")) and not (folder / "tokenizer.json").exists()
        if is_sentencepiece and not (find_spec("sentencepiece") and find_spec("google")):
            raise PerwordError(
                f'The tokenizer of "{checkpoint.name}" is a SentencePiece model. To read it, run: '
                "pip install sentencepiece protobuf"
            ) from error
        raise PerwordError(
            f'Cannot read the tokenizer of "{checkpoint.name}": {error}. perword needs a '
            "tokenizer.json, or files that transformers can convert to one."
        ) from error
