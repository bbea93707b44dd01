"""The tables of a model that the memory and the dictionary read."""

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from keras_nplm.engine.blocklist import Blocklist
from keras_nplm.engine.candidates import SymbolDecoder
from keras_nplm.engine.clusters import get_character_table
from keras_nplm.engine.memory.mixture import LikelihoodRatioTable
from keras_nplm.engine.token_lookup import TokenLookup
from keras_nplm.text.spelling import is_capitalized
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import UNKNOWN_ID

_BIT_WEIGHTS = 2 ** np.arange(30, dtype=np.int32)


class BitArray:
    """A constant array of booleans, packed into int32."""

    def __init__(self, bits: ArrayLike) -> None:
        values = np.asarray(bits, np.int32)
        padded_values = np.pad(values, (0, -len(values) % len(_BIT_WEIGHTS)))
        self._elements = padded_values.reshape(-1, len(_BIT_WEIGHTS)) @ _BIT_WEIGHTS

    def look_up(self, indices: tf.Tensor) -> tf.Tensor:
        """Return 0 or 1 for each of `indices`."""
        elements = tf.gather(self._elements, indices // len(_BIT_WEIGHTS))
        return elements // tf.gather(_BIT_WEIGHTS, indices % len(_BIT_WEIGHTS)) % 2


class ModelTables:
    """Constants of one model.

    Attributes:
        capitals: By token id, whether the word starts with a capital.
        is_counted: By token id, whether it is a word with a count. One without, such as a common
            misspelling, is only context.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        decoder: SymbolDecoder,
        tokens: TokenLookup,
        blocklist: Blocklist,
    ) -> None:
        self.decoder, self.tokens, self.blocklist = decoder, tokens, blocklist
        self.characters = get_character_table(vocabulary.tokenizer)
        self.likelihood_ratios = LikelihoodRatioTable(vocabulary.counts)
        self.capitals = BitArray(list(map(is_capitalized, vocabulary.words)))
        token_ids = np.arange(len(vocabulary))
        self.is_counted = BitArray((vocabulary.counts > 0) & (token_ids != UNKNOWN_ID))
