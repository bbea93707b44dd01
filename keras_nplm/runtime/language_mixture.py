"""Mixes the suggestions of several models by the probability of each one's language."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from keras_nplm.runtime.contract import NUM_SUGGESTIONS, VISIBLE_ROW_COUNT, Flag, Likelihood
from keras_nplm.runtime.suggestion import Suggestion
from keras_nplm.utils.limits import MAX_EMOJI_PER_KEYWORD

# The probability that a word's language is independent of the recent words. It is an estimate,
# checked with `en` and `de` on validation text but not tuned.
SWITCH_PROBABILITY = 0.05


class ModelResult(NamedTuple):
    """One model's outputs of `suggest_with_touches`."""

    rows: list[Suggestion]
    log_likelihoods: list[float]


def compute_language_weights(
    results: Sequence[ModelResult], evidence: Likelihood | None = None
) -> list[float]:
    """Return P(language | recent words), and given the typed letters too if `evidence` is set."""
    likelihoods = [[math.exp(value) for value in result.log_likelihoods] for result in results]
    weights = [
        (1 - SWITCH_PROBABILITY) * weight + SWITCH_PROBABILITY / len(results)
        for weight in _normalize([row[Likelihood.CONTEXT] for row in likelihoods])
    ]
    if evidence is None:
        return weights
    return _normalize([w * row[evidence] for w, row in zip(weights, likelihoods, strict=True)])


def select_language(results: Sequence[ModelResult], evidence: Likelihood) -> tuple[int, float]:
    """Return the index of the likeliest language, and its probability."""
    weights = compute_language_weights(results, evidence)
    return weights.index(max(weights)), max(weights)


def mix_suggestions(results: Sequence[ModelResult]) -> list[Suggestion]:
    """Return at most `NUM_SUGGESTIONS` rows, with the guarantees of a single model's."""
    # Only the language that best explains the typed letters as a whole word may autocorrect them.
    word_language, _ = select_language(results, Likelihood.WHOLE_WORD)
    is_protected = results[word_language].log_likelihoods[Likelihood.WHOLE_WORD] == 0
    priors = compute_language_weights(results)
    posteriors = compute_language_weights(results, Likelihood.PREFIX)
    totals: dict[str, tuple[float, float, int, int]] = {}
    for language, result in enumerate(results):
        flag_mask = -1 if language == word_language else ~Flag.AUTOCORRECT.value
        for word, score, replace, flags, confidence in result.rows:
            if not (is_protected and flags & Flag.CORRECTS.value):
                probability, total_confidence, _, all_flags = totals.get(word, (0.0, 0.0, 0, 0))
                totals[word] = (
                    probability + priors[language] * math.exp(score),
                    total_confidence + posteriors[language] * confidence,
                    replace,
                    all_flags | flags & flag_mask,
                )
    rows = [
        Suggestion(word, math.log(probability), replace, flags, confidence)
        for word, (probability, confidence, replace, flags) in totals.items()
    ]
    rows.sort(key=lambda row: -row.score)
    emoji = [row for row in rows if row.flags & Flag.EMOJI.value][:MAX_EMOJI_PER_KEYWORD]
    words = [row for row in rows if not row.flags & Flag.EMOJI.value]
    for index, row in enumerate(words):
        if row.flags & Flag.AUTOCORRECT.value and index >= VISIBLE_ROW_COUNT:
            displaced_score = words[VISIBLE_ROW_COUNT - 1].score
            words.insert(VISIBLE_ROW_COUNT - 1, words.pop(index)._replace(score=displaced_score))
            break
    return words[: NUM_SUGGESTIONS - len(emoji)] + emoji


def _normalize(weights: list[float]) -> list[float]:
    total_weight = sum(weights)
    return [weight / total_weight for weight in weights]
