"""The record that every candidate generator returns."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_nplm.engine.hashing import compute_hashes
from keras_nplm.engine.parsing import MAX_PREFIX_LENGTH
from keras_nplm.engine.tables import HashTable
from keras_nplm.lexicon.alphabet import SPARE_LETTER_COUNT, Alphabet, SpecialLetter
from keras_nplm.lexicon.character_values import compute_character_values
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE
from keras_nplm.text.characters import Kind
from keras_nplm.text.tokenizer import Tokenizer
from keras_nplm.utils.limits import MAX_WORD_LENGTH

# The longest prefix, two omitted letters and the end of the word.
MAX_ALIGNED_LENGTH = MAX_PREFIX_LENGTH + 3


class Candidates(NamedTuple):
    """A fixed number of rows, each a word or several. The attributes are int32, 0 or 1."""

    probabilities: tf.Tensor  # Given the context, before the typed prefix. 0 marks an empty row.
    code_points: tf.Tensor  # `(rows, MAX_WORD_LENGTH)`, before casing and padded with 0.
    letters: tf.Tensor  # `(rows, MAX_ALIGNED_LENGTH)` letter ids, padded with `END_OF_WORD`.
    hashes: tf.Tensor  # With `MEMORY_HASH_BASE`.
    is_capitalized: tf.Tensor
    requires_capital: tf.Tensor  # Whether autocorrection adds an omitted capital, as in "I".
    is_from_memory: tf.Tensor
    is_tentative: tf.Tensor  # Possibly a typo: it is no correction, and ranks below other matches.
    extra_width: tf.Tensor  # Code points before the typed prefix that the row also replaces.


def concatenate_candidates(*parts: Candidates) -> Candidates:
    """Return the rows of all `parts`, in order."""
    return Candidates(*(tf.concat(field, 0) for field in zip(*parts, strict=True)))


def resize_rows(rows: tf.Tensor, width: int) -> tf.Tensor:
    """Truncate the matrix `rows` to `width` columns, or pad it with 0."""
    return tf.pad(rows[:, :width], [[0, 0], [0, max(0, width - rows.shape[1])]])


class SymbolDecoder:
    """Converts between the symbols, the letters and the values of an `Alphabet`."""

    def __init__(self, alphabet: Alphabet, tokenizer: Tokenizer) -> None:
        self.alphabet = alphabet
        self._values = compute_character_values(tokenizer)[alphabet.symbol_code_points]
        is_mark = tokenizer.kinds[alphabet.symbol_code_points] == Kind.GRAPHEME_EXTEND
        self._starts_cluster = (~is_mark).astype(np.int32)
        self._letter_ids = HashTable(alphabet.letter_ids)

    def find_letters(self, values: tf.Tensor) -> tf.Tensor:
        """Return the letter id of each of the cluster `values`. The value 0 is `END_OF_WORD`."""
        return self._letter_ids.look_up(values, values % SPARE_LETTER_COUNT + len(SpecialLetter))

    def compute_hashes(self, symbols: tf.Tensor, base: int) -> tf.Tensor:
        """Return the hash of each row of `symbols`."""
        positions = None
        if not self._starts_cluster.all():
            positions = tf.cumsum(tf.gather(self._starts_cluster, symbols), axis=1)
        return compute_hashes(tf.gather(self._values, symbols), base, positions)

    def decode_entries(
        self,
        symbols: tf.Tensor,
        probabilities: tf.Tensor,
        is_capitalized: tf.Tensor,
        requires_capital: tf.Tensor = None,
    ) -> Candidates:
        """Return the candidates that the rows of `symbols`, padded with 0, spell."""
        zeros = np.zeros(symbols.shape[0], np.int32)
        code_points = tf.gather(self.alphabet.symbol_code_points, symbols)
        letters = tf.gather(self.alphabet.symbol_letters, symbols[:, :MAX_ALIGNED_LENGTH])
        return Candidates(
            probabilities=probabilities,
            code_points=resize_rows(code_points, MAX_WORD_LENGTH),
            letters=resize_rows(letters, MAX_ALIGNED_LENGTH),
            hashes=self.compute_hashes(symbols, MEMORY_HASH_BASE),
            is_capitalized=is_capitalized,
            requires_capital=zeros if requires_capital is None else requires_capital,
            is_from_memory=zeros,
            is_tentative=zeros,
            extra_width=zeros,
        )
