"""Reading passages from left to right: subwords in, a value for each subword out."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray

from perword.errors import PerwordError
from perword.models import devices
from perword.models.decoder import Decoder
from perword.models.distribution import log2_softmax, summarise
from perword.models.language_model import Model
from perword.models.prefix_tree import PrefixTree, Window, batches, windows
from perword.models.request import Floats, Integers, Request, Scores, ranges
from perword.models.tokenizer import Encoded, Subwords
from perword.models.transfers import get_float64_device
from perword.models.weights import Weights
from perword.notes import note, progress
from perword.text.passages import Passage

if TYPE_CHECKING:
    from perword.models.pretrained import OtherDecoder

# Subword ids, and the first position whose values are wanted.
Stretch = tuple[Integers, int]
_MIN_JUDGED_SUBWORDS = 20


class CausalReader:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.subwords = Subwords(model.checkpoint)
        if self.subwords.start is None:
            raise PerwordError(
                f'Model "{model.name}" has no start or end token, so it cannot score a first word. '
                "Set bos_token in its tokenizer_config.json."
            )
        self.start = np.array([self.subwords.start])
        self.device = devices.choose(model.device)

    @cached_property
    @torch.inference_mode()
    def network(self) -> "Decoder | OtherDecoder":
        model = self.model
        with devices.room_for(model.name):
            if shape := model.shape:
                dtype = getattr(torch, model.dtype)
                places = devices.allowed(model.device)
                return Decoder(Weights(model.checkpoint), shape, self.subwords, places, dtype)
            from perword.models.pretrained import OtherDecoder

            return OtherDecoder(model, self.subwords, self.device)

    @property
    def window(self) -> int:
        return self.model.window_within(self.network.positions)

    def read(
        self, passages: Sequence[Passage], request: Request, context_words: int | None = None
    ) -> Scores:
        encoded = self.subwords.encode(passages)
        sizes = np.concatenate([passage.sizes for passage in encoded])
        if request == Request():
            return Scores(sizes)

        # A stretch yields a row for each of its wanted subwords, and one before them.
        stretches = [s for passage in encoded for s in self._stretches(passage, context_words)]
        lengths = [len(passage.sizes) for passage in encoded]
        limited = context_words is not None
        stretch = np.arange(len(sizes)) if limited else np.repeat(np.arange(len(lengths)), lengths)
        before = np.cumsum(sizes) - sizes + stretch
        predicting = ranges(before, sizes)
        rows = self._run(stretches, request)

        def at(places: Integers, key: object) -> Floats:
            return rows[key][places]

        attention = {query: at(predicting + 1, query) for query in request.attention}
        if not request.distributions:
            return Scores(sizes, attention=attention)
        correction: Floats | float = 0.0
        if self.network.vocabulary.marks_starts:
            opens, spaced, closes = _edges(passages)
            first = at(before, "boundary" if self.subwords.marks_first_word else "unmarked")
            given = np.select([opens, spaced], [first, at(before, "boundary")], 0.0)
            correction = given - np.where(closes, at(before + sizes, "boundary"), 0.0)
        known = self.subwords.known(passages, encoded)
        surprisal = np.where(known, at(predicting, "surprisal"), np.nan)
        self._note_if_broken(surprisal[known])
        entropy = {alpha: at(predicting, alpha) for alpha in request.alphas}
        return Scores(sizes, surprisal, correction, entropy, attention)

    def _note_if_broken(self, surprisal: Floats) -> None:
        uniform = np.log2(len(self.network.vocabulary))
        if len(surprisal) >= _MIN_JUDGED_SUBWORDS and (mean := surprisal.mean()) > uniform:
            note(
                f"{self.model.name} has a mean surprisal of {mean:.1f} bits a subword, above the "
                f"{uniform:.1f} of a uniform guess. The model is broken or untrained, or does not "
                "know this language."
            )

    def _stretches(self, passage: Encoded, context_words: int | None) -> list[Stretch]:
        if context_words is None:
            return [(np.concatenate([self.start, passage.ids]), 0)]
        edges = [0, *np.cumsum(passage.sizes).tolist()]
        found = []
        for word in range(len(passage.sizes)):
            cut = edges[max(0, word - context_words)]
            ids = np.concatenate([self.start, passage.ids[cut : edges[word + 1]]])
            found.append((ids, edges[word] - cut))
        return found

    def _windows(self, stretches: Sequence[Stretch]) -> tuple[list[Window], int]:
        """The windows that cover the stretches, and how many rows they yield."""
        found: list[Window] = []
        rows, size, vocabulary = 0, self.window, len(self.network.vocabulary)
        restart, overlap = self.model.restart_windows, self.model.overlap
        if overlap is not None and overlap >= size:
            raise PerwordError(f"The overlap, {overlap:,}, must be less than the window, {size:,}.")
        if self.subwords.max_id >= vocabulary and any(
            ids.max() >= vocabulary for ids, _ in stretches
        ):
            raise PerwordError(
                f'The tokenizer of "{self.model.name}" has subwords that its network lacks. '
                "Save the model with the tokenizer that it was trained with."
            )
        for ids, first in stretches:
            found.extend(windows(ids, first, rows, size, restart, overlap))
            rows += len(ids) - first
        return found, rows

    def _in_batches(self, score: Callable[[Sequence[Window]], None], every: list[Window]) -> None:
        groups = batches(every, devices.batch_budget(self.device, self.network.width))
        # Some of transformers' networks keep state during a pass, so they cannot be shared.
        devices.run(score, groups, self.device, in_parallel=isinstance(self.network, Decoder))

    def _run(self, stretches: Sequence[Stretch], request: Request) -> dict[object, Floats]:
        """Each requested value, for every wanted position of the stretches in turn."""
        network = self.network
        every_window, size = self._windows(stretches)
        named = ("surprisal", "boundary", "unmarked")
        keys = [*named, *request.alphas, *request.attention]
        vocabulary = network.vocabulary
        # Results stay on the device, and are copied to the host once.
        device = get_float64_device(vocabulary.device)
        results = torch.full((len(keys), size), torch.nan, dtype=torch.float64, device=device)

        @torch.inference_mode()
        def score(batch: Sequence[Window]) -> None:
            tree = PrefixTree(batch)
            states, attention = network.forward(tree, request.attention)
            indices = tree.to(device)
            found: dict[object, torch.Tensor] = {
                query: values.to(device).double()[indices.rows]
                for query, values in attention.items()
            }
            if request.distributions:
                cells = tree.to(vocabulary.device)
                summary = summarise(
                    network.logits(states), vocabulary, cells.rows, cells.targets, request.alphas
                )
                found.update((key, getattr(summary, key)) for key in named)
                found.update(summary.entropy.items())
            for key, values in found.items():
                results[keys.index(key), indices.places] = values
            advance(len(tree.places))

        with progress(f"Scoring with {self.model.name}", size) as advance:
            self._in_batches(score, every_window)
            return dict(zip(keys, results.cpu().numpy(), strict=True))

    def next_distributions(self, prefixes: Sequence[Integers]) -> Floats:
        """(prefixes, vocabulary): log2 probabilities after the start token and each prefix."""
        network = self.network
        stretches = [(np.concatenate([self.start, ids]), len(ids)) for ids in prefixes]
        result = np.empty((len(prefixes), len(network.vocabulary)))
        columns = np.concatenate(network.vocabulary.blocks)

        @torch.inference_mode()
        def score(batch: Sequence[Window]) -> None:
            tree = PrefixTree(batch)
            logits = torch.cat(list(network.logits(network.forward(tree)[0])), dim=1)
            result[np.ix_(tree.places, columns)] = log2_softmax(logits).cpu().numpy()[tree.rows]

        self._in_batches(score, self._windows(stretches)[0])
        return result


def _edges(passages: Sequence[Passage]) -> tuple[NDArray[np.bool_], ...]:
    """For each word: does it open a passage, follow a space, and end at a space or the end?

    All are false where spaces do not delimit words.
    """
    lengths = [len(passage.words) for passage in passages]
    delimited = np.repeat([passage.delimited for passage in passages], lengths)
    spaced = np.fromiter((word[0] == " " for passage in passages for word in passage.words), bool)
    opens = np.zeros(len(spaced), dtype=bool)
    opens[np.cumsum(lengths) - lengths] = True
    return opens & delimited, spaced & delimited, np.roll(opens | spaced, -1) & delimited
