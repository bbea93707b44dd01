"""Recipes: the shape of a network, with the settings that train it.

The values of the named recipes were chosen on validation text.
"""

import dataclasses
import inspect
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from keras_nplm.ngram import MixtureSettings
from keras_nplm.utils.limits import MAX_CONTEXT_SIZE, MAX_VOCABULARY_SIZE
from keras_nplm.utils.validation import validate_integer

MIN_VOCABULARY_SIZE = 8  # The six special tokens, and two words to choose between.
# The batches of a small corpus shrink, down to the minimum, until an epoch has this many steps.
_MIN_STEPS_PER_EPOCH, _MIN_BATCH_SIZE = 150, 32
# Adam moves a weight by about the learning rate at each step, and weights are of order 1 or less.
_MAX_LEARNING_RATE = 1.0
_ARGUMENTS_SET_BY_TRAINING = ("vocabulary_size", "word_counts", "run_length", "dtype")


@dataclasses.dataclass(frozen=True)
class Recipe:
    """The shape of a network, with the settings that train it.

    Attributes:
        network: Arguments of `build_model`, which validates their values.
        vocabulary_size: The maximum number of words in the network. Rarer words go to the
            lexicon. It does not apply to pretokenized text.
        across_lines: Whether a context extends into earlier lines, as suits running prose.
        epochs: The maximum number of passes over the text.
        batch_size: The number of target tokens in one step.
        learning_rate: The peak rate of the `"linear"` schedule.
        weight_decay: Decoupled decay, as in AdamW. Biases and normalization are exempt.
        schedule: `"linear"` is `RowAdam` with a warmup and then a linear decay to 0.
            `"paper"` is plain gradient descent, at a rate of 1e-3 / (1 + 1e-8 t) for the t-th
            example, with a weight decay of 1e-4.
        mixture: The n-gram models to interpolate with the network.
        subsample: Whether an epoch skips three quarters of the targets after the most frequent
            line prefixes, and after tokens that nearly always end a line. It has no effect with
            `across_lines`.

    >>> Recipe({"context_size": 2, "hidden_dim": 100}, epochs=3).batch_size
    1024
    """

    network: Mapping[str, Any]
    vocabulary_size: int = 20_000
    across_lines: bool = True
    epochs: int = 6
    batch_size: int = 1024
    learning_rate: float = 0.004
    weight_decay: float = 0.3
    schedule: Literal["linear", "paper"] = "linear"
    mixture: MixtureSettings | None = None
    subsample: bool = False

    def __post_init__(self) -> None:
        size = self.vocabulary_size
        validate_integer("vocabulary_size", size, MIN_VOCABULARY_SIZE, MAX_VOCABULARY_SIZE)
        validate_integer("epochs", self.epochs, 1)
        validate_integer("batch_size", self.batch_size, 1)
        names = _get_network_defaults().keys()
        is_network = isinstance(self.network, Mapping) and self.network.keys() <= names
        self._require("network", is_network, f"a mapping with keys among {', '.join(names)}")
        for name in ("across_lines", "subsample"):
            self._require(name, isinstance(getattr(self, name), bool), "True or False")
        rate, decay = self.learning_rate, self.weight_decay
        is_rate = isinstance(rate, Real) and 0 < rate <= _MAX_LEARNING_RATE
        self._require("learning_rate", is_rate, f"above 0 and at most {_MAX_LEARNING_RATE:g}")
        # Each step multiplies the weights by `1 - learning_rate * weight_decay`.
        is_decay = isinstance(decay, Real) and 0 <= decay < 1 / rate
        self._require("weight_decay", is_decay, "at least 0 and below 1 / learning_rate")
        self._require("schedule", self.schedule in ("linear", "paper"), "'linear' or 'paper'")
        is_mixture = isinstance(self.mixture, MixtureSettings | None)
        self._require("mixture", is_mixture, "a keras_nplm.ngram.MixtureSettings or None")

    def _require(self, name: str, is_valid: bool, requirement: str) -> None:
        if not is_valid:
            raise ValueError(f"{name} must be {requirement}, but is {getattr(self, name)!r}.")

    def override(self, **values: Any) -> Self:
        """Return a copy with other fields or `network` arguments. A value of `None` is ignored.

        >>> get_recipe("mlp1", 10**6).override(hidden_dim=100, epochs=None).network["hidden_dim"]
        100
        """
        values = {name: value for name, value in values.items() if value is not None}
        fields = {name: values.pop(name) for name in vars(self) if name in values}
        network = {**fields.pop("network", self.network), **values}
        if "context_size" in values and network.get("window_size"):
            validate_integer("context_size", values["context_size"], 1, MAX_CONTEXT_SIZE)
            network["window_size"] = min(network["window_size"], values["context_size"])
        return dataclasses.replace(self, network=network, **fields)

    def get_config(self) -> dict[str, Any]:
        """Return every setting as JSON values, the defaults of `build_model` included."""

        def convert_scalars(values: Mapping[str, Any]) -> dict[str, Any]:
            return {k: v.item() if isinstance(v, np.generic) else v for k, v in values.items()}

        return convert_scalars(vars(self)) | {
            "network": convert_scalars({**_get_network_defaults(), **self.network}),
            "mixture": self.mixture and dataclasses.asdict(self.mixture),
        }


def _get_network_defaults() -> dict[str, Any]:
    """Return the arguments of `build_model` that a recipe may set, with their defaults."""
    from keras_nplm.models.builder import build_model  # `RECIPE_NAMES` is read without Keras.

    return {
        name: parameter.default
        for name, parameter in inspect.signature(build_model).parameters.items()
        if name not in _ARGUMENTS_SET_BY_TRAINING
    }


def _create_paper_recipe(name: str) -> Recipe:
    """Return a row of the paper's table 1, which lists each shape without and with a mixture."""
    shape_index, has_mixture = divmod(int(name.removeprefix("mlp")) - 1, 2)
    order, hidden_dim, embedding_dim, direct_connections = _PAPER_SHAPES[shape_index]
    network = {
        "context_size": order - 1,
        "hidden_dim": hidden_dim,
        "embedding_dim": embedding_dim,
        "direct_connections": direct_connections,
        "num_sampled": 1024,
    }
    mixture = MixtureSettings(counts="trigram", weights="learned") if has_mixture else None
    return Recipe(network, epochs=6, learning_rate=0.006, weight_decay=0.2, mixture=mixture)


def _create_keyboard_recipe(token_count: int) -> Recipe:
    is_tiny, is_small = token_count < 200_000, token_count < 1_000_000
    network = {
        "context_size": 16,
        "window_size": 4 if is_small else 3,
        "recall_context": not is_small,
        "embedding_dim": 48 if is_tiny else 96,
        "hidden_dim": 128 if is_tiny else 256,
        "gated": True,
        "num_blocks": 1,
        "tie_embeddings": True,
        "num_sampled": 512 if is_small else 384,
        "dropout": 0.1 if is_small else 0.0,
        "input_dropout": 0.15 if is_small else 0.05,
        "word_dropout": 0.05 if is_small else 0.0,
    }
    return Recipe(
        network,
        vocabulary_size=12_500,
        across_lines=False,
        epochs=_compute_epochs(token_count, token_budget=1.3e7, max_epochs=8 if is_small else 7),
        batch_size=1024 if is_small else 2048,
        learning_rate=0.004 if is_small else 0.007,
        # Decay acts at every step, so a longer text needs less of it.
        weight_decay=min(1.0, (2e5 if is_small else 4e5) / (token_count + 1)),
        subsample=not is_small,
    )


def _create_modern_recipe(token_count: int) -> Recipe:
    network = {
        "context_size": 64,
        "window_size": 3,
        "num_averages": 3,
        "recall_context": True,
        "embedding_dim": 192,
        "hidden_dim": 320,
        "gated": True,
        "num_blocks": 1,
        "tie_embeddings": True,
        "num_sampled": 2048,
        "dropout": 0.1,
        "input_dropout": 0.2,
        "word_dropout": 0.1,
    }
    return Recipe(
        network,
        epochs=_compute_epochs(token_count, token_budget=8e6, max_epochs=8),
        learning_rate=0.003,
        weight_decay=min(1.0, 1e6 / (token_count + 1)),
        mixture=MixtureSettings(weights="binned", cache=True),
    )


def _create_quick_recipe(token_count: int) -> Recipe:
    network = {
        "context_size": 16,
        "window_size": 2,
        "num_averages": 1,
        "embedding_dim": 64,
        "hidden_dim": 128,
        "gated": True,
        "tie_embeddings": True,
        "num_sampled": 256,
    }
    epochs = _compute_epochs(token_count, token_budget=2e6, max_epochs=4)
    return Recipe(network, epochs=epochs, batch_size=2048, learning_rate=0.01, weight_decay=0)


def _compute_epochs(token_count: int, token_budget: float, max_epochs: int) -> int:
    """Return the number of epochs in which a run trains on about `token_budget` tokens."""
    return max(1, min(max_epochs, round(token_budget / (token_count + 1))))


# The order, hidden_dim, embedding_dim and direct_connections of each pair of rows.
_PAPER_SHAPES = [
    (5, 50, 60, True),
    (5, 0, 60, True),
    (5, 50, 30, True),
    (3, 50, 30, True),
    (5, 100, 30, False),
]
_SIZED_RECIPES = {
    "keyboard": _create_keyboard_recipe,
    "modern": _create_modern_recipe,
    "quick": _create_quick_recipe,
}
RECIPE_NAMES = (*_SIZED_RECIPES, *(f"mlp{row}" for row in range(1, 2 * len(_PAPER_SHAPES) + 1)))


def get_recipe(name: str | Recipe, token_count: int) -> Recipe:
    """Return a named recipe, sized for a corpus. A `Recipe` is returned unchanged.

    Args:
        name: One of `RECIPE_NAMES`, or a `Recipe`.
        token_count: The number of training tokens.

    >>> get_recipe("keyboard", 50_000).network["hidden_dim"]
    128
    """
    if isinstance(name, Recipe):
        return name
    if name not in RECIPE_NAMES:
        raise ValueError(f"There is no recipe {name!r}. Choose from {', '.join(RECIPE_NAMES)}.")
    is_sized = name in _SIZED_RECIPES
    recipe = _SIZED_RECIPES[name](token_count) if is_sized else _create_paper_recipe(name)
    max_batch_size = 2 ** int(math.log2(max(_MIN_BATCH_SIZE, token_count / _MIN_STEPS_PER_EPOCH)))
    return dataclasses.replace(recipe, batch_size=min(recipe.batch_size, max_batch_size))
