"""The interpolated trigram of Bengio et al. (2003)."""

from typing import Self

import numpy as np

from keras_nplm.ngram.arrays import ArrayDict, ArrayMapping, FloatArray, IntArray
from keras_nplm.ngram.counts import NgramCounts, gather_rows
from keras_nplm.ngram.interpolation import fit_weights, interpolate_components


class InterpolatedTrigram:
    """Interpolates the uniform distribution with unigram, bigram and trigram frequencies.

    The four weights depend on the frequency bin of the context. A context that is not in the
    training text backs off to the next shorter one.

    Args:
        ids: The training text, as 1-D token ids in which 0 ends a line.
        vocabulary_size: One more than the largest valid id.
        valid_ids: The validation text, on which the weights are fitted.
        context_lengths: As for `Mixture.fit`.

    >>> ids = np.tile([2, 3, 4, 0], 50)
    >>> InterpolatedTrigram(ids, 5, ids).probabilities(np.array([2, 3])).round(1).tolist()
    [1.0, 1.0]
    """

    def __init__(
        self,
        ids: IntArray,
        vocabulary_size: int,
        valid_ids: IntArray,
        context_lengths: IntArray | None = None,
    ) -> None:
        self.counts = NgramCounts.from_ids(
            ids, vocabulary_size, order=3, context_lengths=context_lengths
        )
        self.weights = fit_weights(
            self._compute_relative_frequencies(valid_ids),
            self.counts.compute_frequency_bins(valid_ids),
            self.counts.bin_count,
        )

    def probabilities(self, ids: IntArray) -> FloatArray:
        """Return P(`ids[t]` | the preceding tokens of its line), with the shape of `ids`."""
        return interpolate_components(
            self._compute_relative_frequencies(ids),
            self.weights,
            self.counts.compute_frequency_bins(ids),
        )

    def _compute_relative_frequencies(self, ids: IntArray) -> FloatArray:
        frequencies = [np.full(len(ids), 1 / self.counts.vocabulary_size)]
        for level, contexts, rows in self.counts.look_up_levels(ids):
            count, total = (
                gather_rows(level.counts, rows),
                gather_rows(level.context_counts, contexts),
            )
            frequencies.append(np.divide(count, total, out=frequencies[-1].copy(), where=total > 0))
        return np.array(frequencies)

    def to_arrays(self) -> ArrayDict:
        """Serialize the model as a dictionary of arrays."""
        return self.counts.to_arrays() | {"weights": self.weights}

    @classmethod
    def from_arrays(cls, arrays: ArrayMapping) -> Self:
        """Deserialize the result of `to_arrays`."""
        model = cls.__new__(cls)
        model.counts = NgramCounts.from_arrays(arrays)
        model.weights = arrays["weights"]
        return model
