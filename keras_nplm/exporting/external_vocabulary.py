"""Adapts a network that was trained with a `TextVectorization` layer or a list of words."""

import string
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_nplm.models.bundle import validate_vocabulary_size
from keras_nplm.models.nplm import split_network
from keras_nplm.models.resizing import Weight, resize_network
from keras_nplm.text.tokenizer import Tokenizer
from keras_nplm.text.vocabulary import Vocabulary, get_special_tokens
from keras_nplm.text.windows import UNKNOWN_ID
from keras_nplm.utils.limits import MAX_CONTEXT_SIZE

# Ids 0 and 1: the padding, which is also the context before a line, and the unknown token.
_RESERVED_ID_COUNT = 2
_DEFAULT_STANDARDIZATION = "lower_and_strip_punctuation"
_SUPPORTED_OPTIONS = {
    "standardize": (_DEFAULT_STANDARDIZATION, None),
    "split": ("whitespace",),
    "ngrams": (None,),
    "output_mode": ("int",),
}
# Word lists have no counts. They are sorted by frequency, so Zipf's law supplies them.
_ZIPF_TOP_COUNT = 1_000_000
# The count of each added punctuation mark: that of rank 50, so that pruning keeps it.
_PUNCTUATION_COUNT = _ZIPF_TOP_COUNT // 50
# The output bias of an added token, which gives it a probability of about 1e-13.
_SUPPRESSED_BIAS = -30.0
# The adapted window holds this many tokens for each word, because punctuation takes slots in it.
_TOKENS_PER_CONTEXT_WORD = 3


def adapt_vocabulary(
    network: keras.Model, source: keras.layers.TextVectorization | Iterable[str]
) -> tuple[keras.Model, Vocabulary]:
    """Return a network and a `Vocabulary` that predict what `network` does with `source`.

    Args:
        network: A model whose ids are the indices of the words of `source`.
        source: A `TextVectorization` layer, or words in the order of their ids. A list is matched
            exactly against text that is split at spaces, unless it is a `Vocabulary.words`.
    """
    strips_punctuation = False
    if isinstance(source, keras.layers.TextVectorization):
        config = source.get_config()
        for option, supported in _SUPPORTED_OPTIONS.items():
            if (value := config[option]) not in supported:
                raise ValueError(
                    f"An exported file cannot reproduce TextVectorization({option}="
                    f"{getattr(value, '__name__', value)!r}). Train with "
                    f"{' or '.join(f'{option}={choice!r}' for choice in supported)}."
                )
        strips_punctuation = config["standardize"] == _DEFAULT_STANDARDIZATION
        source = source.get_vocabulary()
    words = _list_words(source)
    validate_vocabulary_size(network, len(words))

    counts = {
        word: _ZIPF_TOP_COUNT // rank for rank, word in enumerate(words[_RESERVED_ID_COUNT:], 1)
    }
    if strips_punctuation:
        return _ignore_punctuation(network, counts)
    raw_special_tokens = get_special_tokens(Tokenizer())
    is_raw = tuple(words[: len(raw_special_tokens)]) == raw_special_tokens
    return network, Vocabulary(counts, Tokenizer(pretokenized=not is_raw))


def _list_words(source: Any) -> list[str]:
    is_ordered = isinstance(source, Iterable) and not isinstance(source, str | bytes | set | dict)
    words = list(source) if is_ordered else []
    if not words or not all(isinstance(word, str) for word in words):
        raise TypeError(
            "vocabulary must be a Vocabulary, a TextVectorization layer or a non-empty list of "
            f"strings, but is a {type(source).__name__}."
        )
    words = list(map(str, words))
    if any(word.isalpha() and not word.isupper() for word in words[:_RESERVED_ID_COUNT]):
        raise ValueError(
            "vocabulary must start with the padding token and the unknown token, as in "
            '["", "[UNK]", "the", ...], because a file gives the network ids 0 and 1 for those.'
        )
    if len(set(words)) < len(words) or not all(words[_RESERVED_ID_COUNT:]):
        raise ValueError("vocabulary has a duplicate or an empty word. List each word once.")
    return words


def _ignore_punctuation(
    network: keras.Model, counts: dict[str, int]
) -> tuple[keras.Model, Vocabulary]:
    """Adapt `network` to the raw-text tokenizer, which folds case but keeps punctuation.

    The new network drops the punctuation tokens of its input. Punctuation inside a word follows
    that tokenizer: `well-known` is two words, and `don't` is unknown instead of `dont`.
    """
    old_ids = {word: index for index, word in enumerate(counts, _RESERVED_ID_COUNT)}
    vocabulary = Vocabulary(counts | dict.fromkeys(string.punctuation, _PUNCTUATION_COUNT))
    source_ids = np.array([old_ids.get(word, UNKNOWN_ID) for word in vocabulary.words])
    is_added = source_ids == UNKNOWN_ID
    source_ids[:_RESERVED_ID_COUNT] = range(_RESERVED_ID_COUNT)
    is_added[:_RESERVED_ID_COUNT] = False

    def extend_weight(weight: Weight) -> Weight:
        rows = weight[source_ids]
        if weight.ndim == 1:
            rows[is_added] += _SUPPRESSED_BIAS
        return rows

    trunk, softmax = split_network(resize_network(network, vocabulary, extend_weight))
    context_size = trunk.inputs[0].shape[1]
    window_size = min(_TOKENS_PER_CONTEXT_WORD * context_size, MAX_CONTEXT_SIZE)
    token_ids = keras.Input((window_size,), dtype="int32")
    # A word table, so that pruning renumbers it together with the others.
    word_mask_table = np.isin(vocabulary.words, list(string.punctuation), invert=True)
    word_mask = keras.layers.Embedding(len(vocabulary), 1, weights=[word_mask_table[:, None]])
    is_word = ops.cast(word_mask(token_ids) > 0.5, "int32")  # (batch, window_size, 1)
    # The last word goes to the last slot of the context, and unused slots hold id 0.
    later_word_counts = ops.sum(is_word, axis=1, keepdims=True) - ops.cumsum(is_word, axis=1)
    is_slot = ops.equal(later_word_counts, np.arange(context_size, dtype=np.int32)[::-1].copy())
    word_ids = ops.expand_dims(token_ids, 2) * is_word
    contexts = ops.sum(word_ids * ops.cast(is_slot, "int32"), axis=1)
    return keras.Model(token_ids, softmax(trunk(contexts))), vocabulary
