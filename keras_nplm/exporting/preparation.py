"""Checks the backend and converts the weights, before anything imports TensorFlow."""

import dataclasses

import keras
import numpy as np

from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.float_conversion import convert_to_float32


def prepare_for_tracing(bundle: ModelBundle) -> ModelBundle:
    """Return `bundle` with plain float32 weights. Refuse NaN, and other backends."""
    if (backend := keras.backend.backend()) != "tensorflow":
        raise ValueError(
            f"Export runs on TensorFlow, but Keras's backend is {backend}. Save the model, then "
            "load and export it with KERAS_BACKEND=tensorflow, as nplm export does."
        )
    network = convert_to_float32(bundle.network)
    for weight in network.weights:
        if np.isnan(weight.numpy()).any():
            raise ValueError(f"The weight {weight.path} contains NaN. Train the network again.")
    return dataclasses.replace(bundle, network=network)
