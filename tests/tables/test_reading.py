import gzip

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import perword as pw
from perword.errors import PerwordError
from perword.tables import read_table, write_table

CLEAN = 'item,word,rt\n007,"Köchin,",301.5\n008,NA,1280.25\n009,öffnete,\n'
ROWS = [("007", "Köchin,", 301.5), ("008", "NA", 1280.25), ("009", "öffnete", None)]
SEMICOLONS = "item;word;rt\n007;Köchin,;301,5\n008;NA;1.280,25\n009;öffnete;\n"
TABS = "item\tword\trt\n007\tKöchin,\t301.5\n008\tNA\t1280.25\n009\töffnete\t.\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return read


SAVED = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "gzipped": gzip.compress(CLEAN.encode()),
    "german excel": SEMICOLONS.encode("cp1252"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "unicode text": TABS.encode("utf-16"),
    "title": "Experiment 2\n\n" + CLEAN,
    "export details": "Exported,2024-03-01\nUser,lab\n\n" + CLEAN,
    "group names above": "Stimuli,,Times\n" + CLEAN,
    "empty rows": CLEAN.replace("008", "\n  \n,,\n008") + ",,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "spaces": 'item , word, rt\n007, "Köchin," , 301.5\n008, NA, 1280.25\n009, öffnete, n/a\n',
    "thousands": CLEAN.replace("1280.25", '"1,280.25"'),
    "total": CLEAN + "Total,,1581.75\n",
    "pasted together": CLEAN.replace("008", "item,word,rt\n008"),
    "excel's tabs": TABS.replace("Köchin,", '"Köchin,"'),
    "write.csv": '"","item","word","rt"\n"1","007","Köchin,",301.5\n"2","008","NA",1280.25\n'
    '"3","009","öffnete",NA\n',
    "write.table": '"item" "word" "rt"\n"1" "007" "Köchin," 301.5\n"2" "008" "NA" 1280.25\n'
    '"3" "009" "öffnete" NA\n',
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, saved):
    table = read(SAVED[saved])
    assert (table.columns, table.rows()) == (["item", "word", "rt"], ROWS)


def test_a_title_is_found_without_familiar_column_names(read):
    assert read("My results\n\nx,y\n1,2\n3,4\n").to_dicts() == [{"x": 1, "y": 2}, {"x": 3, "y": 4}]


def test_an_accent_far_into_a_file_decides_its_encoding(read):
    assert read("word,n\n" + "the,1\n" * 60_000 + "café,2\n")["word"][-1] == "café"


def test_one_column_keeps_its_commas(read):
    sentences = ["Later, we left.", 'She said "no", twice.', "Rain; then, snow."]
    assert read("\n".join(["sentence", *sentences]))["sentence"].to_list() == sentences


def test_quotes_between_tabs_belong_to_the_words(read):
    words = ['"Stop', 'that,"', "she", '"said"']
    table = read("text\tword\n" + "".join(f"1\t{word}\n" for word in words), "words.tsv")
    assert table["word"].to_list() == words


def test_identifiers_stay_as_typed_and_measurements_become_numbers(read):
    table = read("item,code,section,score,ok\n1.10,007,1.1,1.50,TRUE\n1.20,12,1.10,2.25,FALSE\n")
    assert table.rows() == [("1.10", "007", "1.1", 1.5, True), ("1.20", "12", "1.10", 2.25, False)]


@pytest.mark.parametrize("value", ["1,280", "1.280"])
def test_a_mark_that_may_be_decimal_or_thousands_is_not_guessed(read, caplog, value):
    assert read(f"x;y\n950;1\n{value};2\n")["x"].to_list() == ["950", value]
    assert f'line 3: "{value}"' in caplog.text


def test_other_columns_settle_a_doubtful_mark(read):
    assert read("x;y\n1,280;0,5\n2,125;1,25\n")["x"].to_list() == [1.28, 2.125]


def test_a_label_typed_in_two_ways_is_pointed_out(read, caplog):
    read("condition,x\n" + "easy,1\nhard,2\n" * 3 + "Easy,3\n")
    assert '"easy" and "Easy"' in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text,sentence\n1,Rain fell.\n2,Later, we left.\n", "line 3 has more cells"),
        ("text,word\n" + "1,a\n" * 500 + "1,b,c\n", "line 502 has more cells"),
        ('text,word\n1,"None\n1,of\n', "line 2: a cell opens with a quotation mark"),
        ("word,rt,rt\na,1,2\n", '2 columns named "rt"'),
        (" \n", "is empty"),
        ('"', "is empty"),
        ("word,*\na,1\n", r'column named "\*", which is reserved'),
        (gzip.compress(CLEAN.encode())[:-12], "Cannot read"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(PerwordError, match=message):
        read(text)


@pytest.mark.parametrize("above", ["", "\n\n", "sentence\n"])
def test_a_line_may_be_longer_than_the_sample_that_shows_the_layout(tmp_path, above):
    path = tmp_path / ("book.csv" if above.strip() else "book.txt")
    path.write_text(above + "The cat slept. " * 10_000, encoding="utf-8")
    assert len(pw.score(path, predictors=["length"])) == 30_000


def test_a_workbook_gives_its_stimuli_with_every_digit(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("notes").write(0, 0, "Read me")
        sheet = book.add_worksheet("items")
        rows = [["Study 1"], [], ["word", "p"], [True, 1e-12], [12, 0.123456789012], ["007", None]]
        for index, row in enumerate(rows):
            sheet.write_row(index, 1, row)
    expected = [("TRUE", 1e-12), ("12", 0.123456789012), ("007", None)]
    assert read_table(tmp_path / "book.xlsx").rows() == expected
    with pytest.raises(PerwordError, match="notes, items"):
        read_table(tmp_path / "book.xlsx", sheet="stimuli")


def test_frames_keep_their_types_and_the_order_of_their_levels():
    levels = pd.Categorical(["low", "high"], ["low", "high"])
    frame = pd.DataFrame({"item": ["1", "2"], "level": levels, "x": [1.5, float("nan")]})
    table = read_table(frame)
    assert table.rows() == [("1", "low", 1.5), ("2", "high", None)]
    assert table["level"].dtype == pl.Enum(["low", "high"])


@pytest.mark.parametrize("name", ["table.rds", "table.rda"])
def test_r_data_is_read(tmp_path, name):
    import rdata

    frame = pd.DataFrame({"word": pd.Series(["NA", "b"], dtype=object), "rt": [1.5, 2.0]})
    if name.endswith("rds"):
        rdata.write_rds(tmp_path / name, frame)
    else:
        rdata.write_rda(tmp_path / name, {"readings": frame})
    assert read_table(tmp_path / name).rows() == [("NA", 1.5), ("b", 2.0)]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("ab1.,;\"'|=#é中", min_size=1, max_size=5), min_size=1, max_size=6))
def test_any_words_survive_a_csv_file(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "words.csv"
    write_table(pl.DataFrame({"text": 1, "word": words}), path)
    assert read_table(path, encoding="utf-8")["word"].to_list() == words
