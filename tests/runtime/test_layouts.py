"""Keyboard layouts."""

import json

import pytest

from keras_nplm.runtime.layouts import load_layout, select_default_layout


@pytest.mark.parametrize(
    ("name", "letter", "center"),
    [
        ("qwerty", "z", (2.0, 2.5)),
        ("QWERTZ", "z", (5.5, 0.5)),
        ("azerty", "m", (9.5, 1.5)),
        ("ЙЦУКЕН", "я", (1.5, 2.5)),
    ],
)
def test_named_layouts(name, letter, center):
    assert load_layout(name)[letter] == center


def test_the_default_layout_follows_the_language_or_the_script():
    assert select_default_layout("de-CH") == load_layout("qwertz")
    assert select_default_layout("und", ["привет", "ok"]) == load_layout("jcuken")
    assert select_default_layout("und", ["hello"]) == load_layout("qwerty")
    assert select_default_layout("es")["ñ"] == (9.5, 1.5)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_layout_file(encoding, tmp_path):
    path = tmp_path / "layout.json"
    path.write_text(json.dumps({"e\u0301": [1, 0.5]}, ensure_ascii=False), encoding)
    assert load_layout(path) == {"é": (1.0, 0.5)}


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("dvorak", "neither one of qwerty"),
        ({}, "but has 0"),
        ({chr(0x4E00 + index): (0, 0) for index in range(65)}, "but has 65"),
        ([("a", 1, 1)], "is no mapping"),
        ({"ab": (1, 1)}, "one character"),
        ({"a": (1, 1, 1)}, r"the center \(1, 1, 1\)"),
        ({"a": (float("nan"), 1)}, "the center"),
        ({"a": (540, 96)}, "key widths"),
    ],
)
def test_an_invalid_layout_is_refused(layout, message):
    with pytest.raises(ValueError, match=message):
        load_layout(layout)
