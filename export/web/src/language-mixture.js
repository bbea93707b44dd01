// Mixes the suggestions of several models by the probability of each one's language: a port of
// keras_nplm/runtime/language_mixture.py, which says how the constants were chosen.

import { Flag, Likelihood, SUGGESTION_COUNT, VISIBLE_ROW_COUNT } from "./contract.js";

/** @import { Suggestion } from "./contract.js" */
/** @import { ModelResult } from "./suggester.js" */

const SWITCH_PROBABILITY = 0.05;
const MAX_EMOJI_COUNT = 2;

/**
 * Returns the index of the likeliest language, and its probability.
 *
 * @param {ModelResult[]} results
 * @param {number} evidence A `Likelihood`.
 */
export function selectLanguage(results, evidence) {
  const weights = computeLanguageWeights(results, evidence);
  const weight = Math.max(...weights);
  return { index: weights.indexOf(weight), weight };
}

/**
 * Returns at most 8 rows, with the guarantees of a single model's.
 *
 * @param {ModelResult[]} results
 */
export function mixSuggestions(results) {
  // Only the language that best explains the typed letters as a whole word may autocorrect them.
  const wordLanguage = selectLanguage(results, Likelihood.WHOLE_WORD).index;
  const isProtected = results[wordLanguage].logLikelihoods[Likelihood.WHOLE_WORD] === 0;
  const priors = computeLanguageWeights(results);
  const posteriors = computeLanguageWeights(results, Likelihood.PREFIX);
  /** @type {Map<string, Suggestion>} */
  const totals = new Map();
  for (const [language, { rows }] of results.entries()) {
    const flagMask = language === wordLanguage ? -1 : ~Flag.AUTOCORRECT;
    for (const row of rows) {
      if (isProtected && row.flags & Flag.CORRECTS) continue;
      const total = totals.get(row.word) ?? { score: -Infinity, flags: 0, confidence: 0 };
      totals.set(row.word, {
        ...row,
        score: Math.log(Math.exp(total.score) + priors[language] * Math.exp(row.score)),
        flags: total.flags | (row.flags & flagMask),
        confidence: total.confidence + posteriors[language] * row.confidence,
      });
    }
  }
  const rows = [...totals.values()].sort((a, b) => b.score - a.score);
  const emoji = rows.filter(({ flags }) => flags & Flag.EMOJI).slice(0, MAX_EMOJI_COUNT);
  const words = rows.filter(({ flags }) => !(flags & Flag.EMOJI));
  const index = words.findIndex(({ flags }) => flags & Flag.AUTOCORRECT);
  if (index >= VISIBLE_ROW_COUNT) {
    const [correction] = words.splice(index, 1);
    const { score } = words[VISIBLE_ROW_COUNT - 1];
    words.splice(VISIBLE_ROW_COUNT - 1, 0, { ...correction, score });
  }
  return [...words.slice(0, SUGGESTION_COUNT - emoji.length), ...emoji];
}

/**
 * Returns P(language | recent words), and given the typed letters too if `evidence` is set.
 *
 * @param {ModelResult[]} results
 * @param {number} [evidence] A `Likelihood`.
 */
function computeLanguageWeights(results, evidence) {
  const likelihoods = results.map(({ logLikelihoods }) => logLikelihoods.map(Math.exp));
  const weights = normalizeWeights(likelihoods.map((row) => row[Likelihood.CONTEXT])).map(
    (weight) => (1 - SWITCH_PROBABILITY) * weight + SWITCH_PROBABILITY / results.length,
  );
  if (evidence === undefined) return weights;
  return normalizeWeights(weights.map((weight, index) => weight * likelihoods[index][evidence]));
}

/** @param {number[]} weights */
function normalizeWeights(weights) {
  const totalWeight = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / totalWeight);
}
