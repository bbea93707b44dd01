"""Chooses among the casings of a learned word: the user's, by a vote, and the model's."""

from typing import NamedTuple, Self

import tensorflow as tf

from keras_nplm.engine.clusters import CharacterTable
from keras_nplm.engine.memory.layout import CASING_STATE_COUNT
from keras_nplm.engine.memory.stored_words import StoredWords

_MAX_LEAD = CASING_STATE_COUNT // 2 - 1


class CasingState(NamedTuple):
    """What the memory knows about a stored spelling, in four bits."""

    lead: tf.Tensor  # Its votes minus those of other casings, minus 1.
    # 1 if the user has not overruled the model's initial, so that any model may apply its own.
    follows_model: tf.Tensor

    @classmethod
    def read(cls, packed: tf.Tensor) -> Self:
        """Unpack states from the buffer."""
        return cls(packed // 2, packed % 2)

    def write(self) -> tf.Tensor:
        """Return the packed states."""
        return self.lead * 2 + self.follows_model


def lower_initials(words: StoredWords, mask: tf.Tensor, table: CharacterTable) -> tf.Tensor:
    """Return the code points of `words`. A masked word loses a capital that is its only one."""
    capital_counts = tf.reduce_sum(table.get_property("is_upper", words.classes), axis=1)
    offsets = table.get_property("lower_offset", words.classes[:, 0])
    offsets = tf.where(mask & (capital_counts == 1), offsets, 0)
    return words.code_points + tf.pad(offsets[:, None], [[0, 0], [0, words.classes.shape[1] - 1]])


def vote_on_spelling(
    observed: tf.Tensor,
    has_vote: tf.Tensor,
    stored: tf.Tensor,
    state: CasingState,
    is_stored: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Count a use of the code points `observed`, by Boyer and Moore's majority vote.

    Without `has_vote`, they are stored only if the word is new.

    Returns:
        The code points to store, their lead, and whether they are `observed`.
    """
    is_equal = tf.reduce_all(observed == stored)
    lead = state.lead + tf.where(is_equal, 1, -1) * tf.cast(has_vote, tf.int32)
    is_replaced = ~is_stored | (lead < 0)
    lead = tf.where(is_replaced, 0, tf.minimum(lead, _MAX_LEAD))
    return tf.where(is_replaced, observed, stored), lead, is_replaced | (is_equal & has_vote)
