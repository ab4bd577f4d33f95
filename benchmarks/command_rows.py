"""What commands.py times: each command, the Python call that does the same, and the sizes."""

from typing import NamedTuple


class Size(NamedTuple):
    words: int
    sentences: int
    readers: int
    words_read: int
    items: int


SIZES = {
    "small": Size(words=500, sentences=4, readers=20, words_read=500, items=16),
    "usual": Size(words=5_000, sentences=20, readers=80, words_read=2_500, items=32),
    "tenfold": Size(words=50_000, sentences=200, readers=250, words_read=8_000, items=102),
}


class Row(NamedTuple):
    command: str
    call: str | None
    sized: bool = True
    """Whether it has an input, whose size can vary."""
    cached: bool = True
    """Whether a repeat has anything to reuse."""


MODEL = "EleutherAI/pythia-14m"
MODEL_PREDICTORS = ["surprisal", "entropy", "attention_entropy"]
WORD_PREDICTORS = ["length", "log_frequency", "sentence_position"]
TREE_PREDICTORS = ["pos", "stack_size", "dependency_locality"]
TREES = ["texts.ptb", "texts.conllu"]
BASELINE = "rt ~ lag(length, 0:1) * lag(log_frequency, 0:1)"
ADDED = "lag(surprisal, 0:2)"
BY_READER = "log(rt) ~ length + log_frequency + (1 + length | participant)"
CROSSED = "log(rt) ~ surprisal + (1 + surprisal | participant) + (1 | text:position)"
SMOOTH = "log(rt) ~ s(surprisal) + te(length, log_frequency) + (1 | participant)"
BINOMIAL = "I(rt > 400) ~ surprisal + (1 | participant) + (1 | text)"
FACTORIAL = "log(rt) ~ condition + (1 + condition | participant) + (1 + condition | item)"
CRITICAL = 'position == critical & condition != "filler"'


def each(option, values):
    return " ".join(f"{option} {value}" for value in values)


ROWS = {
    "help": Row("--help", None, sized=False, cached=False),
    "corpora": Row("corpora", "pw.corpora()", sized=False, cached=False),
    "new": Row("new oh2023 -o out/new.toml", "pw.new('oh2023', 'out/new.toml')", False, False),
    "cache": Row("cache", None, sized=False, cached=False),
    "demo": Row(f"demo out --model {MODEL}", None, sized=False),
    "score": Row(
        f"score texts.txt --model {MODEL} {each('-p', MODEL_PREDICTORS)}",
        f"pw.score('texts.txt', model, {MODEL_PREDICTORS})",
    ),
    "score-lexical": Row(
        f"score book.txt {each('-p', WORD_PREDICTORS)}",
        f"pw.score('book.txt', predictors={WORD_PREDICTORS})",
    ),
    "score-xlsx": Row(
        "score words.xlsx -p length -o out/scored.xlsx", "pw.score('words.xlsx', None, ['length'])"
    ),
    "score-trees": Row(
        f"score texts.txt {each('--trees', TREES)} {each('-p', TREE_PREDICTORS)}",
        f"pw.score('texts.txt', predictors={TREE_PREDICTORS}, trees={TREES})",
    ),
    "perplexity": Row(f"perplexity book.txt --model {MODEL}", "pw.perplexity('book.txt', model)"),
    "predict": Row(
        f"predict prompts.txt --model {MODEL}", "pw.predict('prompts.txt', model)", cached=False
    ),
    "train": Row(
        "train grammar texts.ptb --size tiny --steps 30 -o out/grammar",
        "pw.train('grammar', 'texts.ptb', 'out/grammar', size='tiny', steps=30)",
        cached=False,
    ),
    "parse": Row("parse sentences.txt --model ../grammar", "pw.parse('sentences.txt', grammar)"),
    "check": Row("check readings.csv", "pw.check('readings.csv')"),
    "export": Row(
        "export readings.csv -p length -o out/tidy.csv", "pw.export('readings.csv', ['length'])"
    ),
    "measures": Row(
        "measures fixations.csv --words read.txt -o out/measures.csv",
        "pw.measures('fixations.csv', words='read.txt')",
    ),
    "fit-ibex": Row(
        f"fit ibex.txt --words stimuli.xlsx --where '{CRITICAL}' -f '{FACTORIAL}'",
        f"pw.fit('ibex.txt', {FACTORIAL!r}, words='stimuli.xlsx', where={CRITICAL!r})",
    ),
    "fit-crossed": Row(f"fit readings.csv -f '{CROSSED}'", f"pw.fit('readings.csv', {CROSSED!r})"),
    "fit-smooth": Row(f"fit readings.csv -f '{SMOOTH}'", f"pw.fit('readings.csv', {SMOOTH!r})"),
    "fit-binomial": Row(
        f"fit readings.csv --family binomial -f '{BINOMIAL}'",
        f"pw.fit('readings.csv', {BINOMIAL!r}, family='binomial')",
    ),
    "compare": Row(
        f"compare readings.csv -f '{BASELINE}' --add '{ADDED}'",
        f"pw.compare('readings.csv', {BASELINE!r}, {ADDED!r})",
    ),
    "compare-report": Row(
        f"compare readings.csv -f '{BY_READER}' --add '{ADDED}' --report out/report.html",
        f"pw.compare('readings.csv', {BY_READER!r}, {ADDED!r}).report('out/report.html')",
    ),
    "effects-report": Row(
        "effects ibex.txt --words stimuli.xlsx --convert surprisal --report out/report.html",
        "pw.effects('ibex.txt', words='stimuli.xlsx', convert='surprisal').report('out/page.html')",
    ),
    "run": Row("run study.toml -o out/study", "pw.run('study.toml', 'out/study')"),
}
