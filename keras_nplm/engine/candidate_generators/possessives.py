"""Proposes a known word with a suffix such as "'s", once its apostrophe is typed."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from keras_nplm.engine.candidates import MAX_ALIGNED_LENGTH, Candidates
from keras_nplm.engine.entry_tables import EntryTables
from keras_nplm.engine.hashing import compute_hash_terms
from keras_nplm.engine.parsing import MAX_PREFIX_LENGTH
from keras_nplm.engine.query import Query
from keras_nplm.engine.tables import HashTable
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE, compute_powers, hash_words
from keras_nplm.lexicon.possessives import find_incompatible_letters
from keras_nplm.text.characters import encode_code_points
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import UNKNOWN_ID
from keras_nplm.utils.limits import MAX_WORD_LENGTH

_APOSTROPHE = ord("'")
# A form has this fraction of its stem's probability, as in English subtitles. A frequent form
# would be a known word, so it has at most the given fraction of P(`<unk>`).
_STEM_FRACTION, _MAX_UNKNOWN_FRACTION = 1 / 80, 1e-5


class PossessiveGenerator:
    """Appends each of `suffixes` to the candidate that is typed exactly before an apostrophe."""

    def __init__(
        self, suffixes: Mapping[str, float], tables: EntryTables, vocabulary: Vocabulary
    ) -> None:
        tokenizer, alphabet = vocabulary.tokenizer, tables.decoder.alphabet
        self._fractions = np.array(list(suffixes.values()), np.float32)
        self._hashes = hash_words(list(suffixes), tokenizer, MEMORY_HASH_BASE)
        # A slice of `MAX_WORD_LENGTH` columns puts a suffix at any offset.
        spellings = alphabet.encode_words(list(suffixes))
        padded = [("\0" * MAX_WORD_LENGTH + s).ljust(2 * MAX_WORD_LENGTH, "\0") for s in spellings]
        self._symbols = np.stack([encode_code_points(row[: 2 * MAX_WORD_LENGTH]) for row in padded])
        self._alphabet = alphabet
        self._stem_fractions = np.full(alphabet.letter_count, _STEM_FRACTION, np.float32)
        last_letters = sorted(find_incompatible_letters(tables.entries, suffixes))
        is_incompatible = np.isin(alphabet.symbol_code_points, list(map(ord, last_letters)))
        self._stem_fractions[alphabet.symbol_letters[is_incompatible]] = 0

        rules, blocked_stems = vocabulary.block_rules, []
        if any("'" in key for key in rules.words | rules.prefixes | rules.uncompleted_words):
            blocked_stems = [
                word
                for word in tables.words
                for form in (word + suffix for suffix in suffixes)
                if rules.is_blocked(form) or tokenizer.casing.fold(form) in rules.uncompleted_words
            ]
        hashes = hash_words(blocked_stems, tokenizer, MEMORY_HASH_BASE).tolist()
        self._blocked_stems = HashTable(dict.fromkeys(hashes, 1)) if hashes else None

    def generate_candidates(self, query: Query, words: Candidates) -> Candidates:
        """Return a row for each suffix. The stem is one of `words`, which are near the typed word.

        The rows are tentative, so that a closing quote is never corrected to a possessive.
        """
        values = query.typed.values
        # Without an apostrophe, the length and the hash are 0, which only empty rows have.
        length = tf.reduce_max(tf.where(values == _APOSTROPHE, tf.range(MAX_PREFIX_LENGTH), 0))
        terms = compute_hash_terms(values, MEMORY_HASH_BASE)
        stem_hash = tf.gather(tf.cumsum(terms, exclusive=True), length)
        stem_probabilities = tf.where(words.hashes == stem_hash, words.probabilities, 0.0)
        stem_probability, row = tf.math.top_k(stem_probabilities, 1)
        if self._blocked_stems is not None:
            stem_probability *= tf.cast(1 - self._blocked_stems.look_up(stem_hash, 0), tf.float32)
        max_probability = query.prediction.head_probabilities[UNKNOWN_ID] * _MAX_UNKNOWN_FRACTION
        last_letter = tf.gather(tf.pad(query.typed_letters, [[1, 0]]), length)
        probability = stem_probability * tf.gather(self._stem_fractions, last_letter)
        probability = tf.minimum(probability, max_probability)

        code_points, letters = tf.gather(words.code_points, row), tf.gather(words.letters, row)
        width = tf.reduce_sum(tf.minimum(code_points, 1))
        columns = tf.range(MAX_WORD_LENGTH, 2 * MAX_WORD_LENGTH) - width
        symbols = tf.gather(self._symbols, columns, axis=1)
        shift = tf.gather(compute_powers(MEMORY_HASH_BASE, range(MAX_PREFIX_LENGTH)), length)
        zeros = np.zeros(len(self._fractions), np.int32)
        return Candidates(
            probabilities=probability * self._fractions,
            code_points=code_points + tf.gather(self._alphabet.symbol_code_points, symbols),
            letters=letters
            + tf.gather(self._alphabet.symbol_letters, symbols[:, :MAX_ALIGNED_LENGTH]),
            hashes=stem_hash + shift * self._hashes,
            is_capitalized=tf.gather(words.is_capitalized, row) + zeros,
            requires_capital=zeros,
            is_from_memory=zeros,
            is_tentative=zeros + 1,
            extra_width=zeros,
        )
