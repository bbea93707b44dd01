// The suggestion bar: three words and any emoji, for taps and for the Tab key.

import { Flag } from "keras-nplm";

import { setText } from "./dom.js";

const WORD_COUNT = 3;
const EMOJI_COUNT = 2;
const FLAG_CLASSES = {
  autocorrect: Flag.AUTOCORRECT,
  "as-typed": Flag.EQUALS_TYPED,
  emoji: Flag.EMOJI,
  "from-memory": Flag.FROM_MEMORY,
};
// Keys that act on a focused suggestion. Any other returns to the text box, and types there.
const BUTTON_KEYS = ["Enter", " ", "Shift"];

export class SuggestionBar {
  #container;
  #textBox;
  #handlers;
  #rows = [];

  /** `handlers` has `acceptSuggestion(row)` and `forgetWord(word)`. */
  constructor(container, textBox, handlers) {
    this.#container = container;
    this.#textBox = textBox;
    this.#handlers = handlers;
    for (let index = 0; index < WORD_COUNT + EMOJI_COUNT; index++) {
      container.append(this.#createCell(index));
    }
    // Tab cycles through the text box and the suggestions. Shift+Tab reaches all other controls.
    textBox.addEventListener("keydown", (event) => {
      if (event.key !== "Tab" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.#listButtons()[0]?.focus();
    });
    container.addEventListener("keydown", (event) => this.#handleKeyDown(event));
  }

  showSuggestions(suggestions) {
    const words = suggestions.filter(({ flags }) => !(flags & Flag.EMOJI)).slice(0, WORD_COUNT);
    const rows = [...words, ...suggestions.filter(({ flags }) => flags & Flag.EMOJI)];
    for (const [index, cell] of [...this.#container.children].entries()) {
      const isChanged = rows[index]?.word !== this.#rows[index]?.word;
      if (isChanged && cell.contains(document.activeElement)) this.#textBox.focus();
      renderCell(cell, rows[index]);
    }
    this.#rows = rows;
    // The style sheet reduces the font size to fit. An emoji or a × takes about three letters.
    const extraCount = rows.filter(({ flags }) => flags & (Flag.EMOJI | Flag.FROM_MEMORY)).length;
    const letterCount = words.map(({ word }) => word).join("").length + 3 * extraCount;
    this.#container.style.setProperty("--letter-count", letterCount);
  }

  #createCell(index) {
    const button = createButton({ className: "word", dir: "auto" }, () => {
      this.#textBox.focus();
      this.#handlers.acceptSuggestion(this.#rows[index]);
    });
    const forgetButton = createButton({ className: "forget", textContent: "×", tabIndex: -1 }, () =>
      this.#handlers.forgetWord(this.#rows[index].word),
    );
    const cell = Object.assign(document.createElement("div"), { hidden: true });
    cell.append(button, forgetButton);
    return cell;
  }

  #handleKeyDown(event) {
    if (BUTTON_KEYS.includes(event.key)) return;
    const buttons = this.#listButtons();
    const step = { Tab: event.shiftKey ? -1 : 1, ArrowRight: 1, ArrowLeft: -1 }[event.key];
    const forgetButton =
      event.key === "Delete" && event.target.parentNode.querySelector(".forget:not([hidden])");
    if (step || forgetButton) event.preventDefault();
    if (forgetButton) forgetButton.click();
    ((step && buttons[buttons.indexOf(event.target) + step]) || this.#textBox).focus();
  }

  #listButtons() {
    return [...this.#container.querySelectorAll(":not([hidden]) > .word")];
  }
}

function renderCell(cell, { word = "", flags = 0 } = {}) {
  const [button, forgetButton] = cell.children;
  cell.hidden = !word;
  setText(button, word);
  for (const [name, flag] of Object.entries(FLAG_CLASSES)) {
    button.classList.toggle(name, Boolean(flags & flag));
  }
  button.ariaDescription = flags & Flag.AUTOCORRECT ? "A space enters this correction" : null;
  forgetButton.hidden = !(flags & Flag.FROM_MEMORY);
  forgetButton.title = forgetButton.ariaLabel = `Forget ${word}`;
}

function createButton(properties, onclick) {
  return Object.assign(document.createElement("button"), properties, { onclick });
}
