"""Finds the word that a text ends with, and whether it may be stored."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_nplm.engine.casing import CasingMode
from keras_nplm.engine.clusters import CharacterTable, Clusters
from keras_nplm.engine.memory.spellings import MAX_STORED_WORD_LENGTH
from keras_nplm.engine.memory.typed_chunk import SEPARATOR_KINDS
from keras_nplm.engine.parsing import ContextTokens, TypedPrefix, parse_clusters
from keras_nplm.engine.tables import clip_integers
from keras_nplm.runtime.contract import TEXT_LENGTH
from keras_nplm.text.characters import CODE_POINT_COUNT, Kind
from keras_nplm.text.privacy_graph import apply_privacy_filter

# By the kinds of a cluster and of the one after it: whether both belong to one emoji.
_JOINS_EMOJI = np.zeros((len(Kind), len(Kind)), np.bool_)
_JOINS_EMOJI[[Kind.EMOJI, Kind.JOINER, Kind.FLAG], [Kind.JOINER, Kind.EMOJI, Kind.FLAG]] = True


class LastWord(NamedTuple):
    """The last word, as it was when its last letter was typed."""

    typed: TypedPrefix
    context: ContextTokens
    code_points: tf.Tensor  # The first `MAX_STORED_WORD_LENGTH`, padded with 0.
    is_emoji: tf.Tensor
    follows_lowercase: tf.Tensor  # Whether a lowercase letter precedes it in its line.
    is_learnable: tf.Tensor


def extract_last_word(text: tf.Tensor, table: CharacterTable, token_count: int) -> LastWord:
    """Return the last word, which is learnable if it is all of its chunk but plain punctuation.

    One space or line end may follow the chunk. After two, it has been learned already, as has a
    character of a script without spaces once anything follows it. A word includes its hyphens, and
    in a chunk without letters it is the last emoji.
    """
    clusters, is_emoji = _convert_last_emoji(table.split_clusters(text))
    clusters = _convert_last_hyphens(clusters)
    cluster_count = clusters.kind.shape[0]
    positions = tf.range(cluster_count)

    def mask_kinds(*kinds: Kind) -> tf.Tensor:
        return _mask_kinds(clusters.kind, *kinds)

    # Move the cursor back to the last letter.
    end = _find_last_letter(clusters)
    indices = tf.where(positions > 0, tf.minimum(positions + end - 1, cluster_count - 1), 0)
    shifted = Clusters(*(tf.gather(field, indices) for field in clusters))
    # The cursor is a letter. A character of a script without spaces must join it, and no other.
    is_unspaced = shifted.kind[1] == Kind.UNSPACED_LETTER
    would_join = tf.gather(mask_kinds(Kind.LETTER, Kind.APOSTROPHE, Kind.JOINER), indices)
    is_boundary = is_unspaced & would_join & (positions == 2)
    kinds = tf.where(is_boundary, Kind.UNSPACED_LETTER.value, shifted.kind)
    kinds = tf.where(is_unspaced & (positions == 1), Kind.LETTER.value, kinds)
    context, typed = parse_clusters(shifted._replace(kind=kinds), token_count)

    trailing_width = tf.reduce_sum(tf.where(positions < end, clusters.width, 0))
    offsets = tf.range(MAX_STORED_WORD_LENGTH)
    text_indices = TEXT_LENGTH - trailing_width - typed.width + offsets
    code_points = tf.gather(text, clip_integers(text_indices, 0, TEXT_LENGTH - 1))
    code_points = clip_integers(
        tf.where(offsets < typed.width, code_points, 0), 0, CODE_POINT_COUNT - 1
    )

    start = end + typed.length
    chunk_start = _find_first(mask_kinds(Kind.UNSPACED_LETTER, *SEPARATOR_KINDS), start)
    surrounds_word = (positions > 0) & (positions < chunk_start)
    surrounds_word &= (positions < end) | (positions >= start)
    is_suspect = mask_kinds(Kind.LETTER, Kind.DIGIT, Kind.AT, Kind.CODE, Kind.SLASH)
    is_suspect |= mask_kinds(Kind.LINE, Kind.SPACE) & (positions > 1)
    is_learnable = (
        ~tf.reduce_any(surrounds_word & is_suspect)
        & (tf.gather(clusters.width, chunk_start) > 0)  # Or else the window cuts the chunk.
        & (~is_unspaced | (end == 1))
        & (typed.mode != CasingMode.SUPPRESSED)
        & (typed.width <= MAX_STORED_WORD_LENGTH)
        & apply_privacy_filter(table.get_property("privacy_class", table.look_up(code_points)[0]))
    )
    precedes_word = (positions >= start) & (positions < _find_first(mask_kinds(Kind.LINE), start))
    follows_lowercase = tf.reduce_any(precedes_word & (clusters.is_lower > 0))
    return LastWord(typed, context, code_points, is_emoji, follows_lowercase, is_learnable)


def _convert_last_emoji(clusters: Clusters) -> tuple[Clusters, tf.Tensor]:
    """Return `clusters` with the last emoji as letters if its chunk has none, and whether it is."""
    kinds, positions = clusters.kind, tf.range(clusters.kind.shape[0])
    end = _find_first(_mask_kinds(kinds, Kind.EMOJI, Kind.FLAG), 1)
    is_emoji = _find_first(_mask_kinds(kinds, *SEPARATOR_KINDS), end) <= _find_last_letter(clusters)
    is_emoji &= end < kinds.shape[0] - 1
    following_kinds = tf.pad(kinds[:-1], [[1, 0]])
    is_joined = tf.gather(_JOINS_EMOJI.ravel(), kinds * len(Kind) + following_kinds)
    in_emoji = is_emoji & (positions >= end) & (positions < _find_first(~is_joined, end + 1))
    return clusters._replace(kind=tf.where(in_emoji, Kind.LETTER.value, kinds)), is_emoji


def _convert_last_hyphens(clusters: Clusters) -> Clusters:
    """Return `clusters` with the hyphens inside the last word as letters."""
    kinds, positions = clusters.kind, tf.range(clusters.kind.shape[0])
    end, padded_kinds = _find_last_letter(clusters), tf.pad(kinds, [[1, 1]])
    is_hyphen = (clusters.value == ord("-")) & (positions > end)
    is_hyphen &= (padded_kinds[2:] == Kind.LETTER) & (padded_kinds[:-2] == Kind.LETTER)
    in_word = is_hyphen | _mask_kinds(kinds, Kind.LETTER, Kind.APOSTROPHE, Kind.JOINER)
    is_hyphen &= positions < _find_first(~in_word, end)
    return clusters._replace(kind=tf.where(is_hyphen, Kind.LETTER.value, kinds))


def _find_last_letter(clusters: Clusters) -> tf.Tensor:
    return _find_first(_mask_kinds(clusters.kind, Kind.LETTER, Kind.UNSPACED_LETTER), 1)


def _mask_kinds(kinds: tf.Tensor, *selected_kinds: Kind) -> tf.Tensor:
    return tf.gather(np.isin(list(Kind), selected_kinds), kinds)


def _find_first(mask: tf.Tensor, start: tf.Tensor) -> tf.Tensor:
    """Return the first index from `start` on at which `mask` is true, or else the last index."""
    positions = tf.range(mask.shape[0])
    return tf.reduce_min(tf.where(mask & (positions >= start), positions, mask.shape[0] - 1))
