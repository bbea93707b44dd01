"""Compares the n-gram models with manual calculations and reference implementations."""

import math
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

from keras_nplm.ngram import InterpolatedTrigram, KneserNey
from keras_nplm.ngram.arrays import IntArray
from keras_nplm.ngram.interpolation import fit_weights

Ngram = tuple[int, ...]
VOCABULARY_SIZE = 400


def generate_random_ids(length: int, seed: int) -> IntArray:
    """Return Zipf-distributed ids with some empty lines, and without the last five ids."""
    rng = np.random.default_rng(seed)
    ids = np.where(rng.random(length) < 0.1, 0, rng.zipf(1.5, length) % (VOCABULARY_SIZE - 5))
    return np.append(ids, 0).astype(np.int32)


def list_longest_ngrams(ids: IntArray, order: int) -> list[Ngram]:
    ngrams, line = [], [0]
    for token in ids.tolist():
        ngrams.append((*line, token)[-order:])
        line = [*line, token] if token else [0]
    return ngrams


def sum_by_context(values: dict[Ngram, float]) -> dict[Ngram, float]:
    sums: dict[Ngram, float] = {}
    for ngram, value in values.items():
        sums[ngram[:-1]] = sums.get(ngram[:-1], 0) + value
    return sums


def compute_reference_kneser_ney(train: IntArray, text: IntArray, order: int) -> list[float]:
    counts = Counter(list_longest_ngrams(train, order))
    for length in range(order, 1, -1):
        counts.update([ngram[1:] for ngram in counts if len(ngram) == length])
    discount: dict[Ngram, float] = {}
    for length in range(1, order + 1):
        level = {ngram: count for ngram, count in counts.items() if len(ngram) == length}
        n, d = Counter(level.values()), [0.0]
        if n[1] and n[2] and n[3]:
            y = n[1] / (n[1] + 2 * n[2])
            d = [1 - 2 * y * n[2] / n[1], 2 - 3 * y * n[3] / n[2], 3 - 4 * y * n[4] / n[3]]
        d = d if min(d) > 0 else [0.5, 1, 1.5]
        discount |= {ngram: d[min(count, 3) - 1] for ngram, count in level.items()}
    total, discount_mass = sum_by_context(dict(counts)), sum_by_context(discount)

    def compute_probability(ngram: Ngram) -> float:
        if not ngram:
            return 1 / VOCABULARY_SIZE
        context, lower = ngram[:-1], compute_probability(ngram[1:])
        if context not in total:
            return lower
        return (counts[ngram] - discount.get(ngram, 0) + discount_mass[context] * lower) / total[
            context
        ]

    return [compute_probability(ngram) for ngram in list_longest_ngrams(text, order)]


def test_kneser_ney_matches_manual_calculation() -> None:
    # The unigrams 0, 2 and 3 follow 2, 1 and 1 different tokens. The fallback discounts remove
    # half of every total, so the unigram probabilities of 0 to 3 are 3/8, 1/8, 1/4 and 1/4.
    model = KneserNey(np.array([2, 3, 0, 2, 0]), vocabulary_size=4, order=2)
    expected = [1 / 2 + 1 / 8, 1 / 4 + 1 / 8, 1 / 16, 3 / 8]
    assert_allclose(model.probabilities(np.array([2, 3, 1, 0])), expected)


@pytest.mark.parametrize("order", [1, 2, 3, 5, 9])
@pytest.mark.parametrize(("length", "repeats"), [(3000, 1), (12, 1), (30, 20), (0, 1)])
def test_kneser_ney_matches_reference(order: int, length: int, repeats: int) -> None:
    train = np.tile(generate_random_ids(length, seed=0), repeats)
    text = np.concatenate([train[:100], [VOCABULARY_SIZE - 1], generate_random_ids(300, seed=1)])
    actual = KneserNey(train, VOCABULARY_SIZE, order).probabilities(text)
    assert_allclose(actual, compute_reference_kneser_ney(train, text, order))


def test_large_ids_in_long_ngrams_do_not_overflow() -> None:
    train = generate_random_ids(3000, seed=0)
    large = np.where(train > 0, 1_000_000 - train, 0).astype(np.int32)
    expected = KneserNey(train, 1_000_000, order=8).probabilities(train)
    stored = KneserNey(large, 1_000_000, order=8).to_arrays()
    assert_allclose(KneserNey.from_arrays(stored).probabilities(large), expected)


def test_trigram_matches_reference() -> None:
    train, valid, text = (generate_random_ids(1000, seed) for seed in range(3))
    model = InterpolatedTrigram(train, VOCABULARY_SIZE, valid)
    counts = Counter(
        ngram[k:] for ngram in list_longest_ngrams(train, 3) for k in range(len(ngram))
    )
    total = sum_by_context(dict(counts))
    expected = []
    for ngram in list_longest_ngrams(text, 3):
        parts = [1 / VOCABULARY_SIZE]
        for tail in (ngram[-1:], ngram[-2:], ngram):
            parts.append(counts[tail] / total[tail[:-1]] if tail[:-1] in total else parts[-1])
        frequency_bin = math.ceil(-math.log((1 + total.get(ngram[:-1], 0)) / len(train)))
        expected.append(model.weights[:, frequency_bin] @ parts)
    assert_allclose(model.probabilities(text), expected)


def test_trigram_weights_follow_the_validation_text() -> None:
    train = np.tile([2, 3, 4, 0], 50)
    agreeing = InterpolatedTrigram(train, 10, train)
    disagreeing = InterpolatedTrigram(train, 10, np.tile([5, 6, 7, 8, 9], 50))
    assert agreeing.probabilities(train).min() > 0.95
    assert_allclose(disagreeing.probabilities(train), 0.1, atol=0.02)


def test_em_matches_manual_calculation() -> None:
    # Each token is possible under one component only: 3 to 1 in bin 0, and 2 to 0 in bin 1.
    # With one added to each, that is 6 to 2 overall, so the pseudocounts are 1.5 and 0.5.
    first = np.array([1.0, 1, 1, 0, 1, 1])
    weights = fit_weights(np.array([first, 1 - first]), np.array([0, 0, 0, 0, 1, 1]), bin_count=3)
    assert_allclose(weights[0], [4.5 / 6, 3.5 / 4, 1.5 / 2])


@pytest.mark.parametrize(
    ("ids", "order", "message"),
    [
        ([2, 5, 0], 2, "from 0 to 4, but one is 5"),
        ([-1, 0], 2, "one is -1"),
        ([[2, 0]], 2, "1-D"),
        ([2.5, 0], 2, "float64"),
        ([], 2, "empty"),
        ([2, 0], 0, "at least 1, not 0"),
    ],
)
def test_invalid_arguments(ids: list[object], order: int, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        KneserNey(np.array(ids), 5, order)
