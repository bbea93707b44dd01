// Converts between JavaScript values and the tensors of the contract.

import { MAX_KEY_COUNT, TEXT_LENGTH, TOUCH_POINT_COUNT } from "./contract.js";

/** @import { Layout, TouchPoint } from "./contract.js" */

/**
 * Returns the last `count` code points of `text`.
 *
 * @param {string} text
 * @param {number} count
 */
export function getSuffix(text, count) {
  // A code point is at most two UTF-16 units, and spreading a string splits it by code point.
  return count ? [...text.slice(-2 * count)].slice(-count).join("") : "";
}

/** @param {string} text */
export function encodeText(text) {
  if (typeof text !== "string") {
    throw new TypeError(`text must be a string, but has the type ${typeof text}.`);
  }
  const codePoints = Array.from(getSuffix(text, TEXT_LENGTH), (c) => c.codePointAt(0) ?? 0);
  const encoded = new Int32Array(TEXT_LENGTH);
  encoded.set(codePoints, TEXT_LENGTH - codePoints.length);
  return encoded;
}

/** @param {Int32Array} codePoints */
export function decodeText(codePoints) {
  return String.fromCodePoint(...codePoints.filter((codePoint) => codePoint !== 0));
}

/** @param {readonly TouchPoint[]} touchPoints */
export function encodeTouchPoints(touchPoints) {
  const points = touchPoints.slice(-TOUCH_POINT_COUNT).map((point) => point ?? [-1, -1]);
  if (!points.every(isPoint)) {
    throw new TypeError("Each element of touchPoints must be an [x, y] pair of numbers, or null.");
  }
  const encoded = new Float32Array(2 * TOUCH_POINT_COUNT).fill(-1);
  encoded.set(points.flat(), encoded.length - 2 * points.length);
  return encoded;
}

/** @param {Layout} layout An empty one selects the file's own. */
export function encodeLayout(layout) {
  const keys = Object.entries(layout);
  const isValid = keys.every(([letter, center]) => [...letter].length === 1 && isPoint(center));
  if (!isValid || keys.length > MAX_KEY_COUNT) {
    throw new TypeError(`layout must map at most ${MAX_KEY_COUNT} letters to [x, y] centers.`);
  }
  const codePoints = new Int32Array(MAX_KEY_COUNT);
  const centers = new Float32Array(2 * MAX_KEY_COUNT);
  codePoints.set(keys.map(([letter]) => letter.codePointAt(0) ?? 0));
  centers.set(keys.flatMap(([, center]) => center));
  return { key_code_points: codePoints, key_centers: centers };
}

/** @param {unknown} value */
function isPoint(value) {
  return Array.isArray(value) && value.length === 2 && value.every((x) => typeof x === "number");
}
