// Connects an `Editor` to a text box. Selection, paste, undo and IME input stay the browser's own.

import { Editor, isSeparatorCharacter } from "./editor.js";
import { ElementDocument } from "./element-document.js";
import { TaskQueue } from "./task-queue.js";

/** @import { Suggestion, TouchPoint } from "./contract.js" */
/** @import { EditorOptions } from "./editor.js" */
/** @import { TextElement } from "./element-document.js" */
/** @import { Keyboard } from "./keyboard.js" */
/** @typedef {{ suggestions: Suggestion[], phrase: Suggestion | null }} Completions */
/** @typedef {EditorOptions & { onUpdate?: (completions: Completions) => void }} TextFieldOptions */

/** @type {Completions} */
const NO_COMPLETIONS = { suggestions: [], phrase: null };
const NATIVE_TYPING = /^(insertText|delete(Content|Word)Backward)$/;

export class TextField {
  #element;
  #document;
  #options;
  #editor;
  #queue = new TaskQueue();
  #listeners = new AbortController();
  #completions = NO_COMPLETIONS;
  #completedState = ""; // The result of `#serializeState` when `#completions` were computed.
  #isComposing = false;

  /**
   * @param {TextElement} element A `<textarea>`, or an `<input>` of type text or search. Another
   *   type of `<input>` gets no suggestions, and nothing is learned from it.
   * @param {Keyboard | null} keyboard Null until a model is loaded; see `setKeyboard`.
   * @param {TextFieldOptions} [options] `onUpdate` receives the completions after each change.
   * @example
   * const field = new TextField(textarea, keyboard, { onUpdate: ({ suggestions }) => {} });
   */
  constructor(element, keyboard, options = {}) {
    if (typeof element.selectionStart !== "number") {
      throw new TypeError("element must be a <textarea>, or an <input> that has a selectionStart.");
    }
    this.#element = element;
    this.#document = new ElementDocument(element);
    this.#options = { onError: (/** @type {Error} */ error) => reportError(error), ...options };
    this.#editor = this.#createEditor(keyboard);
    /** @type {(type: string, listener: (event: any) => void) => void} */
    const addListener = (type, listener) =>
      element.addEventListener(type, (event) => this.#document.isEditing || listener(event), {
        signal: this.#listeners.signal,
      });
    addListener("beforeinput", (event) => this.#handleBeforeInput(event));
    addListener("input", (event) => this.#handleInput(event));
    addListener("compositionstart", () => {
      this.#isComposing = true;
      this.#runAction(() => this.#editor.synchronizeText());
    });
    addListener("compositionend", () => {
      this.#isComposing = false;
      this.#runAction(() => this.#editor.registerNativeEdit());
    });
    addListener("selectionchange", () => {
      if (this.#serializeState() !== this.#completedState) this.updateCompletions();
    });
    this.updateCompletions();
  }

  /** @param {Keyboard | null} keyboard */
  setKeyboard(keyboard) {
    return this.#runAction(async () => {
      await this.#editor.reset();
      this.#editor = this.#createEditor(keyboard);
    });
  }

  /**
   * Handles an on-screen key.
   *
   * @param {string} text One character, or an emoji of several code points.
   * @param {TouchPoint} [touchPoint]
   */
  typeText(text, touchPoint) {
    return this.#runAction(async () => {
      if (this.#hasSelection()) await this.#editor.reset();
      for (const character of text) await this.#editor.typeCharacter(character, touchPoint);
    });
  }

  /** Handles an on-screen Backspace key. */
  pressBackspace() {
    return this.#runAction(async () => {
      if (!this.#hasSelection()) return this.#editor.pressBackspace();
      this.#document.insertText("");
      await this.#editor.reset();
    });
  }

  /**
   * Enters a row or the phrase of the last `onUpdate` call. An outdated one is ignored.
   *
   * @param {Suggestion} suggestion
   */
  acceptSuggestion(suggestion) {
    return this.#runAction(async () => {
      const { suggestions, phrase } = this.#completions;
      const isCurrent = this.#serializeState() === this.#completedState;
      if (isCurrent && [...suggestions, phrase].includes(suggestion)) {
        await this.#editor.acceptSuggestion(suggestion);
      }
    });
  }

  /** Learns the last word of the message. Call it when the message is sent. */
  finishMessage() {
    return this.#runAction(() => this.#editor.finishMessage());
  }

  /** Computes the completions again, as after a script has changed the text or the user's data. */
  updateCompletions() {
    return this.#runAction(async () => {});
  }

  /** Removes the event listeners. */
  close() {
    this.#listeners.abort();
  }

  /** @param {Keyboard | null} keyboard */
  #createEditor(keyboard) {
    const isProse = ["textarea", "text", "search"].includes(this.#element.type);
    const fieldType = isProse ? this.#options.fieldType : "password";
    return new Editor(keyboard, this.#document, { ...this.#options, fieldType });
  }

  /** @param {InputEvent} event */
  #handleBeforeInput(event) {
    const { inputType, data, cancelable, defaultPrevented } = event;
    if (this.#isComposing || defaultPrevented) return;
    const isLineBreak = inputType === "insertLineBreak" && this.#element.type === "textarea";
    const text = isLineBreak ? "\n" : inputType === "insertText" ? (data ?? "") : "";
    const { correction } = this.#editor;
    const undoesCorrection = inputType === "deleteContentBackward" && correction;
    // Any other key only inserts or deletes, which the browser does itself.
    const needsEditRules = isSeparatorCharacter(text) || (correction && /^.$/sv.test(text));
    if (cancelable && (needsEditRules || undoesCorrection)) {
      event.preventDefault();
      if (undoesCorrection) this.pressBackspace();
      else this.typeText(text);
    } else if (this.#serializeState() !== this.#completedState) {
      this.updateCompletions(); // `selectionchange` has not yet reported a cursor movement.
    }
  }

  /** @param {InputEvent} event */
  #handleInput({ inputType }) {
    if (this.#isComposing) return void this.updateCompletions();
    this.#runAction(async () => {
      if (NATIVE_TYPING.test(inputType)) return this.#editor.registerNativeEdit();
      if (inputType === "historyUndo" && this.#editor.correction) {
        // The rejected correction is not learned. The browser has selected the restored word.
        this.#editor.correction = null;
        this.#element.setSelectionRange(this.#document.end, this.#document.end);
      }
      await this.#editor.reset();
    });
  }

  /**
   * Runs `action` after all earlier ones, and then reports the new completions.
   *
   * @param {() => Promise<void>} action
   */
  #runAction(action) {
    const { onError, onUpdate } = this.#options;
    return this.#queue.submitTask(async () => {
      await action().catch(onError);
      this.#document.flushDeletion();
      this.#completedState = this.#serializeState();
      this.#completions = (await this.#computeCompletions().catch(onError)) ?? NO_COMPLETIONS;
      onUpdate?.(this.#completions);
    });
  }

  async #computeCompletions() {
    if (this.#isComposing) return NO_COMPLETIONS;
    if (this.#hasSelection()) {
      await this.#editor.reset();
      return NO_COMPLETIONS;
    }
    const suggestions = await this.#editor.getSuggestions();
    return { suggestions, phrase: await this.#editor.getPhrase() };
  }

  #hasSelection() {
    return this.#document.start !== this.#document.end;
  }

  #serializeState() {
    return `${this.#document.start} ${this.#document.end} ${this.#element.value}`;
  }
}
