"""The likelihood of each touch, for each letter that the user may have intended."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_nplm.engine.candidates import SymbolDecoder
from keras_nplm.engine.clusters import CharacterTable
from keras_nplm.engine.letter_matching import LetterMatches, match_letters
from keras_nplm.engine.parsing import TypedPrefix
from keras_nplm.engine.tables import clip_integers
from keras_nplm.runtime.contract import TOUCH_POINT_COUNT
from keras_nplm.text.characters import CODE_POINT_COUNT

# Standard deviations in key widths and row heights, chosen by word error rate on validation text
# over several noise levels. Without a touch point, a letter stands for its key's center.
TOUCH_DEVIATIONS = (0.35, 0.24)
_KEY_DEVIATIONS = (0.48, 0.33)
# A foreign letter that took a long press is hardly an error. Low enough that English keeps "naïve".
_DELIBERATE_LETTER_FACTOR = 1e-4
_MAX_COORDINATE = 1e3  # Beyond it, and for NaN, a coordinate is unknown.


class TouchInput(NamedTuple):
    """The inputs of `suggest_with_touches` that have these names."""

    touch_points: tf.Tensor
    key_code_points: tf.Tensor
    key_centers: tf.Tensor


class KeyLikelihoods(NamedTuple):
    """What the layout and the alphabet say about the `MAX_PREFIX_LENGTH` typed letters."""

    # `(letter_count, MAX_PREFIX_LENGTH)`: P(touch | letter's key) / P(touch | typed key).
    ratios: tf.Tensor
    has_key: tf.Tensor  # 1.0 if the typed letter, or its base letter, is on the layout.
    error_factors: tf.Tensor  # On the probability that the typed letter is an error.
    borders_space: tf.Tensor  # 1.0 if its key is in the bottom row.
    has_touch_points: tf.Tensor  # A boolean scalar.
    matches: LetterMatches


def compute_key_likelihoods(
    typed: TypedPrefix,
    typed_letters: tf.Tensor,
    touches: TouchInput,
    decoder: SymbolDecoder,
    table: CharacterTable,
) -> KeyLikelihoods:
    """Model each touch as a Gaussian around the intended key. Any input values are safe."""
    alphabet, touches = decoder.alphabet, TouchInput(*map(tf.convert_to_tensor, touches))
    _, key_values = table.look_up(clip_integers(touches.key_code_points, 0, CODE_POINT_COUNT - 1))
    is_valid_key = _is_finite_point(touches.key_centers) & (key_values != 0)
    # Each row is (x, y, 1) for a letter with a key, and otherwise zeros.
    key_rows = tf.pad(touches.key_centers, [[0, 0], [0, 1]], constant_values=1.0)
    key_rows = tf.where(is_valid_key[:, None], key_rows, 0.0)
    sums = tf.math.unsorted_segment_sum(
        key_rows, decoder.find_letters(key_values), alphabet.letter_count
    )
    letter_rows = sums / tf.maximum(sums[:, 2:], 1.0)
    letter_x, letter_y, letter_has_key = tf.split(letter_rows, 3, axis=1)

    own_rows = tf.gather(letter_rows, typed_letters)
    base_rows = tf.gather(letter_rows, tf.gather(alphabet.base_letters, typed_letters))
    lacks_key = 1 - own_rows[:, 2:]
    key_x, key_y, has_key = tf.unstack(own_rows + base_rows * lacks_key, axis=1)

    indices = TOUCH_POINT_COUNT - typed.width + tf.cumsum(typed.widths, exclusive=True)
    clipped_indices = clip_integers(indices, 0, TOUCH_POINT_COUNT - 1)
    points = tf.gather(touches.touch_points, clipped_indices)
    touch_x, touch_y = tf.unstack(points, axis=1)
    has_touch = _is_finite_point(points) & (touch_x >= 0) & (indices == clipped_indices)

    def compute_log_ratios(axis: int, letter: tf.Tensor, key: tf.Tensor) -> tf.Tensor:
        """Return `((touch - key)^2 - (touch - letter)^2) / (2 deviation^2)` along one axis."""
        touch = tf.where(has_touch, (touch_x, touch_y)[axis], key)
        scales = (0.5 / deviations[axis] ** 2 for deviations in (TOUCH_DEVIATIONS, _KEY_DEVIATIONS))
        distances = tf.math.squared_difference(letter, touch)
        return (tf.math.squared_difference(key, touch) - distances) * tf.where(has_touch, *scales)

    log_ratios = compute_log_ratios(0, letter_x, key_x) + compute_log_ratios(1, letter_y, key_y)
    # Far keys are clipped too, because denormal results are slow.
    ratios = tf.exp(tf.clip_by_value(log_ratios, -20.0, 0.0)) * letter_has_key
    # A letter without a key, among letters of the layout, was selected and not hit by accident.
    is_selected = tf.reshape(lacks_key, [-1])
    ratios *= 1 - is_selected
    reductions = alphabet.is_foreign * np.float32(1 - _DELIBERATE_LETTER_FACTOR)
    is_selected *= tf.reduce_max(has_key)
    error_factors = 1 - is_selected * tf.gather(reductions, typed_letters)
    borders_space = tf.cast(key_y > tf.reduce_max(letter_y) - 0.5, tf.float32) * has_key
    matches = match_letters(typed, alphabet)
    return KeyLikelihoods(
        ratios, has_key, error_factors, borders_space, tf.reduce_any(has_touch), matches
    )


def _is_finite_point(points: tf.Tensor) -> tf.Tensor:
    x_is_finite, y_is_finite = tf.unstack(
        tf.cast(tf.abs(points) < _MAX_COORDINATE, tf.int32), axis=1
    )
    return x_is_finite * y_is_finite > 0


def build_unknown_touches(key_code_points: tf.Tensor, key_centers: tf.Tensor) -> TouchInput:
    """Return the input for a layout without any touch point."""
    touch_points = np.full((TOUCH_POINT_COUNT, 2), -1, np.float32)
    return TouchInput(touch_points, key_code_points, key_centers)
