// Runs one exported file. It keeps no state: the caller passes the user's buffers to each call.

import { loadAndCompile } from "@litertjs/core";

import { BUFFER_SIZE, BUFFER_VERSION, Flag, FORMAT_VERSION } from "./contract.js";
import { decodeText, encodeLayout, encodeText, encodeTouchPoints, getSuffix } from "./encoding.js";
import { hasValidChecksum, readCard } from "./model-file.js";
import { loadRuntime, runSignature } from "./runtime.js";
import { endsWithUnspacedWord } from "./word-boundaries.js";

export { Flag };

/** @import { CompiledModel } from "@litertjs/core" */
/** @import { Layout, Suggestion, TouchPoint, UserBuffer } from "./contract.js" */
/**
 * @typedef {object} SuggestOptions
 * @property {UserBuffer} [userDictionary] A result of `updateDictionary`.
 * @property {readonly TouchPoint[]} [touchPoints] One for each of the text's last code points.
 * @property {Layout} [layout] The keys of `touchPoints`. By default, the file's own.
 */
/** @typedef {{ rows: Suggestion[], logLikelihoods: number[] }} ModelResult */

// By the `status` output of `update_dictionary`.
const DICTIONARY_ERRORS = [
  "",
  "The user dictionary is full. Remove words from it, or clear it.",
  "The user dictionary was not changed: a word has a letter, and at most 24 code points.",
  "The user dictionary has an unknown version, and was not changed.",
];

export class Suggester {
  #model;

  /**
   * Verifies and compiles a .tflite file from `nplm export`.
   *
   * @param {Uint8Array} bytes The content of the file.
   * @param {string} [name] What error messages call the file.
   * @param {{ wasmUrl?: string | URL }} [options] `wasmUrl` is the URL of a copy of
   *   `@litertjs/core/wasm/`, by default `litert/wasm/`. It is unused if the app has loaded LiteRT.
   * @example
   * const suggester = await Suggester.open(await (await fetch("en.tflite")).bytes());
   * (await suggester.suggest("Thank you very "))[0].word; // "much"
   */
  static async open(bytes, name = "The model", { wasmUrl } = {}) {
    if (!(bytes instanceof Uint8Array)) {
      throw new TypeError("bytes must be a Uint8Array. Pass `await response.bytes()`.");
    }
    if (!hasValidChecksum(bytes)) {
      throw new Error(`${name} is damaged: its checksum does not match. Copy it again.`);
    }
    await loadRuntime(wasmUrl);
    let model, suggester;
    try {
      model = await loadAndCompile(bytes, { accelerator: "wasm" });
      const info = await runSignature(model, "info", { ignored: new Int32Array(1) });
      suggester = new Suggester(model, name, info, readCard(bytes));
    } catch (cause) {
      model?.delete();
      const message = `${name} is damaged or is not a keras_nplm model. Export it again.`;
      throw new Error(message, { cause });
    }
    if (suggester.version > FORMAT_VERSION) {
      suggester.close();
      throw new Error(`${name} has the newer format ${suggester.version}. Upgrade keras_nplm.`);
    }
    return suggester;
  }

  /**
   * @private
   * @param {CompiledModel} model
   * @param {string} name
   * @param {Record<string, Int32Array>} info
   * @param {Record<string, any>} card
   */
  constructor(model, name, info, card) {
    if (!model.signatures.suggest) throw new Error("The file has no suggest signature.");
    this.#model = model;
    this.name = name;
    this.version = info.version[0];
    /** The language tag, such as "en". */
    this.language = decodeText(info.language);
    /** The model card, with the keys that export/README.md lists. */
    this.card = card;
    /** False for a model of pretokenized text, and for a file without `learn`. */
    this.canLearn = this.hasSignature("learn") && !card.pretokenized;
  }

  /** @param {string} signatureName */
  hasSignature(signatureName) {
    return signatureName in this.#model.signatures;
  }

  /**
   * Returns up to 8 suggestions, best first.
   *
   * @param {string} text The text before the cursor.
   * @param {UserBuffer | null} [memory] 32,768 zeros, or a result of `learn` or `forget`.
   * @param {SuggestOptions} [options] Ignored for a file without `suggest_with_touches`.
   */
  async suggest(text, memory, options) {
    return (await this.computeResult(text, memory, options)).rows;
  }

  /**
   * Returns the rows of `suggest`, with the likelihoods that mixing several models needs.
   *
   * @param {string} text
   * @param {UserBuffer | null} [memory]
   * @param {SuggestOptions} [options]
   * @returns {Promise<ModelResult>}
   */
  async computeResult(text, memory, { userDictionary, touchPoints = [], layout = {} } = {}) {
    const signatureName =
      ["suggest_with_touches", "suggest_personal"].find((name) => this.hasSignature(name)) ??
      "suggest";
    const outputs = await this.#runSignature(signatureName, text, {
      ...encodeBuffers(memory, userDictionary),
      ...encodeLayout(layout),
      touch_points: encodeTouchPoints(touchPoints),
    });
    const { words, scores, replace, flags } = outputs;
    const confidences = outputs.confidences ?? estimateConfidences([...scores], replace[0] > 0);
    const wordLength = words.length / scores.length;
    const rows = Array.from(scores, (score, row) => ({
      word: decodeText(words.subarray(row * wordLength, (row + 1) * wordLength)),
      score,
      ...locateReplacedText(text, replace[row]),
      flags: flags[row],
      confidence: confidences[row],
    }));
    const logLikelihoods = [...(outputs.log_likelihoods ?? [])];
    return { rows: rows.filter(({ word }) => word), logLikelihoods };
  }

  /**
   * Returns the longest continuation of up to 6 words that reaches `minConfidence`, or null.
   *
   * @param {string} text The text before the cursor.
   * @param {UserBuffer | null} [memory]
   * @param {{ userDictionary?: UserBuffer, minConfidence?: number }} [options]
   * @returns {Promise<Suggestion | null>}
   */
  async completePhrase(text, memory, { userDictionary, minConfidence = 0.5 } = {}) {
    const outputs = await this.#runSignature("complete_phrase", text, {
      ...encodeBuffers(memory, userDictionary),
      min_confidence: Float32Array.of(minConfidence),
    });
    const word = decodeText(outputs.text);
    if (!word) return null;
    const [confidence] = outputs.confidence;
    const flags = endsWithUnspacedWord(word) ? 0 : Flag.SPACE_FOLLOWS;
    const score = Math.log(confidence);
    return { word, score, ...locateReplacedText(text, outputs.replace[0]), flags, confidence };
  }

  /**
   * Returns `memory` with the last word of `text` added.
   *
   * @param {string} text The text before the cursor, after white space was typed.
   * @param {UserBuffer} memory
   */
  learn(text, memory) {
    return this.#updateMemory("learn", text, memory);
  }

  /**
   * Returns `memory` without `word` and the phrases that contain it.
   *
   * @param {string} word
   * @param {UserBuffer} memory
   */
  forget(word, memory) {
    return this.#updateMemory("forget", word, memory);
  }

  /**
   * Returns `userDictionary` after `action`. Throws if it is full, or if `word` is not one word.
   *
   * @param {string} word
   * @param {UserBuffer} userDictionary 32,768 zeros at first.
   * @param {1 | 2 | 3} action 1 adds the word, 2 removes or hides it, and 3 protects it.
   */
  async updateDictionary(word, userDictionary, action) {
    const outputs = await this.#runSignature("update_dictionary", word, {
      ...encodeBuffers(null, userDictionary),
      action: Int32Array.of(action),
    });
    const [status] = outputs.status;
    if (status) throw Object.assign(new Error(DICTIONARY_ERRORS[status]), { status });
    return outputs.user_dictionary;
  }

  /** Frees the model's wasm memory. */
  close() {
    this.#model.delete();
  }

  /**
   * @param {string} signatureName
   * @param {string} text
   * @param {UserBuffer} memory
   */
  async #updateMemory(signatureName, text, memory) {
    const inputs = encodeBuffers(memory);
    // The model returns a buffer of an unknown version unchanged, without an error.
    const [version] = inputs.memory;
    if (version < 0 || version > BUFFER_VERSION) {
      throw new Error(`The memory has the unknown version ${version}, and was not changed.`);
    }
    return (await this.#runSignature(signatureName, text, inputs)).memory;
  }

  /**
   * @param {string} signatureName
   * @param {string} text
   * @param {Parameters<typeof runSignature>[2]} inputs
   */
  #runSignature(signatureName, text, inputs) {
    if (!this.hasSignature(signatureName)) {
      throw new Error(`${this.name} has no ${signatureName} signature. Export it again.`);
    }
    return runSignature(this.#model, signatureName, { ...inputs, text: encodeText(text) });
  }
}

/**
 * @param {UserBuffer | null} [memory]
 * @param {UserBuffer} [userDictionary]
 */
function encodeBuffers(memory, userDictionary) {
  for (const [name, buffer] of Object.entries({ memory, userDictionary })) {
    if (buffer && !(buffer instanceof Int32Array && buffer.length === BUFFER_SIZE)) {
      throw new TypeError(`${name} must be an Int32Array of ${BUFFER_SIZE} elements.`);
    }
  }
  return {
    memory: memory ?? new Int32Array(BUFFER_SIZE),
    user_dictionary: userDictionary ?? new Int32Array(BUFFER_SIZE),
  };
}

/**
 * @param {string} text
 * @param {number} replace
 */
function locateReplacedText(text, replace) {
  return { replace, start: text.length - getSuffix(text, replace).length };
}

/**
 * For a signature without `confidences`. A prefix excludes most words, so the probabilities are
 * then normalized over the rows.
 *
 * @param {number[]} scores
 * @param {boolean} hasPrefix
 */
function estimateConfidences(scores, hasPrefix) {
  const probabilities = scores.map(Math.exp);
  const total = hasPrefix ? probabilities.reduce((sum, value) => sum + value) : 1;
  return probabilities.map((probability) => probability / total);
}
