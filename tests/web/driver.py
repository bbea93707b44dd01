"""`PageDriver`: operates the page of `export/web` as a user does."""

import base64
from pathlib import Path

from playwright.sync_api import expect

from keras_nplm.runtime.contract import Flag

WEB_DIRECTORY = Path(__file__).parents[2] / "export" / "web"
FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures"
PHONE_SIZE = {"width": 390, "height": 700}
DESKTOP_SIZE = {"width": 1280, "height": 800}
CURSOR = "▮"
MEMORY_KEY = "keras_nplm.memory"
DICTIONARY_KEY = "keras_nplm.user_dictionary"
LOAD_TIMEOUT_MS = 120_000


def encode_buffer(buffer):
    """Return the local storage item of `buffer`. An empty buffer has none."""
    return base64.b64encode(buffer.astype("<i4").tobytes()).decode() if buffer.any() else None


def encode_buffers(keyboard):
    """Return the items of the memory and the user dictionary of a Python `keyboard`."""
    return [encode_buffer(keyboard.memory), encode_buffer(keyboard.user_dictionary)]


class PageDriver:
    def __init__(self, page):
        self.page = page
        self.text_box = page.get_by_role("textbox", name="Text")
        self.suggestions = page.locator("#suggestions .word:visible")
        self.error = page.get_by_role("alert")
        self.status = page.get_by_role("status")
        self._devtools = page.context.new_cdp_session(page)

    def load_page(self, url):
        self.page.goto(url)
        self.wait_until_loaded()

    def wait_until_loaded(self):
        expect(self.status).not_to_have_text("Loading…", timeout=LOAD_TIMEOUT_MS)

    def reset_page(self):
        self.page.set_viewport_size(PHONE_SIZE)
        self.select_presets("en")
        self.set_text("")
        self.set_stored_item(MEMORY_KEY, None)
        self.set_stored_item(DICTIONARY_KEY, None)

    def select_presets(self, first_name, second_name=None):
        for selector, name in (("#first-model", first_name), ("#second-model", second_name)):
            value = f"presets/{name}.tflite" if name else ""
            if self.page.input_value(selector) != value:
                self.page.select_option(selector, value)
                self.wait_until_loaded()
        self.page.focus("#text")

    def open_model_file(self, name, content):
        self.page.set_input_files("#file", {"name": name, "mimeType": "", "buffer": content})
        self.wait_until_loaded()

    def click_setting(self, label, word=None):
        self.page.get_by_role("button", name="Settings").click()
        if word is not None:
            self.page.fill("#word", word)
        self.page.locator("#settings").get_by_role("button", name=label).click()

    def set_text(self, text):
        """Set the text without typing it. The cursor is at `CURSOR`, or else at the end."""
        before, _, after = text.partition(CURSOR)
        self.page.evaluate(
            """([before, after]) => {
                const textBox = document.getElementById("text");
                textBox.focus();
                textBox.value = before + after;
                textBox.setSelectionRange(before.length, before.length);
                textBox.dispatchEvent(new InputEvent("input"));
            }""",
            [before, after],
        )

    def get_stored_item(self, key):
        return self.page.evaluate("key => localStorage.getItem(key)", key)

    def set_stored_item(self, key, value):
        """Change local storage as another tab does."""
        self.page.evaluate(
            """([key, value]) => {
                if (value === null) localStorage.removeItem(key);
                else localStorage.setItem(key, value);
                dispatchEvent(new StorageEvent("storage"));
            }""",
            [key, value],
        )

    def press_keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def compose_text(self, *stages):
        """Show each of `stages` as an IME's text, and commit the last one."""
        for text in stages:
            composition = {"text": text, "selectionStart": len(text), "selectionEnd": len(text)}
            self._devtools.send("Input.imeSetComposition", composition)
        self.page.keyboard.insert_text(stages[-1])

    def find_key_center(self, name):
        """Return the pixel position of the on-screen key `name`."""
        return self.page.evaluate(
            """(name) => {
                const key = document.querySelector(`#keys [data-key="${CSS.escape(name)}"]`);
                const { x, y, width, height } = key.getBoundingClientRect();
                return [x + width / 2, y + height / 2];
            }""",
            name,
        )

    def dispatch_touch(self, event_type, positions):
        """Dispatch a touch event. `positions` maps each finger's id to its pixel position."""
        points = [{"id": finger, "x": x, "y": y} for finger, (x, y) in positions.items()]
        self._devtools.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})

    def tap_keys(self, *names):
        for name in names:
            self.page.touchscreen.tap(*self.find_key_center({" ": "Space"}.get(name, name)))

    def hold_key(self, name, alternative):
        """Hold the key `name`, slide to `alternative` and release."""
        self.dispatch_touch("touchStart", {0: self.find_key_center(name)})
        option = self.page.locator("#alternatives:visible").get_by_text(alternative, exact=True)
        box = option.bounding_box()
        self.dispatch_touch("touchMove", {0: (box["x"] + box["width"] / 2, box["y"])})
        expect(option).to_have_class("selected")
        self.dispatch_touch("touchEnd", {})

    def expect_text(self, expected_text):
        expect(self.text_box).to_have_value(expected_text)

    def expect_suggestions(self, expected_rows):
        """Check the words of the bar, and which of them are marked as learned."""
        words = self.page.locator("#suggestions .word:visible:not(.emoji)")
        expect(words).to_have_text([row.word for row in expected_rows])
        learned_words = [row.word for row in expected_rows if row.flags & Flag.FROM_MEMORY]
        expect(self.page.locator(".from-memory")).to_have_text(learned_words)

    def expect_memory(self, keyboard):
        """Check that the stored memory equals that of the Python `keyboard`."""
        is_equal = self.get_stored_item(MEMORY_KEY) == encode_buffer(keyboard.memory)
        assert is_equal, "The stored memory differs from keyboard.memory."
