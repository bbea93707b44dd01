"""Checks a GPU host on JAX and PyTorch: the layer tests, training speed and a default training.

Every job runs in a process of its own, because Keras selects its backend on import. None needs
TensorFlow. The default training also runs on the host's CPU, as the reference perplexity.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
BACKENDS = ("jax", "torch")
STAGES = ("tests", "speed", "training")
TEST_PATHS = (
    "tests/layers",
    "tests/metrics",
    "tests/optimizers",
    "tests/models/test_float_conversion.py",
    "tests/models/test_id_validation.py",
    "tests/models/test_nplm.py",
    "tests/models/test_step_grouping.py",
    "tests/evaluation/test_scoring.py",
    "tests/training/test_training_from_ids.py",
)
CPU_VARIABLES = {"CUDA_VISIBLE_DEVICES": "", "JAX_PLATFORMS": "cpu"}
# The tests compare with NumPy, and by default JAX multiplies float32 matrices in TF32 on a GPU.
# An empty XLA_FLAGS keeps the optimizations that the tests otherwise disable.
TEST_VARIABLES = {"JAX_DEFAULT_MATMUL_PRECISION": "highest", "XLA_FLAGS": ""}
# Most of a test's time on a GPU is compilation, which runs on the CPU.
TEST_WORKER_COUNT = max(1, (os.cpu_count() or 1) // 4)
TRAINING_CODE = "import sys, keras_nplm; print(keras_nplm.train(sys.argv[1]).card)"


def run_job(title: str, backend: str, arguments: list[object], variables: dict[str, str]) -> bool:
    """Run Python with extra environment `variables`, and return its success.

    Each line of its output is printed at once, after `title` and `backend`.
    """
    environment = {
        **os.environ,
        "KERAS_BACKEND": backend,
        "PYTHONUNBUFFERED": "1",
        # By default the first JAX process reserves three quarters of the GPU's memory.
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        **variables,
    }
    start_time = time.perf_counter()

    def print_line(line: str) -> None:
        seconds = time.perf_counter() - start_time
        print(f"[{title}, {backend}, {seconds:.0f} s] {line.rstrip()}\n", end="", flush=True)

    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=REPOSITORY,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        for line in process.stdout:
            print_line(line)
    print_line(f"Exit status {process.returncode}")
    return process.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a directory with train.txt and valid.txt")
    parser.add_argument("prepared", type=Path, help="a directory written by `nplm prepare`")
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    options = parser.parse_args()
    tests = ["-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", *TEST_PATHS]
    tests += ["--numprocesses", TEST_WORKER_COUNT]
    speed = ["benchmarks/gpu_speed.py", options.corpus.resolve()]
    training = ["-c", TRAINING_CODE, options.prepared.resolve()]

    results = []
    # The speed jobs have the host to themselves. The others only check results, and overlap.
    if "speed" in options.stages:
        results += [run_job("Speed", backend, speed, {}) for backend in BACKENDS]
    jobs = []
    if "tests" in options.stages:
        jobs += [("Tests", backend, tests, TEST_VARIABLES) for backend in BACKENDS]
    if "training" in options.stages:
        jobs += [("Training", backend, training, {}) for backend in BACKENDS]
        jobs += [("Training on the CPU", "jax", training, CPU_VARIABLES)]
    with ThreadPoolExecutor() as executor:
        results += executor.map(lambda job: run_job(*job), jobs)
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
