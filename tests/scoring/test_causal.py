import json
import math
import shutil

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import perword as pw
from perword.models import devices, linear
from perword.models.decoder import Decoder

ASKED = [
    "plain=surprisal(correction=False)",
    "surprisal",
    "entropy",
    "renyi=entropy(alpha=0.5)",
    "subwords",
]
LONG = "While the baker sold every loaf the children waited in the rain, and the horse fell. " * 5
TEXTS = ["The old man the boats.", "The old man said", "The old man", "Dogs", LONG.strip()]
OWN = "gpt2 gpt-neo gpt-j neox neox-serial opt opt-350m llama llama-legacy llama-3 mistral qwen2"
WORDS = st.sampled_from(["The", "old", "man", "the", "boats,", "fell.", "loudly", "sails"])
SENTENCES = st.lists(WORDS, min_size=1, max_size=30).map(" ".join)
quick = settings(derandomize=True, max_examples=15, deadline=None, database=None)


def assert_agrees(model, loop, texts, tolerance):
    found = pw.score(texts, model, ASKED)
    expected = pl.DataFrame([row for text in texts for row in loop(text)])
    for column in expected.columns:
        assert found[column].to_numpy() == pytest.approx(expected[column].to_numpy(), abs=tolerance)


@pytest.mark.parametrize("family", [*OWN.split(), "gemma2", "llama-stretched"])
def test_each_family_agrees_with_a_plain_loop(family, tiny, plain_loop):
    model = pw.model(tiny(family))
    assert (model.shape is not None) == (family in OWN.split())
    assert_agrees(model, plain_loop(tiny(family)), TEXTS, 2e-4)


@pytest.mark.parametrize("onednn", [False, True])
@pytest.mark.parametrize("family", ["gpt2-long", "llama-long"])
def test_long_shared_contexts_on_either_matmul(family, onednn, tiny, plain_loop, monkeypatch):
    if onednn and not torch.backends.mkldnn.is_available():
        pytest.skip("no oneDNN")
    for module in ("linear", "attention"):
        monkeypatch.setattr(f"perword.models.{module}.uses_onednn", lambda: onednn)
    pw.model(tiny("gpt2")).reader()  # Unloads the model under test.
    texts = [LONG * 3 + ending for ending in ("The old man", "The old horse", LONG * 6 + "Dogs")]
    assert_agrees(tiny(family), plain_loop(tiny(family)), texts, 2e-4)
    assert pw.model(tiny(family)).reader().network.blocks[0].qkv.packed == onednn


@pytest.mark.parametrize(
    "name",
    ["gpt2", "EleutherAI/pythia-70m", "EleutherAI/gpt-neo-125m", "HuggingFaceTB/SmolLM2-135M"],
)
def test_published_models_agree_with_a_plain_loop(name, plain_loop):
    texts = [*TEXTS[:4], 'In 1984, Zoë paid $12.50 for "antidisestablishmentarianism."']
    if "neo" in name:
        texts.append(LONG * 3 + "Dogs bark.")  # Past its local attention's reach.
    loop = plain_loop(name)
    if "pythia" in name:  # In float32, transformers is itself up to 0.008 bits from this.
        loop.network.double().set_attn_implementation("sdpa")
    assert_agrees(name, loop, texts, 0.0005)


@quick
@given(st.lists(SENTENCES, min_size=1, max_size=8), st.integers(1, 60))
def test_order_batch_and_shared_prefixes_change_nothing(tiny, texts, budget):
    distance = "attention_distance(metric=earth_mover, weighting=residual)"
    asked = [*ASKED, "attention_entropy", distance]

    def values(some):
        scored = pw.score(some, tiny("gpt-neo"), asked, cache=False)
        return [part[:, 3:].to_numpy() for part in scored.partition_by("text")]

    alone = np.concatenate([values([text])[0] for text in texts])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(devices, "batch_budget", lambda device, width: budget)
        assert np.concatenate(values(texts[::-1])[::-1]) == pytest.approx(alone, abs=1e-4)


@quick
@given(SENTENCES, SENTENCES)
def test_later_words_change_no_earlier_value(tiny, opening, rest):
    asked = [*ASKED, "attention_entropy", "attention_distance"]
    short = pw.score([opening], tiny("llama"), asked, cache=False)
    long = pw.score([f"{opening} {rest}"], tiny("llama"), asked, cache=False).head(len(short))
    assert long[:, 3:].to_numpy() == pytest.approx(short[:, 3:].to_numpy(), abs=1e-4)


@quick
@given(text=SENTENCES)
def test_plain_word_values_sum_to_the_texts_total(tiny, plain_loop, text):
    loop = plain_loop(tiny("gpt2"))
    ids = loop.ids(text)
    p = loop.distributions(ids)
    total = -sum(math.log2(p[i][token]) for i, token in enumerate(ids[1:]))
    scored = pw.score([text], tiny("gpt2"), ASKED, cache=False)
    assert scored["plain"].sum() == pytest.approx(total, abs=1e-3)


def test_a_shared_opening_is_computed_once(tiny, monkeypatch):
    sizes, forward = [], Decoder.forward
    monkeypatch.setattr(
        Decoder,
        "forward",
        lambda s, tree, asked: sizes.append(len(tree)) or forward(s, tree, asked),
    )
    scored = pw.score([LONG + end for end in ("old", "Dogs", "The")], tiny("gpt2-long"), ASKED)
    ends = scored.group_by("text").last()["subwords"].sum()
    assert sum(sizes) <= 1 + scored.filter(text=1)["subwords"][:-1].sum() + ends


def test_sentence_context_scores_each_sentence_as_a_text(tiny):
    joined = pw.score(["Dogs bark. The horse fell."], tiny("gpt2"), context="sentence")
    apart = pw.score(["Dogs bark.", "The horse fell."], tiny("gpt2"))
    assert joined["surprisal"].to_list() == pytest.approx(apart["surprisal"].to_list(), abs=1e-5)


@pytest.mark.parametrize("limit", [0, 2])
def test_a_context_limit_hides_all_earlier_words(limit, tiny):
    words = ["The", "old", "man", "sold", "the", "boats", "loudly."]
    limited = pw.score([" ".join(words)], tiny("llama"), ASKED, context_words=limit)
    # This tokenizer marks a first word like any other, so a cut text has the same subwords.
    cut = [" ".join(words[max(0, i - limit) : i + 1]) for i in range(len(words))]
    last = pw.score(cut, tiny("llama"), ASKED).group_by("text", maintain_order=True).last()
    assert limited[:, 3:].to_numpy() == pytest.approx(last[:, 3:].to_numpy(), abs=1e-4)


@pytest.mark.parametrize("family", ["gpt2", "llama", "llama-legacy"])
def test_a_subword_across_two_words_is_divided(family, tiny, plain_loop, caplog):
    words = ["小", "猫在", "睡觉"]
    scored = pw.score(pl.DataFrame({"word": words}), tiny(family), ASKED)
    assert "word by word" in caplog.text
    loop = plain_loop(tiny(family))
    model = loop.tokenizer.backend_tokenizer.model
    spelt = words if "llama" in family else [_as_bytes(loop, word) for word in words]
    spelt = ["▁" * ("llama" in family) + spelt[0], *spelt[1:]]
    pieces = [[token.id for token in model.tokenize(word)] for word in spelt]
    ids = [loop.start, *(token for piece in pieces for token in piece)]
    bits = iter(-math.log2(p[i]) for p, i in zip(loop.distributions(ids), ids[1:], strict=False))
    expected = [sum(next(bits) for _ in piece) for piece in pieces]
    assert scored["surprisal"].to_list() == pytest.approx(expected, abs=1e-4)


def _as_bytes(loop, word):
    return loop.tokenizer.backend_tokenizer.pre_tokenizer.pre_tokenize_str(word)[0][0]


def test_a_word_that_the_tokenizer_cannot_spell_is_missing(tiny, caplog):
    scored = pw.score(["The Ω man"], tiny("llama"))
    assert scored["surprisal"].is_null().to_list() == [False, True, False]
    assert '"Ω"' in caplog.text


def test_batches_shrink_when_memory_runs_out(tiny, monkeypatch):
    expected = pw.score(TEXTS, tiny("gpt2"), cache=False)["surprisal"].to_list()
    forward, room = Decoder.forward, 40

    def cramped(self, tree, asked):
        if len(tree) > room:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return forward(self, tree, asked)

    monkeypatch.setattr(Decoder, "forward", cramped)
    found = pw.score(TEXTS, tiny("gpt2"), cache=False)["surprisal"].to_list()
    assert found == pytest.approx(expected, abs=1e-4)
    room = 10
    with pytest.raises(pw.PerwordError, match="not enough memory"):
        pw.score(TEXTS, tiny("gpt2"), cache=False)


@pytest.mark.skipif(not torch.accelerator.is_available(), reason="no GPU")
@pytest.mark.parametrize("family", [*OWN.split(), "gemma2", "bert"])
def test_a_gpu_gives_the_processors_values(family, tiny):
    asked = [*ASKED, *(["attention_entropy(weighting=residual)"] * (family in OWN.split()))]
    names = (torch.accelerator.current_accelerator().type, "cpu")
    gpu, cpu = (pw.score(TEXTS, tiny(family), asked, device=d, cache=False) for d in names)
    assert gpu[:, 3:].to_numpy() == pytest.approx(cpu[:, 3:].to_numpy(), abs=1e-3)


def test_bfloat16_is_close_and_cached_apart(tiny):
    exact = pw.score(TEXTS[:1], tiny("neox"))["surprisal"]
    rough = pw.score(TEXTS[:1], tiny("neox"), dtype="bfloat16")["surprisal"]
    assert 1e-5 < (exact - rough).abs().max() < 0.3


def test_sharded_and_older_checkpoints_give_the_same_values(tiny, plain_loop, tmp_path):
    loop = plain_loop(tiny("opt"))
    loop.network.save_pretrained(tmp_path / "shards", max_shard_size="30KB")
    loop.network.config.save_pretrained(tmp_path / "old")
    torch.save(loop.network.state_dict(), tmp_path / "old" / "pytorch_model.bin")
    loop.tokenizer.save_pretrained(tmp_path / "shards")
    loop.tokenizer.backend_tokenizer.model.save(str(tmp_path / "old"))
    named = dict.fromkeys(["bos_token", "eos_token", "unk_token"], "</s>")
    (tmp_path / "old" / "tokenizer_config.json").write_text(json.dumps(named))
    for folder in ("shards", "old"):
        assert_agrees(tmp_path / folder, loop, TEXTS, 2e-4)


def test_a_model_folder_never_runs_code(tiny, tmp_path):
    marker = tmp_path / "ran"

    class Payload:
        def __reduce__(self):
            return marker.touch, ()

    pickled = shutil.copytree(tiny("gpt2"), tmp_path / "pickled")
    (pickled / "model.safetensors").unlink()
    torch.save({"wte.weight": Payload()}, pickled / "pytorch_model.bin")
    custom = shutil.copytree(tiny("gpt2"), tmp_path / "custom")
    (custom / "own.py").write_text(f"open({str(marker)!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (custom / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    for folder, message in ((pickled, "other than tensors"), (custom, "never runs code")):
        with pytest.raises(pw.PerwordError, match=message):
            pw.score(["Dogs"], folder)
    assert not marker.exists()


def test_a_network_without_its_output_layer_is_refused(tiny, plain_loop, tmp_path):
    for family in ("neox", "llama-stretched"):
        loop = plain_loop(tiny(family))
        loop.network.base_model.save_pretrained(tmp_path / family)
        loop.tokenizer.save_pretrained(tmp_path / family)
        with pytest.raises(pw.PerwordError, match="not a whole language model"):
            pw.score(["Dogs"], tmp_path / family)


def test_fused_operations_equal_their_plain_forms():
    weight, bias, inputs = torch.randn(8, 6), torch.randn(8), torch.randn(5, 6)
    packed, plain = linear.Linear(weight, bias), linear.Linear(weight, bias, pack=False)
    for activation in (None, "gelu", "gelu_tanh", "relu", "silu"):
        assert torch.allclose(packed(inputs, activation), plain(inputs, activation), atol=1e-5)


def test_a_configurations_leftover_start_token_is_not_used(tiny, tmp_path):
    folder = shutil.copytree(tiny("llama-3"), tmp_path / "model")
    assert json.loads((folder / "config.json").read_text())["bos_token_id"] == 1  # Here, "!".
    (folder / "tokenizer_config.json").write_text(json.dumps({"eos_token": "</s>"}))
    expected = pw.score(TEXTS, tiny("llama-3"))["surprisal"].to_list()
    assert pw.score(TEXTS, folder)["surprisal"].to_list() == pytest.approx(expected, abs=1e-4)


def test_a_word_whose_characters_the_tokenizer_drops_is_missing(tiny, tmp_path):
    folder = shutil.copytree(tiny("gpt2"), tmp_path / "model")
    described = json.loads((folder / "tokenizer.json").read_bytes())
    del described["model"]["vocab"]["@"]
    (folder / "tokenizer.json").write_text(json.dumps(described))
    assert pw.score(["The m@an fell"], folder)["surprisal"].is_null().arg_true().to_list() == [1]
