"""Each path on a GPU against the same path on the CPU, for `gpu.py`."""

import json
from unittest import mock

import numpy as np
from gpu_inputs import (
    ARCHITECTURES,
    simulate_sentences,
    write_random_model,
    write_simulated_treebank,
)

import perword as pw
from perword.training import running
from perword.training.loop import Trainer

TOLERANCE = 0.002  # bits
DISTRIBUTION_PREDICTORS = ["surprisal", "entropy", "renyi=entropy(alpha=0.5)"]
ATTENTION_PREDICTORS = ["attention_entropy", "attention_distance(weighting=residual)"]


def report_difference(label, compute, device):
    """Print the greatest difference of `compute(device)` from the CPU. Return whether it passes."""
    difference = np.abs(compute(device) - compute("cpu")).max()
    passed = bool(difference < TOLERANCE)
    print(f"  {label:44}{difference:9.6f} bits{'' if passed else '  FAILED'}", flush=True)
    return passed


def compare_values(label, texts, model, predictors, device):
    def compute(device):
        return pw.score(texts, model, predictors, device=device, cache=False)[:, 3:].to_numpy()

    return report_difference(label, compute, device)


def compare_training(label, kind, source, directory, device, **options):
    """Compare the dev losses of three steps in float32. Devices draw different dropout masks."""

    def compute(device):
        output_directory = directory / f"{label} on {device}"
        pw.train(kind, source, output_directory, steps=3, device=device, **options)
        record = json.loads((output_directory / "training.json").read_bytes())
        return np.array([point["dev_loss"] for point in record["course"]["curve"]])

    def disable_dropout(trainer, network, *arguments, initialize=Trainer.__init__):
        network.register_forward_pre_hook(lambda module, inputs: inputs[:1])
        initialize(trainer, network, *arguments)

    with (
        mock.patch.object(running, "precision_for", lambda *_: "float32"),
        mock.patch.object(Trainer, "__init__", disable_dropout),
    ):
        return report_difference(f"{label}: dev loss", compute, device)


def compare_with_cpu(directory, device):
    """Return whether every path is within `TOLERANCE` of the CPU."""
    sentences = simulate_sentences(600, seed=2)[1]
    results, models = [], {}
    for name in (name for name in ARCHITECTURES if name.startswith("small")):
        model = pw.model(models.setdefault(name, write_random_model(name, directory, device)))
        predictors = DISTRIBUTION_PREDICTORS + ATTENTION_PREDICTORS * bool(model.shape)
        texts = sentences[:5] if model.kind == "masked" else [*sentences, " ".join(sentences)]
        results.append(compare_values(f"scoring {name}", texts, models[name], predictors, device))

    treebank = write_simulated_treebank(directory / "small.ptb", 5000)
    (text := directory / "small.txt").write_text("\n".join(sentences * 3), encoding="utf-8")
    fine_tuning = {"pretrained": models["small gpt2"], "batch": 512}
    for label, kind, source, options in [
        ("training grammar", "grammar", treebank, {"size": "tiny"}),
        ("training rnng", "rnng", treebank, {"size": "tiny"}),
        ("training transformer", "transformer", text, {"size": "tiny"}),
        ("fine-tuning grammar", "grammar", treebank, fine_tuning),
    ]:
        results.append(compare_training(label, kind, source, directory, device, **options))
        if kind != "transformer":
            predictors = ["surprisal", "stack_size"] + ["attention_entropy"] * (kind != "rnng")
            model, texts = directory / f"{label} on cpu", [" ".join(sentences[0].split()[:8])]
            results.append(compare_values(f"{label}: search", texts, model, predictors, device))
    return all(results)
