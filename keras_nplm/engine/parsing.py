"""Splits the text before the cursor into the typed prefix and the tokens before it."""

from typing import NamedTuple

import tensorflow as tf

from keras_nplm.engine.casing import CasingMode
from keras_nplm.engine.clusters import CharacterTable, Clusters
from keras_nplm.engine.orthography import Orthography
from keras_nplm.engine.sentence_casing import SentenceCasing
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE, compute_powers
from keras_nplm.runtime.contract import TOUCH_POINT_COUNT
from keras_nplm.text.characters import Kind
from keras_nplm.text.rules import NEEDS_SPACE_AFTER, build_kind_mask
from keras_nplm.text.splitting import TokenBoundaries, split_tokens
from keras_nplm.text.vocabulary import Vocabulary

MAX_PREFIX_LENGTH = TOUCH_POINT_COUNT  # In clusters. A longer prefix gets no suggestions.
# A word directly after one of these is a hashtag, a path or an emoticon.
_PRECEDES_NON_PROSE = build_kind_mask(Kind.CODE, Kind.AT, Kind.SLASH, Kind.COLON)
_GENERAL_ORTHOGRAPHY = Orthography([], Vocabulary({}))


class TypedPrefix(NamedTuple):
    """The part of a word that stands before the cursor."""

    values: tf.Tensor  # Of its first `MAX_PREFIX_LENGTH` clusters, padded with 0.
    widths: tf.Tensor  # Of the same clusters, in code points.
    length: tf.Tensor  # In clusters.
    width: tf.Tensor  # In code points.
    mode: tf.Tensor  # A `CasingMode`.
    is_prose: tf.Tensor
    version1_values: tf.Tensor  # Like `values`, for these two fields of `Clusters`.
    alternative_values: tf.Tensor


class ContextTokens:
    """The `token_count` tokens before the typed prefix, last first.

    Attributes:
        privacy_classes: The `PrivacyClass` of each token.
        kinds: The `Kind` of each token's first cluster.
    """

    def __init__(self, clusters: Clusters, boundaries: TokenBoundaries, token_count: int) -> None:
        self._cluster_count = count = clusters.kind.shape[0]
        self._clusters = clusters
        self._segments = tf.where(boundaries.in_token > 0, boundaries.token_indices, -1)
        self._segment_count, self._slice = max(count, token_count + 1), slice(1, token_count + 1)
        starts = tf.math.unsorted_segment_max(tf.range(count), self._segments, self._segment_count)
        self._starts = tf.where(starts[self._slice] < 0, count - 1, starts[self._slice])
        self.privacy_classes = tf.gather(boundaries.privacy_classes, self._starts)
        self.kinds = tf.gather(clusters.kind, self._starts)

    def compute_hashes(self, base: int) -> tf.Tensor:
        """Return the hash of each token. That of a line end is 0."""
        return self._hash_values(self._clusters.value, base)

    def compute_alternative_hashes(self, base: int) -> tf.Tensor:
        """Return the hash of each token's `Clusters.alternative_value`."""
        return self._hash_values(self._clusters.alternative_value, base)

    def compute_version1_hashes(self) -> tf.Tensor:
        """Return the hash that a memory of release 0.3.0 has for each token."""
        return self._hash_values(self._clusters.version1_value, MEMORY_HASH_BASE)

    def _hash_values(self, values: tf.Tensor, base: int) -> tf.Tensor:
        values *= tf.minimum(self._clusters.kind, 1)
        # Positions count back from the cursor, so each sum is shifted to start at position 1.
        terms = values * compute_powers(base, range(0, -self._cluster_count, -1))
        sums = tf.math.unsorted_segment_sum(terms, self._segments, self._segment_count)
        shifts = compute_powers(base, range(1, self._cluster_count + 1))
        return sums[self._slice] * tf.gather(shifts, self._starts)


def parse_input(
    text: tf.Tensor,
    table: CharacterTable,
    token_count: int,
    orthography: Orthography = _GENERAL_ORTHOGRAPHY,
) -> tuple[ContextTokens, TypedPrefix]:
    """Parse the contract's `text`, and keep `token_count` tokens of context, at least 2."""
    clusters, is_joined = orthography.prefix_joiner.join_prefix(table.split_clusters(text))
    return parse_clusters(clusters, token_count, orthography, is_joined)


def parse_clusters(
    clusters: Clusters,
    token_count: int,
    orthography: Orthography = _GENERAL_ORTHOGRAPHY,
    is_joined: tf.Tensor | None = None,
) -> tuple[ContextTokens, TypedPrefix]:
    """As `parse_input`, for text that is already split into `clusters`."""
    boundaries = split_tokens(clusters.kind)
    context = ContextTokens(clusters, boundaries, token_count)
    token_hashes = context.compute_hashes(MEMORY_HASH_BASE)
    casing = orthography.sentence_casing
    return context, _extract_typed_prefix(clusters, boundaries, token_hashes, casing, is_joined)


def _extract_typed_prefix(
    clusters: Clusters,
    boundaries: TokenBoundaries,
    token_hashes: tf.Tensor,
    casing: SentenceCasing,
    is_joined: tf.Tensor | None,
) -> TypedPrefix:
    """Describe token 0, which ends with the cursor."""
    in_prefix = tf.where(boundaries.token_indices == 0, boundaries.in_token, 0)
    length = tf.reduce_sum(in_prefix) - 1
    indices = tf.maximum(length - tf.range(MAX_PREFIX_LENGTH), 0)
    values = tf.gather(clusters.value, indices)
    has_capital = tf.gather(clusters.is_upper, length) > 0
    starts_sentence = casing.starts_sentence(clusters, length, token_hashes, has_capital)
    is_upper = casing.is_uppercase(clusters, length, token_hashes, values, is_joined)
    is_suppressed = (boundaries.privacy_classes[0] > 0) | tf.gather(
        NEEDS_SPACE_AFTER, clusters.kind[1]
    )

    mode = casing.select_empty_prefix_mode(token_hashes)
    mode = tf.where(length > 0, CasingMode.LOWER.value, mode)
    mode = tf.where(has_capital, CasingMode.CAPITAL.value, mode)
    mode = tf.where(starts_sentence, CasingMode.SENTENCE_START.value, mode)
    mode = tf.where(is_upper, CasingMode.UPPER.value, mode)
    mode = tf.where(is_suppressed | (length > MAX_PREFIX_LENGTH), CasingMode.SUPPRESSED.value, mode)
    # Four equal letters, as in "soooo", are typed on purpose. Three can be a typo for "were".
    repeats = tf.cast((values[1:] == values[:-1]) & (values[1:] != 0), tf.int32)
    is_elongated = tf.reduce_max(repeats[2:] * repeats[1:-1] * repeats[:-2]) > 0
    follows_symbol = tf.gather(_PRECEDES_NON_PROSE, tf.gather(clusters.kind, length + 1))
    is_literal = follows_symbol | is_elongated
    if is_joined is not None:
        # A correction could replace a valid combination of words that the model lacks.
        is_literal |= is_joined
    return TypedPrefix(
        values=values,
        widths=tf.gather(clusters.width, indices),
        length=tf.minimum(length, MAX_PREFIX_LENGTH),
        width=tf.reduce_sum(clusters.width * in_prefix),
        mode=mode,
        is_prose=~is_literal,
        version1_values=tf.gather(clusters.version1_value, indices),
        alternative_values=tf.gather(clusters.alternative_value, indices),
    )
