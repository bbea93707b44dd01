// The edit rules of export/editing.md: a port of keras_nplm/runtime/editor.py.

import { Flag, TOUCH_POINT_COUNT } from "./contract.js";
import { getSuffix } from "./encoding.js";
import { findLastChunkStart, findWordEnds, UNSPACED } from "./word-boundaries.js";

/** @import { Suggestion, TouchPoint } from "./contract.js" */
/** @import { Keyboard } from "./keyboard.js" */
/**
 * @typedef {object} EditorDocument A text field. An edit takes the affected text.
 * @property {() => string} getTextBeforeCursor Returns all of it.
 * @property {() => string} getTextAfterCursor Returns at least a word and the next character.
 * @property {(text: string) => void} insertText
 * @property {(text: string) => void} deleteBackward `text` directly precedes the cursor.
 * @property {(text: string) => void} moveCursorForward `text` directly follows the cursor.
 */
/**
 * @typedef {object} EditorOptions
 * @property {"text" | "incognito" | "password"} [fieldType] "incognito" disables learning.
 *   "password" also disables suggestions.
 * @property {(error: Error) => void} [onError] Receives an error from correcting or learning, which
 *   does not stop the edit. By default, `reportError`.
 */
/**
 * @typedef {object} Correction An autocorrection that Backspace can still undo.
 * @property {string} typedWord
 * @property {TouchPoint[]} touchPoints
 * @property {string} committedWord
 * @property {string} separator
 */

// More than an IME commits at once. A longer insertion counts as pasted, and is not learned.
const MAX_NATIVE_LENGTH = 128;
const FIELD_TYPES = ["text", "incognito", "password"];
const ATTACHED_PUNCTUATION = new Set(".,;:!?…)]}”،؛؟।॥");
const SEPARATORS = new Set([...ATTACHED_PUNCTUATION, ...'"“«»。，、！？；：）」』']);
const FRENCH_SPACED_PUNCTUATION = new Set("?!:;");
const WORD_CONNECTORS = new Set("-'’/\u00a0\u202f");
const WORD_CHARACTER = `[[\\p{L}\\p{M}\\p{N}\u200c\u200d]--${UNSPACED}]`;
// A separator and the next character, if they show that the corrected word began an address.
const ADDRESS_CONTINUATION = /^[.:][\p{L}\p{N}\/]$/v;

/** @param {string} text */
export function isSeparatorCharacter(text) {
  return /^\s$/.test(text) || SEPARATORS.has(text);
}

/** Applies keys and suggestions to a document, and learns. Await each call before the next. */
export class Editor {
  /** @type {Correction | null} The autocorrection that the last action made. */
  correction = null;
  #document;
  #onError;
  #keyboard; // Null if nothing is suggested.
  #learningKeyboard; // Null if nothing is learned.
  #restoredWord = ""; // The word that the last action restored.
  #hasAutomaticSpace = false; // Whether the last action added the final space.
  #text = ""; // The text before the cursor after the last action.
  /** @type {TouchPoint[]} One for each final code point of `#text` entered since the last reset. */
  #touchPoints = [];

  /**
   * @param {Keyboard | null} keyboard With null, the editor only inserts and deletes.
   * @param {EditorDocument} document
   * @param {EditorOptions} [options]
   */
  constructor(keyboard, document, { fieldType = "text", onError = (e) => reportError(e) } = {}) {
    if (!FIELD_TYPES.includes(fieldType)) {
      throw new RangeError(`fieldType must be one of ${FIELD_TYPES}, but is ${fieldType}.`);
    }
    this.#document = document;
    this.#onError = onError;
    this.#keyboard = fieldType === "password" ? null : keyboard;
    this.#learningKeyboard = fieldType === "text" && keyboard?.canLearn ? keyboard : null;
  }

  /** Returns the rows for the cursor. Flag 16 is set only if a separator would commit the row. */
  async getSuggestions() {
    await this.synchronizeText();
    const rows = (await this.#keyboard?.suggest(this.#text, this.#getTouchPoints())) ?? [];
    if (this.#canAutocorrect()) return rows;
    return rows.map((row) => ({ ...row, flags: row.flags & ~Flag.AUTOCORRECT }));
  }

  /** Returns the phrase completion to show if the cursor is at the end of a line, or null. */
  async getPhrase() {
    await this.synchronizeText();
    const isLineEnd = "\r\n".includes(this.#getNextCharacter());
    if (!(isLineEnd && this.#keyboard?.canCompletePhrases)) return null;
    return this.#keyboard.completePhrase(this.#text);
  }

  /**
   * Handles the key of one code point.
   *
   * @param {string} character
   * @param {TouchPoint} [touchPoint]
   */
  async typeCharacter(character, touchPoint = null) {
    const { length } = [...character];
    if (length !== 1) throw new RangeError(`character must be one code point, but has ${length}.`);
    await this.synchronizeText();
    const { correction } = this;
    if (correction && ADDRESS_CONTINUATION.test(correction.separator + character)) {
      this.#undoCorrection(correction);
      this.#insertText(correction.separator);
    }
    const isSeparator = isSeparatorCharacter(character);
    const suggestion = isSeparator ? await this.#findAutocorrection() : null;
    const followsAutomaticSpace = this.#hasAutomaticSpace;
    await this.#confirmLastAction(isSeparator);

    if (suggestion) {
      this.#applyCorrection(suggestion, character);
    } else if (followsAutomaticSpace && ATTACHED_PUNCTUATION.has(character)) {
      this.#attachPunctuation(character);
    } else if (!(followsAutomaticSpace && character === " ")) {
      this.#insertText(character, [touchPoint]);
      await this.#learnFinishedWords(character.length);
    }
  }

  /** Undoes the last action's correction, or else deletes one grapheme cluster. */
  async pressBackspace() {
    await this.synchronizeText();
    const { correction } = this;
    if (correction) {
      this.#undoCorrection(correction);
      this.#restoredWord = correction.typedWord;
      return;
    }
    await this.#confirmLastAction();
    const grapheme = new Intl.Segmenter().segment(this.#text).containing(this.#text.length - 1);
    this.#deleteBackward(grapheme?.segment ?? "");
  }

  /**
   * Enters a word, a phrase or an emoji that was suggested for the current text.
   *
   * @param {Pick<Suggestion, "word" | "replace" | "flags">} suggestion
   */
  async acceptSuggestion({ word, replace, flags }) {
    await this.synchronizeText();
    await this.#confirmLastAction();
    const spaceFollows = Boolean(flags & Flag.SPACE_FOLLOWS);
    if (flags & Flag.EMOJI && this.#text.slice(-1).trim()) word = " " + word;
    if (replace && spaceFollows) this.#deleteWordRemainder(word.includes("-"));
    const replacedText = getSuffix(this.#text, replace);
    if (replacedText === word) {
      word = ""; // A pasted word is not entered again, so it still counts as pasted.
    } else {
      this.#deleteBackward(replacedText);
      this.#insertText(word);
    }
    this.#hasAutomaticSpace = spaceFollows && this.#addSpace();
    await this.#learnFinishedWords(word.length + Number(this.#hasAutomaticSpace));
  }

  /** Learns the last word of a message that is sent, even if the field is already cleared. */
  async finishMessage() {
    const isTypo = await this.#findAutocorrection();
    await this.#confirmLastAction(true);
    if (!isTypo && !this.#getNextCharacter().trim()) {
      await this.#learnFinishedWords(1, this.#text + "\n");
    }
    await this.reset();
  }

  /**
   * Handles typing that the browser has applied before the cursor: an insertion or a deletion.
   * Unlike after `reset`, the text counts as typed. It is not corrected.
   */
  async registerNativeEdit() {
    const text = this.#document.getTextBeforeCursor();
    await this.#confirmLastAction();
    if (text.startsWith(this.#text) && text.length - this.#text.length <= MAX_NATIVE_LENGTH) {
      const insertedText = text.slice(this.#text.length);
      this.#recordInsertion(insertedText);
      await this.#learnFinishedWords(insertedText.length);
    } else if (this.#text.startsWith(text)) {
      this.#recordDeletion(this.#text.slice(text.length));
    }
    await this.synchronizeText();
  }

  /** Handles a change that this editor did not make, such as a paste or a cursor movement. */
  async reset() {
    await this.#confirmLastAction();
    this.#text = this.#document.getTextBeforeCursor();
    this.#touchPoints = [];
  }

  /** Resets if the text before the cursor is not as the last action left it. */
  async synchronizeText() {
    if (this.#document.getTextBeforeCursor() !== this.#text) await this.reset();
  }

  /** Stores what was deferred while the last action could be undone, and clears its state. */
  async #confirmLastAction(protectsRestoredWord = false) {
    const { correction } = this;
    const restoredWord = this.#restoredWord;
    this.correction = null;
    this.#restoredWord = "";
    this.#hasAutomaticSpace = false;
    if (correction) {
      await this.#learnFinishedWords((correction.committedWord + correction.separator).length);
    }
    if (restoredWord && protectsRestoredWord && this.#learningKeyboard?.hasDictionary) {
      // An error with a `status` means a full dictionary, or a word that it cannot store.
      await this.#learningKeyboard
        .protectWord(restoredWord)
        .catch((error) => error.status || this.#onError(error));
    }
  }

  #canAutocorrect() {
    return !this.#restoredWord && this.#text.slice(-1).trim() && this.#isTyped(this.#text);
  }

  async #findAutocorrection() {
    if (!this.#canAutocorrect()) return null;
    const suggestion = this.#keyboard?.getAutocorrection(this.#text, this.#getTouchPoints());
    return suggestion?.catch((error) => void this.#onError(error));
  }

  /**
   * @param {Suggestion} suggestion
   * @param {string} separator
   */
  #applyCorrection({ word, replace }, separator) {
    const typedWord = getSuffix(this.#text, replace);
    const touchPoints = this.#deleteBackward(typedWord);
    this.#insertText(word + separator);
    this.correction = { typedWord, touchPoints, committedWord: word, separator };
  }

  /** @param {Correction} correction */
  #undoCorrection({ typedWord, touchPoints, committedWord, separator }) {
    this.correction = null;
    this.#deleteBackward(committedWord + separator);
    this.#insertText(typedWord, touchPoints);
  }

  /**
   * Inserts `character` before the automatic space, or in French between two spaces.
   *
   * @param {string} character
   */
  #attachPunctuation(character) {
    const keepsSpace =
      /^fr\b/i.test(this.#keyboard?.languages[0] ?? "") &&
      FRENCH_SPACED_PUNCTUATION.has(character) &&
      !FRENCH_SPACED_PUNCTUATION.has(this.#text.slice(-2, -1));
    if (!keepsSpace) this.#deleteBackward(" ");
    this.#insertText(character);
    this.#hasAutomaticSpace = this.#addSpace();
  }

  /** Inserts or skips a space unless punctuation follows. Returns whether the cursor moved. */
  #addSpace() {
    const nextCharacter = this.#getNextCharacter();
    if (SEPARATORS.has(nextCharacter) || WORD_CONNECTORS.has(nextCharacter)) return false;
    if (nextCharacter === " ") this.#document.moveCursorForward(" ");
    else this.#document.insertText(" ");
    this.#recordInsertion(" ");
    return true;
  }

  /** @param {boolean} includesHyphens */
  #deleteWordRemainder(includesHyphens) {
    const pattern = new RegExp(`^(?:['’${includesHyphens ? "\\-" : ""}]?${WORD_CHARACTER})+`, "v");
    const remainder = pattern.exec(this.#document.getTextAfterCursor())?.[0];
    if (!remainder) return;
    this.#document.moveCursorForward(remainder);
    this.#document.deleteBackward(remainder);
  }

  /**
   * Learns each typed word that the last `insertedLength` UTF-16 units of `text` finish.
   *
   * @param {number} insertedLength
   */
  async #learnFinishedWords(insertedLength, text = this.#text) {
    if (!this.#learningKeyboard) return;
    for (const end of findWordEnds(text, text.length - insertedLength)) {
      const prefix = text.slice(0, end);
      if (!this.#isTyped(prefix)) continue;
      await this.#learningKeyboard.learnLastWord(prefix).catch(this.#onError);
    }
  }

  /**
   * Returns whether the last chunk of `text` was entered since the last reset.
   *
   * @param {string} text
   */
  #isTyped(text) {
    return [...this.#text.slice(findLastChunkStart(text))].length <= this.#touchPoints.length;
  }

  #getTouchPoints() {
    return this.#touchPoints.slice(-TOUCH_POINT_COUNT);
  }

  #getNextCharacter() {
    return this.#document.getTextAfterCursor().charAt(0);
  }

  /**
   * @param {string} text
   * @param {TouchPoint[]} [touchPoints]
   */
  #insertText(text, touchPoints) {
    this.#document.insertText(text);
    this.#recordInsertion(text, touchPoints);
  }

  /** @param {string} text */
  #deleteBackward(text) {
    this.#document.deleteBackward(text);
    return this.#recordDeletion(text);
  }

  /**
   * @param {string} text
   * @param {TouchPoint[]} [touchPoints]
   */
  #recordInsertion(text, touchPoints = Array.from(text, () => null)) {
    this.#text += text;
    this.#touchPoints = this.#touchPoints.concat(touchPoints);
  }

  /**
   * Returns the touch points of the deleted `text`.
   *
   * @param {string} text
   */
  #recordDeletion(text) {
    this.#text = this.#text.slice(0, this.#text.length - text.length);
    return this.#touchPoints.splice(Math.max(0, this.#touchPoints.length - [...text].length));
  }
}
