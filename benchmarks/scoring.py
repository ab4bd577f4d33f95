"""Times perword beside minicons, surprisal and wordsprobability: uncached, float32, on the CPU.

    PERWORD_DATA=corpora python benchmarks/scoring.py [--model gpt2] [WORKLOAD ...]

Each tool runs in a fresh process, and the clock starts once its model is loaded. The peers get
sorted texts and their best batch size, and compute only surprisal; perword also computes Shannon
and Rényi entropy. Tools take turns for `--rounds` rounds, and each keeps its best time.
"""

import argparse
import json
import os
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np
import polars as pl

import perword as pw
from perword.tables import read_table
from perword.text import with_layout
from perword.text.passages import Passage

PEERS = ("minicons", "surprisal", "wordsprobability")
USUAL = ["surprisal", "entropy", "renyi=entropy(alpha=0.5)"]


def natural_stories(*unit):
    words = with_layout(pw.load("natural-stories", readings=False).words).sort("text", "position")
    return words.group_by(unit, maintain_order=True).agg(pl.col("word").str.join(" "))["word"]


def factorial():
    files = sorted(Path(os.environ["PERWORD_DATA"], "sap", "items").glob("*.pivot.csv"))
    return pl.concat(read_table(file)["Sentence"] for file in files if "filler" not in file.name)


def continuations():
    context = " ".join(natural_stories("text")[0].split()[:200])
    endings = natural_stories("text", "sentence").tail(40)
    return [f"{context} {' '.join(ending.split()[:5])}" for ending in endings]


WORKLOADS = {
    "sentences": lambda: natural_stories("text", "sentence"),
    "stories": lambda: natural_stories("text"),
    "factorial": factorial,
    "continuations": continuations,
}


def run(job):
    """The tool's result, or its last words if it could not do the job."""
    script = Path(__file__).with_name("scoring_tools.py")
    done = subprocess.run(
        [sys.executable, script], input=json.dumps(job), capture_output=True, text=True
    )
    if done.returncode:
        return {"failed": done.stderr.strip().splitlines()[-1][:70]}
    return json.loads(done.stdout.splitlines()[-1])


def race(jobs, rounds):
    best = {}
    for _ in range(rounds):
        for name, job in jobs.items():
            if "failed" in best.get(name, {}):
                continue
            result = run(job | {"size": best.get(name, {}).get("size")})
            if name not in best or result["seconds"] < best[name]["seconds"]:
                best[name] = result
    return best


def dense_operations(model, texts):
    """The floating-point operations of the dense layers, at the positions that are computed."""
    from perword.models import devices
    from perword.models.prefix_tree import PrefixTree, batches, windows

    reader = pw.model(model, device="cpu").causal_reader()
    network = reader.network
    encoded = reader.subwords.encode([Passage([text]) for text in texts])
    sequences = [np.concatenate([reader.start, passage.ids]) for passage in encoded]
    every = [window for ids in sequences for window in windows(ids, 0, 0, reader.window)]
    trees = [PrefixTree(batch) for batch in batches(every, devices.batch_budget(reader.device))]
    layers = [[b.qkv, b.output, b.gate, b.up, b.down] for b in network.blocks]
    sizes = [[layer.weight.numel() for layer in block if layer] for block in layers]
    # The rest of the last block, and the output layer, are not needed for mere context.
    late = sum(sizes[-1][1:]) + sum(layer.weight.numel() for layer in network.head)
    early = sum(map(sum, sizes[:-1])) + sizes[-1][0]
    return 2 * sum(early * len(tree) + late * len(tree.wanted) for tree in trees)


def measure_matmul_rate(packed, row_count=1024, width=2048):
    """The best rate seen, in floating-point operations a second."""
    import torch

    from perword.models.linear import Linear

    inputs, layer = torch.ones(row_count, width), Linear(torch.ones(width, width), pack=packed)
    return 2 * row_count * width**2 / min(timeit.repeat(lambda: layer(inputs), number=1, repeat=20))


def best_matmul_rate():
    from perword.models.linear import uses_onednn

    default = measure_matmul_rate(packed=False)
    packed = measure_matmul_rate(packed=True) if uses_onednn() else 0
    print(f"matmul: default {default / 1e9:.0f} GFLOP/s, oneDNN {packed / 1e9:.0f} GFLOP/s")
    return max(default, packed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=" ".join(WORKLOADS))
    parser.add_argument("--model", default="gpt2")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--peers", nargs="*", default=PEERS)
    parser.add_argument("--attention", action="store_true", help="time the extra predictors")
    options = parser.parse_args()
    rate = best_matmul_rate()
    for workload in options.workloads:
        texts = list(WORKLOADS[workload]())
        job = {"model": options.model, "texts": texts, "tool": "perword", "predictors": USUAL}
        jobs = {"perword": job} | {peer: job | {"tool": peer} for peer in options.peers}
        if options.attention:
            jobs["surprisal alone"] = job | {"predictors": ["surprisal"]}
            jobs["with attention"] = job | {"predictors": [*USUAL, "attention_entropy"]}
        results = race(jobs, options.rounds)
        words = sum(len(text.split()) for text in texts)
        print(f"\n{options.model}, {workload}: {len(texts):,} texts, {words:,} words")
        for name, result in results.items():
            line = result.get("failed") or (
                "{seconds:6.2f} s after {ready:4.1f} s to start, {peak:.2f} GB, {size} texts a call"
            ).format(**result)
            print(f"  {name:17}{line}")
        times = {name: result["seconds"] for name, result in results.items() if "seconds" in result}
        if peers := [times[peer] for peer in options.peers if peer in times]:
            print(f"  {min(peers) / times['perword']:.2f}x the fastest peer")
        share = dense_operations(options.model, texts) / times["perword"] / rate
        print(f"  {share:.0%} of the matmul rate, counting only the dense layers", flush=True)
        if options.attention:
            ratio = times["with attention"] / times["surprisal alone"]
            print(f"  entropies and attention entropy too: {ratio:.2f}x surprisal alone")


if __name__ == "__main__":
    main()
