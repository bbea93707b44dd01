"""How the capitals before the cursor weigh a word, and how they change its spelling."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_nplm.engine.clusters import CharacterTable


class CasingMode(IntEnum):
    """The state at the cursor."""

    EMPTY_PREFIX = 0  # Nothing is typed, inside a sentence.
    LOWER = 1  # The typed prefix starts in lower case, inside a sentence.
    CAPITAL = 2  # It starts with a capital inside a sentence, or is empty after a title.
    SENTENCE_START = 3
    UPPER = 4  # It is all capitals, or continues text that is.
    SUPPRESSED = 5  # No word fits: inside an address or a number, or directly after a comma.


# Estimates of the probability that a user omits a word's capital, or adds one.
_OMITTED_CAPITAL_PROBABILITY = 0.2
_ADDED_CAPITAL_PROBABILITY = 0.02
_RARE_VARIANT_FACTOR = (
    0.05  # Such a spelling then takes a visible row only if the context needs it.
)
CAPITALIZES = np.isin(list(CasingMode), [CasingMode.CAPITAL, CasingMode.SENTENCE_START]).astype(
    np.int32
)
_IS_UPPER = np.isin(list(CasingMode), [CasingMode.UPPER]).astype(np.int32)


class CaseAttributes(NamedTuple):
    """What the weight of a word in a `CasingMode` depends on."""

    is_capitalized: bool
    has_case_variant: bool = False  # Whether it is one of several spellings, as "Essen" is.
    is_canonical: bool = True  # Whether it is the only spelling, or the most frequent.
    is_rare_variant: bool = False  # Whether it is probably a casing error, as "american" is.

    def compute_weights(self) -> list[float]:
        """Return the factor on the word's probability in each `CasingMode`."""
        # Variants look the same once they are capitalized, so only one of them gets a weight.
        added_capital = _ADDED_CAPITAL_PROBABILITY * (not self.has_case_variant)
        lower = _OMITTED_CAPITAL_PROBABILITY if self.is_capitalized else 1.0
        weights = {
            CasingMode.EMPTY_PREFIX: 1.0,
            CasingMode.LOWER: lower * (_RARE_VARIANT_FACTOR if self.is_rare_variant else 1.0),
            CasingMode.CAPITAL: 1.0 if self.is_capitalized else added_capital,
            CasingMode.SENTENCE_START: float(self.is_canonical),
            CasingMode.UPPER: float(self.is_canonical),
            CasingMode.SUPPRESSED: 0.0,
        }
        return [weights[mode] for mode in CasingMode]


# By mode and `is_capitalized`, for words whose case variants are unknown.
DEFAULT_CASE_WEIGHTS = np.array(
    [CaseAttributes(c).compute_weights() for c in (False, True)], np.float32
).T


def apply_casing(
    code_points: tf.Tensor,
    classes: tf.Tensor,
    is_capitalized: tf.Tensor,
    mode: tf.Tensor,
    table: CharacterTable,
) -> tf.Tensor:
    """Return `(words, length)` `code_points`, of these `classes`, as they should appear in `mode`.

    A word gets an initial capital if its int32 `is_capitalized` is 1, or if `mode` asks for one
    and it has no other. So "iPhone" stays as it is at the start of a sentence.
    """
    is_upper_mode = tf.gather(_IS_UPPER, mode)
    has_capitals = tf.reduce_max(table.get_property("is_upper", classes), axis=1)
    gets_initial = tf.gather(CAPITALIZES, mode) - has_capitals
    gets_initial = tf.maximum(gets_initial, is_capitalized * (1 - is_upper_mode))
    digraph = [*map(ord, table.casing.initial_digraph)][: code_points.shape[1]]
    width = len(digraph) or 1
    initial_offsets = table.get_property("title_offset", classes[:, :width]) * gets_initial[:, None]
    if digraph:
        is_digraph = tf.reduce_all(code_points[:, :width] == digraph, axis=1, keepdims=True)
        initial_offsets *= tf.maximum(tf.cast(is_digraph, tf.int32), np.eye(1, width, dtype="i4"))
    return (
        code_points
        + table.get_property("upper_offset", classes) * is_upper_mode
        + tf.pad(initial_offsets, [[0, 0], [0, code_points.shape[1] - width]])
    )
