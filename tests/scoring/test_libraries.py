"""Where perword does a library's work itself, or uses its private parts, the two must agree."""

import json
import math
import shutil

import pytest
import torch
import transformers

import perword as pw
from perword.models import linear

TEXTS = ["The old man the boats at night, and the young man the sails."]


@pytest.fixture
def edited(tiny, tmp_path):
    """A copy of a tiny model, after a change to one of its JSON files."""

    def edit(family, name, change):
        folder = shutil.copytree(tiny(family), tmp_path / "model")
        described = json.loads((folder / name).read_bytes())
        change(described)
        (folder / name).write_text(json.dumps(described))
        return str(folder)

    return edit


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("qwen2", {"rope_scaling": {"rope_type": "linear", "factor": 4.0}}),
        ("qwen2", {"rope_parameters": None, "rope_theta": 50.0}),
        ("qwen2", {"rope_parameters": {"rope_type": "default", "partial_rotary_factor": 0.5}}),
        ("neox", {"rope_parameters": None, "rotary_pct": 0.5, "rotary_emb_base": 50}),
        ("mistral", {"layer_types": ["full_attention", "sliding_attention"]}),
    ],
)
def test_a_configuration_is_read_as_transformers_reads_it(family, settings, edited):
    folder = edited(family, "config.json", lambda config: config.update(settings))
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    ids = [tokenizer.bos_token_id, *tokenizer.encode(TEXTS[0], add_special_tokens=False)]
    network = transformers.AutoModelForCausalLM.from_pretrained(folder)
    nats = network(torch.tensor([ids]), labels=torch.tensor([ids])).loss.item() * (len(ids) - 1)
    bits = pw.score(TEXTS, folder, ["surprisal(correction=False)"])["surprisal"].sum()
    assert bits * math.log(2) == pytest.approx(nats, abs=1e-3)


def test_a_decoder_set_to_look_both_ways_is_refused(edited):
    folder = edited("llama", "config.json", lambda config: config.update(is_causal=False))
    with pytest.raises(pw.PerwordError, match="looks at later words"):
        pw.score(TEXTS, folder)


def test_a_tokenizers_dropout_is_switched_off(edited, tiny):
    folder = edited("gpt2", "tokenizer.json", lambda saved: saved["model"].update(dropout=0.9))
    assert pw.score(TEXTS, folder, ["subwords"]).equals(pw.score(TEXTS, tiny("gpt2"), ["subwords"]))


def test_loading_a_model_leaves_the_settings_of_transformers_alone(tiny):
    before = transformers.logging.get_verbosity(), transformers.logging.is_progress_bar_enabled()
    pw.score(TEXTS, tiny("bert"), window=20)
    after = transformers.logging.get_verbosity(), transformers.logging.is_progress_bar_enabled()
    assert after == before


def test_a_model_is_not_described_by_options_that_it_ignores(tiny):
    masked = pw.model(tiny("bert"), window=16, overlap=4, restart_windows=True)
    assert masked.describe().endswith("float32, windows of 16 subwords)")


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")
def test_onednn_is_used_only_while_its_operators_agree_with_the_default(monkeypatch):
    assert linear._is_onednn_available.__wrapped__()
    function, name, _ = linear._ACTIVATIONS["gelu_tanh"]
    monkeypatch.setitem(linear._ACTIVATIONS, "gelu_tanh", (function, name, "none"))
    assert not linear._is_onednn_available.__wrapped__()


def test_a_build_without_onednn_uses_the_default(monkeypatch):
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    assert not linear._is_onednn_available.__wrapped__()
