"""The tests of the layers and of training also pass on JAX and PyTorch."""

from pathlib import Path

import pytest
from isolated import run_python

BACKEND_INDEPENDENT_TESTS = [
    "layers",
    "metrics",
    "optimizers",
    "models/test_float_conversion.py",
    "models/test_id_validation.py",
    "models/test_nplm.py",
    "models/test_step_grouping.py",
    "evaluation/test_scoring.py",
    "training/test_training_from_ids.py",
]


@pytest.mark.parametrize("backend", ["jax", "torch"])
def test_layers_and_training_on_other_backends_without_tensorflow(backend, tmp_path):
    paths = [str(Path(__file__).parent / name) for name in BACKEND_INDEPENDENT_TESTS]
    code = f"import pytest; sys.exit(pytest.main({['-q', '-p', 'no:cacheprovider', *paths]!r}))"
    # Several tests compile the same step, and only this cache lets JAX reuse it between models.
    cache = {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.1",
    }
    result = run_python(code, ["tensorflow", "ai_edge_litert"], KERAS_BACKEND=backend, **cache)
    assert " passed" in result.stdout
