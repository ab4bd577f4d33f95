"""Simulated inputs of every kind that a command reads.

python benchmarks/command_inputs.py FOLDER SIZE SEED

Words are drawn by their English frequency, and trees are random.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from command_rows import SIZES
from wordfreq import top_n_list, word_frequency

VOCABULARY = [word for word in top_n_list("en", 20_000) if word.isascii() and word.isalpha()]
FREQUENCIES = np.array([word_frequency(word, "en") for word in VOCABULARY])
ITEM_WORDS, CRITICAL = 12, 6
IBEX_COLUMNS = (
    "Time results were received|MD5 hash of participant's IP address|Controller name|Item number|"
    "Element number|Type|Group|Word number|Word|Reading time|Newline?|Sentence (or sentence MD5)"
)
STUDY = """format = 1
title = "A grid on simulated readers"

[corpora.simulated]
source = "readings.csv"

[analyses.spillover]
grid.lag = [0, 1, 2, 3]
grid.form = ["surprisal", "log(surprisal)", "I(surprisal^2)"]
formula = "rt ~ lag(length, 0:3) + lag(log_frequency, 0:3)"
add = "lag({form}, {lag})"
"""


def draw_words(random, count):
    drawn = random.choice(len(VOCABULARY), count, p=FREQUENCIES / FREQUENCIES.sum())
    return pl.DataFrame(
        {
            "word": pl.Series(VOCABULARY).gather(drawn),
            "surprisal": -np.log2(FREQUENCIES[drawn]) * random.gamma(8, 0.1, count),
        }
    )


def draw_texts(random, count, text_words):
    """A row per word, in sentences of about 17 words."""
    row, word = pl.int_range(pl.len()), pl.col("word")
    words = draw_words(random, count).with_columns(
        text=row // text_words + 1, position=row % text_words + 1
    )
    lengths = np.cumsum(random.integers(6, 29, count))
    last = row.is_in(lengths) | (pl.col("position") == text_words) | (row == count - 1)
    first = last.shift(fill_value=True)
    word = pl.when(first).then(word.str.to_titlecase()).otherwise(word)
    word = pl.when(last).then(word + ".").otherwise(word)
    return words.with_columns(word=word, sentence=first.cum_sum())


def joined(words, unit):
    return words.group_by(unit, maintain_order=True).agg(pl.col("word").str.join(" "))["word"]


def tree(random, tokens, label="S"):
    if len(tokens) <= 3:
        return f"({label} {' '.join(f'(NN {token})' for token in tokens)})"
    cut = random.integers(1, len(tokens))
    return f"({label} {tree(random, tokens[:cut], 'NP')} {tree(random, tokens[cut:], 'VP')})"


def dependencies(random, tokens):
    heads = [0, *(random.integers(1, index + 1) for index in range(1, len(tokens)))]
    return "".join(
        f"{index}\t{token}\t_\tNOUN\tNN\t_\t{head}\t{'dep' if head else 'root'}\t_\t_\n"
        for index, (token, head) in enumerate(zip(tokens, heads, strict=True), 1)
    )


def read_by(random, words, readers):
    """Every reader's time on every word. Words and readers both differ at random."""
    cost = 0.006 * (pl.col("surprisal") + pl.col("surprisal").shift(fill_value=0))
    words = words.with_columns(cost=cost + random.normal(0, 0.05, len(words)))
    people = {
        "participant": [f"p{number}" for number in range(readers)],
        "pace": random.normal(5.6, 0.2, readers),
        "slope": random.normal(0, 0.003, readers),
    }
    rows = pl.DataFrame(people).join(words, how="cross")
    mean = pl.col("pace") + pl.col("cost") + pl.col("slope") * pl.col("surprisal")
    rt = (mean + random.normal(0, 0.3, len(rows))).exp().cast(pl.Int64)
    return rows.with_columns(rt=rt).drop("pace", "slope", "cost")


def fixations(random, readings):
    """Each word is fixated up to twice, and one fixation in ten goes back."""
    counts = random.choice(3, len(readings), p=[0.25, 0.5, 0.25])
    rows = readings[np.repeat(np.arange(len(readings)), counts)]
    back = random.integers(1, 5, len(rows)) * (random.random(len(rows)) < 0.1)
    position = (pl.col("position") - back).clip(1)
    return rows.select("participant", "text", position=position, duration="rt")


def experiment(random, items, readers):
    """The stimuli and readings of a Latin square, with as many fillers as items."""
    row, condition = pl.int_range(pl.len()), pl.col("condition")
    words = draw_words(random, 2 * items * ITEM_WORDS).with_columns(
        item=row // ITEM_WORDS + 1, position=row % ITEM_WORDS + 1, critical=CRITICAL
    )
    targets, fillers = words.head(len(words) // 2), words.tail(len(words) // 2)
    cue = pl.when(pl.col("position") == 3).then(pl.lit("that")).otherwise("word")
    harder = pl.col("surprisal") + 4 * (pl.col("position") == CRITICAL)
    versions = [
        targets.with_columns(condition=pl.lit("ambiguous"), surprisal=harder),
        targets.with_columns(condition=pl.lit("unambiguous"), word=cue),
        fillers.with_columns(condition=pl.lit("filler")),
    ]
    stimuli = pl.concat(versions).with_columns(text=pl.format("{}_{}", "item", "condition"))
    reader = pl.col("participant").str.slice(1).cast(pl.Int64)
    listed = ((pl.col("item") + reader) % 2 == 0) == (condition == "ambiguous")
    return stimuli, read_by(random, stimuli, readers).filter(listed | (condition == "filler"))


def ibex(readings):
    """As Ibex writes it, with the columns named before each participant's rows."""
    names = "".join(f"# {i}. {name}.\n" for i, name in enumerate(IBEX_COLUMNS.split("|"), 1))
    head = f"#\n# Results on a day\n#\n# Columns below this comment are as follows:\n{names}"
    sentence = pl.col("word").str.join(" ").over("participant", "text")
    fields = "participant", "item", "text", "position", "word", "rt", sentence
    line = pl.format("1700000000,{},DashedSentence,{},0,{},NULL,{},{},{},false,{}\n", *fields)
    sessions = readings.with_columns(line=line).group_by("participant", maintain_order=True)
    return "".join(head + lines for lines in sessions.agg(pl.col("line").str.join())["line"])


def write(folder, size, seed):
    random = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)

    def save(name, lines):
        (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    words = draw_texts(random, size.words, 250)
    words.write_excel(folder / "words.xlsx")
    sentences = joined(words, "sentence")
    tokens = [sentence.replace(".", " .").split() for sentence in sentences]
    save("texts.txt", joined(words, "text"))
    save("book.txt", [" ".join(sentences)])
    save("texts.ptb", (tree(random, sentence) for sentence in tokens))
    save("texts.conllu", (dependencies(random, sentence) for sentence in tokens))
    save("prompts.txt", (" ".join(sentence[:-2]) for sentence in tokens[: size.sentences]))
    save("sentences.txt", sentences[: size.sentences])
    save("study.toml", [STUDY])

    read = draw_texts(random, size.words_read, 250).drop("sentence")
    readings = read_by(random, read, size.readers)
    readings.write_csv(folder / "readings.csv", float_precision=4)
    fixations(random, readings).write_csv(folder / "fixations.csv")
    save("read.txt", joined(read, "text"))

    stimuli, readings = experiment(random, size.items, size.readers)
    stimuli.write_excel(folder / "stimuli.xlsx")
    save("ibex.txt", [ibex(readings)])


if __name__ == "__main__":
    write(Path(sys.argv[1]), SIZES[sys.argv[2]], int(sys.argv[3]))
