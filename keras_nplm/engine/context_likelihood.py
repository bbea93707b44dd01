"""How well the words before the prefix fit the model's language."""

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from keras_nplm.engine.frequencies import FrequencyTable
from keras_nplm.engine.parsing import ContextTokens
from keras_nplm.engine.token_lookup import TokenLookup
from keras_nplm.text.characters import Kind
from keras_nplm.text.windows import UNKNOWN_ID

# Every model reads this many tokens, so that their likelihoods can be compared.
RECENT_TOKEN_COUNT = 6
# Estimates, checked with `en` and `de` on validation text but not tuned. An earlier word counts
# less, so that a change of language takes effect within a few words.
_DECAY = 0.75
_UNKNOWN_WORD_PROBABILITY = 2e-6
_IS_WORD = np.isin(list(Kind), [Kind.LETTER, Kind.UNSPACED_LETTER]).astype(np.float32)


class ContextLikelihood:
    """A unigram model. Running the network on each recent word would double a keystroke's time."""

    def __init__(self, counts: NDArray[np.int64], tokens: TokenLookup) -> None:
        self._tokens = tokens
        self._frequencies = FrequencyTable(counts)

    def compute_log_likelihood(self, context: ContextTokens) -> tf.Tensor:
        """Return the weighted sum of the recent words' log-probabilities, a scalar."""
        hashes = context.compute_hashes(self._tokens.hash_base)
        token_ids = self._tokens.find_token_ids(hashes)[:RECENT_TOKEN_COUNT]
        frequencies = tf.where(token_ids == UNKNOWN_ID, 0.0, self._frequencies[token_ids])
        weights = tf.gather(_IS_WORD, context.kinds[:RECENT_TOKEN_COUNT])
        weights *= _DECAY ** np.arange(RECENT_TOKEN_COUNT, dtype=np.float32)
        return tf.reduce_sum(tf.math.log(frequencies + _UNKNOWN_WORD_PROBABILITY) * weights)
