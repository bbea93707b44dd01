"""What the page learns, stores and forgets."""

import base64
import json

import pytest
from playwright.sync_api import expect
from web.driver import DICTIONARY_KEY, FIXTURE_DIRECTORY, MEMORY_KEY, encode_buffer

from keras_nplm.runtime.contract import MEMORY_SIZE


def clear_memory(driver, is_confirmed=True):
    driver.page.once("dialog", lambda dialog: dialog.accept() if is_confirmed else dialog.dismiss())
    driver.click_setting("Clear memory")


def test_the_last_word_is_learned_on_send_until_it_is_forgotten(driver, keyboard):
    for _ in range(3):
        driver.page.keyboard.type("Thanks Zyrelka!")
        driver.page.get_by_role("button", name="Send").tap()
        keyboard.learn("Thanks Zyrelka!")
    driver.expect_memory(keyboard)
    driver.set_text("Thanks ")
    expect(driver.suggestions.first).to_have_text("Zyrelka")

    driver.page.get_by_label("Forget Zyrelka").tap()
    keyboard.forget("Zyrelka")
    driver.expect_suggestions(keyboard.suggest("Thanks "))
    driver.expect_memory(keyboard)


def test_words_are_added_hidden_and_cleared(driver, keyboard):
    driver.click_setting("Add", "Anne-Sophie")
    driver.click_setting("Forget", "much")
    keyboard.add_words(["Anne-Sophie"])
    keyboard.forget("much")
    expected_dictionary = encode_buffer(keyboard.user_dictionary)
    driver.set_text("Call Anne-S")
    expect(driver.suggestions.first).to_have_text("Anne-Sophie")
    driver.set_text("Thank you very ")
    driver.expect_suggestions(keyboard.suggest("Thank you very "))

    clear_memory(driver, is_confirmed=False)
    assert driver.get_stored_item(DICTIONARY_KEY) == expected_dictionary
    driver.press_keys("Escape")
    clear_memory(driver)
    expect(driver.suggestions.first).to_have_text("much")
    assert driver.get_stored_item(DICTIONARY_KEY) is None


def test_clearing_also_drops_a_pending_correction(driver):
    driver.page.keyboard.type("I saw teh ")
    clear_memory(driver)
    driver.page.keyboard.type("c")
    driver.expect_text("I saw the c")
    assert driver.get_stored_item(MEMORY_KEY) is None


def test_a_memory_and_a_model_of_release_0_3_open_whole(driver):
    path = FIXTURE_DIRECTORY / "version1-learning"
    stored_memory = base64.b64encode(path.with_suffix(".memory").read_bytes()).decode()
    driver.set_stored_item(MEMORY_KEY, stored_memory)
    driver.set_text("A flat white for Zu")
    expect(driver.suggestions.first).to_have_text("Zuri")

    driver.open_model_file("old.tflite", path.with_suffix(".tflite").read_bytes())
    for text, rows in json.loads(path.with_suffix(".json").read_bytes())["personal"].items():
        driver.set_text(text)
        expect(driver.suggestions).to_have_text([word for word, *_ in rows])
    expect(driver.error).to_be_empty()
    assert driver.get_stored_item(MEMORY_KEY) == stored_memory


@pytest.mark.parametrize(
    ("key", "item", "expected_message"),
    [
        (MEMORY_KEY, "not Base64!", "memory is damaged"),
        (MEMORY_KEY, "AQAAAA==", "memory is damaged"),
        (MEMORY_KEY, base64.b64encode(b"\2".ljust(4 * MEMORY_SIZE, b"\0")).decode(), "format 2"),
        (DICTIONARY_KEY, "AQAAAA==", "user dictionary is damaged"),
    ],
    ids=["encoding", "size", "version", "dictionary"],
)
def test_an_unreadable_buffer_is_reported_and_kept(driver, keyboard, key, item, expected_message):
    driver.set_stored_item(key, item)
    expect(driver.error).to_contain_text(expected_message)
    driver.page.keyboard.type("I teh ")
    driver.press_keys("Backspace", "Space", "w")  # This learns and protects the word.
    driver.expect_text("I teh w")
    assert driver.get_stored_item(key) == item

    clear_memory(driver)
    expect(driver.error).to_be_empty()
    driver.page.keyboard.type("ould go ")
    keyboard.learn_last_word("I teh would go ")
    driver.expect_memory(keyboard)


def test_full_storage_is_reported_and_learning_continues(driver):
    driver.page.evaluate(
        """() => {
            window.setItem = Storage.prototype.setItem;
            Storage.prototype.setItem = () => { throw new DOMException("", "QuotaExceededError") };
        }"""
    )
    try:
        driver.page.keyboard.type("Zyrelka Zyrelka Zyr")
        expect(driver.error).to_contain_text("did not store the memory")
        expect(driver.suggestions.first).to_have_text("Zyrelka")
    finally:
        driver.page.evaluate("() => { Storage.prototype.setItem = window.setItem }")
        clear_memory(driver)
