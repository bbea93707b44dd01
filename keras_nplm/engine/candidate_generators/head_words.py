"""Proposes the network's words that best fit the context and the first typed letters."""

import numpy as np
import tensorflow as tf

from keras_nplm.engine.candidates import Candidates
from keras_nplm.engine.casing import DEFAULT_CASE_WEIGHTS, CasingMode
from keras_nplm.engine.entry_tables import EntryTables
from keras_nplm.engine.prediction import Prediction
from keras_nplm.engine.query import Query
from keras_nplm.engine.tables import CompactIntegerArray, MonotonicArray
from keras_nplm.text.characters import encode_code_points

# Chosen by keystroke savings and word error rate on validation text, against time.
_CANDIDATE_COUNT = 20
_PREFIX_LENGTH = 3
_BLOCK_SIZE = 16


class HeadWordGenerator:
    """Ranks all of `head_ids` at each call. Its tables are by index among those ids.

    A token in `tables.whole_words` is spelled as its whole word. The trie search still finds the
    token itself.
    """

    def __init__(self, tables: EntryTables, head_ids: np.ndarray) -> None:
        self._decoder = tables.decoder
        # At least one index is spare, for the probability of the tail.
        self._block_count = max(_CANDIDATE_COUNT, len(head_ids) // _BLOCK_SIZE + 1)
        size = self._block_count * _BLOCK_SIZE
        head_indices = {token_id: index for index, token_id in enumerate(head_ids.tolist())}
        spellings, codes = [""] * size, np.zeros(size, np.int32)
        # Code 0 and prefix 0 are those of an index without a word.
        attribute_codes: dict[tuple[float, ...], int] = {(0,) * (len(CasingMode) + 4): 0}
        prefix_codes, prefix_ids = {"": 0}, np.zeros(size, np.int32)
        rows = [
            *zip(
                tables.entries, tables.words, tables.spellings, tables.case_attributes, strict=True
            )
        ]
        for row, token_id in enumerate(entry.entry_id for entry in tables.entries):
            if (index := head_indices.get(token_id)) is not None:
                entry, word, spelling, case = rows[tables.whole_words.get(token_id, row)]
                is_title_case = word != entry.word and word == word.lower()
                requires_capital = is_title_case and not case.has_case_variant
                capital_offset = ord(entry.word[0]) - ord(word[0])
                attributes = (
                    *case.compute_weights(),
                    case.is_capitalized,
                    requires_capital,
                    capital_offset,
                    token_id in tables.whole_words,
                )
                codes[index] = attribute_codes.setdefault(attributes, len(attribute_codes))
                prefix = spelling[:_PREFIX_LENGTH]
                prefix_ids[index] = prefix_codes.setdefault(prefix, len(prefix_codes))
                spellings[index] = spelling

        weights, integers = np.split(np.array(list(attribute_codes)).T, [len(CasingMode)])
        self._case_weights = weights.astype(np.float32)
        self._is_capitalized, self._requires_capital, self._capital_offsets, is_fragment = (
            integers.astype(np.int32)
        )
        self._first_word_weights = DEFAULT_CASE_WEIGHTS[:, self._is_capitalized] * (
            is_fragment == 0
        )
        self.capitalized_mask = self._is_capitalized[codes] > 0
        self.fragment_mask = is_fragment[codes] > 0
        self._codes = CompactIntegerArray(codes)
        # 0 for an index without a word, and otherwise at least 1. In a file, it shares its bytes
        # with `_codes`.
        self.probability_limits = codes.astype(np.float32)
        self._prefix_ids = CompactIntegerArray(prefix_ids)
        prefixes = encode_code_points("".join(p.ljust(_PREFIX_LENGTH, "\0") for p in prefix_codes))
        prefix_letters = tables.decoder.alphabet.symbol_letters[
            prefixes.reshape(-1, _PREFIX_LENGTH)
        ]
        self._prefix_letters = [CompactIntegerArray(column) for column in prefix_letters.T]
        self._prefix_count = len(prefix_codes)
        self._symbols = CompactIntegerArray(encode_code_points("".join(["\0", *spellings])))
        self._starts = MonotonicArray(np.cumsum([1, *map(len, spellings)]))
        self.max_length = max(1, *map(len, spellings))

    def generate_next_words(
        self, prediction: Prediction, mode: tf.Tensor, count: int
    ) -> Candidates:
        """Return the likeliest words in order, for an empty prefix: `count`, or all that fit."""
        probabilities = self._pad_probabilities(prediction)
        count = min(count, self._block_count)
        return self._select_words(probabilities, probabilities, mode, count)[0]

    def generate_candidates(self, query: Query) -> tuple[Candidates, tf.Tensor]:
        """Return a shortlist, and an estimate of the total score of the words beyond it."""
        likelihoods = tf.unstack(query.letter_likelihoods**query.ranking_exponent)
        prefix_likelihoods = 1.0
        for position_likelihoods, letters in zip(likelihoods, self._prefix_letters, strict=False):
            prefix_likelihoods *= tf.gather(position_likelihoods, letters.read_all())
        probabilities = self._pad_probabilities(query.prediction)
        scores = probabilities * tf.gather(prefix_likelihoods, self._prefix_ids.read_all())
        mode = query.typed.mode
        candidates, listed_score = self._select_words(probabilities, scores, mode, _CANDIDATE_COUNT)
        unlisted_score = tf.nn.relu(tf.reduce_sum(scores) - listed_score)
        return candidates, tf.where(query.typed.length <= _PREFIX_LENGTH, unlisted_score, 0.0)

    def read_symbols(self, indices: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the `(n, max_length)` symbols of the words at `indices`, and their lengths."""
        starts, ends = tf.unstack(self._starts[indices + np.array([[0], [1]], np.int32)])
        positions = starts[:, None] + tf.range(self.max_length)
        return self._symbols[tf.where(positions < ends[:, None], positions, 0)], ends - starts

    def get_capitalization(self, indices: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return 1 for each capitalized word at `indices`, and its capital's code point offset."""
        codes = self._codes[indices]
        return tf.gather(self._is_capitalized, codes), tf.gather(self._capital_offsets, codes)

    def get_first_word_weights(self, indices: tf.Tensor, mode: tf.Tensor) -> tf.Tensor:
        """Return the factor in `mode` on a phrase that starts with each word. A fragment has 0."""
        return tf.gather(tf.gather(self._first_word_weights, mode), self._codes[indices])

    def _pad_probabilities(self, prediction: Prediction) -> tf.Tensor:
        padding = len(self.probability_limits) - prediction.head_probabilities.shape[0]
        return tf.minimum(
            tf.pad(prediction.head_probabilities, [[0, padding]]), self.probability_limits
        )

    def _select_words(
        self, probabilities: tf.Tensor, scores: tf.Tensor, mode: tf.Tensor, count: int
    ) -> tuple[Candidates, tf.Tensor]:
        """Return the `count` words with the highest `scores`, and the sum of those scores."""
        # They are in the `count` blocks with the highest maxima. A block is a strided column.
        maxima = tf.reduce_max(tf.reshape(scores, [_BLOCK_SIZE, -1]), axis=0)
        rows = np.arange(_BLOCK_SIZE, dtype=np.int32) * self._block_count
        indices = tf.reshape(tf.math.top_k(maxima, count).indices[:, None] + rows, [-1])
        case_weights = tf.gather(self._case_weights, mode)
        weights = tf.gather(case_weights, self._codes[indices])
        indices = tf.gather(indices, tf.math.top_k(tf.gather(scores, indices) * weights, count)[1])
        codes = self._codes[indices]
        candidates = self._decoder.decode_entries(
            self.read_symbols(indices)[0],
            tf.gather(probabilities, indices) * tf.gather(case_weights, codes),
            tf.gather(self._is_capitalized, codes),
            tf.gather(self._requires_capital, codes),
        )
        return candidates, tf.reduce_sum(tf.gather(scores, indices))
