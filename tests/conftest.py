import os
import random
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def empty_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PERWORD_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(autouse=True)
def no_corpus_downloads(monkeypatch):
    monkeypatch.setenv("PERWORD_OFFLINE", "1")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora. A test that asks for it is skipped without one."""
    folder = os.environ.get("PERWORD_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PERWORD_DATA does not name a folder of corpora")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def inputs():
    """Awkward but ordinary input files, with the right results in expected.csv."""
    return Path(__file__).parent / "inputs"


@pytest.fixture(scope="session")
def simulated_trees(tmp_path_factory):
    """A file of trees from a toy grammar with the labels NP, S and VP."""
    choose = random.Random(0).choice

    def noun_phrase(depth):
        phrase = f"(NP (DT {choose(['the', 'a'])}) (NN {choose(['dog', 'cat', 'zebra-finch'])}))"
        if depth < 2 and choose([0, 0, 1]):
            return f"(NP {phrase} (IN near) {noun_phrase(depth + 1)})"
        return phrase

    def clause(depth):
        rest = choose(["(VBD slept)", f"(VBD chased) {noun_phrase(0)}"])
        if depth < 2 and choose([0, 0, 1]):
            rest = f"(VBD said) {clause(depth + 1)}"
        return f"(S {noun_phrase(0)} (VP {rest}){' (. .)' * (depth == 0)})"

    path = tmp_path_factory.mktemp("simulated") / "toy.ptb"
    path.write_text("".join(f"(ROOT {clause(0)})\n" for _ in range(300)))
    return path
