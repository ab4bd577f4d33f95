"""The speed of a grammar's search beside the published procedure, and of training.

    PERWORD_DATA=FOLDER python benchmarks/syntax.py search --model tg [--rnng rnng]
    PERWORD_DATA=FOLDER python benchmarks/syntax.py stories --model tg
    PERWORD_DATA=FOLDER python benchmarks/syntax.py training [--size paper]

The published procedure (Yoshida et al. 2025) searches with a fast track of 1 until a pool of
shifts is full, and then reads every prefix of every word's beam from scratch. Here it has every
advantage: it searches on perword's batched, incremental states, its prefixes are batched by length
on two threads, and it is spared the attention entropy itself.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
import torch
from training_operations import count_training_operations

import perword as pw
from perword.models.syntactic import beam, search
from perword.models.syntactic.hypotheses import NONE, find_indices
from perword.models.syntactic.networks import load_network
from perword.models.syntactic.sentences import divided
from perword.text import with_layout
from perword.text.passages import passages
from perword.training import running
from perword.training.folder import Folder
from perword.training.plan import checked_plan
from perword.training.processes import Processes

TREEBANKS = Path(os.environ["PERWORD_DATA"]) / "treebanks"
PREDICTORS = ["surprisal", "attention_entropy"]


def published_search(parser, active, subwords, beams):
    paths, finished = search.Paths.start_from(active), search.Finished(subwords, beams.word)
    pooled, fast_tracked = subwords.new_zeros(2, len(subwords))
    while True:
        legal = search.legal_moves(active, len(parser.config.labels))
        scores = parser.scores(active, subwords, legal)
        chosen = search.best(scores, active.sentence, beams.action)
        extra = search.best(scores[:, -1:], active.sentence, 1)[:, 0] & ~chosen[:, -1]
        rows = find_indices(chosen[:, -1] | extra)
        finished.add(active[rows], scores[rows, -1], paths[rows])
        pooled += active.sentence[rows].bincount(minlength=len(subwords))
        fast_tracked += active.sentence[extra].bincount(minlength=len(subwords))
        going = (pooled - fast_tracked < beams.action) & (pooled < beams.action + 5)
        rows, moves = (chosen[:, :-1] & going[active.sentence, None]).nonzero().unbind(1)
        if not len(rows):
            return finished.beam()
        active = parser.bracket(active[rows], moves, scores[rows, moves])
        paths = paths[rows].then(moves)


def published_prefixes(model, texts):
    """The actions of every hypothesis of every token's beam, by the published search."""
    reader, found = model.reader(), []
    config, sentences = reader.config, [divided(text, reader.actions) for text in texts]

    def work(batch):
        reading = reader.beam([sentences[index] for index in batch])
        prefixes = [([], []) for _ in batch]
        for token, (paths, _) in enumerate(reader.searched(reading, [texts[i] for i in batch])):
            prefixes = [tuple(map(list, prefixes[origin])) for origin in paths.origins.tolist()]
            for row, (actions, phrases) in enumerate(prefixes):
                for move in paths.moves[row][paths.moves[row] != NONE].tolist():
                    if move == reading.parser.close:
                        actions.append(config.first_closer + phrases.pop())
                    else:
                        actions.append(config.subwords + move)
                        phrases.append(move)
                actions += reading.sentences[reading.hypotheses.sentence[row]].subwords[token]
                found.append(np.array([*actions, 0]))  # The last word is read, to predict nothing.
            yield

    with mock.patch.object(beam, "search", published_search):
        reader.in_batches(work, dict(enumerate(sentences)), searches=True)
    return found


def rescore(model, prefixes):
    network, threads = load_network(model.checkpoint, model.syntax), torch.get_num_threads()
    prefixes, batches = sorted(prefixes, key=len, reverse=True), []
    while prefixes:
        count = max(1, 1024 // len(prefixes[0]))
        batches.append(prefixes[:count])
        del prefixes[:count]
    with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        list(pool.map(network, batches))
    torch.set_num_threads(threads)


def timed(label, work):
    start = time.perf_counter()
    result = work()
    print(f"{label:56} {(seconds := time.perf_counter() - start):7.1f} s", flush=True)
    return seconds, result


def compare_searches(options):
    words = pw.load("natural-stories", readings=False).words
    words = words.filter(pl.struct("text", "sentence").rank("dense") % options.every == 0)
    words = words.select("word", text=pl.struct("text", "sentence").rank("dense"), sentence=1)
    words = pw.load(words).words
    texts = passages(with_layout(words, "en"), "sentence")[0]
    print(f"{len(texts)} sentences, {len(words):,} words")
    model = pw.model(options.model)
    pw.score(["Warm up."], model, PREDICTORS, cache=False)
    ours, scored = timed("perword", lambda: pw.score(words, model, PREDICTORS, cache=False))
    searching, prefixes = timed("Published search", lambda: published_prefixes(model, texts))
    rescoring, _ = timed("Rescoring its prefixes", lambda: rescore(model, prefixes))
    print(f"perword is {(searching + rescoring) / ours:.1f} times as fast on the same weights")
    narrow = pw.model(options.model, fast_track=1)
    seconds, paper = timed(
        "perword --fast-track 1", lambda: pw.score(words, narrow, PREDICTORS, cache=False)
    )
    print(f"and {(searching + rescoring) / seconds:.1f} times with a fast track of 1")
    print(f"Bits per word: {scored['surprisal'].mean():.3f}, and {paper['surprisal'].mean():.3f}")
    if options.rnng:
        rnng = pw.model(options.rnng)
        seconds, _ = timed("Published search, by the RNNG", lambda: published_prefixes(rnng, texts))
        print(f"perword is {(seconds + rescoring) / ours:.1f} times as fast as with the RNNG")


def read_stories(options):
    asked = [part for name in PREDICTORS for part in ("-p", name)]
    command = [sys.executable, "-m", "perword", "score", "natural-stories", *asked]
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PERWORD_CACHE": options.cache or cache}
        command += ["--model", options.model, "-o", f"{cache}/scored.csv"]
        timed("Natural Stories", lambda: subprocess.run(command, env=environment, check=True))


def measure_training(options):
    plan = checked_plan("grammar", sorted(TREEBANKS.glob("[dgm]*.[ta][rl]*")), size=options.size)
    with tempfile.TemporaryDirectory() as path:
        folder, processes = Folder(Path(path)), Processes(None)
        recipe = running.recipe_for(plan, folder.model)
        folder.claim(plan.describe())
        running.prepare(plan, folder, recipe, processes.device)
        trainer = running.trainer_for(plan, folder, recipe, processes)
        batches = trainer.training.shuffled_batches(trainer.part_size, 0)
        steps = [
            list(itertools.islice(batches, plan.size.parts)) for _ in range(options.steps * 4 // 3)
        ]
        for step in steps[options.steps :]:
            trainer.step(step)
        steps = steps[: options.steps]
        seconds, _ = timed(f"{len(steps)} steps", lambda: [trainer.step(step) for step in steps])
        config, dtype = trainer.network.config, trainer.optimiser.working.dtype
        read = [ids for step in steps for rows in step for ids in trainer.training.read(rows)]

    tokens, achieved = sum(map(len, read)), count_training_operations(read, config) / seconds
    print(f"{tokens / seconds:,.0f} tokens a second in {dtype}: {achieved / 1e9:.0f} GFLOP/s")
    for kind in {dtype, torch.float32}:
        square = torch.ones(2048, 2048, dtype=kind, device=processes.device)
        times = timeit.repeat(lambda square=square: (square @ square.T)[0, 0].item(), number=1)
        rate = 2 * 2048**3 / min(times)
        print(
            f"{achieved / rate:.0%} of the {rate / 1e9:.0f} GFLOP/s of one large product in {kind}"
        )


if __name__ == "__main__":
    benchmarks = {"search": compare_searches, "stories": read_stories, "training": measure_training}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--model", help="a folder from perword train grammar")
    parser.add_argument("--rnng", help="a folder from perword train rnng")
    parser.add_argument("--every", type=int, default=12, help="search every nth sentence")
    parser.add_argument("--cache", help="an empty folder, to keep the stories' values in")
    parser.add_argument("--size", default="small")
    parser.add_argument("--steps", type=int, default=60)
    arguments = parser.parse_args()
    benchmarks[arguments.benchmark](arguments)
