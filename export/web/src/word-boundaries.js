// Finds the positions at which to call `learn`: a port of keras_nplm/runtime/word_boundaries.py.
// Offsets are in UTF-16 units. A sticky lookbehind scans backward, so a long text costs nothing.

// JavaScript has no \p{Line_Break=SA}, so its scripts are listed.
const UNSPACED_SCRIPTS = "Han Hira Kana Thai Laoo Khmr Mymr Tale Talu Lana Tavt Ahom"
  .split(" ")
  .map((name) => `\\p{sc=${name}}`)
  .join("");
/** A letter of a script without spaces, in which each character is a word. */
export const UNSPACED = `[[ーｰ${UNSPACED_SCRIPTS}]&&[\\p{L}\\p{Nl}]]`;
const UNSPACED_WORD = `${UNSPACED}\\p{M}*`;
const TERMINATORS = "\\s\u200b。．！？｡，、､；：（）「」『』《》〈〉【】";
const CHUNK = `${UNSPACED_WORD}|[\\S--${UNSPACED}]+`;

const SPAN = new RegExp(`[^${TERMINATORS}]*[${TERMINATORS}]`, "gvy");
const PRECEDING_SPAN = new RegExp(`(?<=([^${TERMINATORS}]*))`, "vy");
const PRECEDING_CHUNK = new RegExp(`(?<=((?:${CHUNK})\\s*))`, "vy");
const WORD_END = new RegExp(`[\\s\u200b]|${UNSPACED_WORD}`, "gv");
const ADDRESS_MARKER = new RegExp(`[@＠]|://|${UNSPACED_WORD}\\.\\p{L}`, "v");
const UNSPACED_END = new RegExp(`${UNSPACED_WORD}$`, "v");
// "#" can end a word, as in "C#".
const OUTER_PUNCTUATION = /^\p{P}+|(?<![\p{P}--#])[\p{P}--#]+$/gv;
const WORD_PATTERNS = [CHUNK, `[[\\p{L}\\p{M}'’\\p{Cf}]--[\u200b${UNSPACED}]]+`];

/**
 * Yields the offset after each word of the spans that `text.slice(start)` terminates. A span with
 * an address is skipped. Until it is terminated, any span may become an address.
 *
 * @param {string} text
 * @param {number} start
 */
export function* findWordEnds(text, start = 0) {
  const firstSpanStart = findPrecedingMatch(PRECEDING_SPAN, text, start);
  for (const { 0: span, index: spanIndex } of text.slice(firstSpanStart).matchAll(SPAN)) {
    if (ADDRESS_MARKER.test(span)) continue;
    for (const { 0: wordEnd, index } of span.matchAll(WORD_END)) {
      const position = firstSpanStart + spanIndex + index;
      const isSpace = /[\s\u200b]/.test(wordEnd);
      if (!isSpace || text.charAt(position - 1).trim()) yield position + wordEnd.length;
    }
  }
}

/**
 * Returns the offset of the last run of `text` without white space, or 0 if there is none.
 *
 * @param {string} text
 */
export function findLastChunkStart(text) {
  return findPrecedingMatch(PRECEDING_CHUNK, text, text.length);
}

/**
 * Returns each chunk of `text` between white space, and each run of letters inside one.
 *
 * @param {string} text
 */
export function listWords(text) {
  return [...new Set(WORD_PATTERNS.flatMap((pattern) => text.match(RegExp(pattern, "gv")) ?? []))];
}

/** @param {string} chunk */
export function stripPunctuation(chunk) {
  return chunk.replace(OUTER_PUNCTUATION, "");
}

/** @param {string} text */
export function endsWithUnspacedWord(text) {
  return UNSPACED_END.test(text);
}

/**
 * Returns the offset of the group that `lookbehind` captures before `end`, or else 0.
 *
 * @param {RegExp} lookbehind
 * @param {string} text
 * @param {number} end
 */
function findPrecedingMatch(lookbehind, text, end) {
  lookbehind.lastIndex = end;
  return end - (lookbehind.exec(text)?.[1].length ?? end);
}
