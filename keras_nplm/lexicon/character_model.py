"""A letter trigram model of spellings, for words that a model lacks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keras_nplm.lexicon.alphabet import Alphabet, SpecialLetter
from keras_nplm.text.characters import encode_code_points

COSTS_PER_NAT = 16  # With it, a byte holds probabilities down to 1e-7.
# The table has the cube of this many bytes. Rarer letters share the last class.
_MAX_CLASS_COUNT = 32
_MIN_LETTER_FRACTION = 2e-3
_BACKOFF_COUNT = 10  # The weight of the shorter context's distribution, in observations.


class CharacterModel(NamedTuple):
    """`costs[a, b, c] / COSTS_PER_NAT` is -log P(c | a, b). Class 0 is a word's boundary."""

    letter_classes: NDArray[np.int32]
    costs: NDArray[np.uint8]


def fit_character_model(spellings: Sequence[str], alphabet: Alphabet) -> CharacterModel:
    """Count the base letters of `spellings`, which are strings of symbols, each word once."""
    letters = alphabet.symbol_letters[encode_code_points("\0\0".join(["", *spellings]) + "\0")]
    letters = alphabet.base_letters[letters[letters != SpecialLetter.MARK]]
    counts = np.bincount(letters, minlength=alphabet.letter_count)
    counts[: len(SpecialLetter)] = 0
    frequent = np.argsort(-counts, kind="stable")[: _MAX_CLASS_COUNT - 2]
    frequent = frequent[counts[frequent] > _MIN_LETTER_FRACTION * counts.sum()]
    size = len(frequent) + 2
    classes = np.full(alphabet.letter_count, size - 1, np.int32)
    classes[np.r_[SpecialLetter.END_OF_WORD, frequent]] = np.arange(size - 1)

    sequence = classes[letters]
    trigrams = (sequence[:-2] * size + sequence[1:-1]) * size + sequence[2:]
    trigrams = trigrams[(sequence[1:-1] != 0) | (sequence[2:] != 0)]
    trigram_counts = np.bincount(trigrams, minlength=size**3).reshape(size, size, size)
    probabilities = np.full(size, 1 / size)
    for order_counts in (trigram_counts.sum((0, 1)), trigram_counts.sum(0), trigram_counts):
        totals = order_counts.sum(-1, keepdims=True) + _BACKOFF_COUNT
        probabilities = (order_counts + _BACKOFF_COUNT * probabilities) / totals
    costs = np.minimum(np.rint(-np.log(probabilities) * COSTS_PER_NAT), 255).astype(np.uint8)
    return CharacterModel(classes[alphabet.base_letters], costs)
