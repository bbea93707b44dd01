"""Extends the typed prefix over several tokens where they begin a word of the model, as `E-M`."""

from collections.abc import Container, Iterator, Sequence

import numpy as np
import tensorflow as tf

from keras_nplm.engine.clusters import Clusters
from keras_nplm.engine.hashing import compute_hash_terms
from keras_nplm.engine.tables import HashTable
from keras_nplm.lexicon.entries import Entry
from keras_nplm.lexicon.fragments import find_whole_words
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE, hash_words
from keras_nplm.lexicon.letter_forms import list_punctuation_variants
from keras_nplm.runtime.contract import TOUCH_POINT_COUNT
from keras_nplm.text.characters import Kind
from keras_nplm.text.multi_token_words import get_first_token
from keras_nplm.text.rules import build_kind_mask
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import UNKNOWN_ID

_MAX_LENGTH = TOUCH_POINT_COUNT  # That of a typed prefix, in clusters.
_MAY_PRECEDE_WORD = (
    ~build_kind_mask(Kind.LETTER, Kind.DIGIT, Kind.APOSTROPHE, Kind.JOINER)
).astype(np.int32)


class PrefixJoiner:
    """A hash table of those prefixes of `entries` that the tokenizer splits or replaces."""

    def __init__(self, entries: Sequence[Entry], vocabulary: Vocabulary) -> None:
        fragment_ids = find_whole_words(entries, vocabulary).keys()
        prefixes = [
            clusters
            for entry in entries
            if not entry.word.isalpha() and not vocabulary.tokenizer.pretokenized
            for spelling in list_punctuation_variants(entry.word)
            for clusters in _list_split_prefixes(spelling, vocabulary, fragment_ids)
        ]
        # Hashes start at the cursor, so that one cumulative sum gives those of all suffixes.
        reversed_prefixes = ["".join(reversed(clusters)) for clusters in prefixes]
        hashes = hash_words(reversed_prefixes, vocabulary.tokenizer, MEMORY_HASH_BASE)
        lengths = dict(zip(hashes.tolist(), map(len, prefixes), strict=True))
        self._lengths = HashTable(lengths) if lengths else None

    def join_prefix(self, clusters: Clusters) -> tuple[Clusters, tf.Tensor | None]:
        """Turn the longest such prefix that ends at the cursor into letters.

        Returns:
            The clusters, and whether there is such a prefix. That is `None` if there can be none.
        """
        if self._lengths is None:
            return clusters, None
        terms = compute_hash_terms(clusters.value[1 : _MAX_LENGTH + 1], MEMORY_HASH_BASE)
        lengths = self._lengths.look_up(tf.cumsum(terms), 0)
        starts_word = tf.gather(_MAY_PRECEDE_WORD, clusters.kind[2 : _MAX_LENGTH + 2])
        length = tf.reduce_max(lengths * starts_word)
        in_prefix = tf.range(clusters.kind.shape[0]) <= length
        kinds = tf.where(in_prefix, Kind.LETTER.value, clusters.kind)
        return clusters._replace(kind=kinds), length > 0


def _list_split_prefixes(
    word: str, vocabulary: Vocabulary, fragment_ids: Container[int]
) -> Iterator[list[str]]:
    """Yield the clusters of each prefix of `word` that would not be one typed word."""
    kinds = vocabulary.tokenizer.kinds
    if kinds[ord(word[0])] not in (Kind.LETTER, Kind.DIGIT):
        return
    first_token = get_first_token(word, vocabulary.tokenizer)
    if word.removeprefix(first_token) in ("", "'"):  # The cursor joins a final apostrophe.
        return
    clusters: list[str] = []
    for character in word:
        if clusters and kinds[ord(character)] == Kind.GRAPHEME_EXTEND:
            clusters[-1] += character
        else:
            clusters.append(character)
    token_id = vocabulary.get_id(first_token)
    # After "T-", the predicted fragment "T" would be appended as "T-Shirt".
    is_known = token_id != UNKNOWN_ID and token_id not in fragment_ids
    for length in range(1, min(len(clusters), _MAX_LENGTH) + 1):
        prefix = "".join(clusters[:length])
        # After a known word and a hyphen, the network predicts more continuations than are stored.
        is_predicted = is_known and prefix[-1] in "-/" and word[len(prefix) :][:1].isalpha()
        if len(prefix) > len(first_token) and not is_predicted:
            yield clusters[:length]
