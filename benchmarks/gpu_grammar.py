"""Training the 252M grammar on a GPU, and then searching with it, for `gpu.py`."""

import json
import statistics
import time
from unittest import mock

import torch
from training_operations import count_training_operations

import perword as pw
from perword.models.syntactic.memory import Pool
from perword.training.loop import Trainer
from perword.training.sizes import SIZES

WARM_UP_STEPS = 5


def measure_matmul_rate(device, size=8192):
    """Return the median operations a second of a large bfloat16 product of random matrices."""
    left, right = torch.randn(2, size, size, device=device, dtype=torch.bfloat16)
    times = []
    for _ in range(20):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        left @ right.T
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 1000)
    return 2 * size**3 / statistics.median(times[5:])


def measure_training(treebanks, output_directory, token_count, device):
    """Train at the `large` size. Checkpoints are skipped, but one is timed."""
    matmul_rate, steps, save_times = measure_matmul_rate(device), [], []

    def time_step(trainer, batches, step=Trainer.step):
        start = time.perf_counter()
        step(trainer, batches)
        torch.cuda.synchronize(device)
        seconds = time.perf_counter() - start
        steps.append((seconds, [trainer.training.read(rows) for rows in batches]))

    def save_once(trainer, file, save=Trainer._save):
        if not save_times:
            start = time.perf_counter()
            save(trainer, file)
            save_times.append(time.perf_counter() - start)

    torch.cuda.reset_peak_memory_stats(device)
    with (
        mock.patch.object(Trainer, "step", time_step),
        mock.patch.object(Trainer, "_save", save_once),
    ):
        model = pw.train(
            "grammar", treebanks, output_directory, size="large", tokens=token_count, device=device
        )
    times, batches = zip(*steps[WARM_UP_STEPS:], strict=True)
    sequences = [sequence for step in batches for batch in step for sequence in batch]
    rate = count_training_operations(sequences, model.syntax) / sum(times)
    token_rate = sum(map(len, sequences)) / sum(times)
    record = json.loads((output_directory / "training.json").read_bytes())
    dev_loss = min(point["dev_loss"] for point in record["course"]["curve"])
    minutes = SIZES["grammar"]["large"].tokens / token_rate / 60
    print(
        f"  {record['parameters']:,} parameters, {len(steps)} steps in {record['dtype']}, to a dev "
        f"loss of {dev_loss:.2f} bits a token\n"
        f"  {token_rate:,.0f} tokens a second, {rate / 1e12:.0f} TFLOP/s: {rate / matmul_rate:.1%} "
        f"of the {matmul_rate / 1e12:.0f} TFLOP/s of a large bfloat16 product\n"
        f"  {torch.cuda.max_memory_allocated(device) / 1e9:.1f} GB allocated; a checkpoint takes "
        f"{save_times[0]:.1f} s; the steps of a whole run would take {minutes:.0f} minutes",
        flush=True,
    )


def measure_search(source, model_directory, device):
    """Score surprisal and attention entropy with the default beams, loading included."""
    entry_counts = []

    def count_entries(pool, count, add=Pool.add):
        entry_counts.append(count)
        return add(pool, count)

    torch.cuda.reset_peak_memory_stats(device)
    start, predictors = time.perf_counter(), ["surprisal", "attention_entropy"]
    with mock.patch.object(Pool, "add", count_entries):
        scored = pw.score(source, model_directory, predictors, device=device, cache=False)
    print(
        f"  {len(scored):,} words in {time.perf_counter() - start:.1f} s, with "
        f"{sum(entry_counts) / len(scored):.0f} positions read for each, and "
        f"{scored['surprisal'].mean():.2f} bits a word; "
        f"{torch.cuda.max_memory_allocated(device) / 1e9:.1f} GB allocated",
        flush=True,
    )
