"""`Keyboard`: touch points, layouts, confidences and the choice of signature."""

import json
import math
import pickle

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from keras_nplm import Flag, Keyboard, presets
from keras_nplm.runtime.interpreter import ModelRunner

CUSTOM_LAYOUT = {"b": (0.5, 0.5), "t": (3.5, 0.5), "o": (6.5, 0.5), "u": (7.5, 0.5)}


@pytest.fixture
def invocations(monkeypatch):
    """The signature name and the inputs of each call to a model."""
    calls, invoke = [], ModelRunner.invoke

    def record_call(runner, signature_name, **inputs):
        calls.append((signature_name, inputs))
        return invoke(runner, signature_name, **inputs)

    monkeypatch.setattr(ModelRunner, "invoke", record_call)
    return calls


def test_suggestions_equal_those_of_the_public_litert_runner():
    keyboard = Keyboard("en", layout=CUSTOM_LAYOUT)
    keyboard.learn("yes bout")
    interpreter = Interpreter(str(presets.resolve_model_path("en", ".tflite")))
    outputs = interpreter.get_signature_runner("suggest_with_touches")(
        text=np.array([0] * 121 + [*map(ord, "yes bot")], np.int32),
        memory=keyboard.memory,
        user_dictionary=np.zeros(32768, np.int32),
        touch_points=np.array([(-1, -1)] * 22 + [(6.9, 0.4), (-1, -1)], np.float32),
        key_code_points=np.array([*map(ord, "btou")] + [0] * 60, np.int32),
        key_centers=np.array([*CUSTOM_LAYOUT.values()] + [(0, 0)] * 60, np.float32),
    )
    words = ["".join(map(chr, row[row > 0])) for row in outputs["words"]]
    columns = [outputs[name] for name in ("scores", "replace", "flags", "confidences")]
    expected = list(zip(words, *columns, strict=True))
    assert keyboard.suggest("yes bot", 8, touch_points=[(6.9, 0.4), None]) == expected


def test_a_touch_point_decides_between_neighboring_keys():
    keyboard = Keyboard("en")
    # "d" lies between "s" and "f", at x = 3.
    assert keyboard.get_autocorrection("It is dine", [(3.49, 1.5), *[None] * 3]).word == "fine"
    confidences = [
        {row.word: row.confidence for row in keyboard.suggest("It is dine", 8, touch_points=points)}
        for points in ([(x, 1.5), None, None, None] for x in (3.49, 2.6))
    ]
    assert confidences[0]["fine"] > confidences[1].get("fine", 0)


@pytest.mark.parametrize("text", ["", "I saw ", "I saw the", "ask Priya"])
def test_correct_text_has_no_autocorrection(text):
    assert Keyboard("en").get_autocorrection(text) is None


def test_the_autocorrection_is_the_flagged_row():
    correction = Keyboard("en").get_autocorrection("I saw teh")
    assert correction.apply("I saw teh") == "I saw the "
    assert correction.flags == Flag.SPACE_FOLLOWS | Flag.CORRECTS | Flag.AUTOCORRECT


@pytest.mark.parametrize(
    ("text", "has_memory", "expected"),
    [
        ("", False, "suggest"),
        ("I saw\n", False, "suggest"),
        ("I saw", False, "suggest_with_touches"),
        ("I saw ", True, "suggest_with_touches"),
    ],
)
def test_the_choice_of_signature(invocations, text, has_memory, expected):
    keyboard = Keyboard("en")
    keyboard.learn("Zuri" * has_memory)
    keyboard.suggest(text, touch_points=[(1.5, 0.5)])
    assert invocations[-1][0] == expected


@pytest.mark.parametrize(
    ("touch_points", "expected"),
    [
        ([], [[-1, -1]] * 24),
        (np.array([[1.0, 2.0]]), [[-1, -1]] * 23 + [[1, 2]]),
        ([(index, 0) for index in range(30)], [[index, 0] for index in range(6, 30)]),
    ],
)
def test_touch_points_are_aligned_right(invocations, touch_points, expected):
    Keyboard("en").suggest("a", touch_points=touch_points)
    assert invocations[-1][1]["touch_points"].tolist() == expected


@pytest.mark.parametrize("text", ["a", "a "])
@pytest.mark.parametrize(
    "touch_points", [(1.5, 0.5), [(1, 2, 3)], [(1, 2), (3,)], [[(1, 2)]], "ab", "12", 7, [{}]]
)
def test_touch_points_of_a_wrong_shape_are_refused(text, touch_points):
    with pytest.raises(ValueError, match=r"touch_points must have the shape \(n, 2\)"):
        Keyboard("en").suggest(text, touch_points=touch_points)


def test_a_layout_can_be_a_file_and_can_be_switched(invocations, tmp_path):
    (path := tmp_path / "keys.json").write_text(json.dumps(CUSTOM_LAYOUT))
    keyboard = pickle.loads(pickle.dumps(Keyboard("en", layout=path)))
    assert keyboard.layout == CUSTOM_LAYOUT
    with pytest.raises(ValueError, match="layout must map"):
        keyboard.layout = {}
    for layout, expected in [(keyboard.layout, "btou"), ("azerty", "azer"), (None, "\0" * 4)]:
        keyboard.layout = layout
        keyboard.suggest("a")
        assert "".join(map(chr, invocations[-1][1]["key_code_points"][:4])) == expected


def test_a_released_file_refuses_touch_points_and_layouts(model_path):
    keyboard = Keyboard(model_path)
    assert keyboard.get_autocorrection("the beuatif") is None
    with pytest.raises(ValueError, match=r"cannot use `touch_points`\. Export it again"):
        keyboard.suggest("I ", touch_points=[(1, 1)])
    with pytest.raises(ValueError, match=r"cannot use `layout`\. Export it again"):
        Keyboard(model_path, layout="qwerty")


def test_confidences_without_a_prefix_are_the_probabilities(model_path):
    for keyboard in (Keyboard(model_path), Keyboard("en")):
        rows = keyboard.suggest("I ", 8)
        assert len(rows) == 8
        assert [row.confidence for row in rows] == pytest.approx([math.exp(r.score) for r in rows])


def test_confidences_of_a_released_file_are_normalized_inside_a_word(model_path):
    keyboard = Keyboard(model_path)
    rows = keyboard.suggest("in t", 8)
    probabilities = np.exp([row.score for row in rows])
    assert [row.confidence for row in rows] == pytest.approx(probabilities / probabilities.sum())
    assert keyboard.suggest("in t", 1) == rows[:1] != rows
