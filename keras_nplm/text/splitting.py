"""Applies `keras_nplm.text.rules`, in TFLite's built-in operators.

The same function splits a corpus and, inside an exported file, the text before the cursor.
"""

from typing import NamedTuple

import tensorflow as tf

from keras_nplm.text.rules import BASE_KIND_COUNT, Rule, build_rule_table


class TokenBoundaries(NamedTuple):
    """int32 tensors with one element per character."""

    token_indices: tf.Tensor  # The index of its token. White space has the index of the next token.
    in_token: tf.Tensor  # 0 for white space, else 1.
    privacy_classes: tf.Tensor  # The `PrivacyClass` of its token.


def split_tokens(kinds: tf.Tensor) -> TokenBoundaries:
    """Assign each character to a token. Token 0 is the last of the text.

    Args:
        kinds: int32, of shape `(length,)`: the `Kind` of each character in reverse text order,
            without the characters of kind `GRAPHEME_EXTEND`.
    """
    length = kinds.shape[0] or tf.size(kinds)

    def reduce_segment_max(values: tf.Tensor, segment_ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.math.unsorted_segment_max(values, segment_ids, length), segment_ids)

    table = build_rule_table()
    padded = tf.pad(kinds, [[1, 1]])
    triples = (padded[2:] * BASE_KIND_COUNT + kinds) * BASE_KIND_COUNT + padded[:-2]
    rows = tf.cast(tf.gather(table.rows, triples), tf.int32)
    span_ids = tf.cumsum(tf.gather(table.ends_span, rows), exclusive=True)
    rows += reduce_segment_max(tf.gather(table.address_offsets, rows), span_ids)
    rule = Rule(*tf.unstack(tf.gather(table.rules, rows), axis=1))
    chunk_ids = tf.cumsum(rule.ends_chunk, exclusive=True)

    # Both distances are positive where the chunk has a core character on each side.
    ascending = tf.range(1, length + 1)
    descending = length + 1 - ascending
    distance_to_start = reduce_segment_max(rule.is_core * ascending, chunk_ids) - (ascending - 1)
    distance_to_end = reduce_segment_max(rule.is_core * descending, chunk_ids) - (descending - 1)
    in_core = tf.clip_by_value(tf.minimum(distance_to_start, distance_to_end), 0, 1)
    classes = reduce_segment_max(rule.privacy_class * in_core, chunk_ids) * in_core

    # Positive if a character is in the same token as the one that follows it in the text.
    is_joined = rule.joins_next[1:] + rule.joins_previous[:-1] + classes[1:] * classes[:-1]
    in_token = tf.maximum(rule.in_token, tf.minimum(classes, 1))
    token_indices = tf.cumsum(tf.pad(tf.maximum(in_token[1:] - is_joined, 0), [[1, 0]]))
    return TokenBoundaries(token_indices, in_token, classes)
