"""Check a CUDA GPU against the CPU, and time scoring, training and search on it.

    python benchmarks/gpu.py [SECTION ...] [--model NAME] [--corpora]

It needs no network and no corpus: models have random weights, and texts and trees are simulated.
minicons is timed too if it is installed. Up to 20 GB go to the temporary directory. The exit status
is 1 if the GPU disagrees with the CPU.
"""

import argparse
import logging
import os
import sys
import tempfile
import time
from pathlib import Path

import torch
import transformers
from gpu_agreement import compare_with_cpu
from gpu_grammar import measure_search, measure_training
from gpu_inputs import (
    simulate_sentences,
    simulate_stories,
    write_random_model,
    write_simulated_treebank,
)
from gpu_scoring import compare_scoring, release_memory

import perword as pw

DEVICE = "cuda:0"
# The GPU memory that each section needs, in GB.
SECTIONS = {"agreement": 2, "gpt2": 6, "7b": 36, "masked": 4, "grammar": 36}


def build_workloads(*word_counts):
    workloads = {}
    for count in word_counts:
        workloads[f"sentences, {count // 1000}k"] = simulate_sentences(count, seed=3)[1]
        workloads[f"stories, {count // 1000}k"] = simulate_stories(count, seed=3)
    return workloads


def run_section(section, directory, options):
    """Return False if the section finds a wrong value."""
    if section == "agreement":
        return compare_with_cpu(directory, DEVICE)
    if section == "gpt2":
        model = options.model or write_random_model("gpt2", directory, DEVICE)
        compare_scoring(model, build_workloads(10_000, 100_000), DEVICE)
    elif section == "7b":
        model = write_random_model("7b", directory, DEVICE)
        compare_scoring(model, build_workloads(10_000), DEVICE)
    elif section == "masked":
        model = write_random_model("roberta", directory, DEVICE)
        workloads = {"sentences": simulate_sentences(2500, seed=3)[1]}
        compare_scoring(model, workloads, DEVICE, ["float32"])
    else:
        if options.corpora:
            treebanks = sorted(Path(os.environ["PERWORD_DATA"], "treebanks").glob("*.[ta][rl]*.gz"))
            source = pw.load("natural-stories", readings=False)
        else:
            treebanks = write_simulated_treebank(directory / "trees.ptb", 500_000)
            source = simulate_sentences(10_000, seed=3)[1]
        measure_training(treebanks, directory / "grammar", options.tokens, DEVICE)
        release_memory()
        measure_search(source, directory / "grammar", DEVICE)
    return True


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", default=list(SECTIONS), help=" ".join(SECTIONS))
    parser.add_argument("--model", help="a causal model to time in place of the random GPT-2")
    parser.add_argument(
        "--corpora",
        action="store_true",
        help="train on the treebanks in PERWORD_DATA, and search Natural Stories",
    )
    parser.add_argument("--tokens", type=int, default=8_000_000, help="the length of training")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"unknown sections {sorted(unknown)}; choose from {list(SECTIONS)}")
    if not torch.cuda.is_available():
        parser.error("PyTorch finds no CUDA GPU")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("perword").addFilter(lambda record: "Note" in str(record.msg))
    card = torch.cuda.get_device_properties(DEVICE)
    print(
        f"{card.name}, {card.total_memory / 1e9:.0f} GB; {os.cpu_count()} CPU cores; "
        f"PyTorch {torch.__version__}, transformers {transformers.__version__}"
    )
    results = []
    for section in options.sections:
        if card.total_memory < SECTIONS[section] * 1e9:
            print(f"\n{section}: skipped, as it needs {SECTIONS[section]} GB")
            continue
        print(f"\n{section}", flush=True)
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as directory:
            results.append(run_section(section, Path(directory), options))
            release_memory()
        print(f"  ({time.perf_counter() - start:.0f} s)", flush=True)
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
