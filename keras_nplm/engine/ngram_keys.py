"""Combines the hashes of consecutive tokens into one key, for tables of short phrases.

Token `i`, counted back from the last, adds its hash times `_BASE ** i`. So a cumulative sum gives
the keys of the last token, the last two, and so on.
"""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE, compute_powers, hash_words
from keras_nplm.text.rules import CLASS_TOKENS
from keras_nplm.text.tokenizer import Tokenizer

_BASE = 0x85EBCA6B  # Any large odd number other than `MEMORY_HASH_BASE` does.


def split_phrases(phrases: Sequence[str], tokenizer: Tokenizer) -> list[list[str]]:
    """Return the tokens of each of `phrases`. A word that would be a class token stays as it is."""
    words = sorted({word for phrase in phrases for word in phrase.split()})
    if not words:
        return [[] for _ in phrases]
    tokens, token_counts = tokenizer.split_lines(words)
    tokens_by_word = {}
    for word, indices in zip(
        words, np.split(tokens.indices, np.cumsum(token_counts)), strict=False
    ):
        spellings = [tokens.spellings[index] for index in indices[:-1]]
        tokens_by_word[word] = spellings if set(CLASS_TOKENS).isdisjoint(spellings) else [word]
    return [[t for word in phrase.split() for t in tokens_by_word[word]] for phrase in phrases]


def hash_ngrams(ngrams: Sequence[Sequence[str]], tokenizer: Tokenizer) -> list[int]:
    """Return the key of each of `ngrams`, whose tokens are in the order of the text."""
    tokens = [token for ngram in ngrams for token in reversed(ngram)]
    hashes = iter(hash_words(tokens, tokenizer, MEMORY_HASH_BASE).tolist())
    return [sum(next(hashes) * _BASE**i for i in range(len(ngram))) % 2**32 for ngram in ngrams]


def compute_ngram_keys(hashes: tf.Tensor) -> tf.Tensor:
    """Return the key of each n-gram that ends with the first of `hashes`, which are last first."""
    length = hashes.shape[0]
    return tf.cumsum(hashes * compute_powers(_BASE, range(length))) if length > 1 else hashes


def compute_context_keys(hashes: tf.Tensor, is_counted: tf.Tensor) -> tf.Tensor:
    """Return the terms that turn a word's hash into the keys of the n-grams that end with it.

    `hashes` are those of the tokens before the word, last first. A token is skipped where the
    int32 `is_counted` is 0.
    """
    powers = tf.gather(compute_powers(_BASE, range(hashes.shape[0] + 1)), tf.cumsum(is_counted))
    return tf.pad(tf.cumsum(hashes * is_counted * powers), [[1, 0]])
