import math

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import perword as pw
from perword.models.syntactic import search
from perword.trees import Leaf, Open, read_trees

GRAMMARS = ["grammar", "grammar-no-compose", "rnng", "grammar from gpt2"]


def plain_search(loop, words, action_beam=None, word_beam=None, fast_track=0, in_a_row=8):
    """Each word's beam after each subword. With no widths, all parses. Nothing is skipped."""
    beam, found = [loop.start()], []
    for word in words:
        first, *rest = loop.spell(word)
        finished, active = [], beam
        while active:
            extended = [
                (prefix.log_probability + loop.cost(prefix, action, legal), prefix, action, legal)
                for prefix in active
                for legal in [loop.legal(prefix, first, in_a_row)]
                for action in legal
            ]
            extended.sort(key=lambda extension: -extension[0])
            kept = extended[:action_beam]
            shifts = [e for e in extended if e[2] == first]
            finished += shifts[: max(fast_track, sum(e[2] == first for e in kept))]
            active = [loop.step(*e[1:]) for e in kept if e[2] != first]
        finished.sort(key=lambda extension: -extension[0])
        beams = [[loop.step(*e[1:]) for e in finished[:word_beam]]]
        for subword in rest:
            beams.append([loop.step(prefix, subword, [subword]) for prefix in beams[-1]])
        found.append(beams)
        beam = beams[-1]
    return found


def expected_columns(loop, found):
    totals = [logsumexp([prefix.log_probability for prefix in beams[-1]]) for beams in found]
    columns = {"surprisal": -np.diff([0, *totals]) / math.log(2)}

    def mean(beam, value):
        return softmax([prefix.log_probability for prefix in beam]) @ [*map(value, beam)]

    if hasattr(loop, "attention_entropy"):
        columns["attention_entropy"] = [
            sum(mean(beam, loop.attention_entropy) for beam in beams) for beams in found
        ]
    return columns


def assert_scores(columns, words, model, **options):
    scored = pw.score([" ".join(words)], model, list(columns), **options)
    for name, values in columns.items():
        assert scored[name].to_numpy() == pytest.approx(values, abs=1e-4), name


@pytest.mark.parametrize("kind", GRAMMARS)
def test_a_wide_beam_equals_the_enumeration_of_all_parses(kind, trained, plain, monkeypatch):
    monkeypatch.setattr(search, "MOST_OPENED_IN_A_ROW", 2)
    words = ["the", "dog"]
    every = plain_search(plain(kind), words, in_a_row=2)
    assert [len(beams[0]) for beams in every] == [12, 3 * 13 + 9 * 26]
    wide = {"action_beam": 10_000, "word_beam": 10_000}
    assert_scores(expected_columns(plain(kind), every), words, trained(kind), **wide)


@pytest.mark.parametrize(
    ("kind", "fast_track"), [("grammar", 1), ("grammar", 3), ("rnng", 1), ("grammar from gpt2", 3)]
)
def test_dropping_hopeless_hypotheses_changes_nothing(kind, fast_track, trained, plain):
    words, widths = ["the", "yak", "chased", "a", "cat"], (5, 3, fast_track)
    columns = expected_columns(plain(kind), plain_search(plain(kind), words, *widths))
    options = dict(zip(["action_beam", "word_beam", "fast_track"], widths, strict=True))
    assert_scores(columns, words, trained(kind), **options)


def test_a_grammar_weights_an_rnngs_parses_by_its_own_probabilities(trained, plain):
    words, grammar = ["the", "yak", "chased", "a", "cat"], plain("grammar")
    rescored = [
        [[grammar.along(prefix.actions)[-1] for prefix in beam] for beam in beams]
        for beams in plain_search(plain("rnng"), words, 5, 3, 3)
    ]
    options = {"parser": trained("rnng"), "action_beam": 5, "word_beam": 3}
    assert_scores(expected_columns(grammar, rescored), words, trained("grammar"), **options)


def test_parse_gives_the_likeliest_complete_tree(trained, plain, monkeypatch, tmp_path):
    monkeypatch.setattr(search, "MOST_OPENED_IN_A_ROW", 2)
    loop, complete = plain("grammar"), []
    for prefix in plain_search(loop, ["the", "dog"], in_a_row=2)[-1][-1]:
        while prefix.phrases:
            prefix = loop.step(prefix, (")", prefix.phrases[-1][1]))
        complete.append(prefix)
    parsed = pw.parse(["the dog"], trained("grammar"), action_beam=10_000, word_beam=10_000)
    (tmp_path / "best.ptb").write_text(parsed["tree"].item())
    (tree,) = read_trees(tmp_path / "best.ptb")
    actions = [
        loop.spell(node.text)[0]
        if isinstance(node, Leaf)
        else ("(" if isinstance(node, Open) else ")", node.label)
        for node in tree
    ]
    assert tuple(actions) == max(complete, key=lambda prefix: prefix.log_probability).actions


@pytest.mark.parametrize("kind", ["grammar", "rnng", "grammar from gpt2"])
def test_neither_other_sentences_nor_later_words_change_a_value(kind, trained):
    texts = ["a cat slept", "the dog near a cat chased a zebra-finch.", "Zzz", "the dog near"]
    options = {"predictors": ["surprisal", "stack_size"], "action_beam": 20, "word_beam": 4}
    together = pw.score(texts, trained(kind), **options).select(options["predictors"]).to_numpy()
    alone = [pw.score([t], trained(kind), **options).select(options["predictors"]) for t in texts]
    assert together == pytest.approx(np.concatenate(alone), abs=1e-4)
    assert together[3:6] == pytest.approx(together[-3:], abs=1e-4)


def test_a_sentence_of_300_words_is_read_even_by_the_narrowest_beam(trained):
    sentence = " ".join(["the", "dog", "said", "a", "cat"] * 60)
    predictors = ["surprisal", "attention_entropy"]
    scored = pw.score([sentence], trained("grammar"), predictors, action_beam=1, word_beam=1)
    assert scored.shape[0] == 300
    assert scored["surprisal"].null_count() == scored["attention_entropy"].null_count() == 0
    assert scored["surprisal"].min() > 0
