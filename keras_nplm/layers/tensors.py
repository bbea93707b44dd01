"""Type aliases, and queries of `tf.distribute` that are valid on every backend."""

from typing import Any

import keras

type Tensor = Any
type Shape = tuple[int | None, ...]


def get_replica_index() -> Tensor:
    """Return the index of the current `tf.distribute` replica, or 0 without a strategy."""
    if keras.backend.backend() != "tensorflow":
        return 0
    import tensorflow as tf

    context = tf.distribute.get_replica_context()
    return context.replica_id_in_sync_group if context and tf.distribute.has_strategy() else 0


def get_replica_count() -> int:
    """Return the number of `tf.distribute` replicas, whose losses and gradients Keras sums."""
    if keras.backend.backend() != "tensorflow":
        return 1
    import tensorflow as tf

    return tf.distribute.get_strategy().num_replicas_in_sync
