import polars as pl
import pytest

from perword.errors import PerwordError
from perword.text import spans, split_passages, with_layout, word_table
from perword.text.language import is_english
from perword.text.passages import passages
from perword.text.words import in_complete_text


def seen(words, context="text"):
    return ["".join(p.words) for p in passages(with_layout(word_table(words)), context)[0]]


def split(*texts, language=None):
    return split_passages(pl.DataFrame({"sentence": texts}), language=language)


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ('He said , " Go ( now ) . "', 'He said, "Go (now)."'),
        ("Sie rief „ Halt “ und ging .", 'Sie rief "Halt" und ging.'),
        ("We did n't see the boys ' dog - yet", "We didn't see the boys' dog - yet"),
        (
            "the boys ' dog and the girls ' cat said ' hi '",
            "the boys' dog and the girls' cat said 'hi'",
        ),
        ("“ 好 ” —— 我 用 Microsoft Office Word 写", "“好”——我用Microsoft Office Word写"),
        ("¿ Qué ?", "¿Qué?"),
        ("我 用 Python 写 “ 代码 ” 。", "我用Python写“代码”。"),
        ("猫 が 寝て いる 。", "猫が寝ている。"),
        ("고양이가 잔다 .", "고양이가 잔다."),
        ("The word 猫 means cat", "The word 猫 means cat"),
        ("soft\u00adly \u200fשלום", "softly שלום"),
    ],
)
def test_rows_are_joined_as_they_would_be_written(rows, text):
    assert seen(pl.DataFrame({"word": rows.split()})) == [text]


def test_space_after_overrides_the_joining():
    words = pl.DataFrame({"word": ["Oui", "!", "un", "do"], "space_after": ["1", None, "no", "1"]})
    assert seen(words) == ["Oui ! undo"]


def test_a_passage_keeps_the_spaces_that_were_typed():
    assert seen(split("Oui , bien !")) == ["Oui , bien !"]
    assert "space_after" not in split("Oui, bien!").columns


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith left, e.g. at 3.5 p.m. today.", '"Why?" she asked.', "So did I.", "Yes"],
        ['He said "Go."', "We went!", "(Slowly.)", "Fine."],
        ["all lower case.", "still two."],
        ["The Acme Corp. CEO joined Initech Inc.", "She left the U.S.", "The U.S. Senate wept."],
        ["Read J. A. Smith, e.g. The Cat, by 5 p.m.", "It's due."],
    ],
)
def test_sentences_are_found(sentences):
    assert seen(split(" ".join(sentences)), "sentence") == sentences


def test_a_users_sentences_come_first():
    words = pl.DataFrame({"word": ["A.", "Big", "Cat", "Dog"], "sentence": ["x", None, "y", "y"]})
    assert seen(words, "sentence") == ["A. Big", "Cat Dog"]


def test_rows_of_one_text_follow_their_positions_and_start_sentences():
    rows = {"text": [1, 1], "position": [2, 1], "sentence": ["It helped. Good.", "Take vitamin C."]}
    words = split_passages(pl.DataFrame(rows))
    assert words["position"].to_list() == [4, 5, 6, 1, 2, 3]
    assert seen(words, "sentence") == ["Take vitamin C.", "It helped.", "Good."]


def test_chinese_is_segmented_unless_the_user_has_divided_it():
    assert split("小猫在睡觉。")["word"].to_list() == ["小猫", "在", "睡觉", "。"]
    divided = split("小 猫在 睡觉。", "睡觉")
    assert divided["word"].to_list() == ["小", "猫在", "睡觉。", "睡觉"]
    assert len(split("小 猫在 睡觉。", "老师昨天看了一本书。").filter(text=2)) > 4
    assert seen(divided) == ["小猫在睡觉。", "睡觉"]
    assert seen(split("他说好。她走了。"), "sentence") == ["他说好。", "她走了。"]


def test_japanese_needs_the_users_divisions():
    assert seen(split("猫が 寝ている。")) == ["猫が寝ている。"]
    with pytest.raises(PerwordError, match="spaces between the words"):
        split("猫が寝ている。")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"word": ["a", " "]}, "position 2 .* has no word"),
        ({"word": ["a", "b"], "position": [1, 1.5]}, "whole number"),
        ({"word": ["a", "b"], "text": [1, None]}, "belongs to no text"),
        ({"word": ["a"], "space_after": ["maybe"]}, "1 or 0"),
        ({"word": ["a" * 10_001]}, "limit"),
    ],
)
def test_a_faulty_word_table_is_refused(columns, message):
    with pytest.raises(PerwordError, match=message):
        word_table(pl.DataFrame(columns, strict=False))


@pytest.mark.parametrize(
    ("positions", "complete"),
    [
        ([[1, 2], [2, 1]], [True, True]),
        ([[0, 1], [1, 2]], [True, False]),
        ([[1, 2], [3, 4]], [True, True]),
        ([[1, 3], [1, 2]], [False, True]),
        ([[2, 3], [2, 3]], [False, False]),
    ],
)
def test_missing_words_show_in_the_positions(positions, complete):
    words = pl.DataFrame({"text": [1, 1, 2, 2], "position": positions[0] + positions[1]})
    assert in_complete_text(words)[[0, 2]].to_list() == complete


def test_a_space_belongs_to_the_word_after_it():
    first, last = spans.owners([3, 7, 8], [(0, 0), (0, 3), (3, 4), (4, 7), (6, 8)])
    assert (first.tolist(), last.tolist()) == ([0, 0, 1, 1, 1], [0, 0, 1, 1, 2])


@pytest.mark.parametrize(
    ("texts", "english"),
    [
        (["Rain"], True),
        (["Dogs bark loudly."], True),
        (["Twas brillig, and the slithy toves did gyre and gimble."], True),
        (["Le chat est sur la table."], False),
        (["De hond van de buren is in de tuin."], False),
        (["Kass magab diivanil ja koer haugub õues."], False),
        (["The dog is in the garden."] * 9 + ["El perro está en el jardín."], False),
        (["The dog is in the garden.", "Собака спит."], False),
    ],
)
def test_english_is_told_from_other_languages(texts, english):
    assert is_english(split(*texts)) == english
