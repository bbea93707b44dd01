/** @typedef {HTMLTextAreaElement | HTMLInputElement} TextElement */

/**
 * The `EditorDocument` of a text box. It edits with `execCommand`, which unlike `setRangeText` can
 * be undone and fires `input`.
 */
export class ElementDocument {
  /** True while this object's own edit dispatches events. */
  isEditing = false;
  #element;
  // A deletion first only selects its text, so that a replacement is one step of the undo history.
  #hasPendingDeletion = false;

  /** @param {TextElement} element */
  constructor(element) {
    this.#element = element;
  }

  get start() {
    return this.#element.selectionStart ?? 0;
  }

  get end() {
    return this.#element.selectionEnd ?? 0;
  }

  getTextBeforeCursor() {
    return this.#element.value.slice(0, this.start);
  }

  getTextAfterCursor() {
    return this.#element.value.slice(this.end);
  }

  /** @param {string} text It replaces the selection. */
  insertText(text) {
    this.#hasPendingDeletion = false;
    if (!text && this.start === this.end) return;
    this.#element.focus();
    this.isEditing = true;
    this.#element.ownerDocument.execCommand(text ? "insertText" : "delete", false, text);
    this.isEditing = false;
    this.#scrollToCursor();
  }

  /** @param {string} text */
  deleteBackward(text) {
    if (!text) return;
    this.#element.setSelectionRange(this.start - text.length, this.end);
    this.#hasPendingDeletion = true;
  }

  /** @param {string} text */
  moveCursorForward(text) {
    this.insertText("");
    this.#element.setSelectionRange(this.end + text.length, this.end + text.length);
  }

  /** Applies a deletion that no insertion has followed. */
  flushDeletion() {
    if (this.#hasPendingDeletion) this.insertText("");
  }

  /** `execCommand` does not scroll. Gaining the focus does, but it also ends the undo step. */
  #scrollToCursor() {
    const element = this.#element;
    if (element.scrollWidth <= element.clientWidth) {
      if (element.scrollHeight <= element.clientHeight) return;
      if (this.end === element.value.length) return element.scrollTo(0, element.scrollHeight);
    }
    element.blur();
    element.focus();
  }
}
