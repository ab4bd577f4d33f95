"""Cards, with miniature files in each publisher's layout. Downloads go to a local server."""

import hashlib
import http.server
import io
import threading
import zipfile

import pandas as pd
import polars as pl
import pytest
import rdata

import perword as pw
from perword import cache
from perword.corpus import card, catalogue, load

TIMES = b"who,story,n,token,ms\na,1,1,It,300\na,1,2,fell.,310\n"
CARD = """
    format = 1
    title = "Tiny"
    language = "en"
    [[layouts]]
    name = "ours"
    [layouts.readings]
    file = "times.csv"
    columns = { participant = "who", text = "story", position = "n", word = "token", rt = "ms" }
"""


@pytest.fixture
def server(monkeypatch):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            host.requests += 1
            self.send_response(host.status)
            self.send_header("Content-Length", str(len(host.body) + host.withheld))
            self.end_headers()
            self.wfile.write(host.body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("PERWORD_OFFLINE", raising=False)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as host:
        host.body, host.status, host.withheld, host.requests = TIMES, 200, 0, 0
        host.line = f'url = "http://127.0.0.1:{host.server_port}/times"\n'
        threading.Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        yield host
        host.shutdown()


CHECKSUM = f'checksum = "sha256:{hashlib.sha256(TIMES).hexdigest()}"\n'


def test_a_file_is_downloaded_once_and_again_if_its_copy_is_damaged(write, server):
    path = write(CARD + server.line + CHECKSUM, "tiny.toml")
    assert load(path).readings.equals(load(path).readings)
    assert server.requests == 1
    next(cache.folder().rglob("times.csv")).write_bytes(TIMES.replace(b"300", b"999"))
    assert load(path).readings["rt"].to_list() == [300, 310]
    assert server.requests == 2


@pytest.mark.parametrize(
    ("fault", "checksum"),
    [
        ({"body": TIMES.replace(b"300", b"999")}, CHECKSUM),
        ({"body": TIMES[:-20], "withheld": 20}, ""),
        ({"body": b"<!DOCTYPE html>Sign in"}, ""),
        ({"status": 404}, ""),
    ],
)
def test_a_bad_download_is_never_used(write, server, fault, checksum):
    path = write(CARD + server.line + checksum, "tiny.toml")
    vars(server).update(fault)
    with pytest.raises(pw.PerwordError, match=r"by hand, open http.* FOLDER/times.csv.*--data"):
        load(path)
    vars(server).update(body=TIMES, withheld=0, status=200)
    assert load(path).readings["rt"].to_list() == [300, 310]


def test_a_file_is_taken_from_any_folder_of_an_archive(write, server):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("release/times.csv", TIMES)
    server.body = buffer.getvalue()
    assert len(load(write(CARD + server.line + "zipped = true", "tiny.toml")).readings) == 2


def test_an_archive_gives_neither_hidden_companions_nor_one_of_two_namesakes(write, server):
    def load_from(members):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        server.body = buffer.getvalue()
        checksum = f'checksum = "sha256:{hashlib.sha256(server.body).hexdigest()}"\n'
        text = CARD.replace("times.csv", "{part}.csv") + server.line + checksum + "zipped = true"
        return load(write(text, "tiny.toml"))

    assert len(load_from({"a.csv": TIMES, "__MACOSX/._a.csv": b"\0\5\26\7"}).readings) == 2
    with pytest.raises(pw.PerwordError, match=r"different files named a\.csv"):
        load_from({"new/a.csv": TIMES, "old/a.csv": TIMES.replace(b"300", b"999")})


def test_words_alone_need_no_download_of_readings(write, server):
    write("It fell.\n", "texts.txt")
    words = load(
        write(CARD + server.line + '[layouts.words]\nfile = "texts.txt"', "a.toml"), readings=False
    ).words
    assert (len(words), server.requests) == (2, 0)


def test_the_cache_follows_the_content_of_the_files(write):
    path = write(CARD, "tiny.toml")
    write(TIMES.decode(), "times.csv")
    load(path, cache=False)
    assert not list(cache.folder().iterdir())
    load(path)
    write(TIMES.decode().replace("300", "400"), "times.csv")
    assert load(path).readings["rt"][0] == 400


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CARD.replace("format = 1", "format = 2"), "format: Input should be 1"),
        (CARD.replace("file =", "flie ="), "readings.flie"),
        (CARD + 'repairs = [{ why = "x", add = { token = 1 } }]', 'Cannot apply the repair "x"'),
        (CARD.replace('"ms"', '"time"'), 'Unknown column "time"'),
        ("format = ", "not valid TOML"),
    ],
)
def test_a_faulty_card_is_explained(write, text, message):
    write(TIMES.decode(), "times.csv")
    with pytest.raises(pw.PerwordError, match=message):
        load(write(text, "tiny.toml"))


def test_bundled_cards_are_valid_and_credit_their_authors():
    for path in card.BUNDLED.glob("*.toml"):
        card.read_card(path)
    assert pw.corpora().select("citation", "licence").null_count().row(0) == (0, 0)
    assert "not checked against a real file" in catalogue.describe("dundee")


def test_a_folder_without_the_corpus_lists_the_files_wanted(tmp_path):
    with pytest.raises(pw.PerwordError, match=r"all_stories\.tok and .*processed_RTs\.tsv"):
        load("natural-stories", data=tmp_path)


@pytest.mark.parametrize(("alignment", "times"), [(None, [1, 2, 3]), ("original", [2, 3])])
def test_natural_stories_in_both_alignments(write, tmp_path, alignment, times):
    write("word\tzone\titem\nIt\t1\t1\nfell\t2\t1\noff.\t3\t1\n", "all_stories.tok")
    rows = "".join(f"w\t4\t1\t{zone}\t{300 + zone}\n" for zone in (1, 2, 3))
    write("WorkerId\tcorrect\titem\tzone\tRT\n" + rows, "processed_RTs.tsv")
    readings = load("natural-stories", data=tmp_path, alignment=alignment).readings
    assert readings.select("position", "rt").rows() == [
        (i + 1, 300 + t) for i, t in enumerate(times)
    ]
    assert set(readings["excluded"]) == {"questions_correct <= 4"}


DUNDEE = {
    "ma1p": ("LAUN", [(1, 200, 0), (-99, 80, 0), (3, 210, 0), (1, 220, 0)]),
    "ma2p": ("FXNO", [(1, 200, 1), (1, 220, 3), (2, 0, 0), (3, 210, 2)]),
}


@pytest.mark.parametrize("kind", DUNDEE)
def test_dundee(write, tmp_path, kind):
    words = ['"No', "more", 'rain."']
    lines = (f"{word}  1 1 1 {n} {n} 1 3 2 0 0 0 {n} 9 \n" for n, word in enumerate(words, start=1))
    write("".join(lines), "words/tx01wrdp.dat")
    last, rows = DUNDEE[kind]
    header = f"WORD TEXT LINE OLEN WLEN XPOS WNUM FDUR OBLP WDLP {last} TXFR\n"
    lines = (
        f"{'*Blink' if n < 0 else words[n - 1]}   1 1 3 2 1 {n} {ms} 1 1 {i} 9\n"
        for n, ms, i in rows
    )
    write(header + "".join(lines), f"sa01{kind}.dat")
    table = load("dundee", data=tmp_path).table()
    assert table.select("participant", "word", "go_past").rows() == [
        ("sa", '"No', 200),
        ("sa", "more", None),
        ("sa", 'rain."', 430),
    ]


def test_provo_finds_words_whose_numbers_slip(write, tmp_path):
    write(
        'Text_ID,Text\n1,"Then, fully 90% left early."\n1,Another spelling.\n',
        "Provo_Corpus-Predictability_Norms.csv",
    )
    header = "Participant_ID,Text_ID,Word_Number,Word,IA_FIRST_FIXATION_DURATION,"
    header += "IA_FIRST_RUN_DWELL_TIME,IA_DWELL_TIME,IA_REGRESSION_PATH_DURATION,IA_SKIP\n"
    rows = ["NA,NA", "1,Then", "2,fully", "3,0.9", "5,left", "6,early"]
    lines = (f"Sub01,1,{row},200,200,{200 + i},200,0\n" for i, row in enumerate(rows))
    write(header + "".join(lines), "Provo_Corpus-Eyetracking_Data.csv")
    table = load("provo", data=tmp_path).table()
    assert table["word"].to_list() == [None, "Then,", "fully", "90%", "left", "early."]
    assert table["excluded"][0] == "word not found in the text"


def test_provo_takes_words_from_its_areas(write, tmp_path):
    write('Text_ID,Text\n1,"Then they left."\n', "Provo_Corpus-Predictability_Norms.csv")
    header = "Participant_ID,Text_ID,Word_Number,Word,IA_ID,IA_LABEL,IA_FIRST_FIXATION_DURATION,"
    header += "IA_FIRST_RUN_DWELL_TIME,IA_DWELL_TIME,IA_REGRESSION_PATH_DURATION,IA_SKIP\n"
    rows = ["2,they,2,they ", "2,left,3,left.", "NA,NA,1,Then "]
    lines = (f"Sub01,1,{row},200,200,{200 + i},200,0\n" for i, row in enumerate(rows))
    write(header + "".join(lines), "Provo_Corpus-Eyetracking_Data.csv")
    table = load("provo", data=tmp_path).table().sort("position")
    assert table.select("word", "total_time").rows() == [
        ("Then", 202),
        ("they", 200),
        ("left.", 201),
    ]


def test_meco_mends_blank_areas_and_misfiled_trials(tmp_path, caplog):
    trials = [
        *((reader, 1, "Owls hunt mice.") for reader in ("en_1", "en_2")),
        ("en_3", 1, "Owls  hunt mice."),
        *((reader, 2, "Rain fell today.") for reader in ("en_1", "en_2")),
        ("en_4", 1, "Rain fell today."),
        ("fi_1", 1, "Sataa."),
    ]
    rows = [(r, r[:2], t, n, w) for r, t, text in trials for n, w in enumerate(text.split(" "), 1)]
    frame = pd.DataFrame(rows, columns=["uniform_id", "lang", "trialid", "ianum", "ia"])
    frame = frame.astype({"uniform_id": object, "lang": object, "ia": object, "trialid": float})
    for name in (
        "firstfix.dur",
        "singlefix.dur",
        "firstrun.dur",
        "dur",
        "firstrun.gopast",
        "firstrun.gopast.sel",
    ):
        frame[name] = 200.0
    for name in ("sentnum", "firstrun.skip", "nfix", "reg.in", "firstrun.reg.out"):
        frame[name] = 0.0
    frame.loc[0, "firstrun.skip"] = 1.0  # Skipped, and returned to.
    rdata.write_rda(tmp_path / "joint_l1_data_trimmed_version2.0.rda", {"joint.data": frame})
    corpus = load("meco", language="en", data=tmp_path)
    assert corpus.readings["gaze_duration"][0] is None
    assert load("meco-en", data=tmp_path, skipped="zero").readings["gaze_duration"][0] == 200
    assert caplog.text.count("Reading joint_l1") == 1
    assert " ".join(corpus.words["word"]) == "Owls hunt mice. Rain fell today."
    assert corpus.readings.filter(participant="en_3")["position"].to_list() == [1, 2, 3]
    assert corpus.readings.filter(participant="en_4")["text"].to_list() == [2, 2, 2]


def test_beijing_fixations(write, tmp_path):
    others = dict.fromkeys(["POS", "STRK", "WF_BLI", "PRED"], 1)
    words = pl.DataFrame({"SN": 1, "NW": [1, 2], "WORD": ["小猫", "睡觉"], **others})
    words.write_excel(tmp_path / "BSC.Word.Info.v2.xlsx", worksheet="word")
    write("id\tsn\tnw\twn\tfl\tdur\n1\t1\t2\t2\t0.5\t250\n", "BSC.EMD/BSC.EMD.txt")
    assert load("bsc", data=tmp_path).readings["gaze_duration"].to_list() == [None, 250]


def test_sap_garden_paths(write, tmp_path):
    header = "MD5,item,CONSTRUCTION,AMBIG,WordPosition,EachWord,Sentence,RT,ROI\n"
    rows = "x,1,NPZ,Amb,1,Then%2C,Then%2C go.,7001,0\nx,1,NPZ,Amb,2,go.,Then%2C go.,300,1\n"
    write(header + rows, "ClassicGardenPathSet.csv")
    table = load("sap", data=tmp_path).table()
    assert table.select("word", "excluded").rows() == [("Then,", "rt > 7000"), ("go.", None)]
