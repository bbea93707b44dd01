"""A physical keyboard: typing, Tab, selection, undo, paste and IME input."""

import re

import pytest
from playwright.sync_api import expect
from web.driver import DESKTOP_SIZE, MEMORY_KEY

from keras_nplm.runtime.contract import Flag


@pytest.fixture(autouse=True)
def use_desktop_size(driver):
    driver.page.set_viewport_size(DESKTOP_SIZE)


def test_typos_are_corrected_and_not_learned(driver, keyboard):
    for _ in range(2):
        driver.page.keyboard.type("I dont wnat to recieve thsi tomorow\n")
        keyboard.learn("I don't want to receive this tomorrow")
        driver.expect_text("I don't want to receive this tomorrow\n")
        driver.press_keys("Control+Enter")
    driver.expect_text("")
    expect(driver.page.get_by_role("log")).to_contain_text("I don't want to receive this tomorrow")
    driver.expect_memory(keyboard)


def test_backspace_restores_the_typed_word_which_is_then_left_alone(driver):
    driver.page.keyboard.type("I saw teh ")
    driver.press_keys("Backspace")
    driver.page.keyboard.type(" and teh ")
    driver.expect_text("I saw teh and teh ")


def test_a_word_is_still_corrected_after_an_ordinary_backspace(driver):
    driver.page.keyboard.type("I saw tehx")
    driver.press_keys("Backspace", "Space")
    driver.expect_text("I saw the ")


def test_undo_reverts_a_correction_in_one_step_and_redo_repeats_it(driver):
    driver.set_text("I saw ")
    driver.page.keyboard.type("teh ")
    driver.press_keys("ControlOrMeta+z")
    driver.expect_text("I saw teh")
    driver.press_keys("ControlOrMeta+Shift+z")
    driver.expect_text("I saw the ")
    driver.press_keys("ControlOrMeta+z", "ControlOrMeta+z")
    driver.expect_text("I saw ")
    assert driver.get_stored_item(MEMORY_KEY) is None


def test_typing_and_deleting_replace_a_selection(driver):
    driver.page.keyboard.type("I saw teh")
    driver.press_keys("Shift+ArrowLeft")
    expect(driver.suggestions).to_have_count(0)
    driver.press_keys("Space")
    driver.expect_text("I saw te ")
    driver.press_keys(*["Shift+ArrowLeft"] * 3)
    driver.tap_keys("Backspace")
    driver.expect_text("I saw ")


def test_pasted_text_and_an_edited_address_are_not_corrected_or_learned(driver, keyboard):
    driver.set_text("Zuri teh")
    driver.press_keys("ControlOrMeta+a", "ControlOrMeta+x", "ControlOrMeta+v")
    driver.page.keyboard.type(" zuri@home.org")
    driver.press_keys(*["ArrowLeft"] * len("@home.org"), "Space", "Backspace", "End")
    driver.page.keyboard.type(" 田中@example.com hello ")
    text = "Zuri teh zuri@home.org 田中@example.com hello "
    driver.expect_text(text)
    keyboard.learn_last_word(text)
    driver.expect_memory(keyboard)


def test_a_long_insertion_counts_as_pasted(driver):
    driver.page.keyboard.insert_text("Zyrelka " * 50)
    driver.expect_text("Zyrelka " * 50)
    assert driver.get_stored_item(MEMORY_KEY) is None


def test_composed_text_is_learned_once(driver, keyboard):
    driver.compose_text("ni hao", "尼好", "你好")
    driver.page.keyboard.type(" fianc")
    driver.compose_text("´", "é")  # A dead key.
    driver.page.keyboard.type(" ")
    driver.expect_text("你好 fiancé ")
    keyboard.learn("你好 fiancé")
    driver.expect_memory(keyboard)


def test_tab_never_loses_the_focus_or_a_keystroke(driver):
    driver.page.keyboard.type("Hello,")
    expect(driver.suggestions).to_have_count(0)
    driver.press_keys("Tab", "Space", "Tab", "Escape", "m", "Tab", "y")
    driver.expect_text("Hello, my")
    driver.press_keys(*["Tab"] * (driver.suggestions.count() + 1))
    expect(driver.text_box).to_be_focused()
    driver.press_keys("Shift+Tab")
    expect(driver.page.get_by_role("button", name="Send")).to_be_focused()


def test_tab_skips_the_forget_button_and_delete_forgets_with_a_notice(driver, keyboard):
    text = "Hi Zuriel, hi Zuriel, hi Zuriel\nHi "
    driver.page.keyboard.type(text)
    keyboard.learn(text)
    first_row, second_row, _ = keyboard.suggest(text)
    assert (first_row.word, bool(first_row.flags & Flag.FROM_MEMORY)) == ("Zuriel", True)
    driver.press_keys("Tab", "Tab", "Enter")
    driver.expect_text(second_row.apply(text))
    keyboard.learn_last_word(second_row.apply(text))
    driver.expect_memory(keyboard)

    driver.set_text("Hi Zur")
    driver.press_keys("Tab", "Delete")
    expect(driver.status).to_have_text("Forgot “Zuriel”")
    expect(driver.text_box).to_be_focused()
    keyboard.forget("Zuriel")
    driver.expect_memory(keyboard)


def test_the_right_arrow_accepts_a_phrase_only_at_the_end_of_the_text(driver, keyboard):
    driver.set_text("Thank you very▮ ")
    driver.press_keys("ArrowRight")
    expect(driver.page.locator("#phrase")).to_be_visible()
    driver.expect_text("Thank you very ")
    driver.press_keys("ArrowRight")
    driver.expect_text(keyboard.complete_phrase("Thank you very ").apply("Thank you very "))


def test_every_control_has_an_accessible_name(driver):
    driver.set_text("Thank you very ")
    snapshot = driver.page.locator("main").aria_snapshot()
    name_quotes = re.findall(r"- '?(?:button|combobox|textbox)( \")?", snapshot)
    assert len(name_quotes) > 40
    assert all(name_quotes)


def test_the_dark_scheme_inverts_the_colors(driver):
    def get_brightness(color_property):
        color = driver.page.locator("main").evaluate(f"e => getComputedStyle(e).{color_property}")
        return int(color.removeprefix("rgb(").split(",")[0])

    for scheme in ("dark", "light"):
        driver.page.emulate_media(color_scheme=scheme)
        assert (get_brightness("color") > get_brightness("backgroundColor")) == (scheme == "dark")
