import json
import math
import shutil

import pytest
import torch
import transformers
from safetensors.torch import load_file

import perword as pw
from perword.cli.main import main
from perword.training import loop, running

from ..scoring.conftest import tiny  # noqa: F401

SENTENCE = "The horse raced past the barn fell."


def dev_losses(folder):
    record = json.loads((folder / "training.json").read_bytes())
    return [point["dev_loss"] for point in record["course"]["curve"]]


@pytest.fixture
def base(tiny):  # noqa: F811
    return tiny


@pytest.fixture
def text(tmp_path):
    (path := tmp_path / "text.txt").write_text(f"{SENTENCE}\n" * 40, encoding="utf-8")
    return path


def test_a_fine_tuned_grammar_learns_to_parse_and_needs_only_its_folder(
    base, simulated_trees, tmp_path
):
    shutil.copytree(base("gpt2"), tmp_path / "base")
    options = ["--steps", "120", "--batch", "512", "--learning-rate", "0.01", "-o", tmp_path / "tg"]
    command = ["train", "grammar", simulated_trees, "--from", tmp_path / "base", *options]
    with pytest.raises(SystemExit, match="0"):
        main([*map(str, command)])
    shutil.rmtree(tmp_path / "base")
    tree = pw.parse(["the dog chased a cat."], tmp_path / "tg")["tree"].item()
    assert tree.replace("(XX ", "").count("(") == 4
    assert tree.startswith("(S (NP (XX the) (XX dog)) (VP (XX chased) (NP")
    assert "Transformer Grammar fine-tuned from base" in pw.model(tmp_path / "tg").describe()


def test_the_control_reads_the_grammars_subwords(base, simulated_trees, tmp_path):
    counts = []
    for kind in ("grammar", "transformer"):
        model = pw.train(kind, simulated_trees, tmp_path / kind, pretrained=base("gpt2"), steps=0)
        counts.append(pw.score(['"The yak can\'t re-enter," she said.'], model, "subwords"))
    assert counts[0].equals(counts[1])


@pytest.mark.parametrize("family", ["gpt2", "llama", "llama-legacy"])
def test_the_control_starts_as_the_pretrained_model(family, base, tmp_path):
    """With the same subwords, only what may follow a word's end differs."""
    (trees := tmp_path / "trees.ptb").write_text("(S (N old) (V man))\n" * 2, encoding="utf-8")
    control = pw.train("transformer", trees, tmp_path / "m", pretrained=base(family), steps=0)
    scored = pw.score(["old man the boats"], control, ["entropy", "attention_entropy"])
    network = transformers.AutoModelForCausalLM.from_pretrained(base(family))
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(base(family))
    before = " " * (family == "gpt2") + "old man the"
    ids = [tokenizer.bos_token_id, *tokenizer.encode(before, add_special_tokens=False)]
    nats = torch.special.entr(network(torch.tensor([ids])).logits[0, -1].softmax(0)).sum()
    assert scored["entropy"][-1] == pytest.approx(nats.item() / math.log(2), abs=1e-4)


@pytest.mark.parametrize("family", ["gpt2", "gpt-neo", "neox", "opt-350m", "mistral", "llama"])
def test_raw_text_gives_a_model_that_transformers_opens(family, base, text, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "precision_for", lambda *_: "float32")
    (dev := tmp_path / "dev.txt").write_text("The horse", encoding="utf-8")
    options = {"pretrained": base(family), "steps": 8, "learning_rate": 0.01, "dev": dev}
    pw.train("transformer", text, tmp_path / "m", **options)

    def bits(folder):
        network, report = transformers.AutoModelForCausalLM.from_pretrained(
            folder, output_loading_info=True
        )
        assert not any(report.values())
        tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
        words = tokenizer.encode("The horse", add_special_tokens=False)
        boundary = dict.fromkeys([tokenizer.eos_token_id, tokenizer.bos_token_id])
        ids = torch.tensor([[tokenizer.bos_token_id, *words, *boundary]])
        return network(ids, labels=ids).loss.item() / math.log(2)

    assert bits(tmp_path / "m") == pytest.approx(min(dev_losses(tmp_path / "m")), abs=1e-4)
    assert bits(tmp_path / "m") < bits(base(family))
    assert pw.model(tmp_path / "m").describe().startswith(f"m (fine-tuned from {family}")


def test_fine_tuning_resumes_in_mixed_precision(base, simulated_trees, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "precision_for", lambda *_: "bfloat16")
    options, step = {"pretrained": base("neox"), "steps": 5, "batch": 256}, loop.Trainer.step
    pw.train("grammar", simulated_trees, tmp_path / "whole", **options)

    def interrupted(trainer, batches):
        if trainer.course.steps == 3:
            raise KeyboardInterrupt
        step(trainer, batches)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.Trainer, "step", interrupted)
        pw.train("grammar", simulated_trees, tmp_path / "resumed", **options)
    pw.train("grammar", simulated_trees, tmp_path / "resumed", **options)
    whole, resumed = (load_file(tmp_path / n / "model.safetensors") for n in ("whole", "resumed"))
    torch.testing.assert_close(whole, resumed, rtol=0, atol=0)
    assert {tensor.dtype for tensor in whole.values()} == {torch.float32}


def test_a_word_that_the_subwords_cannot_spell_is_refused(base, tmp_path, caplog):
    trees = tmp_path / "trees.ptb"
    trees.write_text("(S (N old) (V man))\n" * 2 + "(S (N Жук))", encoding="utf-8")
    model = pw.train("grammar", trees, tmp_path / "m", pretrained=base("llama"), steps=0)
    assert "left out 1 tree with a character" in caplog.text
    with pytest.raises(pw.PerwordError, match='cannot spell "Жук"'):
        pw.score(["old Жук"], model)


@pytest.mark.parametrize(
    "change", [{"labels": ["S"]}, {"subwords": 9999}, {"layers": 9}, {"base": {"name": "x"}}]
)
def test_a_damaged_folder_is_explained(change, base, simulated_trees, tmp_path):
    pw.train("grammar", simulated_trees, tmp_path, pretrained=base("gpt2"), steps=0)
    config = json.loads((tmp_path / "config.json").read_bytes())
    (tmp_path / "config.json").write_text(json.dumps(config | change), encoding="utf-8")
    with pytest.raises(pw.PerwordError, match="train the model again"):
        pw.score(["the dog"], tmp_path)


def test_mistakes_are_refused(base, simulated_trees, text, tmp_path):
    for kind, files, options, message in [
        ("rnng", simulated_trees, {}, "cannot be used for"),
        ("transformer-xl", simulated_trees, {}, "a transformer for its words-only control"),
        ("grammar", simulated_trees, {"tokenizer": base("gpt2")}, "keeps its own subwords"),
        ("grammar", simulated_trees, {"pretrained": base("bert")}, "cannot be fine-tuned"),
        ("grammar", simulated_trees, {"pretrained": base("gemma2")}, "one of these families"),
        ("transformer", [simulated_trees, text], {}, "Give only one kind"),
    ]:
        with pytest.raises(pw.PerwordError, match=message):
            pw.train(kind, files, tmp_path / "model", **{"pretrained": base("gpt2"), **options})


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("family", ["gpt2", "qwen2"])
def test_a_gpu_fine_tunes(family, base, simulated_trees, tmp_path):
    pw.train("grammar", simulated_trees, tmp_path, pretrained=base(family), steps=40)
    assert dev_losses(tmp_path)[-1] < dev_losses(tmp_path)[0]
