"""The devices that training runs on, and the precision and batch size that suit them."""

import dataclasses
from typing import NamedTuple

import keras

from keras_nplm.training.distribution import get_process_index_and_count, list_replica_devices
from keras_nplm.training.recipes import Recipe

# Neither value has been tuned on a GPU.
_MAX_BATCH_SIZE_PER_GPU = 4096
_MIN_STEP_COUNT = 10_000
# Older NVIDIA GPUs, such as the T4 and V100, emulate bfloat16 at under half the speed of float32.
_MIN_BFLOAT16_COMPUTE_CAPABILITY = (8, 0)


class Accelerator(NamedTuple):
    """A local GPU or TPU. `compute_capability` is `None` unless it is an NVIDIA GPU."""

    name: str
    compute_capability: tuple[int, ...] | None


def list_accelerators() -> list[Accelerator]:
    """Return the local devices, other than the CPU, that the backend can use."""
    backend = keras.backend.backend()
    if backend == "tensorflow":
        import tensorflow as tf

        gpus = map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))
        return [
            Accelerator(gpu.get("device_name", "GPU"), gpu.get("compute_capability"))
            for gpu in gpus
        ]
    if backend == "jax":
        import jax

        return [
            Accelerator(
                device.device_kind, _parse_version(getattr(device, "compute_capability", ""))
            )
            for device in jax.local_devices()
            if device.platform != "cpu"
        ]
    import torch

    return [
        Accelerator(torch.cuda.get_device_name(index), torch.cuda.get_device_capability(index))
        for index in range(torch.cuda.device_count())
    ]


def _parse_version(version: str) -> tuple[int, ...] | None:
    parts = version.split(".")
    return tuple(map(int, parts)) if all(map(str.isdigit, parts)) else None


def select_dtype_policy() -> str:
    """Return `"mixed_bfloat16"` if every accelerator supports it natively, else `"float32"`.

    A CPU gets float32 even if it has bfloat16 instructions: XLA computes the gradients of the
    weights in float32 anyway, and the conversions cost more than the other products save.
    """
    is_supported = [
        name.startswith("TPU") or (capability or (0,)) >= _MIN_BFLOAT16_COMPUTE_CAPABILITY
        for name, capability in list_accelerators()
    ]
    return "mixed_bfloat16" if is_supported and all(is_supported) else "float32"


def scale_batch_size(recipe: Recipe, token_count: int) -> Recipe:
    """Return `recipe` with larger batches for GPUs, if the run still has enough steps."""
    # The paper's learning rate is proportional to the batch size, and would diverge.
    if not list_accelerators() or recipe.schedule == "paper":
        return recipe
    max_batch_size = min(
        _MAX_BATCH_SIZE_PER_GPU * len(list_replica_devices()),
        recipe.epochs * token_count // _MIN_STEP_COUNT,
    )
    factor = max(1, max_batch_size // recipe.batch_size)
    return dataclasses.replace(recipe, batch_size=factor * recipe.batch_size)


def describe_device() -> str:
    """Return the first device and the backend, as in `"the CPU with jax"`."""
    return f"{_get_device_name(default='the CPU')} with {keras.backend.backend()}"


def describe_all_devices() -> str:
    """Return the devices, processes and backend that `train` uses."""
    device_count, (_, process_count) = len(list_replica_devices()), get_process_index_and_count()
    if device_count == 1:
        return describe_device()
    processes = f" in {process_count} processes" if process_count > 1 else ""
    name = _get_device_name(default="CPU")
    return f"{device_count} {name} devices{processes} with {keras.backend.backend()}"


def _get_device_name(default: str) -> str:
    return next((accelerator.name for accelerator in list_accelerators()), default)
