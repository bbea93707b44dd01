"""Compares the cache's components with manual calculations and reference loops."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from keras_nplm.ngram.affinity import BigramAffinity
from keras_nplm.ngram.cache import Cache
from keras_nplm.ngram.cache_counts import CHUNK_SIZE, compute_cache_counts
from keras_nplm.ngram.counts import NgramCounts
from keras_nplm.ngram.gate import compute_gate_weights, fit_gate


def test_affinity_matches_manual_calculation() -> None:
    # P(w) is 3, 1, 3 and 2 ninths, and the backoff distribution 3, 1, 2 and 2 eighths.
    counts = NgramCounts.from_ids(np.array([2, 3, 0, 2, 0]), vocabulary_size=4, order=2)
    backoff = np.array([3, 1, 2, 2]) / 8
    after_unseen, after_two = backoff, np.array([1, 0, 0, 1]) / 4 + backoff / 2
    expected = np.array([after_unseen, after_two]) / (np.array([3, 1, 3, 2]) / 9)
    assert_allclose(
        BigramAffinity(counts, 0.5).compute_table(np.array([1, 2]), np.arange(4)), expected
    )


@pytest.mark.parametrize("length", [0, 1, 2, CHUNK_SIZE, 2 * CHUNK_SIZE + 1])
def test_cache_counts_match_reference_loops(length: int) -> None:
    rng = np.random.default_rng(0)
    ids, recency_weights = rng.integers(4, size=length), rng.random(20)
    affinity = BigramAffinity(NgramCounts.from_ids(rng.integers(3, size=50), 4, order=2), 0.5)
    table, text = affinity.compute_table(np.arange(4), np.arange(4)), ids.tolist()
    target_counts, total_counts = np.zeros((2, 3, length))
    for t in range(length):
        for s in range(max(t - len(recency_weights), 0), t):
            for k in range(min(s + 1, 3)):
                weight = text[s - k : s] == text[t - k : t] if k else table[text[t - 1], text[s]]
                total_counts[k, t] += weight * recency_weights[t - s - 1]
                target_counts[k, t] += weight * recency_weights[t - s - 1] * (text[s] == text[t])
    assert_allclose(
        compute_cache_counts(ids, recency_weights, 3, affinity), (target_counts, total_counts)
    )


def test_gate_learns_how_often_each_component_is_correct() -> None:
    flag = np.repeat([0.0, 1.0], 2000)
    gated_is_correct = np.arange(4000) % 10 < np.where(flag, 7, 1)
    components = np.array([~gated_is_correct, gated_is_correct], float)
    features, max_logits = np.array([np.ones(4000), flag]), np.full((1, 4000), 5.0)
    weights = compute_gate_weights(fit_gate(components, features, max_logits), features, max_logits)
    assert_allclose(weights[1, [0, -1]], [0.1, 0.7], atol=0.005)


def test_gate_respects_max_logits() -> None:
    max_logits = np.array([[np.log(3), -np.inf]])
    weights = compute_gate_weights(np.array([[1000.0]]), np.ones((1, 2)), max_logits)
    assert_allclose(weights, [[1 / 4, 1], [3 / 4, 0]])


def test_cache_lowers_perplexity_only_on_repetitive_text() -> None:
    rng = np.random.default_rng(0)
    counts = NgramCounts.from_ids(rng.integers(500, size=2000), 500, order=3)
    base = np.full(600, 1 / 500)

    def compute_perplexity(period: int) -> float:
        valid, text = np.tile(rng.integers(500, size=(2, period)), 600 // period)
        probabilities = Cache.fit(counts, valid, base).mix_probabilities(text, base)
        return float(np.exp(-np.log(probabilities).mean()))

    assert compute_perplexity(period=60) < 3  # The first 60 tokens give 500 ** 0.1 = 1.9.
    assert 490 < compute_perplexity(period=600) < 510
