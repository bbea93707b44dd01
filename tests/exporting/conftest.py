"""A faster export, for tests of networks and weights."""

import pytest
import tensorflow as tf


@pytest.fixture
def next_words_only(monkeypatch):
    """Omit the prefix search, which is two thirds of `suggest` and does not run the network."""
    cond = tf.cond

    def skip_prefix_search(predicate, true_fn, false_fn, **options):
        if getattr(true_fn, "__name__", "") == "suggest_for_prefix":
            return false_fn()
        return cond(predicate, true_fn, false_fn, **options)

    monkeypatch.setattr(tf, "cond", skip_prefix_search)
