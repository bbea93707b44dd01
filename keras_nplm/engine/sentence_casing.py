"""Decides from the text before the prefix whether a word is capitalized, or all in uppercase."""

from collections.abc import Sequence

import numpy as np
import regex
import tensorflow as tf

from keras_nplm.engine.casing import CasingMode
from keras_nplm.engine.clusters import Clusters
from keras_nplm.engine.tables import clip_integers
from keras_nplm.lexicon.entries import Entry
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE, hash_words
from keras_nplm.text.characters import Kind
from keras_nplm.text.rules import (
    AFFECTS_SENTENCE_START,
    ENDS_SENTENCE,
    IS_ALPHANUMERIC,
    NUMBER_TOKEN,
    build_kind_mask,
)
from keras_nplm.text.tokenizer import Tokenizer

# A pattern gives the `Kind` at some offsets, in text order, from the last cluster that affects a
# sentence start. `_BEFORE_PREFIX` stands for the cluster directly before the prefix.
type _Pattern = dict[int, Kind]
_OFFSETS = np.arange(-3, 3, dtype=np.int32)
_BEFORE_PREFIX = 3
_TERMINAL, _SPACE = Kind.SENTENCE_TERMINAL, Kind.SPACE
_AMBIGUOUS_ENDS: list[_Pattern] = [
    {-2: Kind.DOT, -1: Kind.LETTER, 0: Kind.DOT},  # e.g.
    {-1: Kind.DOT, 0: Kind.DOT},  # An ellipsis.
    {0: _TERMINAL, 1: Kind.OTHER, 2: _SPACE, _BEFORE_PREFIX: _SPACE},  # "Why?" she asked
    {0: _TERMINAL, 1: Kind.APOSTROPHE, 2: _SPACE, _BEFORE_PREFIX: _SPACE},  # 'Why?' she asked
    {0: _TERMINAL, 1: _SPACE, 2: Kind.OTHER, _BEFORE_PREFIX: _SPACE},  # « Oui ? » dit-elle
]
# In Dutch, the word after a sentence's elided article takes the capital: 's Avonds.
_ELIDED_ARTICLE = {-1: Kind.APOSTROPHE, 0: Kind.LETTER}
_DUTCH_STARTS: list[_Pattern] = [
    {-2: Kind.LINE, **_ELIDED_ARTICLE},
    *({-3: kind, -2: _SPACE, **_ELIDED_ARTICLE} for kind in (Kind.DOT, _TERMINAL)),
]
_MAX_ORDINAL = 99  # A longer number before a dot is usually a year at the end of a sentence.

# Text is in uppercase after this many consecutive capitals. From a sentence's start, three suffice
# ("WHY"). Inside one, an emphasized word or an unknown acronym ("REALLY") must not.
_MIN_CAPITAL_SCORE, _SENTENCE_START_FACTOR = 8, 3
_MAX_JOINED_CAPITAL_COUNT = 3  # "E-M" and "US-B" begin words that have lowercase letters.
_MAX_ACRONYM_COUNT = 256  # Each costs two comparisons a keystroke.
_ENDS_UPPERCASE_RUN = (IS_ALPHANUMERIC | build_kind_mask(Kind.LINE)).astype(np.int32)
_SAMPLED_WORD_COUNT = 200  # Enough to tell a vocabulary's script.


class SentenceCasing:
    """The rules for one model. In each method, `length` is that of the prefix, in clusters."""

    def __init__(
        self, entries: Sequence[Entry], tokenizer: Tokenizer, titles: Sequence[str]
    ) -> None:
        def compute_hashes(words: Sequence[str]) -> np.ndarray:
            return hash_words(words, tokenizer, MEMORY_HASH_BASE)

        abbreviations = [word for word in tokenizer.abbreviations if word != NUMBER_TOKEN]
        if NUMBER_TOKEN in tokenizer.abbreviations:
            abbreviations += map(str, range(1, _MAX_ORDINAL + 1))
        self._abbreviation_hashes = compute_hashes(abbreviations)
        self._dot_hashes = compute_hashes(["."] if abbreviations else [])
        self._title_hashes = compute_hashes(titles)
        acronyms = _list_acronyms(entries, tokenizer)
        self._acronym_hashes = compute_hashes(acronyms)
        self._acronym_scores = np.array([*map(len, acronyms)], np.int32) * _SENTENCE_START_FACTOR
        self._digraph = [*map(ord, tokenizer.casing.initial_digraph)]
        text = "".join(entry.word for entry in entries[:_SAMPLED_WORD_COUNT])
        is_greek = 2 * len(regex.findall(r"\p{Greek}", text)) > len(text)
        self._has_greek_question_mark = is_greek or tokenizer.casing.primary_language == "el"

    def starts_sentence(
        self, clusters: Clusters, length: tf.Tensor, token_hashes: tf.Tensor, has_capital: tf.Tensor
    ) -> tf.Tensor:
        """Return whether the prefix starts a sentence.

        After punctuation that may or may not end one, it does only if it `has_capital`.
        `token_hashes` are those of the tokens before it, last first.
        """
        count = clusters.kind.shape[0]
        affects_start = tf.gather(AFFECTS_SENTENCE_START.astype(np.int32), clusters.kind)
        affects_start = tf.where(tf.range(count) > length, affects_start, 0)
        last_index = tf.argmax(affects_start, output_type=tf.int32)
        indices = tf.concat([last_index - _OFFSETS, (length + 1)[None]], 0)
        window = tf.gather(clusters.kind, clip_integers(indices, 0, count - 1))
        is_start = tf.gather(ENDS_SENTENCE, tf.gather(clusters.kind, last_index))
        if self._has_greek_question_mark:
            is_start |= tf.gather(clusters.value, last_index) == ord(";")
        if self._digraph:
            is_start |= _matches_any_pattern(window, _DUTCH_STARTS)
        is_ambiguous = _matches_any_pattern(window, _AMBIGUOUS_ENDS)
        if len(self._abbreviation_hashes):
            is_ambiguous |= self._follows_dotted_word(token_hashes, self._abbreviation_hashes)
        return is_start & (has_capital | ~is_ambiguous)

    def select_empty_prefix_mode(self, token_hashes: tf.Tensor) -> tf.Tensor | int:
        """Return the `CasingMode` inside a sentence. After a title, as "Dr.", it favors names."""
        if not len(self._title_hashes):
            return CasingMode.EMPTY_PREFIX.value
        follows_title = self._follows_dotted_word(token_hashes, self._title_hashes)
        return tf.where(follows_title, CasingMode.CAPITAL.value, CasingMode.EMPTY_PREFIX.value)

    def _follows_dotted_word(self, token_hashes: tf.Tensor, word_hashes: np.ndarray) -> tf.Tensor:
        is_listed = tf.reduce_any(token_hashes[1] == word_hashes)
        return is_listed & (token_hashes[0] == self._dot_hashes[0])

    def is_uppercase(
        self,
        clusters: Clusters,
        length: tf.Tensor,
        token_hashes: tf.Tensor,
        values: tf.Tensor,
        is_joined: tf.Tensor | None,
    ) -> tf.Tensor:
        """Return whether the prefix, whose cluster `values` are given, is of an uppercase word.

        `is_joined` is the result of `PrefixJoiner.join_prefix`.
        """
        max_count = 1 if is_joined is None else tf.where(is_joined, _MAX_JOINED_CAPITAL_COUNT, 1)
        positions = np.arange(clusters.kind.shape[0], dtype=np.int32)
        in_prefix = positions <= length
        capital_count = tf.reduce_sum(tf.where(in_prefix, clusters.is_upper, 0))
        if self._digraph:
            capital_count -= tf.cast(tf.reduce_all(values[:2] == self._digraph), tf.int32)
        has_lowercase = tf.reduce_max(tf.where(in_prefix, clusters.is_lower, 0)) > 0

        # The run extends from the cursor, which is a letter, to the last letter of another case.
        ends_run = tf.gather(_ENDS_UPPERCASE_RUN, clusters.kind) - clusters.is_upper
        in_run = tf.cumsum(ends_run, exclusive=True) <= 1
        ends_sentence = tf.where(
            in_run, tf.gather(ENDS_SENTENCE.astype(np.int32), clusters.kind), 0
        )
        factors = tf.where(tf.cumsum(ends_sentence, reverse=True) > 0, _SENTENCE_START_FACTOR, 1)
        score = tf.reduce_sum(tf.where(in_run, clusters.is_upper * factors, 0))
        if len(self._acronym_hashes):
            is_acronym = token_hashes[:2, None] == self._acronym_hashes
            score -= tf.reduce_sum(tf.cast(is_acronym, tf.int32) * self._acronym_scores)
        return ((capital_count > max_count) | (score >= _MIN_CAPITAL_SCORE)) & ~has_lowercase


def _matches_any_pattern(window: tf.Tensor, patterns: Sequence[_Pattern]) -> tf.Tensor:
    offsets = [*_OFFSETS.tolist(), _BEFORE_PREFIX]
    mask = np.array([[offset in p for offset in offsets] for p in patterns], np.int32)
    kinds = np.array([[p.get(offset, 0) for offset in offsets] for p in patterns], np.int32)
    return tf.reduce_any(tf.reduce_all(window * mask == kinds, axis=1))


def _list_acronyms(entries: Sequence[Entry], tokenizer: Tokenizer) -> list[str]:
    """Return the most frequent words that are spelled in uppercase, such as "I", "USA" or "LOL"."""
    acronyms = [e for e in entries if e.word.isupper() and not tokenizer.pretokenized]
    acronyms.sort(key=lambda entry: -entry.frequency)
    return [entry.word for entry in acronyms if entry.word.isalpha()][:_MAX_ACRONYM_COUNT]
