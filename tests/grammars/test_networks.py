"""The pass that trains, the steps that read and a plain loop must all agree."""

import itertools
import math

import numpy as np
import pytest
import torch

import perword as pw
from perword.models.layers import Parts
from perword.models.syntactic.fine_tuned import FineTuned
from perword.models.syntactic.networks import load_actions, load_network
from perword.models.weights import Weights
from perword.trees import Leaf, Open, read_trees

BASELINES = ["transformer-xl", "transformer from gpt2"]
ATTENDING = ["grammar", "grammar-no-compose", "grammar from gpt2", *BASELINES]
KINDS = [*ATTENDING, "rnng"]
FAMILIES = ["gpt-j", "neox", "opt", "opt-350m", "llama-3", "qwen2"]
EVERY = [*KINDS, "grammar-no-compose from gpt2", *(f"grammar from {name}" for name in FAMILIES)]
TREES = """
(S (NP (NP (D the) (N dog)) (P near) (NP (D a) (N yak))) (VP (V said) (S (VP (V go)))))
(S (V Stop))
(S (NP (D a) (N cat)) (VP (V chased) (NP (NP (NP (N éclairs))))))
"""
TEXTS = ["the dog near a yak said go", "Stop", "a cat chased éclairs"]


@pytest.fixture
def trees(tmp_path):
    (tmp_path / "trees.ptb").write_text(TREES, encoding="utf-8")
    return tmp_path / "trees.ptb"


def whole(model):
    """The network that trains, with the folder's weights."""
    if not model.syntax.base:
        return load_network(model.checkpoint, model.syntax)
    network = FineTuned(model.syntax, stored := Weights(model.checkpoint)).requires_grad_(False)
    network.units = dict.fromkeys(network.units, torch.ones(()))
    for name, tensor in zip(network.names, network.learned, strict=True):
        tensor.copy_(stored[name])
    network.fixed = {name: stored[name] for name in network.fixed}
    network.output = Parts(stored, network.shape, "cpu", torch.float32).output_layer()(slice(None))
    return network


def by_word(loop, tree):
    """For each word, the prefixes from the end of the last word to each of its actions."""
    groups = [[]]
    for node in tree:
        if isinstance(node, Leaf):
            groups[-1] += loop.spell(node.text)
            groups.append([])
        elif loop.labels:
            groups[-1].append(("(" if isinstance(node, Open) else ")", node.label))
    prefixes, ends = (
        loop.along([a for group in groups for a in group]),
        np.cumsum([0, *map(len, groups)]),
    )
    return [prefixes[start : stop + 1] for start, stop in itertools.pairwise(ends[:-1])]


@pytest.mark.parametrize("kind", EVERY)
def test_a_full_pass_equals_the_plain_loop(kind, trained, plain, trees):
    model, loop = pw.model(trained(kind)), plain(kind)
    actions = load_actions(model.checkpoint, model.syntax)
    sequences = [np.array(actions.of(tree)) for tree in read_trees(trees)]
    names = [("w", n) for n in range(loop.subwords)] + [(k, n) for k in "()" for n in loop.labels]
    expected = [
        -np.diff([prefix.log_probability for prefix in loop.along([names[n] for n in sequence])])
        for sequence in sequences
    ]
    losses = whole(model)(sequences)
    assert losses.numpy() == pytest.approx(np.concatenate(expected), abs=1e-4)


@pytest.mark.parametrize("kind", [*KINDS, "grammar from neox", "grammar from qwen2"])
def test_gradients_equal_finite_differences(kind, trained, trees):
    model = pw.model(trained(kind))
    actions = load_actions(model.checkpoint, model.syntax)
    sequences = [np.array(actions.of(tree)) for tree in read_trees(trees)]
    network = whole(model).double().requires_grad_()
    network(sequences).sum().backward()
    noise = torch.Generator().manual_seed(0)
    for name, parameter in network.named_parameters():
        way, losses = 1e-3 * torch.randn(parameter.shape, generator=noise), []
        with torch.no_grad():
            for sign in (1, -2):
                parameter += sign * way
                losses.append(network(sequences).double().sum().item())
            parameter += way
        slope = (parameter.grad * way).sum().item()
        assert slope == pytest.approx((losses[0] - losses[1]) / 2, rel=0.03, abs=1e-4), name


@pytest.mark.parametrize("kind", EVERY)
def test_surprisal_along_given_trees_equals_the_plain_loop(kind, trained, plain, trees):
    words = [word for tree in read_trees(trees) for word in by_word(plain(kind), tree)]
    scored = pw.score(TEXTS, trained(kind), trees=trees)
    nats = [word[0].log_probability - word[-1].log_probability for word in words]
    assert scored["surprisal"].to_numpy() * math.log(2) == pytest.approx(nats, abs=1e-4)
    uncorrected = pw.score(TEXTS, trained(kind), "surprisal(correction=False)", trees=trees)
    nats = [n - word[0].ended + word[-1].ended for n, word in zip(nats, words, strict=True)]
    assert uncorrected["surprisal"].to_numpy() * math.log(2) == pytest.approx(nats, abs=1e-4)
    if kind not in BASELINES:
        bare = pw.score(TEXTS, trained(kind), "surprisal(structure=False)", trees=trees)
        last_bracket = [[w[0], *(p for p in w[1:] if p.actions[-1][0] != "w")][-1] for w in words]
        nats = [
            b.log_probability - w[-1].log_probability
            for b, w in zip(last_bracket, words, strict=True)
        ]
        assert bare["surprisal"].to_numpy() * math.log(2) == pytest.approx(nats, abs=1e-4)


@pytest.mark.parametrize("kind", ATTENDING)
def test_attention_entropy_equals_the_plain_loop(kind, trained, plain, trees):
    loop = plain(kind)
    words = [word for tree in read_trees(trees) for word in by_word(loop, tree)]
    options = [(name, layer) for name in ("raw", "norm", "residual") for layer in (0, -1)]
    asked = {str(o): pw.attention_entropy(weighting=o[0], layer=o[1]) for o in options}
    scored = pw.score(TEXTS, trained(kind), asked, trees=trees)
    for option in options:
        expected = [
            sum(loop.attention_entropy(p, *option) for p in word[1:] if p.actions[-1][0] == "w")
            for word in words
        ]
        assert scored[str(option)].to_numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("kind", BASELINES)
def test_the_baselines_entropy_is_that_before_the_word(kind, trained, plain, trees):
    words = [w for tree in read_trees(trees) for w in by_word(plain(kind), tree)]
    nats = [-(word[0].next.exp() * word[0].next).sum().item() for word in words]
    scored = pw.score(TEXTS, trained(kind), "entropy")
    assert scored["entropy"].to_numpy() * math.log(2) == pytest.approx(nats, abs=1e-4)


@pytest.mark.parametrize(("kind", "depth"), [("grammar", 70), ("grammar from gpt2", 20)])
def test_positions_are_clipped_in_a_very_deep_tree(kind, depth, trained, plain, tmp_path):
    (path := tmp_path / "deep.ptb").write_text("(S (D a) " * depth + "(N dog)" + ")" * depth)
    (tree,) = read_trees(path)
    last = by_word(plain(kind), tree)[-1][-1]
    total = -last.log_probability
    model = pw.model(trained(kind))
    scored = pw.score(["a " * depth + "dog"], model, trees=path)
    assert scored["surprisal"].sum() * math.log(2) == pytest.approx(total, abs=1e-3)
    sequence = np.array(load_actions(model.checkpoint, model.syntax).of(tree))
    losses = whole(model)([sequence])
    assert losses[:-depth].sum().item() == pytest.approx(total + last.ended, abs=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("kind", KINDS)
def test_a_gpu_gives_the_processors_values(kind, trained):
    gpu, cpu = (pw.score(TEXTS, trained(kind), device=d, cache=False) for d in ("cuda", "cpu"))
    assert gpu["surprisal"].to_numpy() == pytest.approx(cpu["surprisal"].to_numpy(), abs=1e-3)
