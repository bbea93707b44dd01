"""Choosing, opening and keeping models, and what the page says when that fails."""

import flatbuffers
import pytest
from ai_edge_litert import schema_py_generated as schema
from playwright.sync_api import expect
from web.driver import FIXTURE_DIRECTORY

from keras_nplm import Keyboard, presets
from keras_nplm.runtime.checksum import add_checksum

MARKUP = "<img src=x onerror=alert(1)>"
MODEL_WITHOUT_LEARNING = (FIXTURE_DIRECTORY / "version1.tflite").read_bytes()


def read_preset(name):
    return presets.resolve_model_path(name, ".tflite").read_bytes()


def test_two_languages_at_once(driver):
    driver.select_presets("en", "de")
    expect(driver.status).to_contain_text("en + de")
    keyboard = Keyboard(["en", "de"])
    for text in ("Vielen D", "Thank you very "):
        driver.set_text(text)
        driver.expect_suggestions(keyboard.suggest(text))
    driver.set_text("")
    driver.page.keyboard.type("Ich habe das nciht gesehen.\nI saw teh ")
    driver.expect_text("Ich habe das nicht gesehen.\nI saw the ")


def test_a_reload_keeps_the_text_the_models_and_the_memory(driver, url):
    driver.open_model_file("mine.tflite", read_preset("de"))
    driver.page.select_option("#second-model", label="Français")
    driver.wait_until_loaded()
    driver.text_box.press_sequentially("Hallo Zyrelka, hallo Zyr!")
    driver.press_keys("ArrowLeft")
    expect(driver.suggestions.first).to_have_text("Zyrelka")

    driver.load_page(url)
    expect(driver.page.locator("option:checked")).to_have_text(["mine.tflite", "Français"])
    expect(driver.status).to_contain_text("de + fr")
    driver.press_keys("Tab", "Enter")
    driver.expect_text("Hallo Zyrelka, hallo Zyrelka!")

    driver.click_setting("Remove opened model")
    driver.press_keys("Escape")
    expect(driver.status).to_contain_text("fr ·")
    assert driver.page.evaluate("async () => (await import('idb-keyval')).keys()") == []


def test_an_invalid_file_is_reported_and_the_model_is_kept(driver, keyboard):
    content = add_checksum(MODEL_WITHOUT_LEARNING)
    foreign_model, builder = schema.ModelT.InitFromPackedBuf(content), flatbuffers.Builder()
    foreign_model.signatureDefs[0].signatureKey = b"classify"
    builder.Finish(foreign_model.Pack(builder), file_identifier=b"TFL3")
    invalid_files = {
        "empty.tflite": (b"", "is damaged or is not"),
        "notes.txt": (b"Not a model. " * 100, "is damaged or is not"),
        "truncated.tflite": (MODEL_WITHOUT_LEARNING[: len(content) // 2], "is damaged or is not"),
        "foreign.tflite": (bytes(builder.Output()), "is damaged or is not"),
        "zeroed.tflite": (content[:8192] + bytes(4096) + content[12288:], "is damaged: its check"),
    }
    for name, (invalid_content, expected_message) in invalid_files.items():
        driver.open_model_file(name, invalid_content)
        expect(driver.error).to_contain_text(f"{name} {expected_message}")
    driver.set_text("How are y")
    driver.expect_suggestions(keyboard.suggest("How are y"))

    driver.open_model_file("intact.tflite", content)
    driver.set_text("")
    driver.page.keyboard.type("Now pol")
    driver.expect_suggestions(Keyboard(content).suggest("Now pol"))
    expect(driver.error).to_be_empty()
    driver.page.select_option("#second-model", label="Deutsch")
    expect(driver.error).to_contain_text("intact.tflite cannot be mixed", timeout=60_000)


def test_markup_stays_text(driver):
    # A pretokenized model can suggest any characters. These methods stand in for one.
    driver.page.evaluate(
        """async (word) => {
            const { prototype } = (await import("keras-nplm")).Keyboard;
            const { suggest, completePhrase } = prototype;
            window.restoreMethods = () => Object.assign(prototype, { suggest, completePhrase });
            const row = { word, replace: 1, start: 0, flags: 4 };
            prototype.suggest = async () => [row];
            prototype.completePhrase = async () => row;
        }""",
        MARKUP,
    )
    try:
        driver.set_text("<")
        expect(driver.page.locator("#overlay")).to_have_text(MARKUP)
        driver.suggestions.get_by_text(MARKUP).tap()
        driver.expect_text(MARKUP)
        driver.press_keys("Control+Enter")
        expect(driver.page.get_by_role("log")).to_contain_text(MARKUP)
    finally:
        driver.page.evaluate("() => { restoreMethods() }")
    driver.open_model_file(MARKUP, MODEL_WITHOUT_LEARNING)
    expect(driver.page.locator("#first-model option:checked")).to_have_text(MARKUP)
    driver.open_model_file(MARKUP, b"")
    expect(driver.error).to_contain_text(MARKUP)
    expect(driver.page.locator("img")).to_have_count(0)


@pytest.mark.parametrize(
    ("pattern", "expected_message"),
    [
        ("**/en.tflite", "presets/en.tflite did not load: HTTP status 404."),
        ("**/*.wasm", "The LiteRT runtime did not load: its .wasm file in litert/wasm/ is missing"),
        ("**/wasm/*.js", "The LiteRT runtime did not load: its .js file in litert/wasm/ is"),
        ("**/core/index.js", "A script of this page did not load."),
    ],
    ids=["model", "wasm", "loader", "script"],
)
def test_a_load_failure_names_its_cause(isolated_driver, url, pattern, expected_message):
    driver = isolated_driver
    driver.page.route(pattern, lambda route: route.fulfill(status=404))
    driver.load_page(url)
    expect(driver.status).to_have_text("No model")
    expect(driver.error).to_contain_text(expected_message)
    driver.page.keyboard.type("teh ")
    driver.expect_text("teh ")
