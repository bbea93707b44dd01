"""Prunes a model until its `.tflite` fits a size limit, and measures the loss."""

import dataclasses
import heapq
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keras_nplm.evaluation.network_keyboard import NetworkKeyboard
from keras_nplm.layers.weight_roles import WeightRole, get_weight_roles
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.generation import sample_lines
from keras_nplm.models.pruning import MIN_PRUNED_SIZE, prune_bundle

# The network's and the lexicon's word count in each plan, by ascending file size.
type _Plans = tuple[NDArray[Any], NDArray[Any]]

# First guesses of what a word adds to a file, besides its weights. Each conversion corrects them.
_BYTES_PER_NETWORK_WORD = 16
_BYTES_PER_LEXICON_WORD = 6
_MIN_NETWORK_WORDS = 100
# The lexicon is first cut to this multiple of the network's word count. Then both shrink.
_LEXICON_WORDS_PER_NETWORK_WORD = 2.5
# The search stops at a file of this fraction of the limit, or after this many conversions.
_ACCEPTED_SIZE_FRACTION = 0.995
_MAX_ATTEMPTS = 4
# Each attempt aims this much further below the limit, so that the search cannot stay above it.
_MARGIN_PER_ATTEMPT = 0.001
# Bounds the ratio of measured to guessed bytes, since a file does not grow smoothly.
_SLOPE_RANGE = (0.25, 4.0)
_EVALUATION_TOKEN_COUNT = 8_000


def fit_to_size(
    bundle: ModelBundle,
    max_bytes: float | None,
    bytes_per_weight: float,
    convert: Callable[[ModelBundle], bytes],
    lines: list[str] | None = None,
) -> tuple[bytes, dict[str, Any]]:
    """Return a file of at most `max_bytes`, and the metrics of the pruning if any was needed.

    Args:
        bundle: A model with float32 weights.
        max_bytes: The size limit. `None` selects the card's `max_megabytes`, if it has that key,
            and keeps the network whole if removing lexicon words is enough.
        bytes_per_weight: The stored size of one element of a word table.
        convert: Returns the `.tflite` of a model.
        lines: The text on which the loss is estimated. By default, a sample from the model.
    """
    limit = 1e6 * bundle.card.get("max_megabytes", math.inf) if max_bytes is None else max_bytes
    full_file = convert(bundle)
    if len(full_file) <= limit:
        return full_file, {}

    network_size, lexicon_size = len(bundle.vocabulary), len(bundle.vocabulary.lexicon)
    strategies = [_list_plans(network_size, lexicon_size)]
    if max_bytes is None and lexicon_size:
        strategies.insert(0, (np.full(lexicon_size + 1, network_size), np.arange(lexicon_size + 1)))
    roles = zip(bundle.network.weights, get_weight_roles(bundle.network), strict=True)
    weights_per_word = sum(w.shape[1] for w, role in roles if role == WeightRole.WORD_TABLE)
    word_bytes = _BYTES_PER_NETWORK_WORD + bytes_per_weight * weights_per_word
    for plans in strategies:
        pruned, content = _search_plans(bundle, plans, word_bytes, len(full_file), limit, convert)
        if len(content) <= limit:
            break
    else:
        raise ValueError(
            f"max_size is {limit / 1e6:g} MB, but this network needs {len(content) / 1e6:.2f} MB "
            f"with only {len(pruned.vocabulary)} words. "
            "Raise --max-size, or start from a smaller network such as en_tiny."
        )

    lines = lines or sample_lines(bundle, _EVALUATION_TOKEN_COUNT)
    full_savings, pruned_savings = (
        NetworkKeyboard(model).estimate_keystroke_savings(lines) or 0.0
        for model in (bundle, pruned)
    )
    kept_count = len(pruned.vocabulary) + len(pruned.vocabulary.lexicon)
    return content, {
        "words_moved_to_lexicon": network_size - len(pruned.vocabulary),
        "words_dropped": network_size + lexicon_size - kept_count,
        "keystroke_savings_lost": full_savings - pruned_savings,
    }


def _search_plans(
    bundle: ModelBundle,
    plans: _Plans,
    word_bytes: float,
    full_size: int,
    max_bytes: float,
    convert: Callable[[ModelBundle], bytes],
) -> tuple[ModelBundle, bytes]:
    """Return the largest model found whose file fits, or else the smallest, with that file."""
    network_sizes, lexicon_sizes = plans
    estimates = network_sizes * word_bytes + lexicon_sizes * _BYTES_PER_LEXICON_WORD
    plan = len(estimates) - 1
    sizes = {plan: full_size}  # The secant method finds the plan from these measurements.
    best, best_file, slope = bundle, b"", 1.0
    for attempt in itertools.count(1):
        excess_bytes = sizes[plan] - max_bytes * (1 - _MARGIN_PER_ATTEMPT * attempt)
        previous = plan
        plan = max(0, int(np.searchsorted(estimates, estimates[plan] - excess_bytes / slope)) - 1)
        pruned = _prune(bundle, int(network_sizes[plan]), int(lexicon_sizes[plan]))
        sizes[plan] = len(content := convert(pruned))
        if len(best_file) < len(content) <= max_bytes:
            best, best_file = pruned, content
        if not best_file and not plan:
            return pruned, content
        if len(best_file) >= _ACCEPTED_SIZE_FRACTION * max_bytes or (
            best_file and attempt >= _MAX_ATTEMPTS
        ):
            break
        if plan != previous:
            secant = (sizes[plan] - sizes[previous]) / (estimates[plan] - estimates[previous])
            slope = float(np.clip(secant, *_SLOPE_RANGE))
    return best, best_file


def _list_plans(network_size: int, lexicon_size: int) -> _Plans:
    """Return the plans that cut the lexicon first, and then the network with it."""
    network_sizes = np.arange(min(_MIN_NETWORK_WORDS, network_size), network_size + 1)
    lexicon_sizes = np.minimum(
        _LEXICON_WORDS_PER_NETWORK_WORD * network_sizes, lexicon_size + network_size - network_sizes
    ).astype(int)
    larger_lexicon_sizes = np.arange(lexicon_sizes[-1] + 1, lexicon_size + 1)
    return (
        np.r_[network_sizes, np.full(len(larger_lexicon_sizes), network_size)],
        np.r_[lexicon_sizes, larger_lexicon_sizes],
    )


def _prune(bundle: ModelBundle, network_size: int, lexicon_size: int) -> ModelBundle:
    bundle = prune_bundle(bundle, max(MIN_PRUNED_SIZE, network_size))
    lexicon = heapq.nlargest(lexicon_size, bundle.vocabulary.lexicon.items(), lambda item: item[1])
    return dataclasses.replace(bundle, vocabulary=bundle.vocabulary.replace(lexicon=dict(lexicon)))
