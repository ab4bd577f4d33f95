"""Which word comes next: for writing stimuli, and for comparison with cloze norms.

A word here ends at a space, a punctuation mark or the end of the text, as a cloze response does.
"""

import heapq
import re
from collections.abc import Generator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from perword.errors import PerwordError
from perword.models.request import Floats, Integers, Request
from perword.text.passages import Passage

if TYPE_CHECKING:
    from perword.models.causal import CausalReader

MOST_WORDS = 1000
_LONGEST_WORD = 12  # subwords
_EXPANDED_AT_ONCE = 64
_SEARCHES_AT_ONCE = 8
_DISTRIBUTIONS_AT_ONCE = 256
_MOST_EXPANDED_PER_WORD = 200
# Letters and digits, part of a character's bytes, or an apostrophe inside a word.
_LETTERS = re.compile(r"(?:[^\W_]|[\u0300-\u036f\ufffd]|['’](?=\w)|[^\x00-\u08ff\u2000-\u303f])+")

Words = list[tuple[str, float]]


class Continuations:
    """Probabilities of whole words after a context."""

    def __init__(self, reader: "CausalReader") -> None:
        self.reader = reader
        tokenizer, size = reader.subwords.tokenizer, len(reader.network.vocabulary)
        starts = reader.subwords.word_starts(size)
        if starts is None:
            raise PerwordError(
                f"The tokenizer of {reader.model.name} does not mark where words start, so whole "
                "words cannot be predicted. Use perword score for the surprisal of given words."
            )
        pieces = [p.lstrip(" ") for p in tokenizer.decode_batch([[i] for i in range(size)])]
        lettered = np.array([bool(_LETTERS.fullmatch(piece)) for piece in pieces])
        blank = np.array([piece == "" for piece in pieces])
        opening = np.array([piece[:1] in ("'", "’") for piece in pieces])
        # A lone space can begin a word, when no subword joins it to the first letter.
        self.begins = starts & (lettered | blank) & ~opening
        self.continues = ~starts & lettered
        self.ends = starts | np.array([not _LETTERS.match(piece) for piece in pieces])

    def _ending(self, log_probabilities: Floats) -> Floats:
        return np.log2(np.exp2(log_probabilities[..., self.ends]).sum(-1))

    def of_last_words(self, joined: Sequence[Passage]) -> Floats:
        """The probability of each passage's last word."""
        scores = self.reader.read(joined, Request(surprisal=True))
        assert scores.surprisal is not None
        last = np.cumsum([len(passage.words) for passage in joined]) - 1
        bits = -scores.by_word(scores.surprisal, "sum")[last]
        encoded = self.reader.subwords.encode(joined)
        spaced = [i for i, passage in enumerate(joined) if passage.delimited]
        for start in range(0, len(spaced), _DISTRIBUTIONS_AT_ONCE):
            some = spaced[start : start + _DISTRIBUTIONS_AT_ONCE]
            bits[some] += self._ending(
                self.reader.next_distributions([encoded[i].ids for i in some])
            )
        return np.exp2(bits)

    def likeliest(self, contexts: Sequence[Passage], count: int) -> list[Words]:
        """The `count` likeliest words after each context. Several searches share each pass."""
        step, found = min(_EXPANDED_AT_ONCE, 2 * count), [Words() for _ in contexts]
        together = min(_SEARCHES_AT_ONCE, _DISTRIBUTIONS_AT_ONCE // step)
        for start in range(0, len(contexts), together):
            some = range(start, min(start + together, len(contexts)))
            searches = {i: self._search(contexts[i], count, step) for i in some}
            asked = {i: next(search) for i, search in searches.items()}
            while asked:
                distributions = self.reader.next_distributions(list(chain(*asked.values())))
                ends = np.cumsum([len(sequences) for sequences in asked.values()])
                for i, answer in zip(list(asked), np.split(distributions, ends[:-1]), strict=True):
                    try:
                        asked[i] = searches[i].send(answer)
                    except StopIteration as stop:
                        found[i] = stop.value
                        del asked[i]
        return found

    def _search(
        self, context: Passage, count: int, step: int
    ) -> Generator[list[Integers], Floats, Words]:
        """Yields up to `step` sequences at a time, to be sent what follows each.

        A word is never likelier than its first subwords, so a best-first search can stop as
        soon as no unfinished word could enter the list.
        """
        prefix = self.reader.subwords.encode([context])[0].ids
        found: dict[str, float] = {}
        frontier: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]  # surprisal so far, subwords
        bar, expanded = np.inf, 0
        while frontier and frontier[0][0] < bar:
            if expanded > _MOST_EXPANDED_PER_WORD * max(count, 50):
                raise PerwordError(
                    f"{self.reader.model.name} spreads its probability too thinly to find the "
                    f"{count} likeliest words. Ask for fewer, or name candidates."
                )
            batch = [heapq.heappop(frontier) for _ in range(min(step, len(frontier)))]
            batch = [entry for entry in batch if entry[0] < bar]
            expanded += len(batch)
            distributions = yield [np.array([*prefix, *ids], dtype=np.int64) for _, ids in batch]
            for (bits, ids), following in zip(batch, distributions, strict=True):
                if word := self._spelling(context, prefix, ids):
                    found[word] = bits - float(self._ending(following))
            if len(found) >= count:
                bar = heapq.nsmallest(count, found.values())[-1]
            for (bits, ids), following in zip(batch, distributions, strict=True):
                if len(ids) < _LONGEST_WORD:
                    allowed = (self.continues if ids else self.begins) & (bits - following < bar)
                    tokens = np.flatnonzero(allowed)
                    costs = (bits - following[tokens]).tolist()
                    frontier += zip(costs, [(*ids, t) for t in tokens.tolist()], strict=True)
            frontier = [entry for entry in frontier if entry[0] < bar]
            heapq.heapify(frontier)
        return [(word, 2 ** -found[word]) for word in sorted(found, key=found.__getitem__)[:count]]

    def _spelling(self, context: Passage, prefix: Integers, ids: tuple[int, ...]) -> str | None:
        """The word that these subwords spell, if that is how the tokenizer would divide it."""
        subwords = self.reader.subwords
        word = subwords.tokenizer.decode(list(ids)).strip()
        if not word:
            return None
        divided = subwords.encode([Passage([context.words[-1], " " + word])])[0]
        return word if tuple(divided.ids[divided.sizes[0] :]) == ids else None
