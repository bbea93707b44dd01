"""The noisy channel: P(typed prefix | word), relative to typing exactly that prefix.

The forward algorithm reads a word one letter at a time. After each letter, column `j` of a row
holds the probability that the letters so far produced the first `j` typed letters. The last column
accumulates the probability that they, or fewer of them, produced all the typed letters.

A letter that the last typed letter only begins, as 녕 does 녀, takes a double step past the typed
length. So it counts for a prefix, and not for a whole word.
"""

import functools
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_nplm.engine.casing import CasingMode
from keras_nplm.engine.letter_matching import LetterMatches
from keras_nplm.engine.parsing import MAX_PREFIX_LENGTH, TypedPrefix
from keras_nplm.engine.touch_model import KeyLikelihoods
from keras_nplm.lexicon.alphabet import Alphabet, SpecialLetter

# The probabilities of edits, relative to typing the intended letter. They were chosen by word
# error rate on validation text, with simulated touches and with common misspellings.
OMITTED_ACCENT = 0.8  # Also an omitted apostrophe, and "ue" for "ü".
WRONG_ACCENT = 0.02
SUBSTITUTION = 5e-5
VOWEL_SUBSTITUTION = 7e-4
SUBSTITUTION_WITHOUT_LAYOUT = 2e-3
OMISSION = 4e-3
INSERTION = 2e-4
DOUBLING = 0.01  # A double letter typed once, or a single letter twice.
TRANSPOSITION = 4e-3
KEY_FOR_SPACE = 2e-3
_UNFINISHED_LETTER = 0.995  # An exact match, which the search ranks after the typed letter itself.
# Only the typed letter itself has the probability 1, so a row's total tells an exact match.
MAX_INEXACT_PROBABILITY = 0.9
MIN_EXACT_PROBABILITY = 0.99

COLUMN_COUNT = MAX_PREFIX_LENGTH + 2
PREFIX_COLUMN = np.eye(COLUMN_COUNT, dtype=np.float32)[-1]


class Alignments(NamedTuple):
    """The state of the forward algorithm, `(rows, COLUMN_COUNT)` each."""

    forward: tf.Tensor
    transposed: tf.Tensor  # By `j`: the last letter produced typed letter `j + 1`, before `j`.


class Channel:
    """The edit probabilities for one typed prefix.

    Attributes:
        length: The number of typed letters.
        emissions: `(letter_count, COLUMN_COUNT)`: a letter produces typed letter `j`, or is one
            that typed letter `j` begins.
        omissions: The same shape: a letter produces nothing, after `j` typed letters.
        end_column: One-hot, of the column `length`.
    """

    def __init__(
        self, typed_letters: tf.Tensor, typed: TypedPrefix, keys: KeyLikelihoods, alphabet: Alphabet
    ) -> None:
        letter_ids, length = np.arange(alphabet.letter_count, dtype=np.int32), typed.length

        def convert_to_column(mask: np.ndarray) -> np.ndarray:
            return mask.astype(np.float32)[:, None]

        def mark_letters(letters: tf.Tensor) -> tf.Tensor:
            return tf.one_hot(letters, alphabet.letter_count, axis=0)

        is_typed = tf.range(MAX_PREFIX_LENGTH) < length
        is_exact = mark_letters(tf.where(is_typed, typed_letters, -1))
        key_ratios = tf.maximum(keys.ratios, is_exact)
        has_accent = convert_to_column(alphabet.base_letters != letter_ids)
        same_base = mark_letters(tf.gather(alphabet.base_letters, typed_letters))
        typed_is_vowel = tf.gather(alphabet.is_vowel.astype(np.float32), typed_letters)
        accents = tf.gather(key_ratios, alphabet.base_letters) * (has_accent * OMITTED_ACCENT)
        accents += tf.gather(same_base * WRONG_ACCENT, alphabet.base_letters)
        substitutions = (SUBSTITUTION + (1 - keys.has_key) * SUBSTITUTION_WITHOUT_LAYOUT) + (
            convert_to_column(alphabet.is_vowel) * (typed_is_vowel * VOWEL_SUBSTITUTION)
        )
        substitutions *= convert_to_column(letter_ids >= len(SpecialLetter))
        is_space = convert_to_column(letter_ids == SpecialLetter.SPACE)
        substitutions += is_space * (keys.borders_space * KEY_FOR_SPACE)
        inexact = tf.minimum(key_ratios + accents + substitutions, MAX_INEXACT_PROBABILITY)
        inexact *= keys.error_factors
        for is_partly_marked in keys.matches.partly_marked:
            inexact = tf.maximum(inexact, is_partly_marked * OMITTED_ACCENT)
        emissions = tf.maximum(inexact * tf.cast(is_typed, tf.float32), is_exact)
        emissions = functools.reduce(tf.maximum, keys.matches.equivalent, emissions)

        self.length, self.end_column = length, tf.one_hot(length, COLUMN_COUNT)
        self.emissions = _shift_columns(emissions, 0)
        next_emissions = _shift_columns(emissions, -1)
        # The last factor of a transposition: the letter produces the skipped typed letter `j`.
        self._single_steps = self._transposition_ends = self.emissions
        self._transpositions = next_emissions * TRANSPOSITION
        first_letters, second_letters = alphabet.digraphs
        self._double_steps = tf.gather(self.emissions, first_letters)
        self._double_steps *= _get_digraph_probabilities(alphabet, typed.mode)
        self._double_steps *= tf.gather(next_emissions, second_letters)

        follows_letter = _shift_columns(is_exact, 1)
        omissions = convert_to_column(letter_ids >= SpecialLetter.SPACE) * OMISSION
        omissions += convert_to_column(alphabet.is_optional) * OMITTED_ACCENT
        omissions += convert_to_column(letter_ids == SpecialLetter.MARK)
        is_end = convert_to_column(letter_ids == SpecialLetter.END_OF_WORD)
        self.omissions = tf.maximum(omissions, PREFIX_COLUMN) + follows_letter * (
            DOUBLING * (1 - PREFIX_COLUMN)
        )
        self.omissions += is_end * self.end_column

        # An extra letter is most often a second touch of the key before or after it.
        neighbors = tf.maximum(follows_letter, _shift_columns(is_exact, -1))
        insertions = tf.reduce_max(neighbors * self.emissions, axis=0) * DOUBLING
        insertions += (
            tf.pad(keys.error_factors, [[0, COLUMN_COUNT - MAX_PREFIX_LENGTH]]) * INSERTION
        )
        # By (column reached, column after an optional insertion).
        steps = np.eye(COLUMN_COUNT, k=1, dtype=np.float32) * (1 - PREFIX_COLUMN)
        steps = np.eye(COLUMN_COUNT, dtype=np.float32) + steps * insertions[:, None]
        steps += tf.gather(steps, tf.reshape(length, [1]), axis=1) * PREFIX_COLUMN
        if keys.matches.unfinished is not None:
            self._add_unfinished_letters(keys.matches)
            steps = tf.maximum(steps, tf.one_hot(length + 1, COLUMN_COUNT)[:, None] * PREFIX_COLUMN)
        self._initial_row = steps[:1]
        self._steps = tf.transpose(
            tf.concat([tf.pad(steps[n:], [[0, n], [0, 0]]) for n in (1, 2)], 0)
        )

    def _add_unfinished_letters(self, matches: LetterMatches) -> None:
        unfinished = _shift_columns(matches.unfinished, 0)
        self._double_steps += unfinished * tf.nn.relu(_UNFINISHED_LETTER - self._single_steps)
        self.emissions = tf.maximum(self.emissions, unfinished)
        if matches.first_of_pair is not None:
            # Two letters share the last typed one, whose column has no real transposition.
            first = _shift_columns(matches.first_of_pair, 0)
            self._transpositions += first * _UNFINISHED_LETTER
            self._transposition_ends *= 1 - tf.one_hot(self.length - 1, COLUMN_COUNT)
            self._transposition_ends += _shift_columns(matches.second_of_pair, 0)
            self.emissions = tf.maximum(self.emissions, first)

    def compute_lookahead(self, completion_weight: float) -> tf.Tensor:
        """Return the matrix that maps `[forward, transposed]` to the total after each letter.

        `completion_weight` is the factor on a word that continues past the typed letters.
        """
        gains = self._single_steps + self._double_steps + self.omissions
        gains *= 1 - PREFIX_COLUMN * (1 - completion_weight)
        return tf.transpose(tf.concat([gains + self._transpositions, self._transposition_ends], 1))

    def start_alignments(self, row_count: int) -> Alignments:
        """Return the state before a word's first letter."""
        forward = tf.tile(self._initial_row, [row_count, 1])
        return Alignments(forward, tf.zeros((row_count, COLUMN_COUNT)))

    def advance_alignments(self, alignments: Alignments, letters: tf.Tensor) -> Alignments:
        """Return the state after one more letter, given as the `(rows,)` ids `letters`."""
        forward, transposed = alignments
        emissions = tf.gather(self._single_steps, letters)
        double_steps = forward * tf.gather(self._double_steps, letters)
        # For most alphabets both tables are one tensor, and the converter merges the two reads.
        double_steps += transposed * tf.gather(self._transposition_ends, letters)
        moves = tf.concat([forward * emissions, double_steps], 1)
        return Alignments(
            tf.matmul(moves, self._steps, transpose_b=True)
            + forward * tf.gather(self.omissions, letters),
            forward * tf.gather(self._transpositions, letters),
        )

    def score_words(self, letters: tf.Tensor, step_count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each word's probability of the typed letters: as a prefix, and as all of it.

        `letters` is `(rows, length)`, of which the first `step_count` columns are read.
        """
        columns = tf.transpose(letters)
        _, (forward, _) = tf.while_loop(
            lambda step, _: step < step_count,
            lambda step, state: (
                step + 1,
                self.advance_alignments(state, tf.gather(columns, step)),
            ),
            (0, self.start_alignments(letters.shape[0])),
        )
        has_ended = tf.cast(tf.gather(columns, step_count) == SpecialLetter.END_OF_WORD, tf.float32)
        return forward[:, -1], tf.gather(forward, self.length, axis=1) * has_ended


def _get_digraph_probabilities(alphabet: Alphabet, mode: tf.Tensor) -> tf.Tensor | float:
    """Return P(two typed letters | letter), as a column. In uppercase, "SS" is exactly "ß"."""
    sharp_s = alphabet.letter_ids.get(ord("ß"))
    if sharp_s is None or alphabet.is_foreign[sharp_s]:
        return OMITTED_ACCENT
    table = np.full((len(CasingMode), alphabet.letter_count, 1), OMITTED_ACCENT, np.float32)
    table[CasingMode.UPPER, sharp_s] = 1
    return tf.gather(table, mode)


def _shift_columns(matrix: tf.Tensor, offset: int) -> tf.Tensor:
    """Move the columns of `matrix` right by `offset`, and pad them to `COLUMN_COUNT`."""
    kept = matrix[:, max(0, -offset) :]
    left = max(0, offset)
    return tf.pad(kept, [[0, 0], [left, COLUMN_COUNT - kept.shape[1] - left]])
