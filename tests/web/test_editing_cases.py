"""The JavaScript `Editor` in a real text box, on the cases that all platforms share."""

import functools
import json

import pytest
from web.driver import WEB_DIRECTORY, encode_buffers

from keras_nplm import Keyboard

CASES = json.loads((WEB_DIRECTORY.parent / "editing-cases.json").read_bytes())
load_keyboard = functools.cache(Keyboard)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_shared_case(run_helper, case):
    result = run_helper("runEditingCase", case)
    assert result["text"] == case["expected_text"]
    keyboard = load_keyboard(case["preset"])
    keyboard.clear_memory()
    for text in case["learned"]:
        keyboard.learn_last_word(text)
    for word in case["protected"]:
        keyboard.protect_word(word)
    assert result["buffers"] == encode_buffers(keyboard)
