// The on-screen keys: touch points, rollover, long presses, key repeat and Shift.

import { setText } from "./dom.js";
import { createLetterLayer, createSymbolLayer, listAlternatives } from "./key-definitions.js";

// Android's defaults are 400 ms before a long press or a repeat, and 50 ms between repeats.
const LONG_PRESS_MS = 400;
const REPEAT_INTERVAL_MS = 50;
const DOUBLE_TAP_MS = 300;
// A release further than this from the keys, in key widths or row heights, cancels the press.
const CANCEL_DISTANCE = 1;
const SENTENCE_START = /(^|\n|[.!?…]["'”»)]*\s)\s*["“„«¿¡(]?$/;

const clamp = (value, minimum, maximum) => Math.max(minimum, Math.min(value, maximum));

export class OnScreenKeys {
  #container;
  #handlers;
  #popup = Object.assign(document.createElement("div"), { id: "alternatives", hidden: true });
  #languages;
  #letterLayer;
  #layer;
  #buttons = new Map();
  #shift = "off"; // "off", "on" or "locked".
  #lastShiftTime = -Infinity;
  #textBeforeCursor = null;
  #press = null; // The pointer that is down: { pointerId, key, point, timer, alternatives }.

  /** `handlers` has `typeText(text, touchPoint)` and `deleteBackward()`. */
  constructor(container, handlers) {
    this.#container = container;
    this.#handlers = handlers;
    container.addEventListener("pointerdown", (event) => this.#startPress(event));
    const addPressListener = (type, listener) =>
      container.addEventListener(type, (event) => {
        if (event.pointerId === this.#press?.pointerId) listener(event);
      });
    addPressListener("pointermove", (event) => this.#movePress(event));
    addPressListener("pointerup", () => this.#commitPress());
    addPressListener("pointercancel", () => this.#endPress());
    container.addEventListener("contextmenu", (event) => event.preventDefault());
    // Assistive technology clicks a button without pointer events.
    container.addEventListener("click", ({ detail, target }) => {
      const key = this.#layer.keys.find((key) => this.#buttons.get(key) === target);
      if (key && detail === 0) this.#activateKey(key);
    });
  }

  /** Shows the letters of `layout`, with the accents of the tags in `languages` first. */
  setLayout(layout, languages) {
    this.#endPress();
    this.#languages = languages;
    this.#letterLayer = createLetterLayer(layout);
    this.#showLayer(this.#letterLayer);
  }

  /** Turns Shift on at the start of a sentence, and off elsewhere, if the text has changed. */
  updateShift(textBeforeCursor) {
    if (textBeforeCursor === this.#textBeforeCursor) return;
    this.#textBeforeCursor = textBeforeCursor;
    this.#lastShiftTime = -Infinity;
    if (this.#shift === "locked") return;
    this.#setShift(SENTENCE_START.test(textBeforeCursor.slice(-64)) ? "on" : "off");
  }

  #startPress(event) {
    if (event.button !== 0) return;
    // A second finger commits the first one's key, so that letters keep the order of the presses.
    if (this.#press) this.#commitPress();
    this.#container.setPointerCapture(event.pointerId);
    const point = this.#toLayoutPoint(event);
    this.#press = { pointerId: event.pointerId };
    this.#selectKey(this.#findKey(point), point);
    if (this.#press.key?.name === "Backspace") this.#repeatBackspace(LONG_PRESS_MS);
  }

  #movePress(event) {
    const press = this.#press;
    if (press.alternatives) return this.#selectAlternative(event.clientX);
    const point = this.#toLayoutPoint(event);
    const key = this.#findKey(point);
    if (key !== press.key && !press.isRepeating) this.#selectKey(key, point);
  }

  #commitPress() {
    const { key, point, alternatives, alternativeIndex, isRepeating } = this.#press;
    this.#endPress();
    if (alternatives) this.#typeText(alternatives[alternativeIndex]);
    else if (key && !isRepeating) this.#activateKey(key, point);
  }

  #endPress() {
    if (this.#press) this.#selectKey();
    this.#popup.hidden = true;
    this.#press = null;
  }

  #selectKey(key, point) {
    const press = this.#press;
    clearTimeout(press.timer);
    this.#buttons.get(press.key)?.classList.remove("pressed");
    this.#buttons.get(key)?.classList.add("pressed");
    Object.assign(press, { key, point });
    if (key?.text) press.timer = setTimeout(() => this.#showAlternatives(), LONG_PRESS_MS);
  }

  #repeatBackspace(delayMs) {
    this.#press.isRepeating = true;
    this.#press.timer = setTimeout(() => this.#repeatBackspace(REPEAT_INTERVAL_MS), delayMs);
    this.#handlers.deleteBackward();
  }

  #activateKey({ name, text, isLetter }, point) {
    if (name === "Backspace") this.#handlers.deleteBackward();
    else if (name === "Shift") this.#toggleShift();
    else if (name === "Symbols") this.#showLayer(createSymbolLayer());
    else if (name === "Letters") this.#showLayer(this.#letterLayer);
    // A negative x would mean an unknown touch point.
    else this.#typeText(text, isLetter && point ? [Math.max(point[0], 0), point[1]] : null);
  }

  #typeText(text, touchPoint = null) {
    const casedText = this.#applyShift(text);
    if (this.#layer !== this.#letterLayer && /[\s']/.test(text)) this.#showLayer(this.#letterLayer);
    this.#handlers.typeText(casedText, touchPoint);
  }

  #toggleShift() {
    const isDoubleTap = performance.now() - this.#lastShiftTime < DOUBLE_TAP_MS;
    this.#lastShiftTime = performance.now();
    if (isDoubleTap && this.#shift !== "locked") this.#setShift("locked");
    else this.#setShift(this.#shift === "off" ? "on" : "off");
  }

  #setShift(shift) {
    if (shift === this.#shift) return;
    this.#shift = shift;
    this.#renderLabels();
  }

  #applyShift(text) {
    if (this.#shift === "off") return text;
    if (text === "i" && this.#languages[0]?.startsWith("tr")) return "İ";
    return text === "ß" ? "ẞ" : text.toUpperCase();
  }

  #toLayoutPoint({ clientX, clientY }) {
    const { x, y, width, height } = this.#container.getBoundingClientRect();
    const { left, right, top, bottom } = this.#layer.bounds;
    return [
      left + ((clientX - x) / width) * (right - left),
      top + ((clientY - y) / height) * (bottom - top),
    ];
  }

  /** Returns the key that is nearest to the point, so that no gap between keys is inactive. */
  #findKey([x, y]) {
    const { keys } = this.#layer;
    const distances = keys.map(({ left, top, width }) =>
      Math.hypot(x - clamp(x, left, left + width), y - clamp(y, top, top + 1)),
    );
    return keys[distances.indexOf(Math.min(...distances, CANCEL_DISTANCE))];
  }

  #showAlternatives() {
    const { key } = this.#press;
    const { bounds } = this.#layer;
    const alternatives = listAlternatives(key.text, this.#languages);
    if (!alternatives.length) return;
    // The likeliest one is above the finger. Those that do not fit on its right are on its left.
    const leftCount = Math.max(0, Math.ceil(key.left + alternatives.length - bounds.right));
    const ordered = [...alternatives.splice(1, leftCount).reverse(), ...alternatives];
    this.#popup.replaceChildren(
      ...ordered.map((text) =>
        Object.assign(document.createElement("span"), { textContent: this.#applyShift(text) }),
      ),
    );
    const popupBox = { left: key.left - leftCount, top: key.top - 1, width: ordered.length };
    positionElement(this.#popup, popupBox, bounds);
    this.#popup.hidden = false;
    this.#press.alternatives = ordered;
    this.#highlightAlternative(leftCount);
  }

  #selectAlternative(clientX) {
    const { left, width } = this.#popup.getBoundingClientRect();
    const { length } = this.#press.alternatives;
    const index = Math.floor(((clientX - left) / width) * length);
    this.#highlightAlternative(clamp(index, 0, length - 1));
  }

  #highlightAlternative(selectedIndex) {
    this.#press.alternativeIndex = selectedIndex;
    for (const [index, element] of [...this.#popup.children].entries()) {
      element.classList.toggle("selected", index === selectedIndex);
    }
  }

  #showLayer(layer) {
    this.#layer = layer;
    this.#buttons = new Map(layer.keys.map((key) => [key, createKeyButton(key, layer.bounds)]));
    this.#container.replaceChildren(...this.#buttons.values(), this.#popup);
    this.#renderLabels();
  }

  #renderLabels() {
    for (const [{ name, text, label, isLetter }, button] of this.#buttons) {
      setText(button, label ?? this.#applyShift(text));
      button.ariaLabel = isLetter ? button.textContent : name;
      if (name === "Shift") {
        button.ariaPressed = this.#shift !== "off";
        button.classList.toggle("locked", this.#shift === "locked");
      }
    }
  }
}

function createKeyButton(key, bounds) {
  const button = Object.assign(document.createElement("button"), { tabIndex: -1 });
  button.classList.toggle("command", "label" in key);
  button.dataset.key = key.name;
  positionElement(button, key, bounds);
  return button;
}

function positionElement({ style }, { left, top, width }, bounds) {
  const columnPercent = 100 / (bounds.right - bounds.left);
  const rowPercent = 100 / (bounds.bottom - bounds.top);
  style.left = `${(left - bounds.left) * columnPercent}%`;
  style.top = `${(top - bounds.top) * rowPercent}%`;
  style.width = `${width * columnPercent}%`;
  style.height = `${rowPercent}%`;
}
