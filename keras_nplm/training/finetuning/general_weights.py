"""Stores a network's weights from before its first fine-tuning, for the later ones to imitate.

A network that imitated only its parent would inherit the parent's loss of general language, and
add its own.
"""

import io

import keras
import numpy as np

from keras_nplm.layers.weight_roles import WeightRole, get_weight_roles
from keras_nplm.models.archive import GENERAL_WEIGHTS_ASSET
from keras_nplm.models.resizing import Weight


def store_general_weights(network: keras.Model, weights: list[Weight]) -> None:
    """Put `weights` in the assets of `network`: float16 arrays in `get_weights` order."""
    np.savez(buffer := io.BytesIO(), *(w.astype(np.float16) for w in weights))
    network.assets[GENERAL_WEIGHTS_ASSET] = buffer.getvalue()


def load_general_weights(network: keras.Model) -> list[Weight] | None:
    """Return the stored weights, whose word tables lack the added words, if `network` has any."""
    if not (content := getattr(network, "assets", {}).get(GENERAL_WEIGHTS_ASSET)):
        return None
    with np.load(io.BytesIO(content)) as arrays:
        return [array.astype(np.float32) for array in arrays.values()]


def extend_weights(weights: list[Weight], network: keras.Model) -> list[Weight]:
    """Return `weights` in the shapes of `network`. A missing word gets the median bias."""
    extended = [np.array(weight) for weight in network.get_weights()]
    for source, target, role in zip(weights, extended, get_weight_roles(network), strict=True):
        if role == WeightRole.WORD_BIAS:
            target[:] = np.median(source)
        target[tuple(map(slice, source.shape))] = source
    return extended
