"""Lets the context choose among lexicon words, through the network's words with the same suffix.

The network has one probability for all the words that it lacks. But after "ils" it favors its own
words in "-aient", and that carries over to the lexicon's.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keras_nplm.lexicon.entries import Entry
from keras_nplm.text.spelling import is_capitalized

# Chosen by keystroke savings on validation text.
_MAX_CLASS_COUNT = 96
_MAX_SUFFIX_LENGTH = 4
_MIN_EXAMPLE_COUNT = 12
_FUNCTION_WORD_COUNT = 300  # The most frequent words are no examples for rare ones.
_PRIOR_EXAMPLE_COUNT = 2  # Each class's mean includes this many average words.
_SHRINKAGE = 0.9


class SuffixClasses(NamedTuple):
    """A class's likelihood ratio in a context is `softmax(kernel @ state + bias) / fractions`.

    Attributes:
        classes: The class of each `entry_id`, from 1. Network words have 0.
        kernel: `(class_count, state_size)`.
        bias: `(class_count,)`.
        fractions: Each class's fraction of the lexicon's weight.
    """

    classes: NDArray[np.int32]
    kernel: NDArray[np.float32]
    bias: NDArray[np.float32]
    fractions: NDArray[np.float32]


def build_suffix_classes(
    entries: Sequence[Entry], kernel: NDArray[np.float32], bias: NDArray[np.float32]
) -> SuffixClasses | None:
    """Classify the lexicon words, given the output layer. With one class, return `None`."""
    lexicon_words = [entry for entry in entries if entry.entry_id >= len(bias)]
    network_words = sorted(entries[: len(entries) - len(lexicon_words)], key=lambda e: -e.frequency)
    examples = [entry for entry in network_words[_FUNCTION_WORD_COUNT:] if entry.word[0].isalpha()]
    example_counts = Counter(f for entry in examples for f in _list_features(_get_key(entry.word)))

    lexicon_keys = [_get_key(entry.word) for entry in lexicon_words]
    fractions = [entry.fraction for entry in lexicon_words]
    key_weights: dict[tuple[str, str], float] = {}
    for key, fraction in zip(lexicon_keys, fractions, strict=True):
        key_weights[key] = key_weights.get(key, 0.0) + fraction
    feature_weights: Counter[str] = Counter()
    for key, weight in key_weights.items():
        feature_weights.update(dict.fromkeys(_list_features(key), weight))
    features = [
        f for f, _ in feature_weights.most_common() if example_counts[f] >= _MIN_EXAMPLE_COUNT
    ]
    class_ids = {feature: index for index, feature in enumerate(features[:_MAX_CLASS_COUNT])}
    if len(class_ids) < 2:
        return None

    def classify_keys(keys: list[tuple[str, str]]) -> list[int]:
        classes = {
            key: next(class_ids[f] for f in _list_features(key) if f in class_ids)
            for key in set(keys)
        }
        return [classes[key] for key in keys]

    # A word's logit, less the logarithm of its count, is how much the context favors it.
    ids = [entry.entry_id for entry in examples]
    rows = np.c_[kernel[ids], bias[ids] - np.log1p([entry.frequency for entry in examples])]
    example_classes = classify_keys([_get_key(entry.word) for entry in examples])
    sums = np.zeros((len(class_ids), rows.shape[1]))
    np.add.at(sums, example_classes, rows - rows.mean(axis=0))
    sizes = np.bincount(example_classes, minlength=len(class_ids)) + _PRIOR_EXAMPLE_COUNT
    used_classes, lexicon_classes = np.unique(classify_keys(lexicon_keys), return_inverse=True)
    means = (_SHRINKAGE * sums / sizes[:, None])[used_classes].astype(np.float32)
    totals = np.bincount(lexicon_classes, fractions)
    class_fractions = (totals / totals.sum()).astype(np.float32)
    classes = np.r_[np.zeros(len(bias)), lexicon_classes + 1].astype(np.int32)
    class_bias = means[:, -1] + np.log(class_fractions)
    return SuffixClasses(classes, means[:, :-1], class_bias, class_fractions)


def _get_key(word: str) -> tuple[str, str]:
    """Return what the class of `word` depends on: its capital or clitic, and its last letters."""
    clitic, apostrophe, _ = word[:-3].partition("'")  # As in "l'école", and not as in "Tom's".
    start = "^" if is_capitalized(word) else (clitic + apostrophe if apostrophe else "")
    return start, word[2:][-_MAX_SUFFIX_LENGTH:]


def _list_features(key: tuple[str, str]) -> list[str]:
    """Return the features of `key`, most specific first. The last matches every word."""
    start, suffix = key
    return [*(f"{start}-{suffix[index:]}" for index in range(len(suffix) + 1)), ""]
