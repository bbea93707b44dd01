"""The privacy filter in TFLite's built-in operators, for the keyboard's memory."""

import numpy as np
import tensorflow as tf

from keras_nplm.text import privacy


def apply_privacy_filter(character_classes: tf.Tensor) -> tf.Tensor:
    """Return `passes_privacy_filter` of one word, as a boolean scalar.

    Args:
        character_classes: int32, of static shape `(length,)`. Each element is the value of
            `privacy.build_character_classes(tokenizer)` at one code point of the word, in text
            order. Zeros pad the end.
    """
    totals = tf.reduce_sum(tf.gather(privacy.CHARACTER_COUNTS, character_classes), axis=0)
    columns = [privacy.IS_BASE, privacy.IS_UPPERCASE, privacy.ALPHABET_INDICES]
    table = np.column_stack([*columns, privacy.IS_LOWERCASE]).astype(np.int32)
    is_base, is_uppercase, letters, is_lowercase = tf.unstack(
        tf.gather(table, character_classes), axis=1
    )

    # Clusters are numbered from 1, so that a mark between two letters hides no case transition.
    clusters = tf.cumsum(is_base)
    segment_count = character_classes.shape[0] + 2
    follows_lowercase = tf.math.unsorted_segment_sum(is_lowercase, clusters + 1, segment_count)
    case_transitions = tf.reduce_sum(is_uppercase * tf.gather(follows_lowercase, clusters))

    pairs = letters[:-1] * len(privacy.PAIR_RANDOMNESS) + letters[1:]
    randomness = tf.reduce_sum(tf.cast(tf.gather(privacy.PAIR_RANDOMNESS.ravel(), pairs), tf.int32))
    counts = privacy.WordCounts._make([*tf.unstack(totals), case_transitions, randomness])
    return ~privacy.violates_any_rule(counts)
