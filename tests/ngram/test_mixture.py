"""The properties of a mixture, for each of its settings."""

import io
from itertools import product
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from keras_nplm.ngram import KneserNey, Mixture, MixtureSettings
from keras_nplm.ngram.arrays import ArrayDict, IntArray

VOCABULARY_SIZE = 7
UNSEEN_ID = 6
NETWORK_UNIGRAM = np.array([0.1, 0.2, 0.3, 0.1, 0.2, 0.1, 0.0])


def generate_random_ids(length: int, seed: int) -> IntArray:
    """Return runs of one to three equal ids, so that both n-grams and caches help."""
    rng = np.random.default_rng(seed)
    ids = np.repeat(rng.integers(UNSEEN_ID, size=length), rng.integers(1, 4, size=length))
    return ids[:length].astype(np.int32)


CORPORA = {
    "ordinary": (generate_random_ids(500, seed=0), generate_random_ids(100, seed=1)),
    "four_lines": (np.array([2, 3, 0, 2, 0, 4, 1, 0, 5, 0]), np.array([2, 0])),
    "repeated": (np.tile([2, 3, 4, 0], 50), np.tile([2, 3, 4, 0], 20)),
    "no_validation": (np.array([0]), np.zeros(0, np.int32)),
}
SETTINGS = [
    MixtureSettings("trigram", weights="fixed"),
    MixtureSettings("trigram", weights="binned", cache=True),
    MixtureSettings("kneser_ney", order=1, weights="binned", cache=True),
    MixtureSettings("kneser_ney", order=2, weights="binned"),
    MixtureSettings("kneser_ney", order=4, weights="learned"),
    MixtureSettings("kneser_ney", order=5, weights="learned", cache=True),
]


@pytest.fixture(scope="module", params=list(product(CORPORA, SETTINGS)), ids=str)
def mixture(request: pytest.FixtureRequest) -> Mixture:
    corpus, settings = request.param
    train, valid = CORPORA[corpus]
    return Mixture.fit(settings, VOCABULARY_SIZE, train, valid, NETWORK_UNIGRAM[valid])


@pytest.mark.parametrize(
    "context", [[], [2], [2, 3, 0], [2, UNSEEN_ID], [2, 3, 4, 0, 2, 3], [2] * 40], ids=str
)
def test_probabilities_are_positive_and_sum_to_one(mixture: Mixture, context: list[int]) -> None:
    texts = [np.array([*context, token]) for token in range(VOCABULARY_SIZE)]
    mixed = [mixture.probabilities(text, NETWORK_UNIGRAM[text])[-1] for text in texts]
    ngram_only = [mixture.ngram.probabilities(text)[-1] for text in texts]
    assert min(mixed + ngram_only) > 0
    assert_allclose([sum(mixed), sum(ngram_only)], 1)


def test_probabilities_are_independent_of_later_tokens(mixture: Mixture) -> None:
    text = generate_random_ids(100, seed=2)
    changed = np.concatenate([text[:60], generate_random_ids(70, seed=3)])
    before, after = (mixture.probabilities(ids, NETWORK_UNIGRAM[ids]) for ids in (text, changed))
    assert_allclose(before[:60], after[:60], rtol=1e-12)


def test_round_trip(mixture: Mixture) -> None:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **mixture.to_arrays())
    file.seek(0)
    with np.load(file, allow_pickle=False) as arrays:
        restored = Mixture.from_arrays(arrays)
    text = generate_random_ids(100, seed=2)
    assert (restored.settings, restored.history_length) == (
        mixture.settings,
        mixture.history_length,
    )
    expected = mixture.probabilities(text, NETWORK_UNIGRAM[text])
    assert_array_equal(restored.probabilities(text, NETWORK_UNIGRAM[text]), expected)


def test_empty_text(mixture: Mixture) -> None:
    assert mixture.probabilities(np.zeros(0, np.int32), np.zeros(0)).shape == (0,)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_blockwise_scores_match_full_text_scores(settings: MixtureSettings) -> None:
    train, valid = CORPORA["ordinary"]
    mixture = Mixture.fit(settings, VOCABULARY_SIZE, train, valid, NETWORK_UNIGRAM[valid])
    history = mixture.history_length
    # In the final run, even the oldest token in the window matches the context.
    text = np.concatenate([generate_random_ids(30, seed=2), np.full(history + 10, 2)])
    expected = mixture.probabilities(text, NETWORK_UNIGRAM[text])
    for start in range(history, len(text), 5 if settings.cache else 1):
        network = np.concatenate([np.ones(history), NETWORK_UNIGRAM[text[start:]]])
        block = mixture.probabilities(text[start - history :], network)
        assert_allclose(block[history:], expected[start:], rtol=1e-12)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("max_context_length", [0, 1])
def test_context_lengths_exclude_ngrams(settings: MixtureSettings, max_context_length: int) -> None:
    ids = np.array([2, 3, 4, 0, 5, 3, 0])
    lengths = np.array([0, 1, 1, 0, 0, 0, 0]) * max_context_length
    mixture = Mixture.fit(settings, VOCABULARY_SIZE, ids, ids, NETWORK_UNIGRAM[ids], lengths)
    mixture = mixture.add_text(ids, VOCABULARY_SIZE, lengths)
    ngram_totals = [int(level.counts.sum()) for level in mixture.ngram.counts.levels]
    assert ngram_totals == [14, 4 * max_context_length, 0, 0, 0][: len(ngram_totals)]
    texts = [np.array([2, 3, token]) for token in range(VOCABULARY_SIZE)]
    assert_allclose(sum(mixture.probabilities(t, NETWORK_UNIGRAM[t])[-1] for t in texts), 1)


def test_fixed_weights_give_the_mean() -> None:
    train, valid = CORPORA["ordinary"]
    mixture = Mixture.fit(
        MixtureSettings(weights="fixed"), VOCABULARY_SIZE, train, valid, NETWORK_UNIGRAM[valid]
    )
    expected = (NETWORK_UNIGRAM[valid] + KneserNey(train, VOCABULARY_SIZE).probabilities(valid)) / 2
    assert_allclose(mixture.probabilities(valid, NETWORK_UNIGRAM[valid]), expected)


def test_binned_weights_adapt_to_the_context_frequency() -> None:
    train, valid = np.tile([2, 2, 2, 0], 100), np.tile([3, 4, 0], 100)
    network = np.tile([0.0, 1.0, 1.0], 100)  # 0 at a line start, the only known context.
    network_weights = {}
    for settings in (MixtureSettings(weights="learned"), MixtureSettings(weights="binned")):
        mixture = Mixture.fit(settings, VOCABULARY_SIZE, train, valid, network)
        upper, lower = (mixture.probabilities(valid[:3], np.full(3, p)) for p in (1.0, 0.0))
        network_weights[settings.weights] = upper - lower
    assert_allclose(network_weights["learned"], 0.6, atol=0.07)
    assert_allclose(network_weights["binned"], [0, 1, 1], atol=0.02)


def build_format_1_arrays() -> ArrayDict:
    """Return format 1 for the text 2 3 0 2 0. It must stay readable."""
    values = {
        "version": 1,
        "weights": [[0.25], [0.75]],
        "settings.counts": "kneser_ney",
        "settings.order": 2,
        "settings.weights": "learned",
        "settings.cache": True,
        "ngram.order": 2,
        "ngram.counts_1": [2, 0, 2, 1],
        "ngram.branches_2": [1, 0, 2, 1],
        "ngram.tokens_2": [2, 0, 3, 0],
        "ngram.counts_2": [2, 1, 1, 1],
        "ngram.discounts": [[0, 0.5, 1, 1.5]] * 2,
        "cache.coefficients": [[0.0, 1, 0, 0, 1], [0, 0, 1, np.log(2), 0]],
        "cache.recency": [1.0, 0.5],
        "cache.discount": 0.5,
        "cache.max_logit": 5.0,
    }
    return {name: np.array(value) for name, value in values.items()}


def test_format_1_matches_manual_calculation() -> None:
    # Kneser-Ney gives 5/8, 1/8 and 1/8, and 2 has an affinity of 3/8 with itself. The unigram
    # cache's odds are its total times 1 + 2, for the context's count. The bigram cache's odds
    # are twice its total, which is 1 at the last token.
    base = 0.25 * 0.5 + 0.75 * np.array([5, 1, 1]) / 8
    odds = np.array([0, 3 * 3 / 8, 3 * 1.5 * 3 / 8 + 2])
    actual = Mixture.from_arrays(build_format_1_arrays()).probabilities(
        np.full(3, 2), np.full(3, 0.5)
    )
    assert_allclose(actual, (base + odds) / (1 + odds))


def test_newer_format_is_rejected() -> None:
    with pytest.raises(ValueError, match="format 2"):
        Mixture.from_arrays(build_format_1_arrays() | {"version": np.array(2)})


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ([0.5], r"\(1,\), but ids has shape \(2,\)"),
        ([0.5, np.nan], "one is nan"),
        ([-2, 1], "one is -2"),
    ],
)
def test_invalid_network_probabilities(network: list[float], message: str) -> None:
    ids = np.array([2, 0])
    with pytest.raises(ValueError, match=message):
        Mixture.fit(MixtureSettings(), VOCABULARY_SIZE, ids, ids, np.array(network))
    with pytest.raises(ValueError, match=message):
        Mixture.from_arrays(build_format_1_arrays()).probabilities(ids, np.array(network))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"counts": "katz"}, "'trigram', 'kneser_ney'.*'katz'"),
        ({"weights": "equal"}, "'fixed', 'learned', 'binned'.*'equal'"),
        ({"order": 0}, "at least 1, not 0"),
        ({"order": 2.5}, "not 2.5"),
        ({"cache": "yes"}, "True or False, not 'yes'"),
    ],
)
def test_invalid_settings(arguments: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        MixtureSettings(**arguments)
