"""The noisy channel for words of the letters a to z, as a plain recursion."""

import functools
import math

from keras_nplm.engine import channel, touch_model
from keras_nplm.runtime.layouts import load_layout

KEY_CENTERS = load_layout("qwerty")


def compute_channel_probability(word, typed, touch_points, as_prefix):
    """Return P(`typed` at `touch_points` | `word`), relative to typing `typed` on purpose."""

    def compute_log_density(letter, point):
        deviations = touch_model.TOUCH_DEVIATIONS
        axes = zip(KEY_CENTERS[letter], point, deviations, strict=True)
        return -sum(((center - touch) / deviation) ** 2 / 2 for center, touch, deviation in axes)

    def compute_emission(letter, j):
        if letter == typed[j]:
            return 1.0
        log_ratio = compute_log_density(letter, touch_points[j])
        log_ratio -= compute_log_density(typed[j], touch_points[j])
        both_are_vowels = {letter, typed[j]} <= set("aeiouy")
        substitution = channel.SUBSTITUTION + channel.VOWEL_SUBSTITUTION * both_are_vowels
        return min(math.exp(log_ratio) + substitution, channel.MAX_INEXACT_PROBABILITY)

    @functools.cache
    def complete_alignment(i, j, may_insert):
        """Return the probability that `word[i:]` produces `typed[j:]`."""
        if j == len(typed) and (as_prefix or i == len(word)):
            return 1.0
        total = 0.0
        if i < len(word):
            omission = channel.OMISSION + channel.DOUBLING * (j > 0 and typed[j - 1] == word[i])
            total += omission * complete_alignment(i + 1, j, False)
        if j < len(typed) and may_insert:
            neighbors = typed[max(0, j - 1) : j] + typed[j + 1 : j + 2]
            repeat = max((compute_emission(letter, j) for letter in neighbors), default=0)
            insertion = channel.INSERTION + channel.DOUBLING * repeat
            total += insertion * complete_alignment(i, j + 1, False)
        if i < len(word) and j < len(typed):
            total += compute_emission(word[i], j) * complete_alignment(i + 1, j + 1, True)
        if i + 1 < len(word) and j + 1 < len(typed):
            swapped = compute_emission(word[i], j + 1) * compute_emission(word[i + 1], j)
            total += channel.TRANSPOSITION * swapped * complete_alignment(i + 2, j + 2, True)
        return total

    return complete_alignment(0, 0, True)
