"""Keeps a model from learning a phrase that its training text contains only once.

A target stays with its own context only if it also follows the same last few tokens elsewhere.
Every other position joins a pool of positions that share a shorter suffix of their contexts, and
is trained on targets drawn at random from that pool. The network learns each pool's distribution,
but never sees which target belonged to which context. docs/privacy.md states the limits.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from keras_nplm.ngram import MixtureSettings
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import TokenIds, build_contexts

type Positions = NDArray[np.integer]

# A target keeps its context if it recurs after this many tokens. With 2, keystroke savings on
# validation text were at most 0.1 points higher.
SUFFIX_LENGTH = 3
# A pool with this many positions takes any target, since one occurrence then adds at most 1% to
# a probability.
MIN_OPEN_POOL_SIZE = 100
# A smaller pool takes a pair or triple whose count has reached the threshold that its hash selects
# from these. With one threshold for all, a single line could lift all of its pairs over it.
COUNT_THRESHOLDS = range(4, 13)
# Planted secrets were counted at 2.6 million tokens and a capacity (parameters times epochs) of 3.3
# a token. These limits stay close to that.
_MIN_LARGE_TOKEN_COUNT = 2_000_000
_MAX_CAPACITY_PER_TOKEN = 4
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Odd, so multiplying by it loses no bits.
_TOKENS_PER_SHARD = 2**21  # Bounds the temporary arrays, at about 100 bytes per token.
_CONTEXT_FREE_POOL, _NO_POOL = 0, 1


class TargetPools:
    """The pools of a training text.

    Args:
        ids: The training text. It is not copied.
        vocabulary: The spelling of each id.
        across_lines: Whether a context extends into earlier lines.
        keeps_recurring_pairs: Whether a target also keeps its context if it follows the same
            token twice. See `limits_memorization`.

    Attributes:
        withheld_count: The number of targets that are separated from their own contexts.
    """

    def __init__(
        self,
        ids: TokenIds,
        vocabulary: Vocabulary,
        across_lines: bool,
        keeps_recurring_pairs: bool = False,
    ) -> None:
        self._ids = ids
        self._pool_indices = np.full(len(ids), _CONTEXT_FREE_POOL, np.int32)
        pool_count = 2
        if keeps_recurring_pairs:
            pairs = _match_suffixes(ids, vocabulary, across_lines, 1, math.inf, min_counts=[2])
            for _, positions, _ in pairs:
                self._pool_indices[positions] = _NO_POOL
        is_unmatched = self._pool_indices == _CONTEXT_FREE_POOL
        matches = _match_suffixes(
            ids, vocabulary, across_lines, SUFFIX_LENGTH, MIN_OPEN_POOL_SIZE, is_unmatched
        )
        for length, positions, suffix_hashes in matches:
            if length == SUFFIX_LENGTH:
                self._pool_indices[positions] = _NO_POOL
                continue
            suffixes, suffix_indices = np.unique(suffix_hashes, return_inverse=True)
            self._pool_indices[positions] = pool_count + suffix_indices
            pool_count += len(suffixes)
        sizes = np.bincount(self._pool_indices, minlength=pool_count)
        # Pool `i` is `_pooled_ids[_offsets[i] : _offsets[i + 1]]`.
        self._offsets = np.append(0, np.cumsum(sizes))
        self._pooled_ids = ids[np.argsort(self._pool_indices, kind="stable")]
        self.withheld_count = len(ids) - int(sizes[_NO_POOL])

    def draw_targets(self, positions: Positions, generator: np.random.Generator) -> TokenIds:
        """Return a target to train on for each of `positions`, in the same shape."""
        pools = self._pool_indices[positions]
        drawn = self._pooled_ids[generator.integers(self._offsets[pools], self._offsets[pools + 1])]
        return np.where(pools == _NO_POOL, self._ids[positions], drawn)

    def list_positions_with_context(self) -> Positions:
        """Return the positions whose drawn targets depend on at least the preceding token."""
        return np.flatnonzero(self._pool_indices != _CONTEXT_FREE_POOL)

    def describe(self) -> str:
        """Return a progress message, which contains only counts."""
        return (
            f"Tokens separated from their contexts for privacy: {self.withheld_count:,} of "
            f"{len(self._ids):,}. For text that holds nothing private, pass --public-corpus."
        )


def limits_memorization(token_count: int, parameter_count: int, epochs: int) -> bool:
    """Return whether a run is too short, and its network too small, to memorize a single line."""
    return token_count >= _MIN_LARGE_TOKEN_COUNT and (
        parameter_count * epochs <= _MAX_CAPACITY_PER_TOKEN * token_count
    )


def find_countable_context_lengths(
    ids: TokenIds, vocabulary: Vocabulary, settings: MixtureSettings
) -> NDArray[np.integer]:
    """Return, for each of `ids`, the most context tokens that a mixture may count it with.

    A mixture stores its n-grams verbatim, so each must recur, however frequent its context is.
    """
    lengths = np.zeros(len(ids), np.int16)
    max_length = 2 if settings.counts == "trigram" else settings.order - 1
    for length, positions, _ in _match_suffixes(ids, vocabulary, False, max_length, math.inf):
        lengths[positions] = length
    return lengths


def _match_suffixes(
    ids: TokenIds,
    vocabulary: Vocabulary,
    across_lines: bool,
    max_length: int,
    min_open_pool_size: float,
    position_mask: NDArray[np.bool_] | bool = True,
    min_counts: Sequence[int] = COUNT_THRESHOLDS,
) -> Iterator[tuple[int, Positions, NDArray[np.uint64]]]:
    """Find the longest context suffix that each target may be associated with.

    Each length counts only the positions in `position_mask` that no longer suffix has matched.
    A pair or triple needs the count that its hash selects from `min_counts`.

    Yields:
        A suffix length, positions that match at that length, and the hashes of their suffixes.
        A position that matches no suffix is not yielded.
    """
    word_hashes = _hash_words(vocabulary)
    thresholds = np.array(min_counts)
    is_repeated_word = np.bincount(ids, minlength=len(vocabulary)) > 1
    # Positions with equal suffixes have the same preceding word, so they fall in the same shard.
    shard_count = min(255, len(ids) // _TOKENS_PER_SHARD + 1)
    shards = (word_hashes % shard_count).astype(np.uint8)[np.append(np.int32(0), ids[:-1])]
    for shard in range(shard_count):
        positions = np.flatnonzero((shards == shard) & position_mask)
        positions = positions[is_repeated_word[ids[positions]]]
        for length in range(max_length, 0, -1):
            suffix_hashes = np.zeros(len(positions), np.uint64)
            for column in build_contexts(ids, positions, length, across_lines).T:
                suffix_hashes = (suffix_hashes + word_hashes[column]) * _HASH_MULTIPLIER
            ngram_hashes = suffix_hashes + word_hashes[ids[positions]]
            ngram_thresholds = thresholds[(ngram_hashes >> 32) % len(thresholds)]
            min_count = ngram_thresholds if length < SUFFIX_LENGTH else 2
            is_match = _count_occurrences(ngram_hashes) >= min_count
            if length < max_length:
                is_match |= _count_occurrences(suffix_hashes) >= min_open_pool_size
            yield length, positions[is_match], suffix_hashes[is_match]
            positions = positions[~is_match]


def _hash_words(vocabulary: Vocabulary) -> NDArray[np.uint64]:
    """Hash spellings and not ids, so that an n-gram keeps its threshold when the text changes."""
    keys = (vocabulary.tokenizer.get_key(word).encode() for word in vocabulary.words)
    digests = b"".join(hashlib.blake2b(key, digest_size=8).digest() for key in keys)
    return np.frombuffer(digests, "<u8")


def _count_occurrences(values: NDArray[np.uint64]) -> NDArray[np.intp]:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[inverse]
