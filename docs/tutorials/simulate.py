"""Write the tutorials' example files to the current folder. All the readers are simulated.

python simulate.py [ibex] [eyelink] [stories]
"""

import hashlib
import itertools
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator

import perword as pw

# The opening, a transitive and an intransitive verb, a noun phrase, and the main clause's rest.
ITEMS = """\
While the girl|painted|slept|the old fence|collapsed into the garden.
When the crew|loaded|arrived|the rusty truck|rolled down the hill.
As the farmer|watched|dozed|the young goats|wandered onto the road.
After the guests|left|departed|the small hotel|closed for the winter.
While the chef|stirred|chatted|the onion soup|boiled over the rim.
When the boy|kicked|sneezed|the red ball|bounced off the porch.
As the pilot|landed|yawned|the little plane|shook in the wind.
While the woman|read|napped|the long letter|slipped to the floor.
After the band|played|rested|the new song|appeared on the radio.
When the dog|scratched|growled|the nervous vet|stepped out of reach.
As the clerk|counted|coughed|the silver coins|spilled across the desk.
While the students|cleaned|gossiped|the science lab|filled with thick smoke.
When the captain|steered|fainted|the fishing boat|drifted toward the rocks.
After the author|wrote|retired|the last novel|won a major prize.
As the children|ate|giggled|the chocolate cake|melted in the sun.
While the nurse|called|hesitated|the tired doctor|walked into the ward."""
IBEX_HEADER = """\
# Results on a simulated day.
# Columns below this comment are as follows:
# 1. Time results were received.
# 2. MD5 hash of participant's IP address.
# 3. Controller name.
# 4. Item number.
# 5. Element number.
# 6. Type.
# 7. Group."""
WORD_COLUMNS = "# 8. Word number.\n# 9. Word.\n# 10. Reading time."
QUESTION_COLUMNS = "# 8. Answer.\n# 9. Whether or not answer was correct (NULL if N/A)."
GARDEN_PATH = {0: 0.25, 1: 0.15}  # Added to log time, at the critical word and the next.
GUESSERS = 3


def stimuli() -> pl.DataFrame:
    rows = []
    for item, line in enumerate(ITEMS.splitlines(), 1):
        opening, transitive, intransitive, noun, rest = line.split("|")
        verbs = {"transitive": transitive, "intransitive": intransitive}
        for verb, (punctuation, mark) in itertools.product(verbs, [("comma", ","), ("none", "")]):
            sentence = f"{opening} {verbs[verb]}{mark} {noun} {rest}"
            rows.append((item, verb, punctuation, rest.split()[0], sentence))
    return pl.DataFrame(rows, ["item", "verb", "punctuation", "critical", "sentence"], orient="row")


def ibex(random: Generator, readers: int = 60) -> None:
    """A Latin square. The first few readers guess their answers."""
    table, lines = stimuli(), [IBEX_HEADER]
    table.write_excel("stimuli.xlsx")
    items = table["item"].n_unique()
    # Random effects on the intercept, on each factor and on their interaction.
    by_item = random.normal(0, 0.1, (items, 4))
    for reader, by_reader in enumerate(random.normal(0, [0.2, 0.1, 0.1, 0.1], (readers, 4))):
        session = f"{1000 + reader},{hashlib.sha256(bytes([reader])).hexdigest()[:32]}"
        for index in random.permutation(items).tolist():
            row = 4 * index + (index + reader) % 4
            item, verb, punctuation, critical, sentence = table.row(row)
            trial = f"{session},{{}},{row + 1},0,item{item}_{verb}_{punctuation},{item}"
            transitive, bare = verb == "transitive", punctuation == "none"
            pace = (by_reader + by_item[index]) @ [1, transitive, bare, transitive and bare]
            lines.append(WORD_COLUMNS)
            for at, word in enumerate(words := sentence.split()):
                cost = GARDEN_PATH.get(at - words.index(critical), 0) * (transitive and bare)
                time = 330 * np.exp(pace + cost + random.normal(0, 0.15))
                time = 20 if random.random() < 0.005 else round(time)  # A slip of the finger.
                lines.append(
                    f"{trial.format('DashedSentence')},{at + 1},{word.replace(',', '%2C')},{time}"
                )
            right = random.random() < (0.5 if reader < GUESSERS else 0.97)
            answer = "Yes,1" if right else "No,0"
            lines += [QUESTION_COLUMNS, f"{trial.format('Question')},{answer}"]
    Path("results.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def readings(random: Generator, model: str, readers: int) -> pl.DataFrame:
    """perword's demonstration texts: 4 ms for each bit of a word, and 2 for the previous word."""
    texts = files("perword.demo").joinpath("texts.txt").read_text(encoding="utf-8").splitlines()
    words = pw.score(texts, model, ["surprisal", "length"], lags=1)
    cost = 3 * pl.col("length") + 4 * pl.col("surprisal") + 2 * pl.col("surprisal_lag1")
    words = words.with_columns(expected=cost.fill_null(50) + random.normal(0, 8, len(words)))
    people = pl.DataFrame(
        {"participant": range(1, readers + 1), "pace": random.normal(200, 25, readers)}
    )
    rows = people.join(words, how="cross", maintain_order="left_right")
    time = pl.col("pace") + pl.col("expected") + random.gamma(4, 20, len(rows)) - 80
    return rows.with_columns(rt=time.round().cast(pl.Int64))


def eyelink(random: Generator, readers: int = 30) -> None:
    """Gaze is linear in surprisal. Rereading adds 0.4 ms times its square to the total time."""
    rows = readings(random, "gpt2", readers)
    skipped = pl.Series(random.random(len(rows))) < 0.6 / rows["length"]
    gaze = pl.when(~skipped).then("rt")
    rereading = (0.4 * pl.col("surprisal") ** 2).round().cast(pl.Int64)
    order = np.argsort(random.random((readers, rows["text"].n_unique())), axis=1) + 1
    report = rows.select(
        RECORDING_SESSION_LABEL=pl.format("s{}", "participant"),
        TRIAL_INDEX=order[rows["participant"] - 1, rows["text"] - 1],
        paragraph="text",
        IA_ID="position",
        IA_LABEL="word",
        IA_FIRST_RUN_DWELL_TIME=gaze,
        IA_DWELL_TIME=(gaze + rereading).fill_null(0),
        IA_SKIP=skipped.cast(pl.Int64),
    ).sort("RECORDING_SESSION_LABEL", "TRIAL_INDEX", "IA_ID")
    text = report.write_csv(separator="\t", null_value=".", quote_style="never")
    Path("areas.xls").write_text(text, encoding="utf-16")  # As Data Viewer saves it.


def stories(random: Generator, readers: int = 30) -> None:
    rows = readings(random, "distilgpt2", readers)
    rows.select("participant", "text", "position", "word", "rt").write_csv("stories.csv")


if __name__ == "__main__":
    writers = {"ibex": ibex, "eyelink": eyelink, "stories": stories}
    for name in sys.argv[1:] or writers:
        writers[name](np.random.default_rng(0))
