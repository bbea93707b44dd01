"""Moves a network's rarest words to the lexicon, where they have no weights."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.int4 import find_int4_scale
from keras_nplm.models.resizing import Weight, resize_network
from keras_nplm.text.tokenizer import UNKNOWN_TOKEN
from keras_nplm.text.vocabulary import Vocabulary, get_special_tokens
from keras_nplm.text.windows import UNKNOWN_ID
from keras_nplm.utils.validation import validate_integer

# The six special tokens of raw text, and two words.
MIN_PRUNED_SIZE = 8


def sort_ids_by_frequency(vocabulary: Vocabulary) -> NDArray[np.intp]:
    """Return the ids of the special tokens, then those of the words by descending count."""
    # A canonical spelling ranks no lower than its case variant, which uses it as context.
    priorities = vocabulary.counts.astype(float)
    np.maximum.at(priorities, vocabulary.context_ids, vocabulary.counts)
    priorities[: len(get_special_tokens(vocabulary.tokenizer))] = np.inf
    return np.argsort(-priorities, kind="stable")


def merge_rows(weight: Weight, ids: NDArray[np.intp], vocabulary: Vocabulary) -> Weight:
    """Return the row of a word table or word bias for one token that replaces all of `ids`."""
    if weight.ndim == 1:
        return np.logaddexp.reduce(weight[ids])
    return np.average(weight[ids], 0, vocabulary.counts[ids] + 1).astype(np.float32)


def prune_bundle(bundle: ModelBundle, vocabulary_size: int) -> ModelBundle:
    """Return a model with the `vocabulary_size` most frequent ids of `bundle`.

    The other words move to the lexicon, and the unknown token becomes their average. The mixture
    is dropped, because it counts the old ids.

    Args:
        bundle: The model, such as a `LanguageModel.bundle`. It is not modified.
        vocabulary_size: The number of ids to keep, special tokens included. At least 8.

    Example:
        >>> from keras_nplm import build_model
        >>> vocabulary = Vocabulary({"tea": 9, "milk": 5, "oolong": 2})
        >>> prune_bundle(ModelBundle(build_model(9), vocabulary), 8).vocabulary.lexicon
        {'oolong': 2}
    """
    validate_integer("vocabulary_size", vocabulary_size, MIN_PRUNED_SIZE)
    vocabulary = bundle.vocabulary
    if vocabulary_size >= len(vocabulary):
        return bundle
    sorted_ids = sort_ids_by_frequency(vocabulary)
    kept_ids, removed_ids = np.sort(sorted_ids[:vocabulary_size]), sorted_ids[vocabulary_size:]
    merged_ids = np.r_[UNKNOWN_ID, removed_ids]

    def prune_weight(weight: Weight) -> Weight:
        rows = weight[kept_ids]
        rows[UNKNOWN_ID] = merge_rows(weight, merged_ids, vocabulary)
        if weight.ndim == 2 and (scale := find_int4_scale(weight)):
            # One row off the grid would make the whole table ineligible for 4 bits.
            rows[UNKNOWN_ID] = scale * np.rint(rows[UNKNOWN_ID] / scale)
        return rows

    words, counts = vocabulary.words, vocabulary.counts.tolist()
    kept_counts = {words[index]: counts[index] for index in kept_ids}
    kept_counts[UNKNOWN_TOKEN] = int(vocabulary.counts[merged_ids].sum())
    lexicon = {words[index]: max(counts[index], 1) for index in removed_ids} | vocabulary.lexicon
    pruned = vocabulary.replace(lexicon, counts=kept_counts)
    network = resize_network(bundle.network, pruned, prune_weight)
    return dataclasses.replace(bundle, network=network, vocabulary=pruned, mixture=None)
