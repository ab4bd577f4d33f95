"""Input past each limit. As a script, this tries each, and prints its message and the peak memory.

`write_files` makes the files beforehand, in another process.
"""

import gzip
import json
import lzma
import re
import struct
import zipfile
from pathlib import Path

import polars as pl
import xlsxwriter

import perword as pw

ROWS = pl.select(n=pl.int_range(30_000)).with_columns(y=pl.col("n").sin(), x=pl.col("n").cos())
FIXATIONS = pl.DataFrame({"participant": 1, "text": 1, "position": [1, 10**9], "duration": 200})
TWENTY = [f"x{i}" for i in range(20)]
STUDY = 'format = 1\n[analyses.a]\ncorpus = "rows.csv"\nformula = "y ~ x"\n'


def write_files(folder):
    def write(name, content):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    block = b"word\n" * 2**22  # 20 MB. Compressed streams may follow each other in a file.
    write("large.csv.gz", gzip.compress(block, 1) * 103)
    write("large.rds", lzma.compress(block, preset=0) * 103)
    write("trees.gz", gzip.compress(block, 1) * 13)
    write("book.txt", "a " * 10_000_000)
    write("word.txt", "a" * 10_000_000)
    write("wide.csv", "a," * 1_000_000)
    write("ragged.csv", "word," + ",".join(f"c{i}" for i in range(4000)) + "\na,1" * 1_000_000)
    write("deep.ptb", "(S " * 1_000_000 + "(NN a)" + ")" * 1_000_000)
    write("flat.ptb", "(S " + "(NN a)" * 1_000_000 + ")")
    write("line.ptb", "(" * 10_000_001)
    write("long.conllu", "".join(f"{i} a a X X _ {i - 1} dep _ _\n" for i in range(1, 100_000)))
    write("order.arpa", "\\data\\\n" + "ngram 1=1\n" * 100_000)
    write("large.toml", "# note\n" * 200_000)
    write("dotted.toml", "a." * 100_000 + "a = 1")
    write("nested.toml", "a = " + "[" * 100_000)
    axes = "".join(f"grid.{name} = {list(range(1000))}\n" for name in "abc")
    write("grid.toml", STUDY + 'add = "I({a} * {b} * {c})"\n' + axes)
    steps = "".join(f'v{i} = "{f"{{v{i + 1}}}" * 50}"\n' for i in range(15))
    write("variables.toml", STUDY + f'add = "{{v0}}"\n[grid]\n{steps}v15 = ""')

    # What R writes for 1:2e9, which is its length, start and step.
    symbols = b"".join(
        struct.pack(">4i", 2, 1, 0x40009, len(name)) + name for name in (b"compact_intseq", b"base")
    )
    write(
        "counting.rds",
        b"X\n"
        + struct.pack(">4i5si", 3, 0x40000, 0x30500, 5, b"UTF-8", 238)
        + symbols
        + struct.pack(">7i3di", 2, 13, 1, 13, 254, 14, 3, 2e9, 1, 1, 254),
    )
    with xlsxwriter.Workbook(folder / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["word", "a"])
        sheet.write("XFD1048576", "stray")
    with zipfile.ZipFile(folder / "large.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.infolist()[0].file_size = 2**32
    empty = pl.repeat(None, 5_000_001, eager=True)
    pl.DataFrame({f"c{i}": empty for i in range(100)}).write_parquet(folder / "cells.parquet")
    pl.select(word=pl.repeat("a" * 2**20, 2100)).write_parquet(folder / "text.parquet")


def read(name):
    return lambda: pw.score(name, predictors=["length"])


def trees(name):
    return lambda: pw.score(["a"], predictors=["pos"], trees=name)


def fit(right):
    return lambda: pw.fit(ROWS, f"y ~ {right}")


def run(name):
    return lambda: pw.run(name, dry_run=True)


def compare(formula, folds):
    return lambda: pw.compare(ROWS, formula, add="n", folds=folds)


# A name, what to try, and what the message must say.
CASES = [
    ("gzip", read("large.csv.gz"), "limit of 2 GB"),
    ("xz in R data", read("large.rds"), "limit of 2 GB"),
    ("sequence in R data", read("counting.rds"), "limit of 2 GB"),
    ("xlsx", read("large.xlsx"), "limit of 2 GB"),
    ("stray cell", read("stray.xlsx"), "column XFD and row 1,048,576"),
    ("Parquet's cells", read("cells.parquet"), "500,000,000 cells"),
    ("Parquet's text", read("text.parquet"), "limit of 2 GB"),
    ("columns", read("wide.csv"), "5,000 columns"),
    ("cells", read("ragged.csv"), "500,000,000 cells"),
    ("text", read("book.txt"), "2,000,000 words"),
    ("word", read("word.txt"), "10,000 characters"),
    ("notation", lambda: pw.score(["a"], predictors=["(" * 10**6]), "1,000 characters"),
    ("n-gram", lambda: pw.score(["a"], model="order.arpa"), "20-grams"),
    ("fixations", lambda: pw.measures(FIXATIONS), "1,000,000 words"),
    ("file of trees", trees("trees.gz"), "limit of 256 MB"),
    ("depth of tree", trees("deep.ptb"), "1,000 phrases"),
    ("size of tree", trees("flat.ptb"), "100,000 tokens"),
    ("line of trees", trees("line.ptb"), "10,000,000 characters"),
    ("CoNLL-U", trees("long.conllu"), "2,000 tokens"),
    ("length of formula", fit("x + " * 10**6), "20,000 characters"),
    ("parentheses", fit("(" * 9000 + "x" + ")" * 9000), "100 deep"),
    ("chains", fit("(" * 50 + "x" + ("-x" * 45 + ")") * 50), "100 deep"),
    ("crossing", fit("*".join(TWENTY)), "2,000 terms"),
    ("power", fit(f"({'+'.join(TWENTY)})^9"), "2,000 terms"),
    ("order", fit("(x + n)^1e9"), "up to ^9"),
    ("offsets", fit("lag(x, 0:1e9)"), "up to 100"),
    ("lags of lags", fit("lag(" * 9 + "x" + ", 0:99)" * 9), "more than 100 columns"),
    ("reach", fit("lag(x, 1e15)"), "10,000 words"),
    ("range", fit("I(n %in% 1:1e12)"), "100,000 whole numbers"),
    ("knots", fit("s(x, k = 1e9)"), "from 3 to 200"),
    ("levels", fit("factor(n)"), "5,000 columns"),
    ("crossed levels", fit("factor(n %% 4000) * factor(n %% 3999)"), "5,000 columns"),
    ("slopes", fit("(factor(n %% 999) | factor(n %% 7))"), "The limit is 50"),
    ("groups", fit("(1 | factor(n %% 14000)) + (1 | factor(n %/% 2))"), "The limit is 12,000"),
    ("folds", compare("y ~ x", 10**30), "20,000"),
    ("folds of a wide model", compare("y ~ factor(n %% 150)", 20_000), "Use fewer folds"),
    ("study file", run("large.toml"), "limit of 1 MB"),
    ("card", read("large.toml"), "limit of 1 MB"),
    ("dotted key", run("dotted.toml"), "50 deep"),
    ("nested lists", run("nested.toml"), "50 deep"),
    ("grid", run("grid.toml"), "100,000 points"),
    ("variables", run("variables.toml"), "100,000 values"),
]


def main():
    import resource

    resource.setrlimit(
        resource.RLIMIT_AS, (2**33, 2**33)
    )  # Should a limit fail, spare the machine.
    for name, attempt, _ in CASES:
        try:
            attempt()
            message = "accepted"
        except Exception as error:
            message = f"{type(error).__name__}: {error}"[:1000]
        # getrusage would include the memory of the process that started this one.
        status = Path("/proc/self/status").read_text(encoding="utf-8")
        megabytes = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024
        print(json.dumps([name, message, megabytes]), flush=True)


if __name__ == "__main__":
    main()
