from pathlib import Path

import numpy as np
import pytest

from keras_nplm.text.readers import open_text

LINES = ["Un café", "très bon", "oui"]
ENCODED = np.array([line.encode() for line in LINES], object)


class FakeTensor:
    """Has the method by which an element of a `tf.data` dataset gives its value."""

    def __init__(self, value):
        self.value = value

    def numpy(self):
        return self.value


class NAType:
    """Has the name of the type of `pandas.NA`."""


@pytest.mark.parametrize(
    "lines",
    [
        LINES,
        (line for line in LINES),
        np.array(LINES),
        ["\ufeffUn café\r\n", "très bon\roui\n"],
        ["Un café", None, float("nan"), np.float32("nan"), NAType(), "très bon", "oui"],
        [FakeTensor(line) for line in ENCODED],
        [FakeTensor(ENCODED[:2]), FakeTensor(ENCODED[2:].reshape(1, 1))],
    ],
)
def test_iterables_of_strings_are_read(lines):
    assert list(open_text(lines=lines).read_lines()) == LINES


def test_a_null_keeps_its_position():
    text = open_text(lines=["one\n", None, "", "two"])
    assert list(text.read_lines(keep_blank=True)) == ["one", "", "", "two"]


@pytest.mark.parametrize("content", ["1\tOne.\n2\tTwo.\n", "a &amp; b\n", "a\u2028b\n\nc\n"])
def test_lines_are_read_as_a_file_is(content, tmp_path):
    (tmp_path / "a.txt").write_text(content, encoding="utf-8")
    expected = list(open_text(tmp_path / "a.txt").read_blocks())
    assert list(open_text(lines=content.split("\n")[:-1]).read_blocks()) == expected


@pytest.mark.parametrize("lines", ["hunter2", b"hunter2", Path("hunter2"), {"text": ["a"]}, 3])
def test_what_is_not_an_iterable_of_lines_is_rejected(lines):
    with pytest.raises(TypeError, match="`lines` must be an iterable of str") as error:
        open_text(lines=lines)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (7, "got int"),
        (["hunter2"], "got list"),
        ("hunter2\0", "NUL"),
        ("hunter2\ud800", "surrogate"),
        (b"hunter2\xe9", "not utf-8"),
    ],
)
def test_an_invalid_item_is_reported_by_its_number(item, cause):
    with pytest.raises((TypeError, ValueError), match=f"`lines`, item 2: .*{cause}") as error:
        list(open_text(lines=["one", item]).read_lines())
    assert "hunter2" not in str(error.value)


def test_an_iterator_cannot_be_read_twice():
    text = open_text(lines=iter(LINES))
    assert list(text.read_lines()) == LINES
    with pytest.raises(ValueError, match="already read"):
        list(text.read_lines())
