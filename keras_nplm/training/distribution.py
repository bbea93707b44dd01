"""Distributes training over all devices and, on JAX, over several processes."""

import contextlib
import os
from collections.abc import Callable, Iterator

import keras
import numpy as np

_ENVIRONMENT_VARIABLES = tuple(
    f"KERAS_DISTRIBUTION_{name}" for name in ("JOB_ADDRESSES", "NUM_PROCESSES", "PROCESS_ID")
)


def join_processes(seed: int) -> None:
    """Connect to the other processes, if Keras's environment variables specify any."""
    missing = [name for name in _ENVIRONMENT_VARIABLES if name not in os.environ]
    if len(missing) == len(_ENVIRONMENT_VARIABLES):
        return
    if (backend := keras.backend.backend()) != "jax":
        raise ValueError(
            f"Training with several processes requires JAX, but the backend is {backend}. "
            "Set KERAS_BACKEND=jax."
        )
    import jax

    if jax.distributed.is_initialized():
        return
    if missing:
        raise ValueError(f"To train with several processes, also set {' and '.join(missing)}.")
    # By default, JAX's coordinator would listen on every network interface.
    coordinator_address = os.environ["KERAS_DISTRIBUTION_JOB_ADDRESSES"].split(",")[0]
    os.environ.setdefault("JAX_COORDINATOR_BIND_ADDRESS", coordinator_address)
    # Without a seed, Keras would open further connections between the CPUs to agree on one.
    keras.utils.set_random_seed(seed)
    keras.distribution.initialize()


def get_process_index_and_count() -> tuple[int, int]:
    """Return the index of this process, and the number of processes."""
    if keras.backend.backend() != "jax":
        return 0, 1
    import jax

    return jax.process_index(), jax.process_count()


def is_first_process() -> bool:
    """Return whether this is the one process that logs progress and writes files."""
    return get_process_index_and_count()[0] == 0


def gather_values(value: float) -> list[float]:
    """Return the `value` of each process, in order. It is transferred in 32 bits."""
    if get_process_index_and_count()[1] == 1:
        return [value]
    from jax.experimental import multihost_utils

    return multihost_utils.process_allgather(value).tolist()


def broadcast_bytes(content: bytes | None) -> bytes | None:
    """Return the first process's `content` in every process."""
    if get_process_index_and_count()[1] == 1:
        return content
    from jax.experimental import multihost_utils

    size = int(gather_values(-1 if content is None else len(content))[0])
    if size <= 0:
        return None if size else b""
    buffer = np.frombuffer(content or bytes(size), np.uint8)
    return np.asarray(multihost_utils.broadcast_one_to_all(buffer), np.uint8).tobytes()


def list_replica_devices() -> list[str]:
    """Return the devices, of all processes, that each train on an equal part of a batch."""
    if keras.backend.backend() == "jax":
        return keras.distribution.list_devices()
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        return [device.name for device in devices]
    return ["default"]


@contextlib.contextmanager
def replicate_model(build_model: Callable[[], keras.Model]) -> Iterator[keras.Model]:
    """Yield the compiled model that `build_model` returns, with a replica on each device."""
    devices = list_replica_devices()
    if len(devices) == 1:
        yield build_model()
    elif keras.backend.backend() == "jax":
        with keras.distribution.DataParallel(devices=devices, auto_shard_dataset=False).scope():
            yield build_model()
    else:
        import tensorflow as tf

        # The default, collective operations, fails in the second strategy that a process creates.
        strategy = tf.distribute.MirroredStrategy(devices, tf.distribute.ReductionToOneDevice())
        # The model keeps a reference to its strategy. An open scope would affect other models too.
        with strategy.scope():
            model = build_model()
        yield model


@contextlib.contextmanager
def suspend_distribution() -> Iterator[None]:
    """Suspend the scope of `replicate_model`, to run a model that was built outside it."""
    distribution = keras.distribution.distribution()
    keras.distribution.set_distribution(None)
    try:
        yield
    finally:
        keras.distribution.set_distribution(distribution)
