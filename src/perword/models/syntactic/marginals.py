"""From a beam's values to a subword's: sums and averages over hypotheses (Yoshida et al. 2025)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from perword.models.distribution import BITS_PER_NAT
from perword.models.request import Floats, Integers
from perword.models.syntactic.beam import Shift


class Marginals:
    """Fills in the values of a batch of sentences, whose first subwords have the given places."""

    def __init__(self, results: dict[object, Floats], places: Sequence[int]) -> None:
        self.results, self.places = results, np.array(places)
        self.log_prefix = np.zeros((2, len(places)))

    def add(self, shift: Shift) -> Integers:
        """Record a subword of some sentences, and give its places."""
        averaged: dict[object, Tensor] = {"stack_size": shift.after.height}
        averaged.update(shift.attention.items())
        # Each score without that of its last token's ending, and with it.
        scores = (s for h in (shift.before, shift.after) for s in (h.score - h.ended, h.score))
        columns = [shift.after.sentence, *scores, *averaged.values()]
        table = torch.stack([column.double() for column in columns]).cpu().numpy()
        sentences, starts, group = np.unique(
            table[0].astype(np.int64), return_index=True, return_inverse=True
        )
        before, after = np.split(np.logaddexp.reduceat(table[1:5], starts, axis=1), 2)
        weights = np.exp(table[4] - after[1, group])
        found = dict(zip(averaged, np.add.reduceat(weights * table[5:], starts, 1), strict=True))
        for prefix, given in (("", self.log_prefix[:, sentences]), ("lexical_", before)):
            plain, corrected = (given - after) * BITS_PER_NAT
            found |= {f"{prefix}surprisal": plain, f"{prefix}correction": corrected - plain}
        places = self.places[sentences]
        for key, values in found.items():
            self.results[key][places] = values
        self.log_prefix[:, sentences] = after
        self.places[sentences] += 1
        return places
