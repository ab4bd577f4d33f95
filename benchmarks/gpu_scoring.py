"""Scoring on a GPU beside minicons and a tuned transformers loop, for `gpu.py`.

Each clock runs from strings to values on the host, once the model is loaded and warm. The peers
get sorted texts and their best batch size, and skip the whitespace correction.
"""

import contextlib
import gc
import importlib.util
import itertools
import math
import time

import numpy as np
import torch
import torch.nn.functional as F
import transformers
from gpu_inputs import get_loader

import perword as pw
from perword.models import language_model

TOKEN_BUDGETS = (4096, 8192, 16_384, 32_768, 65_536)
EXTRA_PREDICTORS = ["surprisal", "entropy", "renyi=entropy(alpha=0.5)", "attention_entropy"]
# The dtype of each peer's weights, and its precision of float32 products.
PEER_PRECISIONS = {
    "float32": (torch.float32, "highest"),
    "TF32": (torch.float32, "high"),
    "bfloat16": (torch.bfloat16, "highest"),
}


def release_memory():
    language_model._reader.cache_clear()
    gc.collect()
    torch.cuda.empty_cache()


def measure_best_time(function, min_seconds=0.5):
    """Return the best time of as many calls as fill `min_seconds`, and the last result."""
    times = []
    while sum(times) < min_seconds:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def measure_at_best_budget(score):
    """Time `score(token_budget)` at growing budgets, until it gains less than 2%."""
    trials = []
    with contextlib.suppress(torch.OutOfMemoryError):
        for budget in TOKEN_BUDGETS:
            trials.append((*measure_best_time(lambda budget=budget: score(budget)), budget))
            if len(trials) > 1 and trials[-1][0] > 0.98 * trials[-2][0]:
                break
    return min(trials, key=lambda trial: trial[0])


def split_by_budget(lengths, token_budget):
    """Return batches of indices, longest first, each of at most `token_budget` padded tokens."""
    order, batches = np.argsort(lengths)[::-1].tolist(), []
    while order:
        count = max(1, token_budget // lengths[order[0]])
        batches.append(order[:count])
        del order[:count]
    return batches


class PlainLoop:
    """Right padding needs no mask, so attention runs on its fused causal kernel."""

    def __init__(self, network, tokenizer):
        self.network, self.tokenizer = network, tokenizer.backend_tokenizer
        self.start = tokenizer.bos_token_id
        pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
        self.starts_word = np.array([piece[0] in "Ġ▁" for piece in pieces])

    @torch.inference_mode()
    def __call__(self, texts, token_budget):
        """Return each word's uncorrected surprisal in bits."""
        encodings = self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        sequences = [encoding.ids for encoding in encodings]
        lengths = np.array([len(ids) for ids in sequences])
        flat = np.fromiter(itertools.chain.from_iterable(sequences), np.int64)
        offsets, pending = np.cumsum(lengths) - lengths, []
        for batch in split_by_budget(lengths, token_budget):
            columns = np.arange(lengths[batch[0]])
            is_real = columns < lengths[batch, None]
            indices = (offsets[batch, None] + columns) * is_real
            targets = torch.from_numpy(flat[indices])
            if self.network.device.type == "cuda":
                targets = targets.pin_memory().to(self.network.device, non_blocking=True)
            inputs = F.pad(targets[:, :-1], (1, 0), value=self.start)
            logits = self.network(inputs, use_cache=False).logits
            log_probs = logits.log_softmax(-1, dtype=torch.float32).gather(2, targets[..., None])
            pending.append((indices[is_real], is_real, log_probs[..., 0]))
        bits = np.empty(len(flat))
        for indices, is_real, log_probs in pending:
            bits[indices] = log_probs.cpu().numpy()[is_real] / -math.log(2)
        starts_word = self.starts_word[flat]
        starts_word[offsets] = True
        return np.add.reduceat(bits, np.flatnonzero(starts_word))


def load_peers(name, dtype, device):
    """Return the peers by name, as functions that take texts and give a function of the budget."""
    config = transformers.AutoConfig.from_pretrained(name)
    network = get_loader(config).from_pretrained(name, dtype=dtype, device_map=device).eval()
    network.config.use_cache = False
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    masked, peers = config.model_type == "roberta", {}
    if not masked:
        loop = PlainLoop(network, tokenizer)
        peers["transformers"] = lambda texts: lambda budget: loop(texts, budget)
    if importlib.util.find_spec("minicons"):
        from minicons import scorer

        tokenizer.batch_encode_plus = tokenizer.__call__  # transformers 5 removed this name.
        scorer_class = scorer.MaskedLMScorer if masked else scorer.IncrementalLMScorer
        minicons = scorer_class(network, device, tokenizer=tokenizer)
        options = {"PLL_metric": "within_word_l2r"} if masked else {"bos_token": True}

        def prepare_minicons(texts):
            lengths = [len(ids) ** (1 + masked) for ids in tokenizer(texts).input_ids]

            def score(budget):
                for batch in split_by_budget(lengths, budget):
                    minicons.token_score([texts[index] for index in batch], True, **options)

            return score

        peers["minicons"] = prepare_minicons
    return peers


def measure_peers(name, workloads, precision, device):
    """Yield each workload's name, a peer's name, its time, its values and its budget."""
    dtype, matmul_precision = PEER_PRECISIONS[precision]
    peers = load_peers(name, dtype, device)
    torch.set_float32_matmul_precision(matmul_precision)
    try:
        for peer, prepare in peers.items():
            if peer == "minicons" and precision == "TF32":
                continue
            for workload, texts in workloads.items():
                prepare(texts[:4])(TOKEN_BUDGETS[0])
                yield workload, peer, *measure_at_best_budget(prepare(texts))
    finally:
        torch.set_float32_matmul_precision("highest")


def measure_perword(name, workloads, dtype, device):
    """Yield each workload's name, a label, the time, the values and a remark."""
    torch.cuda.reset_peak_memory_stats()
    start, model = time.perf_counter(), pw.model(name, dtype=dtype, device=device)
    pw.score(["The first call loads the model."], model, cache=False)
    print(f"  perword opens and loads it for {dtype} in {time.perf_counter() - start:.1f} s")
    for workload, texts in workloads.items():

        def score(predictors, texts=texts):
            return pw.score(texts, model, predictors, language="en", cache=False)

        values = score(["surprisal(correction=False)"])["surprisal"].to_numpy()
        seconds, _ = measure_best_time(lambda: score(["surprisal"]))
        peak = f"{torch.cuda.max_memory_reserved() / 1e9:.1f} GB reserved"
        yield workload, "perword", seconds, values, peak
        if model.kind == "causal" and dtype == "float32":
            seconds, _ = measure_best_time(lambda: score(EXTRA_PREDICTORS))
            yield workload, "+ 3 entropies", seconds, None, ""
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()


def compare_scoring(name, workloads, device, precisions=tuple(PEER_PRECISIONS)):
    """Print each tool's time on each workload, and its greatest error in bits."""
    rows = {workload: {} for workload in workloads}
    for precision in precisions:
        tools = [measure_peers] + [measure_perword] * (precision != "TF32")
        for measure in tools:
            release_memory()
            try:
                for workload, tool, *result in measure(name, workloads, precision, device):
                    rows[workload][precision, tool] = result
            except torch.OutOfMemoryError:
                print(f"  The peers do not fit in memory in {precision}.")
    for workload, results in rows.items():
        texts = workloads[workload]
        print(f"  {workload}: {len(texts):,} texts, {sum(len(t.split()) for t in texts):,} words")
        _, expected, _ = results.get(("float32", "transformers"), [None] * 3)
        for (precision, tool), (seconds, values, remark) in results.items():
            line = f"    {precision:9}{tool:14}{seconds:8.3f} s"
            if values is not None and expected is not None and values is not expected:
                line += f"  error {np.abs(values - expected).max():.5f} bits"
            peer_times = [
                results[precision, peer][0]
                for peer in ("transformers", "minicons")
                if (precision, peer) in results
            ]
            if tool == "perword" and peer_times:
                line += f"  {min(peer_times) / seconds:.2f}x the fastest peer"
            budget = f"{remark:,} tokens a batch" if isinstance(remark, int) else remark
            print(f"{line}  {budget}", flush=True)
    release_memory()
