"""A cache of recent tokens, interpolated with another model's probabilities."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from keras_nplm.ngram.affinity import BigramAffinity
from keras_nplm.ngram.arrays import ArrayDict, ArrayMapping, FloatArray, IntArray, validate_ids
from keras_nplm.ngram.cache_counts import compute_cache_counts
from keras_nplm.ngram.counts import NgramCounts
from keras_nplm.ngram.gate import compute_gate_weights, fit_gate

# Fixed hyperparameters. A fitted cache stores their values, so changing one affects no saved model.
_WINDOW_SIZE = 2048
_RECENCY_SCALE = 32  # The token at distance d has the weight (1 + (d - 1) / scale) ** -exponent.
_RECENCY_EXPONENT = 1.2
_ORDER = 3
_DISCOUNT = 0.9
_MAX_LOGIT = 5.0  # Keeps the base model's weight above 0.002.


@dataclass(frozen=True, eq=False)
class Cache:
    """Unigram, bigram and trigram caches, with mixture weights that depend on the context.

    Each cache gives a token its fraction of the counts from `compute_cache_counts`. The gate's
    features are each cache's total count, and the training count of the context of each length.

    Attributes:
        counts: The n-gram counts of the training text.
        coefficients: The gate's parameters, with shape `(cache_count, feature_count)`.
        recency_weights: The weight of a token by its distance, starting at 1.
        discount: The discount of `BigramAffinity`.
        max_logit: The upper bound on a cache's logit. The base model's logit is 0.
    """

    counts: NgramCounts
    coefficients: FloatArray
    recency_weights: FloatArray
    discount: float
    max_logit: float

    @classmethod
    def fit(cls, counts: NgramCounts, valid_ids: IntArray, base_probabilities: FloatArray) -> Self:
        """Fit the gate, given the base model's probability of each of `valid_ids`."""
        recency_weights = (1 + np.arange(_WINDOW_SIZE) / _RECENCY_SCALE) ** -_RECENCY_EXPONENT
        cache = cls(counts, np.zeros((_ORDER, 0)), recency_weights, _DISCOUNT, _MAX_LOGIT)
        gate_inputs = cache._compute_gate_inputs(valid_ids, base_probabilities)
        return replace(cache, coefficients=fit_gate(*gate_inputs))

    @property
    def history_length(self) -> int:
        """The maximum number of preceding tokens that a probability depends on."""
        return max(len(self.recency_weights) + len(self.coefficients), self.counts.order) - 1

    def mix_probabilities(self, ids: IntArray, base_probabilities: FloatArray) -> FloatArray:
        """Interpolate the caches with the base model's probability of each of `ids`."""
        components, features, max_logits = self._compute_gate_inputs(ids, base_probabilities)
        weights = compute_gate_weights(self.coefficients, features, max_logits)
        return (weights * components).sum(axis=0)

    def _compute_gate_inputs(
        self, ids: IntArray, base_probabilities: FloatArray
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        ids = validate_ids(ids, self.counts.vocabulary_size)
        target_counts, total_counts = compute_cache_counts(
            ids, self.recency_weights, len(self.coefficients), self._affinity
        )
        is_active = total_counts > 0
        total_counts = np.where(is_active, total_counts, 1)
        _, *context_counts = self.counts.look_up_context_counts(ids)
        features = np.array(
            [np.ones(len(ids)), *np.log(total_counts), *is_active[1:], *np.log1p(context_counts)]
        )
        max_logits = np.where(is_active, self.max_logit, -np.inf)
        return np.vstack([base_probabilities, target_counts / total_counts]), features, max_logits

    @cached_property
    def _affinity(self) -> BigramAffinity:
        return BigramAffinity(self.counts, self.discount)

    def to_arrays(self) -> ArrayDict:
        """Serialize every attribute except `counts`, which the n-gram model stores."""
        return {
            "coefficients": self.coefficients,
            "recency": self.recency_weights,
            "discount": np.array(self.discount),
            "max_logit": np.array(self.max_logit),
        }

    @classmethod
    def from_arrays(cls, arrays: ArrayMapping, counts: NgramCounts) -> Self:
        """Deserialize the result of `to_arrays`."""
        discount, max_logit = float(arrays["discount"]), float(arrays["max_logit"])
        return cls(counts, arrays["coefficients"], arrays["recency"], discount, max_logit)
