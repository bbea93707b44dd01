import math

import numpy as np
import pytest

from keras_nplm import build_model
from keras_nplm.training.optimization import build_optimizer
from keras_nplm.training.recipes import Recipe, get_recipe


def test_the_paper_recipes_match_its_table():
    """Order, hidden units, features, direct connections and mixture, from its table 1."""
    shapes = [(5, 50, 60, 1), (5, 0, 60, 1), (5, 50, 30, 1), (3, 50, 30, 1), (5, 100, 30, 0)]
    for row in range(1, 11):
        recipe = get_recipe(f"mlp{row}", 10**6)
        names = ("context_size", "hidden_dim", "embedding_dim", "direct_connections")
        context_size, *others = map(recipe.network.get, names)
        assert (context_size + 1, *others) == shapes[(row - 1) // 2]
        assert (recipe.mixture and recipe.mixture.counts) == (None if row % 2 else "trigram")


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "network": [None, {"hidden_size": 8}, {"vocabulary_size": 8}],
        "vocabulary_size": [0, 10**7, None],
        "across_lines": ["no"],
        "subsample": [0.25],
        "epochs": [0, 1.5],
        "batch_size": [-1],
        "learning_rate": [-1, 0, math.nan, math.inf, "0.1"],
        "weight_decay": [-0.1, math.nan, 1000, None],
        "schedule": ["cosine"],
        "mixture": ["trigram"],
    }.items(),
)
def test_each_field_is_validated(name, values):
    for value in values:
        with pytest.raises(ValueError, match=f"^{name} must be"):
            Recipe(**{"network": {}, name: value})


@pytest.mark.parametrize(("schedule", "decay"), [("linear", 0.01 * 0.5), ("paper", 0.064e-4)])
def test_weight_decay_exempts_biases_and_scales(schedule, decay):
    recipe = Recipe({}, batch_size=64, schedule=schedule, learning_rate=0.01, weight_decay=0.5)
    weights = build_model(9, num_blocks=1).trainable_weights
    for weight in weights:
        weight.assign(np.ones(weight.shape))
    build_optimizer(recipe, step_count=10).apply([0 * weight for weight in weights], weights)
    for weight in weights:
        expected = decay if len(weight.shape) == 2 else 0
        np.testing.assert_allclose(1 - weight.numpy(), expected, rtol=0.02)


def test_the_paper_schedule_counts_examples():
    optimizer = build_optimizer(Recipe({}, batch_size=64, schedule="paper"), step_count=1)
    optimizer.iterations.assign(10**8 // 64)
    assert float(optimizer.learning_rate) == pytest.approx(64 * 1e-3 / 2)
