"""The word hash: the sum of `value * base ** position` over a word's clusters, in int32."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from keras_nplm.lexicon.character_values import compute_character_values
from keras_nplm.text.characters import Kind, encode_code_points
from keras_nplm.text.tokenizer import Tokenizer

# 2**32 divided by the golden ratio. Stored memories hold hashes with this base.
MEMORY_HASH_BASE = 0x9E3779B1
# A base separates 13,000 words with a probability of 98%, and 100,000 words with 31%.
_MAX_BASE_ATTEMPTS = 16


def compute_powers(base: int, exponents: range) -> NDArray[np.int32]:
    """Return `base ** exponent` modulo 2**32. `base` is odd, so an exponent may be negative."""
    return np.array([pow(base, e, 2**32) for e in exponents], np.uint32).view(np.int32)


def hash_words(words: Sequence[str], tokenizer: Tokenizer, base: int) -> NDArray[np.int32]:
    """Return the hash of each of `words`, none of which is empty. Positions start at 1."""
    if not words:
        return np.zeros(0, np.int32)
    code_points = encode_code_points("".join(words))
    lengths = np.array([len(word) for word in words])
    starts = np.cumsum(lengths) - lengths
    starts_cluster = tokenizer.kinds[code_points] != Kind.GRAPHEME_EXTEND
    starts_cluster[starts] = True
    positions = np.cumsum(starts_cluster)
    positions -= np.repeat(positions[starts] - 1, lengths)
    powers = compute_powers(base, range(positions.max() + 1))
    terms = compute_character_values(tokenizer)[code_points] * powers[positions]
    return np.add.reduceat(terms, starts, dtype=np.int32)


def select_hash_base(words: Sequence[str], tokenizer: Tokenizer) -> int:
    """Return a base for which no two of `words` with different keys collide, or else the fewest."""
    key_count = len(set(map(tokenizer.get_key, words)))
    hash_counts = {}
    for base in itertools.islice(itertools.count(MEMORY_HASH_BASE, 2), _MAX_BASE_ATTEMPTS):
        hash_counts[base] = len(np.unique(hash_words(words, tokenizer, base)))
        if hash_counts[base] >= key_count:
            break
    return max(hash_counts, key=hash_counts.__getitem__)
