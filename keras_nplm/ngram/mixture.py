"""A network mixed with an n-gram model and, optionally, a cache."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from keras_nplm.ngram.arrays import (
    ArrayDict,
    ArrayMapping,
    FloatArray,
    IntArray,
    add_key_prefix,
    select_key_prefix,
    validate_ids,
)
from keras_nplm.ngram.cache import Cache
from keras_nplm.ngram.counts import NgramCounts
from keras_nplm.ngram.interpolation import fit_weights, interpolate_components
from keras_nplm.ngram.kneser_ney import KneserNey
from keras_nplm.ngram.settings import MixtureSettings
from keras_nplm.ngram.trigram import InterpolatedTrigram

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Mixture:
    """Interpolates a network with an n-gram model, and then the result with a cache.

    The mixture takes the network's probability of each token as an argument, and does not hold
    the network. Create one with `fit` or `from_arrays`.

    Attributes:
        settings: The configuration.
        ngram: The n-gram model.
        weights: `(2, bin_count)`: the weights of the network, then those of the n-gram model.
        cache: The cache model, if `settings.cache` is set.

    >>> ids = np.array([2, 3, 0, 2, 0])
    >>> settings = MixtureSettings(order=2, weights="fixed")
    >>> mixture = Mixture.fit(settings, 4, ids, ids, np.full(5, 0.25))
    >>> mixture.probabilities(np.array([2]), np.array([0.25])).tolist()
    [0.4375]
    """

    settings: MixtureSettings
    ngram: KneserNey | InterpolatedTrigram
    weights: FloatArray
    cache: Cache | None = None

    @classmethod
    def fit(
        cls,
        settings: MixtureSettings,
        vocabulary_size: int,
        train_ids: IntArray,
        valid_ids: IntArray,
        valid_probabilities: FloatArray,
        context_lengths: IntArray | None = None,
    ) -> Self:
        """Count the n-grams of `train_ids`, and fit all weights on `valid_ids`.

        Args:
            settings: The configuration.
            vocabulary_size: One more than the largest valid id.
            train_ids: The training text, as 1-D token ids in which 0 ends a line.
            valid_ids: The validation text.
            valid_probabilities: The network's probability of each of `valid_ids`.
            context_lengths: For each of `train_ids`, the longest context with which that token is
                counted. It keeps private n-grams out of the model. `None` counts all.
        """
        valid_ids = validate_ids(valid_ids, vocabulary_size)
        _validate_network_probabilities(valid_ids, valid_probabilities)
        ngram: KneserNey | InterpolatedTrigram
        if settings.counts == "trigram":
            ngram = InterpolatedTrigram(train_ids, vocabulary_size, valid_ids, context_lengths)
        else:
            ngram = KneserNey(train_ids, vocabulary_size, settings.order, context_lengths)
        components = np.array([valid_probabilities, ngram.probabilities(valid_ids)])
        bins, bin_count = _assign_bins(settings, ngram.counts, valid_ids)
        weights: FloatArray = np.full((2, 1), 0.5)
        if settings.weights != "fixed":
            weights = fit_weights(components, bins, bin_count)
        if not settings.cache:
            return cls(settings, ngram, weights)
        cache = Cache.fit(
            ngram.counts, valid_ids, interpolate_components(components, weights, bins)
        )
        return cls(settings, ngram, weights, cache)

    def add_text(
        self, ids: IntArray, vocabulary_size: int, context_lengths: IntArray | None = None
    ) -> Self:
        """Return a copy that also counts `ids`, with the same weights and discounts."""
        counts = self.ngram.counts.add_text(ids, vocabulary_size, context_lengths)
        arrays = self.to_arrays() | add_key_prefix("ngram", counts.to_arrays())
        # A longer text has more frequency bins, which are appended for the rarest contexts.
        added_bin_count = counts.bin_count - self.ngram.counts.bin_count
        is_binned = {"weights": self.settings.weights == "binned", "ngram.weights": True}
        for name in [name for name in arrays if is_binned.get(name)]:
            arrays[name] = np.pad(arrays[name], [(0, 0), (0, added_bin_count)], "edge")
        return self.from_arrays(arrays)

    @property
    def history_length(self) -> int:
        """The maximum number of preceding ids that a probability depends on.

        To score a text in blocks, prepend this many ids to each block and discard their results.
        The network's probabilities of those ids do not affect the other results.
        """
        return self.cache.history_length if self.cache else self.ngram.counts.order - 1

    def probabilities(self, ids: IntArray, network_probabilities: FloatArray) -> FloatArray:
        """Return P(`ids[t]` | `ids[:t]`), given the network's probability of each of `ids`."""
        _validate_network_probabilities(ids, network_probabilities)
        components = np.array([network_probabilities, self.ngram.probabilities(ids)])
        bins, _ = _assign_bins(self.settings, self.ngram.counts, ids)
        mixed = interpolate_components(components, self.weights, bins)
        return self.cache.mix_probabilities(ids, mixed) if self.cache else mixed

    def to_arrays(self) -> ArrayDict:
        """Serialize the mixture as arrays that `np.savez` can store without pickling."""
        settings = {name: np.array(value) for name, value in asdict(self.settings).items()}
        return {
            "version": np.array(FORMAT_VERSION),
            "weights": self.weights,
            **add_key_prefix("settings", settings),
            **add_key_prefix("ngram", self.ngram.to_arrays()),
            **add_key_prefix("cache", self.cache.to_arrays() if self.cache else {}),
        }

    @classmethod
    def from_arrays(cls, arrays: ArrayMapping) -> Self:
        """Deserialize the result of `to_arrays`."""
        if (version := int(arrays["version"])) != FORMAT_VERSION:
            raise ValueError(
                f"The mixture is stored in format {version}, but this keras_nplm reads only "
                f"format {FORMAT_VERSION}. Upgrade keras_nplm."
            )
        fields = select_key_prefix("settings", arrays)
        settings = MixtureSettings(**{name: array.item() for name, array in fields.items()})
        model_class = InterpolatedTrigram if settings.counts == "trigram" else KneserNey
        ngram = model_class.from_arrays(select_key_prefix("ngram", arrays))
        cache = (
            Cache.from_arrays(select_key_prefix("cache", arrays), ngram.counts)
            if settings.cache
            else None
        )
        return cls(settings, ngram, arrays["weights"], cache)


def _assign_bins(
    settings: MixtureSettings, counts: NgramCounts, ids: IntArray
) -> tuple[IntArray, int]:
    """Return each token's column index in the weights, and the column count."""
    if settings.weights == "binned":
        return counts.compute_frequency_bins(ids), counts.bin_count
    return np.zeros(len(ids), np.int64), 1


def _validate_network_probabilities(ids: IntArray, network_probabilities: FloatArray) -> None:
    values = np.asarray(network_probabilities)
    if values.shape != np.shape(ids):
        raise ValueError(
            f"The network's probabilities have shape {values.shape}, but ids has shape "
            f"{np.shape(ids)}. Pass one probability for each id."
        )
    invalid = values[~(np.isfinite(values) & (values >= 0))]
    if invalid.size:
        raise ValueError(
            f"The network's probabilities must be finite and at least 0, but one is {invalid[0]}. "
            "Pass probabilities, not logits or log-probabilities."
        )
