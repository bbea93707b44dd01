"""Keeps only the fraction of a fine-tuning update that lowers the validation loss."""

import math
from collections.abc import Callable
from statistics import fmean

import keras

from keras_nplm.models.resizing import Weight

_INTERPOLATION_FACTORS = (1.0, 0.8, 0.6, 0.4, 0.2, 0.1, 0.03)


def interpolate_weights(
    network: keras.Model,
    initial_weights: list[Weight],
    compute_losses: Callable[[], list[float]],
    baseline_losses: list[float],
    token_count: int,
) -> tuple[float, list[float]]:
    """Set the weights of `network` to a point between `initial_weights` and their present values.

    The factors are tried from 1 downwards. One is accepted if its mean loss is below that of
    `baseline_losses`, and beats the last accepted one by more than the noise of a mean over
    `token_count` tokens.

    Returns:
        The accepted factor and its losses, or 0 and `baseline_losses` if there is none.
    """
    weight_pairs = list(zip(initial_weights, network.get_weights(), strict=True))

    def apply_factor(factor: float) -> None:
        network.set_weights([start + factor * (end - start) for start, end in weight_pairs])

    best_factor, best_losses, max_loss = 0.0, baseline_losses, fmean(baseline_losses)
    for factor in _INTERPOLATION_FACTORS:
        apply_factor(factor)
        if (loss := fmean(losses := compute_losses())) < max_loss:
            best_factor, best_losses, max_loss = factor, losses, loss - 1 / math.sqrt(token_count)
        elif best_factor:
            break
    apply_factor(best_factor)
    return best_factor, best_losses
