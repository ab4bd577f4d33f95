import math

import mpmath
import numpy as np
import pytest
import torch

from perword.models.distribution import Vocabulary, summarise


def summary(logits, alphas, block=2, **marks):
    vocabulary = Vocabulary(len(logits), block, torch.device("cpu"), **marks)
    blocks = vocabulary.split(torch.tensor([logits], dtype=torch.float32))
    return summarise(blocks, vocabulary, torch.tensor([0]), torch.tensor([0]), alphas)


@pytest.mark.parametrize("impossible", [0, 3])
def test_the_worked_example_of_renyi_entropy(impossible):
    expected = {0: 1.5850, 0.5: 1.5431, 1: 1.5, 2: 1.4150, math.inf: 1}
    found = summary([*np.log([0.5, 0.25, 0.25]), *[-math.inf] * impossible], expected)
    assert {a: h.item() for a, h in found.entropy.items()} == pytest.approx(expected, abs=1e-4)
    assert found.surprisal.item() == pytest.approx(1)


@pytest.mark.parametrize(
    "alpha", [1e-15, 1e-6, 0.1, 0.89, 0.91, 0.999, 1 - 1e-7, 1 + 1e-10, 1.001, 1.2, 50, 1e6, 1e300]
)
def test_renyi_entropy_is_accurate_at_any_order(alpha):
    logits = (np.random.default_rng(0).normal(-100, 6, 500)).astype(np.float32).tolist()
    with mpmath.workdps(40):
        weights = [mpmath.exp(logit - max(logits)) for logit in logits]
        total, order = sum(weights), mpmath.mpf(alpha)
        powers = sum(mpmath.exp(order * (logit - max(logits))) for logit in logits)
        exact = (mpmath.log(powers, 2) - order * mpmath.log(total, 2)) / (1 - order)
    assert summary(logits, [alpha], 64).entropy[alpha].item() == pytest.approx(
        float(exact), abs=5e-5
    )


def test_the_end_of_the_text_counts_as_a_boundary_and_as_unmarked():
    starts = np.array([False, True, True, False])
    found = summary(np.log([0.1, 0.2, 0.3, 0.4]).tolist(), [], starts=starts, end=3)
    assert (2 ** found.boundary.item(), 2 ** found.unmarked.item()) == pytest.approx(
        (0.9, 0.5), abs=1e-6
    )
