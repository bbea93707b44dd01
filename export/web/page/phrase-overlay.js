// Shows a phrase completion in grey, after an invisible copy of the text that wraps as it does.

import { setText } from "./dom.js";

export class PhraseOverlay {
  #overlay;
  #textBox;
  #phrase = null;

  /** A tap on the phrase, or the right arrow key, calls `acceptPhrase(phrase)`. */
  constructor(overlay, textBox, acceptPhrase) {
    this.#overlay = overlay;
    this.#textBox = textBox;
    overlay.lastChild.addEventListener("click", () => acceptPhrase(this.#phrase));
    textBox.addEventListener("scroll", () => this.#copyScrollPosition());
    textBox.addEventListener("keydown", (event) => {
      const hasModifier = event.shiftKey || event.ctrlKey || event.altKey || event.metaKey;
      // A held key that reaches the end of the text must not go on to enter phrases.
      if (event.key !== "ArrowRight" || !this.#phrase || hasModifier || event.repeat) return;
      event.preventDefault();
      acceptPhrase(this.#phrase);
    });
  }

  showPhrase(phrase) {
    const { value, selectionStart } = this.#textBox;
    const typedPrefix = value.slice(phrase?.start);
    // Before the end of the text, the phrase could cover the next line.
    const isVisible =
      phrase && selectionStart === value.length && phrase.word.length > typedPrefix.length;
    this.#phrase = isVisible ? phrase : null;
    const [textCopy, completion] = this.#overlay.children;
    completion.hidden = !isVisible;
    setText(textCopy, isVisible ? value : "");
    setText(completion, isVisible ? phrase.word.slice(typedPrefix.length) : "");
    completion.ariaLabel = isVisible ? `Complete with ${phrase.word}` : null;
    this.#copyScrollPosition();
  }

  #copyScrollPosition() {
    this.#overlay.scrollTop = this.#textBox.scrollTop;
  }
}
