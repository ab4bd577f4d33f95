import numpy as np
import polars as pl

import perword as pw
from perword.report.shading import MOST_WORDS, shading


def test_a_long_corpus_shows_its_first_texts_whole():
    texts, size = [f"text {n}" for n in range(40, 0, -1)], 100
    random = np.random.default_rng(0)
    words = pl.DataFrame({"text": np.repeat(texts, size), "position": [*range(1, size + 1)] * 40})
    rows = words.with_columns(word=pl.lit("a"), x=random.random(4000), rt=random.random(4000))
    shown = shading(pw.fit(rows, "rt ~ x").analysis).texts
    assert {text: len(own) for text, own in shown.items()} == dict.fromkeys(
        texts[: MOST_WORDS // size], size
    )
