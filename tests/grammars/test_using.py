"""Trained folders as a user meets them."""

import json
import shutil

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import perword as pw
from perword.cli.main import main
from perword.models.syntactic.tokens import parts, tokens
from perword.trees import leaves, read_trees


def run(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return stopped.value.code


@pytest.mark.parametrize(
    ("sentence", "divided"),
    [
        ("Mr. Lee can't re-enter.", "Mr. Lee ca n't re-enter ."),
        ("'I cannot,' said O'Brien's boys...", "' I can not , ' said O'Brien 's boys ..."),
        ('It cost $1,000.50 (or 5%)--"cheap."', 'It cost $ 1,000.50 ( or 5 % ) -- " cheap . "'),
        ("John 's dog does n't .", "John 's dog does n't ."),
        ("小猫 在 睡觉。", "小猫 在 睡觉 。"),
    ],
)
def test_words_are_divided_as_in_a_treebank(sentence, divided):
    assert tokens(sentence) == divided.split()


@given(st.text("an't.,-1 é\u0301\x1c猫"))
@settings(derandomize=True, deadline=None)
def test_dividing_loses_no_character(text):
    assert "".join(part for token in tokens(text) for part in parts(token)) == text.replace(" ", "")


def test_a_grammar_learns_to_parse_its_language(trained, simulated_trees, tmp_path, caplog):
    (gold := tmp_path / "gold.ptb").write_text("".join(simulated_trees.open().readlines()[:20]))
    folder, output = trained("grammar", 120), tmp_path / "parsed.ptb.gz"
    assert run("parse", gold, "--model", folder, "-o", output) == 0
    assert float(caplog.text.split("bracket F1 ")[1].split(",")[0]) > 90
    parsed, given = ([[x.text for x in leaves(t)] for t in read_trees(f)] for f in (output, gold))
    assert parsed == given


def test_parsed_trees_can_be_given_back(trained, tmp_path):
    text, trees, folder = tmp_path / "text.txt", tmp_path / "trees.ptb", trained("grammar", 120)
    text.write_text("the dog slept. A cat (or two) didn't.\na cat slept.\n")
    assert run("parse", text, "--model", folder, "-o", trees) == 0
    assert trees.read_text().splitlines()[0] == "(S (NP (XX the) (XX dog)) (VP (XX slept)) (XX .))"
    searched, followed = pw.score(text, folder), pw.score(text, folder, trees=trees)
    assert followed["surprisal"].sum() > searched["surprisal"].sum()  # One parse among several.


def test_a_region_has_the_sum_of_its_words(trained):
    words = pw.score(["the dog chased a cat."], trained("grammar"))["surprisal"]
    regions = pl.DataFrame({"word": ["the dog", "chased", "a cat."]})
    expected = [words[:2].sum(), words[2], words[3:].sum()]
    assert pw.score(regions, trained("grammar"))["surprisal"].to_list() == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["grammar", "transformer-xl"])
def test_penn_quotes_and_escapes_are_read_as_in_training(kind, trained):
    texts = ["the `` dog '' -LRB- slept -RRB-", 'the " dog " ( slept )']
    penn, plain = pw.score(texts, trained(kind))["surprisal"].to_numpy().reshape(2, -1)
    assert penn == pytest.approx(plain, abs=1e-4)


def test_given_trees_divide_the_sentences_of_every_column(trained, tmp_path, caplog):
    (trees := tmp_path / "t.ptb").write_text("(S (N plan) (N B) (. .))\n(S (N Dogs) (V ran))\n")
    model, asked = trained("transformer-xl"), ["surprisal", "sentence_position"]
    followed = pw.score(["plan B. Dogs ran"], model, asked, trees=trees).select(asked)
    apart = pw.score(["plan B.", "Dogs ran"], model, asked).select(asked)
    assert followed.to_numpy() == pytest.approx(apart.to_numpy(), abs=1e-4)
    assert "starts afresh" not in caplog.text
    pw.score(["See No. 5 now. Dogs ran"], model)
    assert '1 sentence break found by punctuation, as in "No. 5 now. | Dogs ran"' in caplog.text


def test_search_options_reach_a_named_grammar_but_leave_its_parser_alone(trained):
    grammar, rnng = pw.model(trained("grammar")), pw.model(trained("rnng"))
    assert pw.model(grammar, parser=rnng, word_beam=3).word_beam == 3
    assert pw.model(rnng, parser=rnng) == rnng
    with pytest.raises(pw.PerwordError, match="not to its parser"):
        pw.model(grammar, parser=pw.model(rnng, word_beam=1))
    with pytest.raises(pw.PerwordError, match="already has its settings"):
        pw.model(pw.model(grammar, word_beam=3), word_beam=4)


def test_a_tree_with_an_unknown_label_leaves_its_sentence_without_values(trained, tmp_path, caplog):
    (trees := tmp_path / "t.ptb").write_text("(S (ADVP (R so)) (V go))\n(S (NP (N we)) (V go))\n")
    scored = pw.score(["so go", "we go"], trained("grammar"), trees=trees)
    assert scored["surprisal"].is_null().to_list() == [True, True, False, False]
    assert "ADVP" in caplog.text


def test_the_search_is_recorded_and_enters_the_cache(trained):
    texts = pw.load(["the dog chased a cat."], model=trained("grammar"))
    wide, narrow = (pw.load(texts, word_beam=width).annotate("surprisal") for width in (10, 1))
    assert wide.words["surprisal"].sum() < narrow.words["surprisal"].sum()
    record = narrow.records["surprisal"]
    assert (record["word_beam"], record["context"]) == (1, "sentence")
    assert "a word beam of 1 " in record["description"]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("grammar", {"predictors": "entropy"}, "Predictor entropy: .* is a grammar"),
        ("grammar", {"predictors": "attention_distance"}, "only attention_entropy"),
        ("grammar", {"predictors": "attention_entropy(layer=2)"}, "has no layer 2"),
        ("grammar", {"context_words": 3}, "Leave out --context-words"),
        ("grammar", {"word_beam": 0}, "--word-beam must be"),
        ("rnng", {"predictors": "attention_entropy"}, "has no attention"),
        ("transformer-xl", {"predictors": "surprisal(structure=False)"}, "not a grammar"),
    ],
)
def test_what_a_model_cannot_supply_is_refused(kind, options, message, trained):
    with pytest.raises(pw.PerwordError, match=message):
        pw.score(["the dog slept."], trained(kind), **options)


def test_only_a_grammar_parses(trained):
    with pytest.raises(pw.PerwordError, match="Parsing needs a grammar"):
        pw.parse(["the dog slept."], trained("transformer-xl"))
    with pytest.raises(pw.PerwordError, match="cannot be a --parser"):
        pw.model(trained("grammar"), parser=trained("transformer-xl"))


def test_an_endless_sentence_is_refused(trained):
    with pytest.raises(pw.PerwordError, match=r"begins \"the the .* the most is 2,000"):
        pw.score(["the " * 2001], trained("grammar"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "Upgrade perword"),
        ({"layers": "two"}, "is damaged"),
        ({"layers": 1}, "do not fit"),
        ({"width": 2**40}, "do not fit"),
        ({"subwords": 300}, "not the one"),
    ],
)
def test_a_changed_folder_is_refused(change, message, trained, tmp_path):
    config = shutil.copytree(trained("grammar"), tmp_path / "copy") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(pw.PerwordError, match=message):
        pw.score(["the dog"], config.parent)


@pytest.mark.parametrize("kind", ["grammar", "transformer-xl"])
def test_a_region_that_spans_sentences_is_read_sentence_by_sentence(kind, trained):
    regions = ["Mr. Lee slept. A cat slept. The", "dog", "slept. A", "cat."]
    asked = {"predictors": ["surprisal", "subwords"], "action_beam": 5, "word_beam": 3}
    by_region = pw.score(pl.DataFrame({"word": regions}), trained(kind), **asked)
    by_word = pw.score([" ".join(regions)], trained(kind), **asked)
    region = pl.Series("region", [0] * 7 + [1, 2, 2, 3])
    summed = by_word.group_by(region, maintain_order=True).agg(pl.sum("surprisal", "subwords"))
    assert by_region["subwords"].equals(summed["subwords"])
    assert by_region["surprisal"].to_numpy() == pytest.approx(summed["surprisal"], abs=1e-4)
    if kind == "grammar":
        table = pl.DataFrame({"word": regions})
        assert list(pw.parse(table, trained(kind), action_beam=5)["sentence"]) == [1, 2, 3, 4]
        assert len(pw.parse(table.with_columns(sentence=1), trained(kind), action_beam=5)) == 1


def test_a_sentence_column_overrides_the_stops_in_a_region(trained):
    regions = ["He works at Yahoo! Japan", "now."]
    tables = (
        pl.DataFrame({"word": w, "sentence": 1}) for w in (regions, " ".join(regions).split())
    )
    by_region, by_word = (pw.score(t, trained("transformer-xl"))["surprisal"] for t in tables)
    assert by_region[-1] == pytest.approx(by_word[-1], abs=1e-4)
