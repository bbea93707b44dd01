import pytest

from keras_nplm.text.readers.emoji_keywords import read_emoji_keywords
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.word_lists import add_emoji_keywords


def test_a_file_and_a_mapping_give_the_same_keywords(tmp_path):
    text = "\ufeff# Food\r\npizza\t🍕\nl’été ☀️, 🇫🇷 # Two\ncoder 👩‍💻\ncoder #️⃣\n"
    (path := tmp_path / "emoji.txt").write_text(text, "utf-8")
    expected = {"pizza": ["🍕"], "l'été": ["☀️", "🇫🇷"], "coder": ["👩‍💻", "#️⃣"]}
    assert read_emoji_keywords(path) == read_emoji_keywords(expected) == expected
    assert read_emoji_keywords({"coder": "👩‍💻🍕"}) == {"coder": ["👩‍💻", "🍕"]}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("🍕 hunter", "not a keyword followed by emoji"),
        ("hunter 🍕 tasty", "not a keyword followed by emoji"),
        ("hunter :)", "digit, symbol"),
        ("hunter 🍕🍔🍟", "more than 2 emoji"),
        ("hunter" * 7 + " 🍕", "longer than 40"),
    ],
)
def test_an_invalid_line_is_reported_unquoted(line, cause):
    with pytest.raises(ValueError, match=f"item 2: .*{cause}") as error:
        read_emoji_keywords(["tea 🍵", line])
    assert "hunter" not in str(error.value)


def test_keywords_are_serialized_and_survive_other_replacements():
    vocabulary = add_emoji_keywords(Vocabulary({"tea": 2}), ["tea 🍵"])
    vocabulary = vocabulary.replace({"oolong": 1}, ["darn"], counts={"coffee": 3})
    assert Vocabulary.from_json(vocabulary.to_json()).emoji_keywords == {"tea": ["🍵"]}
