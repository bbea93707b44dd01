"""The on-screen keys and the suggestion bar, operated by touch."""

import itertools
import random

import pytest
from playwright.sync_api import expect
from web.driver import CURSOR, DESKTOP_SIZE, PHONE_SIZE

from keras_nplm import Keyboard
from keras_nplm.runtime.contract import NUM_SUGGESTIONS, Flag
from keras_nplm.runtime.layouts import load_layout, select_default_layout

COLUMN_COUNT, ROW_COUNT = 10, 4
LANDSCAPE_SIZE = {"width": 740, "height": 340}
QWERTY = load_layout("qwerty")


def tap_points(driver, points):
    """Tap each of `points`, which are in the coordinates of `runtime/layouts.py`."""
    box = driver.page.locator("#keys").bounding_box()
    for x, y in points:
        driver.page.touchscreen.tap(
            box["x"] + x / COLUMN_COUNT * box["width"], box["y"] + y / ROW_COUNT * box["height"]
        )


@pytest.mark.parametrize("size", [PHONE_SIZE, DESKTOP_SIZE], ids=["phone", "desktop"])
def test_a_message_with_off_center_touches_is_corrected(driver, size):
    driver.page.set_viewport_size(size)
    generator = random.Random(0)
    # Each capital stands for a touch that misses its key, and lands on the neighbor to the right.
    for word in ["see", "yOu", "tomoRrow", "at", "tHe", "staTion"]:
        points = []
        for letter in word:
            x, y = QWERTY[letter.lower()]
            x_offset = 0.6 if letter.isupper() else generator.uniform(-0.4, 0.4)
            points.append((x + x_offset, y + generator.uniform(-0.4, 0.4)))
        tap_points(driver, points)
        assert driver.text_box.input_value().lower().endswith(word.lower()) == word.islower()
        driver.tap_keys("." if word == "staTion" else " ")
    driver.expect_text("See you tomorrow at the station.")


def test_the_model_receives_the_touch_points(driver, keyboard):
    # `i` lies between `u` and `o`, so only the touch point tells `lunch` from `long`.
    expected_rows = []
    for x_offset in (-0.45, 0.45):
        driver.set_text("We had a ")
        points = [QWERTY["l"], (QWERTY["i"][0] + x_offset, QWERTY["i"][1]), QWERTY["n"]]
        tap_points(driver, points)
        expected_rows.append(keyboard.suggest("We had a lin", touch_points=points))
        driver.expect_suggestions(expected_rows[-1])
    assert [row.word for row in expected_rows[0]] != [row.word for row in expected_rows[1]]


@pytest.mark.parametrize("language", ["en", "de", "fr"])
def test_keys_are_where_the_python_layout_has_them(driver, language):
    driver.select_presets(language)
    box = driver.page.locator("#keys").bounding_box()
    for letter, expected_center in select_default_layout(language).items():
        x, y = driver.find_key_center(letter)
        center = (
            (x - box["x"]) / box["width"] * COLUMN_COUNT,
            (y - box["y"]) / box["height"] * ROW_COUNT,
        )
        assert center == pytest.approx(expected_center, abs=0.01), letter


def test_no_keys_overlap_in_any_layout(driver):
    layouts = [select_default_layout(language) for language in ("fr", "ru", "sv", "es", "tr")]
    layouts.append({letter: (index % 7 + 0.5, index // 7) for index, letter in enumerate(QWERTY)})
    layers = driver.page.evaluate(
        "async (layouts) => layouts.map((await import('./key-definitions.js')).createLetterLayer)",
        layouts,
    )
    for layout, layer in zip(layouts, layers, strict=True):
        keys = layer["keys"]
        assert {key["name"] for key in keys} >= {*layout, "Shift", "Backspace", "Space", "Enter"}
        assert min(key["width"] for key in keys) >= 1
        for key, next_key in itertools.pairwise(keys):
            assert next_key["top"] > key["top"] or next_key["left"] >= key["left"] + key["width"]


def test_french_with_a_long_press(driver):
    driver.select_presets("fr")
    driver.tap_keys(*"tu es o")
    driver.hold_key("u", "ù")
    driver.tap_keys(" ")
    driver.hold_key(".", "?")
    driver.expect_text("Tu es où ?")


def test_german_with_long_presses_and_long_suggestions(driver):
    driver.select_presets("de")
    driver.tap_keys("k")
    driver.hold_key("a", "ä")
    driver.tap_keys(*"sesp")
    driver.hold_key("a", "ä")
    driver.tap_keys(*"tzle")
    driver.expect_text("Käsespätzle")

    for text in ("Entschuldi", "Die Geschwindigkeitsbe"):
        driver.set_text(text)
        driver.expect_suggestions(Keyboard("de").suggest(text))
        assert driver.suggestions.evaluate_all(
            """(buttons) => buttons.every((button) =>
                button.scrollWidth <= button.clientWidth &&
                button.getBoundingClientRect().right <= innerWidth &&
                button.scrollHeight <= button.closest("#suggestions").clientHeight)"""
        )


@pytest.mark.parametrize("release_order", ["hi", "ih"])
def test_overlapping_presses_keep_their_order(driver, release_order):
    driver.set_text("Oh ")
    fingers = {key: {index: driver.find_key_center(key)} for index, key in enumerate("hi")}
    driver.dispatch_touch("touchStart", fingers["h"])
    driver.dispatch_touch("touchStart", fingers["h"] | fingers["i"])
    for key in release_order:
        driver.dispatch_touch("touchEnd", fingers[key])
    driver.expect_text("Oh hi")


def test_a_held_backspace_repeats_until_it_is_released(driver):
    driver.set_text("a" * 500)
    driver.dispatch_touch("touchStart", {0: driver.find_key_center("Backspace")})
    driver.page.wait_for_function("document.getElementById('text').value.length < 495")
    driver.dispatch_touch("touchEnd", {})
    text = driver.text_box.input_value()
    driver.page.wait_for_timeout(200)  # Four repeat intervals.
    assert driver.text_box.input_value() == text != ""


def test_shift_and_the_symbol_layer(driver):
    driver.tap_keys(*"go. ", "a", "Shift", "b", "c", " ", "Symbols", "2", " ", "x", "Enter")
    driver.expect_text("Go. ABc 2 x\n")
    driver.tap_keys("Shift", "o")
    driver.page.get_by_role("button", name="Shift").evaluate("key => (key.click(), key.click())")
    driver.tap_keys("k", "k", "Shift", "k")
    driver.expect_text("Go. ABc 2 x\noKKk")


def test_backspace_restores_a_corrected_word_and_deletes_a_whole_emoji(driver):
    driver.set_text("👩‍💻🇳🇿 ")
    driver.tap_keys(*"teh")
    expect(driver.page.locator(".autocorrect")).to_have_text("the", ignore_case=True)
    driver.tap_keys(" ", "Backspace")
    driver.expect_text("👩‍💻🇳🇿 teh")
    expect(driver.page.locator(".autocorrect")).to_have_count(0)
    driver.tap_keys(*["Backspace"] * 5)
    driver.expect_text("👩‍💻")


def test_tapping_a_suggestion_replaces_the_word_around_the_cursor(driver):
    driver.set_text("We have a mee▮ting on Monday")
    driver.suggestions.get_by_text("meeting", exact=True).tap()
    driver.tap_keys(",")
    driver.expect_text("We have a meeting, on Monday")


def test_tapping_a_phrase_and_an_emoji(driver, keyboard):
    driver.set_text("Thank you very m")
    phrase = keyboard.complete_phrase("Thank you very m")
    expect(driver.page.locator("#phrase")).to_have_text(phrase.word.removeprefix("m"))
    driver.page.get_by_role("button", name=f"Complete with {phrase.word}").tap()
    driver.expect_text(phrase.apply("Thank you very m"))

    driver.set_text("I love pizza")
    rows = keyboard.suggest("I love pizza", NUM_SUGGESTIONS)
    emoji = driver.page.locator("#suggestions .emoji")
    expect(emoji).to_have_text([row.word for row in rows if row.flags & Flag.EMOJI])
    emoji.get_by_text("🍕").tap()
    assert driver.text_box.input_value().rstrip() == "I love pizza 🍕"


@pytest.mark.parametrize("line_count_after_cursor", [0, 60])
def test_the_text_box_scrolls_to_the_cursor(driver, line_count_after_cursor):
    driver.set_text("line\n" * 60 + CURSOR + "\nline" * line_count_after_cursor)
    driver.text_box.evaluate("element => { element.scrollTop = 0 }")
    driver.tap_keys("a")
    top, height, line_height = driver.text_box.evaluate(
        "e => [e.scrollTop, e.clientHeight, parseFloat(getComputedStyle(e).lineHeight)]"
    )
    assert top <= 61 * line_height <= top + height


def test_landscape_leaves_room_for_three_lines_of_text(driver):
    driver.page.set_viewport_size(LANDSCAPE_SIZE)
    assert driver.text_box.bounding_box()["height"] >= 95
    keys = driver.page.locator("#keys").bounding_box()
    assert keys["y"] + keys["height"] <= LANDSCAPE_SIZE["height"]
    assert keys["height"] / ROW_COUNT >= 36
