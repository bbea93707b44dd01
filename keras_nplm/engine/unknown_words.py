"""The probability that the typed letters are, or begin, a word that the model lacks."""

import numpy as np
import tensorflow as tf

from keras_nplm.engine.casing import CasingMode
from keras_nplm.engine.entry_tables import EntryTables
from keras_nplm.engine.parsing import MAX_PREFIX_LENGTH
from keras_nplm.engine.query import Query
from keras_nplm.engine.tables import CompactIntegerArray
from keras_nplm.lexicon.character_model import COSTS_PER_NAT, fit_character_model
from keras_nplm.text.windows import UNKNOWN_ID

# Factors on the score of a whole word, chosen by word error rate and false corrections on
# validation text. A capital inside a sentence suggests a name, and all capitals an acronym.
_DEFAULT_WEIGHT = 2.0
_MODE_WEIGHTS = {CasingMode.CAPITAL: 10.0, CasingMode.UPPER: 100.0}
_SPELLING_EXPONENT = 1.1  # Above 1, so that a long word is corrected more readily than a short one.
_ABBREVIATION_PROBABILITY = 0.003  # That of uniformly random letters, such as "u" or "omw".
_MIN_UNKNOWN_PROBABILITY = 0.01  # Added to the network's, which has seen few names and no slang.


class UnknownWordModel:
    """The network's P(`<unk>`) times a character model of the typed letters."""

    def __init__(self, tables: EntryTables) -> None:
        model = fit_character_model(tables.spellings, tables.decoder.alphabet)
        self._letter_classes, self._class_count = model.letter_classes, len(model.costs)
        self._costs = CompactIntegerArray(model.costs.ravel())

    def compute_probabilities(self, query: Query) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the probability of the typed letters as a prefix, and their score as a word."""
        size, length = self._class_count, query.typed.length
        classes = tf.pad(tf.gather(self._letter_classes, query.typed_letters), [[2, 1]])
        costs = self._costs[(classes[:-2] * size + classes[1:-1]) * size + classes[2:]]
        is_counted = tf.range(MAX_PREFIX_LENGTH + 1) < length + np.array([[0], [1]], np.int32)
        total_costs = tf.cast(tf.reduce_sum(tf.where(is_counted, costs, 0), axis=1), tf.float32)
        weights = [_MODE_WEIGHTS.get(mode, _DEFAULT_WEIGHT) for mode in CasingMode]
        unknown_probability = query.prediction.head_probabilities[UNKNOWN_ID]
        unknown_probability += _MIN_UNKNOWN_PROBABILITY
        spelling = tf.exp(total_costs * (-_SPELLING_EXPONENT / COSTS_PER_NAT))
        as_prefix, as_whole_word = tf.unstack(spelling * unknown_probability)
        abbreviations = float(size) ** -np.arange(MAX_PREFIX_LENGTH + 1, dtype=np.float32)
        as_abbreviation = tf.gather(abbreviations, length) * _ABBREVIATION_PROBABILITY
        return as_prefix, as_whole_word * tf.gather(weights, query.typed.mode) + as_abbreviation
