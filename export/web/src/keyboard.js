// One to three models with one user's data: a port of keras_nplm/runtime/keyboard.py.

import { BUFFER_SIZE, DictionaryAction, Flag, Likelihood, TEXT_LENGTH } from "./contract.js";
import { encodeLayout, getSuffix } from "./encoding.js";
import { mixSuggestions, selectLanguage } from "./language-mixture.js";
import { UserData } from "./user-data.js";
import { findWordEnds, listWords, stripPunctuation } from "./word-boundaries.js";

/** @import { Layout, Suggestion, TouchPoint, UserBuffer } from "./contract.js" */
/** @import { Suggester } from "./suggester.js" */

const MAX_MODEL_COUNT = 3;
const NOT_A_WORD_STATUS = 2;

export class Keyboard {
  #suggesters;
  /** @type {(Layout | undefined)[]} */
  #layouts;

  /**
   * @param {Suggester[]} suggesters Two or three type their languages at once.
   * @param {{ userData?: UserData, layout?: Layout }} [options] By default, what is learned stays
   *   in RAM, and touch points refer to the layout in the first model's file.
   * @example
   * const keyboard = new Keyboard([await Suggester.open(bytes)]);
   * (await keyboard.getAutocorrection("I saw teh")).word; // "the"
   */
  constructor(suggesters, { userData = new UserData(), layout } = {}) {
    if (!(suggesters.length > 0 && suggesters.length <= MAX_MODEL_COUNT)) {
      throw new RangeError(
        `suggesters must be an array of 1 to ${MAX_MODEL_COUNT}, but has ${suggesters.length}.`,
      );
    }
    const outdated = suggesters.find((model) => !model.hasSignature("suggest_with_touches"));
    if (outdated && suggesters.length > 1) {
      throw new Error(`${outdated.name} cannot be mixed with another model. Export it again.`);
    }
    encodeLayout(layout ?? {}); // An invalid layout fails here, and not at the first keystroke.
    this.#suggesters = [...suggesters];
    this.userData = userData;
    /** The language tag of each model. */
    this.languages = suggesters.map(({ language }) => language);
    /** @type {Layout | undefined} Undefined for a file from before touch points. */
    this.layout = layout ?? suggesters[0].card.layout;
    this.canLearn = suggesters.some(({ canLearn }) => canLearn);
    this.canCompletePhrases = suggesters.every((model) => model.hasSignature("complete_phrase"));
    this.hasDictionary = suggesters.every((model) => model.hasSignature("update_dictionary"));
    // The user has one set of keys, so a letter that the first model has is on its key.
    this.#layouts = suggesters.map(({ card }, index) => {
      if (layout || index === 0) return layout;
      const keys = Object.entries(card.layout);
      return Object.fromEntries(keys.map(([key, center]) => [key, this.layout?.[key] ?? center]));
    });
  }

  /**
   * Returns up to 8 suggestions, best first. Emoji that were found by keyword come last.
   *
   * @param {string} text The text before the cursor.
   * @param {readonly TouchPoint[]} [touchPoints] One for each of the last code points of `text`.
   * @returns {Promise<Suggestion[]>}
   */
  async suggest(text, touchPoints) {
    const results = await this.#computeResults(text, touchPoints);
    return results.length > 1 ? mixSuggestions(results) : results[0].rows;
  }

  /**
   * Returns the suggestion that a space or punctuation should commit, or null.
   *
   * @param {string} text The text before the cursor, without that space or punctuation.
   * @param {readonly TouchPoint[]} [touchPoints]
   */
  async getAutocorrection(text, touchPoints) {
    const suggestions = await this.suggest(text, touchPoints);
    return suggestions.find(({ flags }) => flags & Flag.AUTOCORRECT) ?? null;
  }

  /**
   * Returns the longest continuation of up to 6 words that reaches `minConfidence`, or null.
   *
   * @param {string} text The text before the cursor.
   * @param {number} [minConfidence] The least probability that the whole phrase is right.
   * @returns {Promise<Suggestion | null>}
   */
  async completePhrase(text, minConfidence = 0.5) {
    if (!(minConfidence >= 0 && minConfidence <= 1)) {
      throw new RangeError(`minConfidence must be from 0 to 1, but is ${minConfidence}.`);
    }
    const { index, weight } = await this.#selectLanguage(text, Likelihood.PREFIX);
    const phrase = await this.#suggesters[index].completePhrase(
      text,
      this.userData.getBuffer("memory"),
      {
        userDictionary: this.userData.getBuffer("user_dictionary"),
        minConfidence: minConfidence / weight,
      },
    );
    if (!phrase) return null;
    const confidence = phrase.confidence * weight;
    return { ...phrase, score: Math.log(confidence), confidence };
  }

  /**
   * Learns the words and phrases of a finished message.
   *
   * @param {string} text
   */
  learn(text) {
    const message = text + "\n";
    const prefixes = findWordEnds(message).map((end) => message.slice(0, end));
    return this.#updateMemory("learn", prefixes);
  }

  /**
   * Learns the last word of the text before the cursor, after white space was typed.
   *
   * @param {string} text
   */
  learnLastWord(text) {
    return this.#updateMemory("learn", [text]);
  }

  /**
   * Stops offering each word of `text`, and erases its phrases. A model's own word stays hidden
   * until `addWords`.
   *
   * @param {string} text
   */
  async forget(text) {
    await this.#updateMemory("forget", listWords(text));
    if (!this.hasDictionary) return;
    await this.userData.updateBuffer("user_dictionary", async (dictionary) => {
      // A suggestion of two words, such as "thank you", is hidden without hiding either word.
      const chunks = splitChunks(text);
      const row = [chunks.join(" ")];
      const isSuggestion = (await this.#removeWords(row, new Int32Array(BUFFER_SIZE))).some(
        Boolean,
      );
      const words = isSuggestion ? row : [...chunks, ...chunks.map(stripPunctuation)];
      return this.#removeWords(words, dictionary);
    });
  }

  /**
   * Adds contacts or terms to the user dictionary. After an error, none is added.
   *
   * @param {readonly string[]} words An element with spaces adds each of its words.
   */
  async addWords(words) {
    if (!(Array.isArray(words) && words.every((word) => typeof word === "string"))) {
      throw new TypeError("words must be an array of strings. Put a single word in an array.");
    }
    const strippedWords = words.flatMap((entry) => {
      const chunks = splitChunks(entry).filter((chunk) => /\p{L}/v.test(chunk));
      return chunks.length ? chunks.map(stripPunctuation) : [""];
    });
    await this.#updateDictionary(strippedWords, DictionaryAction.ADD);
  }

  /**
   * Stops the autocorrection of `word`, as after an undone one.
   *
   * @param {string} word
   */
  protectWord(word) {
    return this.#updateDictionary([word], DictionaryAction.PROTECT);
  }

  /**
   * @param {string} text
   * @param {readonly TouchPoint[]} [touchPoints]
   */
  async #computeResults(text, touchPoints) {
    const memory = this.userData.getBuffer("memory");
    const userDictionary = this.userData.getBuffer("user_dictionary");
    const results = [];
    for (const [index, suggester] of this.#suggesters.entries()) {
      const options = { userDictionary, touchPoints, layout: this.#layouts[index] };
      results.push(await suggester.computeResult(text, memory, options));
    }
    return results;
  }

  /**
   * @param {string} text
   * @param {number} evidence A `Likelihood`.
   */
  async #selectLanguage(text, evidence) {
    if (this.#suggesters.length === 1) return { index: 0, weight: 1 };
    return selectLanguage(await this.#computeResults(text), evidence);
  }

  /**
   * Returns the model of the language of the last word of `text`.
   *
   * @param {string} text
   */
  async #selectSuggester(text) {
    const textToWordEnd = getSuffix(text, TEXT_LENGTH).replace(/[^\p{L}\p{M}]+$/v, "");
    const { index } = await this.#selectLanguage(textToWordEnd, Likelihood.WHOLE_WORD);
    return this.#suggesters[index];
  }

  /**
   * @param {"learn" | "forget"} method
   * @param {Iterable<string>} texts
   */
  #updateMemory(method, texts) {
    return this.userData.updateBuffer("memory", async (memory) => {
      for (const text of texts) {
        memory = await (await this.#selectSuggester(text))[method](text, memory);
      }
      return memory;
    });
  }

  /**
   * @param {readonly string[]} words
   * @param {1 | 2 | 3} action
   */
  #updateDictionary(words, action) {
    return this.userData.updateBuffer("user_dictionary", async (dictionary) => {
      for (const word of words) {
        dictionary = await this.#suggesters[0].updateDictionary(word, dictionary, action);
      }
      return dictionary;
    });
  }

  /**
   * Returns `dictionary` without `words`, and with those that any model has hidden.
   *
   * @param {string[]} words
   * @param {UserBuffer} dictionary
   */
  async #removeWords(words, dictionary) {
    for (const word of new Set(words)) {
      for (const suggester of this.#suggesters) {
        try {
          dictionary = await suggester.updateDictionary(word, dictionary, DictionaryAction.REMOVE);
        } catch (error) {
          // A text that is not a word is never suggested, so there is nothing to remove.
          if (Object(error).status !== NOT_A_WORD_STATUS) throw error;
        }
      }
    }
    return dictionary;
  }
}

/** @param {string} text */
function splitChunks(text) {
  return text.match(/\S+/g) ?? [];
}
