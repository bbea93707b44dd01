"""Decides whether XLA's compilation is worth its time."""

import keras


def is_xla_optional() -> bool:
    """Return whether a graph runs nearly as fast without XLA: on TensorFlow, without a GPU."""
    if keras.backend.backend() != "tensorflow":
        return False
    import tensorflow as tf

    return not tf.config.get_visible_devices("GPU")
