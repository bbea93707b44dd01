import subprocess
import sys

import pytest

from keras_nplm.text.readers import open_text

CHAT = "03/01/2027, 18:04 - Ana: one\n03/01/2027, 18:05 - Ben: two\n"


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({}, ValueError, "`source`.*`lines`.*neither"),
        ({"source": "-", "lines": ["a"]}, ValueError, "`source`.*`lines`.*both"),
        ({"source": []}, ValueError, "`source` is empty"),
        ({"source": 3}, TypeError, "`source`.*`lines=`"),
        ({"lines": ["a"], "column": "text"}, ValueError, "`column` applies to files"),
        ({"source": "-", "column": 1}, TypeError, "`column` must be a str"),
        *(
            ({"source": "-", "encoding": encoding}, ValueError, "`encoding`")
            for encoding in ["hex", "rot13", "utf-9", "", None]
        ),
    ],
)
def test_invalid_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        open_text(**arguments)


def test_a_text_source_is_returned_unchanged():
    text = open_text(lines=["a"])
    assert open_text(text) is text


def test_keep_blank_gives_one_string_per_line(read_file):
    assert read_file("a.txt", "\n one \n\n\ntwo", keep_blank=True) == ["", "one", "", "", "two"]


def test_sender_filters_chats_and_keeps_files_without_senders(tmp_path):
    (tmp_path / "a.txt").write_text(CHAT)
    (tmp_path / "b.txt").write_text(CHAT.replace("Ana", "Cleo"))
    (tmp_path / "c.txt").write_text("notes")
    assert list(open_text(tmp_path, sender="ana").read_lines()) == ["one", "notes"]


def test_an_unknown_sender_is_an_error_that_lists_no_names(read_file):
    with pytest.raises(ValueError, match="--sender matches none of the 2 senders") as error:
        read_file("a.txt", CHAT, sender="Cleo")
    assert "Ben" not in str(error.value)


@pytest.mark.parametrize("option", ["sender", "column"])
def test_an_option_that_applies_to_no_file_is_an_error(option, read_file):
    with pytest.raises(ValueError, match=f"--{option} needs"):
        read_file("a.txt", "id,text\n1,hi\n", **{option: "text"})


def test_with_paths_applies_the_options_where_they_fit(tmp_path):
    (tmp_path / "chat.txt").write_text(CHAT)
    (tmp_path / "plain.txt").write_text("notes")
    text = open_text(tmp_path / "chat.txt", column="text", sender="Ben")
    assert list(text.with_paths(tmp_path / "chat.txt").read_lines()) == ["two"]
    assert list(text.with_paths(tmp_path / "plain.txt").read_lines()) == ["notes"]


def test_standard_input_and_word_lists_need_no_tensorflow():
    script = (
        "import sys\n"
        "from keras_nplm.text.readers import open_text\n"
        "from keras_nplm.text.word_lists import read_word_list\n"
        "print(read_word_list(open_text('-').read_lines()), 'tensorflow' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], input=CHAT, text=True)
    assert output == "['one', 'two'] False\n"
