"""The word hash of `lexicon/hashing.py`, on tensors."""

import tensorflow as tf

from keras_nplm.lexicon.hashing import compute_powers


def compute_hash_terms(values: tf.Tensor, base: int, positions: tf.Tensor = None) -> tf.Tensor:
    """Return what each of the `(..., length)` `values` adds to its word's hash.

    `positions` is the cluster that each value belongs to, from 1. By default each is a cluster.
    """
    powers = compute_powers(base, range(values.shape[-1] + 1))
    return values * (powers[1:] if positions is None else tf.gather(powers, positions))


def compute_hashes(values: tf.Tensor, base: int, positions: tf.Tensor = None) -> tf.Tensor:
    """Return the hash of each word, with the arguments of `compute_hash_terms`."""
    return tf.reduce_sum(compute_hash_terms(values, base, positions), axis=-1)


def shift_hashes(hashes: tf.Tensor, base: int, offsets: tf.Tensor, max_offset: int) -> tf.Tensor:
    """Turn sums of the terms after the first `offsets` clusters into hashes of those suffixes."""
    return hashes * tf.gather(compute_powers(base, range(0, -max_offset - 1, -1)), offsets)
