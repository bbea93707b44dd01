"""Everything that a candidate generator knows about one keystroke."""

import functools

import numpy as np
import tensorflow as tf

from keras_nplm.engine.candidates import SymbolDecoder
from keras_nplm.engine.channel import Channel
from keras_nplm.engine.clusters import CharacterTable
from keras_nplm.engine.parsing import TypedPrefix
from keras_nplm.engine.prediction import Prediction
from keras_nplm.engine.touch_model import TouchInput, compute_key_likelihoods

# Without touch points the text may as well be a clean prefix, whose completions should stay
# first. So the ranking then raises the channel's probability to a power, and multiplies an inexact
# match by a factor. Both were chosen by keystroke savings on validation text.
_EXPONENT_WITHOUT_TOUCHES = 2.0
_INEXACT_FACTOR_WITHOUT_TOUCHES = 0.05
# Estimates for `letter_likelihoods`: a letter is typed one position early or late, or not at all.
_SHIFT_PROBABILITY = 0.03
_MIN_LIKELIHOOD = 1e-3
ESTIMATED_LENGTH = 4


class Query:
    """The typed prefix, the channel that explains it, and the network's prediction.

    Attributes:
        typed_letters: The letter id of each of `typed.values`.
        has_vowel_points: Whether the prefix has any. `None` if the model's script has none.
        ranking_exponent: The power of the channel's probability in the order of suggestions.
        inexact_factor: The factor, in that order, on a word that does not start as typed.
    """

    def __init__(
        self,
        typed: TypedPrefix,
        prediction: Prediction,
        touches: TouchInput,
        decoder: SymbolDecoder,
        table: CharacterTable,
    ) -> None:
        self.typed, self.prediction = typed, prediction
        self.typed_letters = decoder.find_letters(typed.values)
        keys = compute_key_likelihoods(typed, self.typed_letters, touches, decoder, table)
        self.channel = Channel(self.typed_letters, typed, keys, decoder.alphabet)
        self.has_vowel_points = None
        if decoder.alphabet.forms.equivalent is not None:
            self.has_vowel_points = tf.reduce_any(typed.values != typed.alternative_values)
        self.has_touch_points = keys.has_touch_points
        self.ranking_exponent = tf.where(keys.has_touch_points, 1.0, _EXPONENT_WITHOUT_TOUCHES)
        self.inexact_factor = tf.where(keys.has_touch_points, 1.0, _INEXACT_FACTOR_WITHOUT_TOUCHES)

    @functools.cached_property
    def letter_likelihoods(self) -> tf.Tensor:
        """`(ESTIMATED_LENGTH, letter_count)`: how well each letter fits a word's first positions.

        Their product over a word is a cheap estimate of the channel, for choosing a shortlist.
        """
        emissions = tf.transpose(self.channel.emissions[:, : ESTIMATED_LENGTH + 1])
        shifted = tf.pad(emissions[:-2], [[1, 0], [0, 0]]) + emissions[1:]
        omissions = tf.maximum(self.channel.omissions[:, 0] * 0.5, _MIN_LIKELIHOOD)
        likelihoods = tf.maximum(
            tf.maximum(shifted * _SHIFT_PROBABILITY, omissions), emissions[:-1]
        )
        is_free = np.arange(ESTIMATED_LENGTH, dtype=np.int32)[:, None] >= self.typed.length
        return tf.maximum(likelihoods, tf.cast(is_free, tf.float32))
