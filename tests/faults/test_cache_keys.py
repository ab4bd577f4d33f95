"""By mutation: after any change, a cached result equals one that is computed afresh."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

import perword as pw
from perword.cache import keys
from perword.predictors.probability import Surprisal

MODEL = "EleutherAI/pythia-14m"
TEXTS = ["The “old” man saw a dog. It barked at him for a long time."]
MUTATIONS = [
    {"source": ["The old man saw a cat."]},
    {"model": "distilgpt2"},
    {"predictors": "surprisal(correction=False)"},
    {"predictors": "surprisal=entropy"},
    {"context": "sentence"},
    {"context_words": 1},
    {"verbatim": True},
    {"window": 8},
    {"window": 8, "overlap": 2},
    {"window": 8, "restart_windows": True},
    {"dtype": "bfloat16"},
]


def test_no_option_gets_another_options_values():
    results = []
    for mutation in [{}, *MUTATIONS]:
        options = {"source": TEXTS, "model": MODEL} | mutation
        results.append(pw.score(**options).write_csv())
        assert results[-1] == pw.score(**options, cache=False).write_csv()
    assert len(set(results)) == len(results)


def test_a_subclass_gets_its_own_values():
    exponent = 2

    @dataclass(frozen=True)
    class Raised(Surprisal):
        def compute(self, scores, model):
            return super().compute(scores, model) ** exponent

    def score(predictor):
        return pw.score(TEXTS, MODEL, [predictor])["surprisal"].to_numpy()

    squared, plain = score(Raised()), score(Surprisal())
    exponent = 3
    assert squared == pytest.approx(plain**2)
    assert score(Raised()) == pytest.approx(plain**3)


def test_a_changed_card_is_not_served_from_the_cache():
    def get_effect():
        return pw.run("stale_card/study.toml").results.filter(statistic="effect")["value"].item()

    assert get_effect() == pytest.approx(2.18, abs=0.01)
    card = Path("stale_card/card.toml")
    card.write_bytes(card.read_bytes().replace(b"raw_ms", b"clean_ms"))
    assert get_effect() == pytest.approx(44.08, abs=0.01)


def test_every_source_file_is_in_the_key(tmp_path, monkeypatch):
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(keys._PACKAGE, tmp_path / "perword", ignore=ignored)
    monkeypatch.setattr(keys, "_PACKAGE", package)
    monkeypatch.setattr(keys, "_list_library_versions", list)
    digests, files = set(), [path for path in package.rglob("*") if path.is_file()]
    for path in files:
        path.write_bytes(b"#")
        digests.add(keys._digest_software.__wrapped__())
    assert len(digests) == len(files)


def test_the_libraries_versions_are_in_the_key():
    names = {name.partition("-")[0] for name in keys._list_library_versions()}
    assert names >= {"torch", "polars", "wordfreq", "tokenizers"}


def test_the_kernel_is_recorded_and_can_be_chosen(monkeypatch):
    monkeypatch.setenv("PERWORD_KERNEL", "default")
    record = pw.load(TEXTS, model=MODEL).annotate("surprisal").records["surprisal"]
    expected = {"cpu_kernel": "default", "start_token": "<|endoftext|>", "window_size": 2048}
    assert {name: record[name] for name in expected} == expected
