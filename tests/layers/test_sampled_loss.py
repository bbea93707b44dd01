import keras
import numpy as np
import pytest

from keras_nplm import SampledOrFullSoftmax, build_model
from keras_nplm.layers.sampling import build_stratified_pool

to_numpy = keras.ops.convert_to_numpy


def generate_markov_windows(size, length, seed):
    """Return contexts and targets of Zipf-distributed words, each with 3 likely successors."""
    model_random, random = np.random.default_rng(0), np.random.default_rng(seed)
    unigram = 1 / np.arange(1, size + 1)
    unigram /= unigram.sum()
    successors = model_random.choice(size, (size, 3), p=unigram)
    ids = random.choice(size, length, p=unigram).astype("int32")
    for position in np.flatnonzero(random.random(length) < 0.6):
        ids[position] = successors[ids[position - 1], position % 3]
    return np.lib.stride_tricks.sliding_window_view(ids[:-1], 2).copy(), ids[2:]


@pytest.mark.parametrize("num_sampled", [1, 7, 49])
@pytest.mark.parametrize("counts", [np.zeros(50), np.arange(50.0) ** 4, np.eye(50)[7] * 1e9])
def test_every_word_can_be_drawn_and_none_more_than_once_on_average(counts, num_sampled):
    pool = build_stratified_pool(counts, num_sampled)
    expected_draws = np.bincount(pool.ravel(), minlength=50) / pool.shape[1]
    assert len(pool) == num_sampled
    assert 0 < expected_draws.min() <= expected_draws.max() <= 1.1


class SampledLossModel(keras.Model):
    """Lets `predict` draw a new sample for each batch, in a compiled step."""

    def __init__(self, softmax):
        super().__init__()
        self.softmax = softmax
        self.built = True

    def call(self, inputs):
        return self.softmax.sampled_loss(*inputs)


@pytest.mark.parametrize("word_counts", [None, np.arange(40.0) ** 2])
def test_sampled_denominator_is_unbiased(word_counts):
    """exp(loss) is an unbiased estimate of the denominator divided by the target's term."""
    random = np.random.default_rng(0)
    layer = SampledOrFullSoftmax(40, 8, word_counts, seed=0)
    # Without counts, the target that occurs four times is added to every sample.
    targets = np.array([0, 17, 39, 25, 25, 25, 25])
    inputs = random.normal(size=(len(targets), 4)).astype("float32")
    layer.build(inputs.shape)
    kernel, bias = random.normal(0, 0.3, (40, 4)), random.normal(0, 0.3, 40)
    layer.kernel.assign(kernel)
    layer.bias.assign(bias)
    terms = np.exp(inputs @ kernel.T + bias)
    expected = terms.sum(axis=1) / terms[range(len(targets)), targets]

    batches = np.tile(inputs, (600, 1)), np.tile(targets, 600)
    draws = np.exp(SampledLossModel(layer).predict(batches, len(targets), verbose=0))
    draws = draws.reshape(600, -1)
    assert draws.std(axis=0).min() > 0
    standard_errors = draws.std(axis=0) / np.sqrt(len(draws))
    assert (abs(draws.mean(axis=0) - expected) < 4 * standard_errors).all()
    assert (standard_errors < 0.04 * expected).all()
    np.testing.assert_allclose(np.exp(to_numpy(layer.exact_loss(inputs, targets))), expected, 1e-5)


def test_target_is_excluded_from_its_negative_samples():
    layer = SampledOrFullSoftmax(40, 8, word_counts=np.eye(40)[3] * 1e9)  # 3 is always drawn.
    inputs = np.zeros((1, 2), "float32")
    layer.build(inputs.shape)
    assert (
        to_numpy(layer.sampled_loss(inputs, np.array([3])))[0] < 1e-4
    )  # It would be log 2 without the exclusion.


def train_and_evaluate(num_sampled, id_order, uses_generator=False):
    """Return the validation perplexity on Markov text whose ids are permuted by `id_order`."""
    train, valid = (
        [id_order[array] for array in generate_markov_windows(300, length, seed=length)]
        for length in (2**15 + 2, 4098)
    )
    keras.utils.set_random_seed(0)
    model = build_model(300, 2, 16, 16, direct_connections=True, num_sampled=num_sampled)
    model.compile(keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.02, 256)))
    if uses_generator:
        batches = list(zip(*(np.split(array, 64) for array in train), strict=True))
        model.fit((batch for batch in 4 * batches), shuffle=False, verbose=0)
    else:
        model.fit(*train, batch_size=512, epochs=4, verbose=0)
    return model.evaluate(*valid, batch_size=512, verbose=0, return_dict=True)["perplexity"]


def test_sampled_training_reaches_the_perplexity_of_the_full_softmax():
    least_frequent_first = np.arange(300, dtype="int32")[::-1]
    expected = train_and_evaluate(None, least_frequent_first)
    assert expected < 30  # A unigram model has 75.
    assert train_and_evaluate(100, least_frequent_first) == pytest.approx(expected, rel=0.03)
    # `fit` cannot count the targets of a generator, so the sampler assumes the opposite order.
    perplexity = train_and_evaluate(100, least_frequent_first, uses_generator=True)
    assert perplexity == pytest.approx(expected, rel=0.08)


@pytest.mark.parametrize("method", ["exact_loss", "sampled_loss"])
def test_loss_is_nan_only_for_targets_out_of_range(method):
    layer, inputs = SampledOrFullSoftmax(40, 8), np.ones((4, 2), "float32")
    layer.build(inputs.shape)
    losses = to_numpy(getattr(layer, method)(inputs, np.array([-1, 0, 39, 40])))
    assert np.isnan(losses).tolist() == [True, False, False, True]
