"""Models whose files are not what they seem get a message that says what to do."""

import json
import shutil
from unittest.mock import Mock

import huggingface_hub
import pytest

import perword as pw
from perword.models import tokenizer


@pytest.fixture
def directory(tiny, tmp_path):
    return shutil.copytree(tiny("gpt2"), tmp_path / "model")


def test_an_adapter_must_be_merged(tmp_path):
    (tmp_path / "adapter_config.json").write_text("{}", encoding="utf-8")
    with pytest.raises(pw.PerwordError, match="merge_and_unload"):
        pw.model(tmp_path)


def test_a_gated_model_needs_a_login(monkeypatch):
    def refuse(*arguments, **options):
        raise huggingface_hub.errors.GatedRepoError("gated", response=Mock(headers={}))

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(pw.PerwordError, match="hf auth login"):
        pw.model("someone/gated")


def test_a_sentencepiece_tokenizer_names_its_packages(directory, monkeypatch):
    (directory / "tokenizer.json").rename(directory / "spiece.model")
    monkeypatch.setattr(tokenizer, "find_spec", lambda name: None)
    with pytest.raises(pw.PerwordError, match="pip install sentencepiece protobuf"):
        pw.score(["The cat sat."], directory)


def test_an_end_token_without_an_embedding_is_passed_over(tiny, tmp_path):
    from transformers import AutoTokenizer

    directory = shutil.copytree(tiny("llama"), tmp_path / "model")
    size = json.loads((directory / "config.json").read_bytes())["vocab_size"]
    changed = AutoTokenizer.from_pretrained(directory)
    changed.backend_tokenizer.post_processor = None
    changed.add_tokens([f"<unused{index}>" for index in range(size - len(changed))])
    changed.add_special_tokens({"bos_token": "<|endoftext|>", "eos_token": "<|endoftext|>"})
    changed.save_pretrained(directory)
    scored = pw.load(["The cat sat."], model=directory).annotate("surprisal")
    assert scored.records["surprisal"]["start_token"] == "<s>"
    assert scored.words["surprisal"].count() == 3


def test_a_model_worse_than_chance_is_called_broken_even_from_the_cache(directory):
    for _ in range(2):
        scored = pw.load(["The cat sat on the mat. " * 8], model=directory).annotate("surprisal")
        assert any("of a uniform guess" in message for message in scored.corpus.notes)
