"""The Kotlin or Swift library and keyboard, on the real LiteRT runtime.

Expected values come from Python's `Keyboard` and `Editor`. One file holds all the tests, so that
one pytest worker compiles the driver.
"""

import functools
import json
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from mobile.driver import Driver, DriverError, decode_rows
from mobile.toolchains import EXPORT_DIRECTORY, SWIFT_ROOT, build_driver

from keras_nplm import Flag, Keyboard, Suggestion, presets
from keras_nplm.runtime.editor import Editor, StringDocument
from keras_nplm.runtime.layouts import load_layout

CASES = json.loads((EXPORT_DIRECTORY / "editing-cases.json").read_bytes())
FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures"
CURSOR = "▮"
TIMEOUT_MS = 30_000  # No call times out, even on a loaded machine.
# iOS apps differ in what `deleteBackward` deletes, and in how much context they report.
PROSE_FIELD_KINDS = ["text", "scalar_deletion", "paragraph"] if SWIFT_ROOT else ["text"]


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    command = build_driver(tmp_path_factory.mktemp("mobile"))
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        yield Driver(process)
        process.kill()


@pytest.fixture(autouse=True)
def check_background_errors(driver):
    yield
    driver.stop()
    assert driver.get_errors() == []


@pytest.fixture
def memory_path(tmp_path):
    return tmp_path / "keras_nplm.memory"


def get_model_path(preset):
    return presets.resolve_model_path(preset, ".tflite")


@functools.cache
def load_keyboard(preset):
    return Keyboard(preset)


def get_reference(preset="en"):
    """Return Python's keyboard, with empty buffers."""
    load_keyboard(preset).clear_memory()
    return load_keyboard(preset)


def open_library(driver, memory_path="", preset="en", timeout_ms=TIMEOUT_MS):
    driver.open(get_model_path(preset), memory_path, timeout_ms)


def assert_rows_equal(actual, expected):
    """Scores differ slightly, because Python's `Interpreter` delegates other operators."""
    assert [(row.word, row.replace, row.flags) for row in actual] == [
        (row.word, row.replace, row.flags) for row in expected
    ]
    for name in "score", "confidence":
        expected_values = [getattr(row, name) for row in expected]
        assert [getattr(row, name) for row in actual] == pytest.approx(expected_values, abs=0.05)


def assert_file_equals(memory_path, reference):
    """Compare `memory_path` with the file that `reference` writes, byte by byte."""
    expected_path = memory_path.with_name("expected.memory")
    reference.save_memory(expected_path)
    if not memory_path.exists():
        load_empty_keyboard().save_memory(memory_path)
    np.testing.assert_array_equal(
        np.fromfile(memory_path, "<i4"), np.fromfile(expected_path, "<i4")
    )


@functools.cache
def load_empty_keyboard():
    return Keyboard("en_tiny")


# The suggester


@pytest.mark.parametrize("preset", ["en", "en_tiny", "de", "fr"])
def test_card_examples(driver, preset):
    open_library(driver, preset=preset)
    examples = get_reference(preset).info()["examples"]
    assert examples
    for example in examples:
        expected = [Suggestion(**row) for row in example["suggestions"]]
        assert_rows_equal(decode_rows(driver.suggest(example["text"]))[: len(expected)], expected)


@pytest.mark.parametrize("text", ["", "I want pizza", "😀" * 200 + " see you tomor", "Hi."])
def test_rows_equal_the_reference(driver, text):
    open_library(driver)
    expected = get_reference().suggest(text, 8, touch_points=[])
    assert_rows_equal(decode_rows(driver.suggest(text)), expected)


@pytest.mark.parametrize("layout_name", ["qwerty", "azerty"])
def test_touch_points_and_keys_reach_the_model(driver, layout_name):
    layout = load_layout(layout_name)
    text, points = "I like the car", [(0.5, 0.5)] * 30 + [layout["c"], layout["a"], (3.99, 0.5)]
    reference = Keyboard("en", layout=layout)
    expected = reference.suggest(text, 8, touch_points=points)
    assert expected != reference.suggest(text, 8)
    open_library(driver)
    driver.set_keys(*(value for key, center in layout.items() for value in (key, *center)))
    assert_rows_equal(decode_rows(driver.suggest(text, *np.ravel(points))), expected)


def test_phrases_equal_the_reference(driver):
    open_library(driver)
    texts = ["Thank you very m", "What kind ", "I "]
    phrases = list(map(get_reference().complete_phrase, texts))
    assert None in phrases
    assert any(phrases)
    for text, phrase in zip(texts, phrases, strict=True):
        assert_rows_equal(decode_rows(driver.complete_phrase(text)), [phrase] if phrase else [])


@pytest.mark.parametrize("name", ["version1", "version1-learning"])
def test_a_released_model_keeps_its_suggestions(driver, name):
    driver.open(FIXTURE_DIRECTORY / f"{name}.tflite", "", TIMEOUT_MS)
    expected = json.loads((FIXTURE_DIRECTORY / f"{name}.json").read_bytes())["suggestions"]
    for text, rows in expected.items():
        actual = decode_rows(driver.suggest(text))[:3]
        assert [row.word for row in actual] == [row[0] for row in rows]
    driver.focus("text", "", "", "en")
    driver.type("Hello there ")
    with pytest.raises(DriverError, match="lacks update_dictionary"):
        driver.add_words("Zuriel")


@pytest.mark.parametrize(
    ("offset", "message"), [(5, "not a .tflite"), (9, "checksum"), (100_000, "checksum")]
)
def test_a_damaged_model_is_refused(driver, tmp_path, offset, message):
    model_bytes = bytearray(get_model_path("en").read_bytes())
    model_bytes[offset] ^= 1
    (tmp_path / "model.tflite").write_bytes(model_bytes)
    with pytest.raises(DriverError, match=message):
        driver.open(tmp_path / "model.tflite", "", TIMEOUT_MS)


def test_a_newer_model_is_refused(driver, tmp_path):
    model_bytes = bytearray((FIXTURE_DIRECTORY / "version1.tflite").read_bytes())
    model = schema.Model.GetRootAs(model_bytes)
    info = next(
        signature
        for signature in map(model.SignatureDefs, range(model.SignatureDefsLength()))
        if signature.SignatureKey() == b"info"
    )
    subgraph = model.Subgraphs(info.SubgraphIndex())
    for tensor in map(subgraph.Tensors, range(subgraph.TensorsLength())):
        buffer = model.Buffers(tensor.Buffer())
        if buffer.DataLength() == 4 and buffer.Data(0) == 1:
            buffer.DataAsNumpy()[0] = 2  # A view of `model_bytes`.
    (tmp_path / "model.tflite").write_bytes(model_bytes)
    with pytest.raises(DriverError, match="newer format 2"):
        driver.open(tmp_path / "model.tflite", "", TIMEOUT_MS)


# The memory file


def test_a_released_memory_opens_whole(driver, memory_path):
    """Python's file, and that of the 0.3.0 snippets, which has no checksum."""
    elements = np.fromfile(FIXTURE_DIRECTORY / "version1-learning.memory", "<i4")
    assert elements[1] != 0
    for checksum in elements[1], 0:
        elements[1] = checksum
        elements.tofile(memory_path)
        reference = Keyboard("en", shutil.copy(memory_path, memory_path.with_name("reference")))
        open_library(driver, memory_path)
        driver.learn("Hello Zyrelka ")
        reference.learn_last_word("Hello Zyrelka ")
        assert_file_equals(memory_path, reference)


def test_the_dictionary_is_shared_with_python(driver, memory_path):
    Keyboard("en", memory_path).add_words(["Zuriel"])
    open_library(driver, memory_path)
    assert "Zuriel" in driver.suggest("Thanks Zurie")
    assert driver.add_words("Zyrelka", "") == ["0", "2"]
    driver.forget("pizza")
    reference = get_reference()
    reference.add_words(["Zuriel", "Zyrelka"])
    reference.forget("pizza")
    assert_file_equals(memory_path, reference)
    assert "pizza" not in driver.suggest("I want pizz")
    driver.clear_memory()
    assert_file_equals(memory_path, get_reference())
    assert "Zuriel" not in driver.suggest("Thanks Zurie")


def test_another_writer_s_words_are_kept(driver, memory_path):
    open_library(driver, memory_path)
    Keyboard("en", memory_path).learn_last_word("Thanks Zuriel ")
    driver.learn("Hello Zyrelka ")
    reference = get_reference()
    for text in "Thanks Zuriel ", "Hello Zyrelka ":
        reference.learn_last_word(text)
    assert_file_equals(memory_path, reference)


@pytest.mark.parametrize(
    ("element_count", "values", "message"),
    [
        (0, {}, "not a keyboard memory"),
        (32767, {0: 1}, "not a keyboard memory"),
        (32768, {0: 1, 1: 12345}, "damaged"),
        (32768, {500: 1}, "damaged"),
        (32768, {0: -1}, "damaged"),
        (65536, {0: 1, 40000: 1}, "damaged"),
        (32768, {0: 2}, "newer format 2"),
        (65536, {32768: 2}, "newer format 2"),
    ],
)
def test_an_unreadable_memory_is_refused_and_kept(
    driver, memory_path, element_count, values, message
):
    open_library(driver, memory_path)
    elements = np.zeros(element_count, "<i4")
    elements[list(values)] = list(values.values())
    elements.tofile(memory_path)
    for action in lambda: driver.learn("Zyrelka "), lambda: open_library(driver, memory_path):
        with pytest.raises(DriverError, match=message):
            action()
    assert memory_path.read_bytes() == elements.tobytes()


def test_a_failed_save_keeps_the_file(driver, memory_path):
    open_library(driver, memory_path)
    driver.learn("Thanks Zuriel ")
    stored_bytes = memory_path.read_bytes()
    Path(f"{memory_path}.new").mkdir()
    driver.focus("text", "", "", "en")
    driver.type("Hello ")
    assert len(driver.get_errors()) == 1
    assert memory_path.read_bytes() == stored_bytes


# The editor


def run_action(driver, action):
    before, _, after = driver.get_text()
    match action:
        case {"type": text}:
            driver.type(text)
        case {"backspace": count}:
            driver.backspace(count)
        case {"accept": word}:
            driver.accept(word)
        case {"accept_row": row}:
            driver.accept_row(row["word"], row["replace"], row["flags"])
        case {"paste": text}:
            driver.set_text(before + text, "", after)
            driver.reset()
        case {"move": offset}:
            text, index = before + after, len(before) + offset
            driver.set_text(text[:index], "", text[index:])
            driver.reset()
        case {"send": True}:
            driver.finish_message()
            driver.set_text("", "", "")
            driver.reset()
        case _:
            pytest.fail(f"Unknown action {action}.")


def get_marked_text(driver):
    before, _, after = driver.get_text()
    return before + CURSOR + after


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_shared_case(driver, memory_path, case):
    reference = get_reference(case["preset"])
    for text in case["learned"]:
        reference.learn_last_word(text)
    for word in case["protected"]:
        reference.protect_word(word)
    for field_kind in PROSE_FIELD_KINDS if case["field_type"] == "text" else [case["field_type"]]:
        memory_path.unlink(missing_ok=True)
        open_library(driver, memory_path, case["preset"])
        driver.focus(field_kind, *case["text"].split(CURSOR), case["preset"])
        for action in case["actions"]:
            run_action(driver, action)
        assert get_marked_text(driver) == case["expected_text"]
        assert_file_equals(memory_path, reference)


@pytest.mark.parametrize("preset", ["en", "fr"])
def test_random_keys_equal_the_reference(driver, memory_path, preset):
    keys = [
        *("teh", "Sam", "dont", "e\u0301", "你好", "ไม้", "ー", "𐐨", "😀", "7", "://", "\u200b"),
        *"     \b\b\b\b\n.,?:@'-/。（\u00a0",
    ]
    reference, document = get_reference(preset), StringDocument("", " ça")
    editor = Editor(reference, document)
    open_library(driver, memory_path, preset)
    driver.focus("text", "", document.after, preset)
    generator = random.Random(preset)
    for key in generator.choices(keys, k=400):
        if generator.random() < 0.15:
            row = Suggestion("mot", 0.0, generator.randint(0, 1), generator.choice([0, 1, 1, 32]))
            driver.accept_row(row.word, row.replace, row.flags)
            editor.accept_suggestion(row)
        if key == "\b":
            driver.backspace(1)
            editor.press_backspace()
        else:
            driver.type(key)
            for character in key:
                editor.type_character(character)
        assert get_marked_text(driver) == document.before + CURSOR + document.after
    assert len(document.before) > 256  # More than the Android library reads.
    assert_file_equals(memory_path, reference)


def test_a_selection_is_replaced_or_deleted(driver):
    open_library(driver)
    driver.focus("text", "", "", "en")
    driver.set_text("I saw ", "a", " cat")
    driver.backspace(1)
    assert driver.get_text() == ["I saw ", "", " cat"]
    driver.set_text("I saw ", "a", " cat")
    driver.accept_row("the", 0, 1)
    driver.type("1")
    assert driver.get_text() == ["I saw 1", "", " cat"]


def test_backspace_works_in_a_field_that_reports_no_text(driver):
    open_library(driver)
    driver.focus("no_context", "", "", "en")
    driver.type("teh a")
    driver.backspace(2)
    assert get_marked_text(driver) == "teh▮"


def test_an_outdated_result_is_dropped(driver):
    open_library(driver)
    driver.focus("text", "See you ", "!", "en")
    driver.type("tom")  # Each request finishes, but is not delivered before the next key.
    assert driver.get_results() == ["See you tom"]

    run_count = int(driver.get_statistics()[0])
    driver.pause()
    driver.type("orro")  # No request starts before the last key.
    assert get_marked_text(driver) == "See you tomorro▮!"
    driver.resume()
    assert driver.get_results() == ["See you tomorro"]
    assert int(driver.get_statistics()[0]) == run_count + 1


def test_a_timeout_leaves_the_word_uncorrected_and_unlearned(driver, memory_path):
    open_library(driver, memory_path, timeout_ms=10)
    driver.focus("text", "I saw ", "", "en")
    driver.pause()
    driver.type("teh a")
    driver.resume()
    assert get_marked_text(driver) == "I saw teh a▮"
    assert not memory_path.exists()


# The keyboard


def start_keyboard(driver, directory, field_kind="text", before="", language="en"):
    (directory / f"{language}.tflite").symlink_to(get_model_path(language))
    driver.start_keyboard(directory, language)
    driver.focus(field_kind, before, "", language)


def touch_keys(driver, labels):
    for label in labels:
        driver.touch_key({" ": "␣"}.get(label, label), 0.5, 0.5)


@pytest.mark.parametrize(
    ("language", "message"),
    [("en", "see you tomorow at teh station "), ("de", "ich bin heute zu hause ")],
)
def test_the_bar_follows_off_center_touches(driver, tmp_path, memory_path, language, message):
    reference, document = get_reference(language), StringDocument()
    editor, centers = Editor(reference, document), reference.info()["layout"]
    main_thread_run_count = driver.get_statistics()[1]
    start_keyboard(driver, tmp_path, language=language)
    generator, touches_changed_the_bar = random.Random(0), False
    for character in message:
        x, y = generator.choices([0.0625, 0.25, 0.75, 0.9375], k=2)
        driver.touch_key({" ": "␣"}.get(character, character), x, y)
        center = centers.get(character)
        editor.type_character(character, center and (center[0] + x - 0.5, center[1] + y - 0.5))
        words = [row.word for row in editor.get_suggestions() if not row.flags & Flag.EMOJI][:3]
        assert driver.get_bar()[-len(words) :] == words
        touches_changed_the_bar |= words != [row.word for row in reference.suggest(document.before)]
    assert touches_changed_the_bar
    assert get_marked_text(driver) == document.before + CURSOR
    assert driver.get_statistics()[1] == main_thread_run_count
    driver.stop()
    editor.reset()
    assert_file_equals(memory_path, reference)


def test_keystrokes_create_no_buffers_and_stopping_frees_all(driver, tmp_path):
    initial_buffer_count = driver.get_statistics()[2]
    start_keyboard(driver, tmp_path)
    touch_keys(driver, "see you ")
    buffer_count = driver.get_statistics()[2]
    touch_keys(driver, "at the station ")
    assert driver.get_statistics()[2] == buffer_count != initial_buffer_count
    driver.stop()
    assert driver.get_statistics()[2] == initial_buffer_count


def test_shift_pages_and_backspace(driver, tmp_path):
    start_keyboard(driver, tmp_path, "sentences", language="fr")
    touch_keys(driver, [*"oui. tu es o", "123", *"ù ?!⌫ ", "ABC", *"l⇧a"])
    assert get_marked_text(driver) == "Oui. Tu es où ? LA▮"


def test_a_phrase_and_an_emoji_can_be_tapped(driver, tmp_path):
    reference = get_reference()
    texts = ["Thank you v", "Thank yo", "What k", "Nice to m", "I look forw", "As soon a"]
    text, phrase = next(
        (text, phrase)
        for text in texts
        if (phrase := reference.complete_phrase(text)) and " " in phrase.word
    )
    start_keyboard(driver, tmp_path, before=text)
    driver.tap_suggestion(phrase.word)
    assert get_marked_text(driver) == f"{text[: len(text) - phrase.replace]}{phrase.word} ▮"
    driver.focus("text", "I want pizza", "", "en")
    driver.tap_suggestion("🍕")
    assert get_marked_text(driver).startswith("I want pizza 🍕")


def test_a_suggestion_for_an_earlier_text_is_ignored(driver, tmp_path):
    start_keyboard(driver, tmp_path, before="See you tomor")
    driver.pause()
    touch_keys(driver, "r")
    driver.tap_suggestion("tomorrow")
    assert get_marked_text(driver) == "See you tomorr▮"
    driver.resume()
    driver.tap_suggestion("tomorrow")
    assert get_marked_text(driver) == "See you tomorrow ▮"


@pytest.mark.parametrize("uses_enter_key", [False, True])
def test_a_sent_word_is_learned_and_can_be_forgotten(driver, tmp_path, uses_enter_key):
    start_keyboard(driver, tmp_path, "message")
    touch_keys(driver, "thanks ⇧zyrelka")
    if uses_enter_key:
        touch_keys(driver, "⏎")
    else:
        driver.set_text("", "", "")
    driver.notify()
    assert get_marked_text(driver) == CURSOR
    touch_keys(driver, "thanks ⇧zyrel")
    driver.forget_suggestion("Zyrelka")
    assert "Zyrelka" not in driver.get_bar()


@pytest.mark.parametrize(
    "field_kind",
    ["password", "password_content", "one_time_code", "email", "url", "number", "no_suggestions"],
)
def test_a_literal_field_never_reaches_the_model(driver, tmp_path, memory_path, field_kind):
    start_keyboard(driver, tmp_path)
    assert driver.get_bar()
    run_count = driver.get_statistics()[0]
    driver.focus(field_kind, "", "", "en")
    touch_keys(driver, "teh zyrelka ⏎")
    assert (driver.get_bar(), get_marked_text(driver)) == ([], "teh zyrelka \n▮")
    assert driver.get_statistics()[0] == run_count
    driver.focus("text", "", "", "en")
    driver.stop()
    assert not memory_path.exists()


def test_a_damaged_memory_is_reported_and_typing_continues(driver, tmp_path, memory_path):
    memory_path.write_bytes(b"damaged")
    start_keyboard(driver, tmp_path, before="I saw ")
    touch_keys(driver, "teh cat ")
    assert get_marked_text(driver) == "I saw the cat ▮"
    [error] = driver.get_errors()
    assert "not a keyboard memory" in error
    assert memory_path.read_bytes() == b"damaged"


def test_a_missing_model_is_reported_and_typing_continues(driver, tmp_path):
    driver.start_keyboard(tmp_path, "en")
    driver.focus("text", "", "", "en")
    touch_keys(driver, "teh cat")
    assert get_marked_text(driver) == "teh cat▮"
    assert len(driver.get_errors()) == 1
