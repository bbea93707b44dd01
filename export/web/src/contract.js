// The constants and types that an exported file and its host agree on. See export/README.md.

export const FORMAT_VERSION = 1;
export const TEXT_LENGTH = 128;
export const SUGGESTION_COUNT = 8;
export const VISIBLE_ROW_COUNT = 3;
export const TOUCH_POINT_COUNT = 24;
export const MAX_KEY_COUNT = 64;
// The memory and the user dictionary have the same size, and their version in element 0.
export const BUFFER_SIZE = 32768;
export const BUFFER_VERSION = 1;

/** The bits of `Suggestion.flags`. */
export const Flag = /** @type {const} */ ({
  SPACE_FOLLOWS: 1,
  CORRECTS: 2,
  FROM_MEMORY: 4,
  EQUALS_TYPED: 8,
  AUTOCORRECT: 16,
  EMOJI: 32,
});
/** The indices of the `log_likelihoods` output. */
export const Likelihood = /** @type {const} */ ({ CONTEXT: 0, PREFIX: 1, WHOLE_WORD: 2 });
/** The values of the `action` input of `update_dictionary`. */
export const DictionaryAction = /** @type {const} */ ({ ADD: 1, REMOVE: 2, PROTECT: 3 });

/**
 * @typedef {object} Suggestion
 * @property {string} word The word or phrase, cased as it should appear.
 * @property {number} score An estimate of the natural log of P(word | context).
 * @property {number} replace The number of code points before the cursor that `word` replaces.
 * @property {number} start The UTF-16 offset of the first of those code points.
 * @property {number} flags Bits of `Flag`.
 * @property {number} confidence The probability that the user means `word`.
 */

/** @typedef {readonly [x: number, y: number]} Point In key widths and row heights. */
/** @typedef {Point | null} TouchPoint Null if it is unknown. */
/** @typedef {Record<string, Point>} Layout The center of each letter key. */
/** @typedef {Int32Array<ArrayBuffer>} UserBuffer A memory or a user dictionary. */
