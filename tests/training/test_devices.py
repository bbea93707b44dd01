"""The precision and batch size for devices that this machine does not have."""

import sys
from unittest import mock

import pytest

from keras_nplm.training import devices
from keras_nplm.training.recipes import Recipe


def install_mock_backend(backend, capabilities, monkeypatch):
    """Replace the backend's module by one that reports GPUs with these compute capabilities."""
    module = mock.Mock()
    module.config.get_visible_devices.return_value = capabilities
    module.config.experimental.get_device_details = lambda gpu: {"compute_capability": gpu}
    module.local_devices.return_value = [
        mock.Mock(platform="gpu", device_kind="GPU", compute_capability=f"{major}.{minor}")
        for major, minor in capabilities
    ]
    module.cuda.device_count.return_value = len(capabilities)
    module.cuda.get_device_name.return_value = "GPU"
    module.cuda.get_device_capability = capabilities.__getitem__
    monkeypatch.setitem(sys.modules, backend, module)
    monkeypatch.setattr("keras.backend.backend", lambda: backend)


@pytest.mark.parametrize("backend", ["tensorflow", "jax", "torch"])
@pytest.mark.parametrize(
    ("capabilities", "expected"),
    [
        ([], "float32"),
        ([(7, 0)], "float32"),  # V100
        ([(7, 5)], "float32"),  # T4
        ([(8, 0)], "mixed_bfloat16"),  # A100
        ([(10, 0)], "mixed_bfloat16"),
        ([(9, 0), (7, 5)], "float32"),
    ],
)
def test_bfloat16_needs_compute_capability_8(backend, capabilities, expected, monkeypatch):
    install_mock_backend(backend, capabilities, monkeypatch)
    assert devices.select_dtype_policy() == expected


@pytest.mark.parametrize(
    ("gpu_count", "token_count", "schedule", "expected"),
    [
        (0, 10**8, "linear", 1024),
        (1, 10**8, "linear", 4096),
        (4, 10**8, "linear", 16384),
        (4, 5 * 10**6, "linear", 2048),
        (4, 10**5, "linear", 1024),
        (4, 10**8, "paper", 1024),
    ],
)
def test_batches_grow_with_gpus_and_text(gpu_count, token_count, schedule, expected, monkeypatch):
    gpus = [devices.Accelerator("GPU", (9, 0))] * gpu_count
    monkeypatch.setattr(devices, "list_accelerators", lambda: gpus)
    monkeypatch.setattr(devices, "list_replica_devices", lambda: ["device"] * max(1, gpu_count))
    recipe = Recipe({}, epochs=5, batch_size=1024, schedule=schedule)
    assert devices.scale_batch_size(recipe, token_count).batch_size == expected
