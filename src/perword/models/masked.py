"""Pseudo-surprisal from a masked model, which sees the words on both sides.

Each subword is predicted with itself and the rest of its word masked (Kauf & Ivanova 2023).
"""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from perword.errors import PerwordError
from perword.models import devices, pretrained
from perword.models.distribution import Vocabulary, summarise
from perword.models.language_model import Model
from perword.models.request import Integers, Request, Scores
from perword.models.tokenizer import Encoded, Subwords
from perword.models.transfers import get_float64_device, upload_indices
from perword.notes import progress
from perword.text.passages import Passage

_WORD = re.compile(r" ?[^ ]+")


@dataclass(frozen=True, slots=True)
class _Blank:
    """One subword to predict: `ids[target]`, with `ids[target:hidden_until]` masked."""

    ids: Integers
    target: int
    hidden_until: int
    place: int


class MaskedReader:
    def __init__(self, model: Model) -> None:
        self.name = model.name
        self.subwords = Subwords(model.checkpoint)
        if self.subwords.mask is None:
            raise PerwordError(f'Model "{model.name}" has no mask_token in its tokenizer.')
        self.mask = self.subwords.mask
        self.device = devices.choose(model.device)
        with devices.room_for(model.name):
            self.network = pretrained.load(model, self.device)
        frame = len(self.subwords.opening) + len(self.subwords.closing)
        self.window = model.window_within(pretrained.positions(self.network)) - frame
        device = self.device
        self._get_vocabulary = functools.cache(lambda size: Vocabulary(size, size, device))

    def read(
        self, passages: Sequence[Passage], request: Request, context_words: int | None = None
    ) -> Scores:
        # A region is the sum of its words, so each of those is masked alone.
        regions = [[_WORD.findall(region) for region in passage.words] for passage in passages]
        divided = [Passage([word for region in passage for word in region]) for passage in regions]
        encoded = self.subwords.encode(divided)
        lengths = np.array([len(region) for passage in regions for region in passage])
        word_sizes = np.concatenate([passage.sizes for passage in encoded])
        sizes = np.add.reduceat(word_sizes, np.cumsum(lengths) - lengths)
        if not request.distributions:
            return Scores(sizes)
        ids = np.concatenate([passage.ids for passage in encoded])
        alphas, device = list(request.alphas), get_float64_device(self.device)
        results = torch.empty(1 + len(alphas), len(ids), dtype=torch.float64, device=device)

        @torch.inference_mode()
        def score(batch: Sequence[_Blank]) -> None:
            places = [blank.place for blank in batch]
            padded, columns, targets, indices = upload_indices(
                self.device, *self._build_inputs(batch), ids[places], places
            )
            rows = torch.arange(len(batch), device=self.device)
            logits = self._logits(padded, rows, columns)
            vocabulary = self._get_vocabulary(logits.shape[1])
            summary = summarise(vocabulary.split(logits), vocabulary, rows, targets, alphas)
            values = [summary.surprisal, *(summary.entropy[alpha] for alpha in alphas)]
            results[:, indices.to(device)] = torch.stack(values)
            advance(len(batch))

        blanks = self._blanks(encoded, context_words)
        batches = devices.padded_batches(blanks, lambda blank: len(blank.ids), self.device)
        with progress(f"Scoring with {self.name}", len(ids)) as advance:
            devices.run(score, batches, self.device, in_parallel=False)
            surprisal, *entropies = results.cpu().numpy()
        surprisal[~self.subwords.known(divided, encoded)] = np.nan
        return Scores(sizes, surprisal, entropy=dict(zip(alphas, entropies, strict=True)))

    def _blanks(self, encoded: Sequence[Encoded], context_words: int | None) -> Iterator[_Blank]:
        offset = 0
        for passage in encoded:
            edges, count = [0, *np.cumsum(passage.sizes).tolist()], len(passage.sizes)
            reach = count if context_words is None else context_words
            for word in range(count):
                low, high = edges[max(0, word - reach)], edges[min(count, word + 1 + reach)]
                for target in range(edges[word], edges[word + 1]):
                    # In a long text, a full window as nearly centred on the subword as can be.
                    start = max(low, min(target - self.window // 2, high - self.window))
                    seen = passage.ids[start : min(high, start + self.window)]
                    hidden_until = min(edges[word + 1] - start, len(seen))
                    yield _Blank(seen, target - start, hidden_until, offset + target)
            offset += len(passage.ids)

    def _build_inputs(self, batch: Sequence[_Blank]) -> tuple[Integers, Integers]:
        """Return the masked ids, (blanks, positions) padded with -1, and each blank's column."""
        opening, closing = self.subwords.opening, self.subwords.closing
        frame = len(opening) + len(closing)
        padded = np.full((len(batch), frame + max(len(blank.ids) for blank in batch)), -1)
        padded[:, : len(opening)] = opening
        for row, blank in zip(padded[:, len(opening) :], batch, strict=True):
            row[: len(blank.ids)] = blank.ids
            row[blank.target : blank.hidden_until] = self.mask
            row[len(blank.ids) : len(blank.ids) + len(closing)] = closing
        return padded, np.array([blank.target for blank in batch]) + len(opening)

    def _logits(self, padded: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        """(blanks, vocabulary). The output layer runs only at the blanks."""

        def keep_blanks(module: Any, inputs: Any, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[rows, columns, None]

        with self.network.base_model.register_forward_hook(keep_blanks):
            logits = self.network(padded.clamp(min=0), attention_mask=(padded >= 0).long()).logits
        return logits[:, 0] if logits.shape[1] == 1 else logits[rows, columns]
