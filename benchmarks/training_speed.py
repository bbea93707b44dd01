"""Tokens per second in `model.fit` on a CPU at the reference shape, beside moses-smt/nplm."""

import contextlib
import io
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
from common import (
    CONTEXT_SIZE,
    EMBEDDING_DIM,
    HIDDEN_DIM,
    build_windows,
    create_argument_parser,
    print_table,
    read_pretokenized_corpus,
)
from cpp_nplm import run_cpp_training

from keras_nplm import RowAdam, build_model
from keras_nplm.text.windows import TokenIds

TOKENS_PER_EPOCH = 2**18
TIMED_EPOCH_COUNT = 3
QUALITY_EPOCH_COUNT = 2
QUALITY_LEARNING_RATE = 0.006


class Settings(NamedTuple):
    """The arguments of `build_model`, `compile` and `fit` that the benchmark varies."""

    batch_size: int
    uses_word_counts: bool = False
    num_sampled: int | None = 128
    steps_per_execution: int = 1
    dtype: str = "float32"


BEST_SETTINGS = Settings(4096, uses_word_counts=True, steps_per_execution=16)
# Each case is a name, our settings, and the batch size of moses-smt/nplm that it is compared to.
CASES = [
    ("Defaults, batches of 256", Settings(256), 250),
    ("Defaults, batches of 2,048", Settings(2048), 1000),
    ("Best settings", BEST_SETTINGS, 1000),
]


class EpochTimer(keras.callbacks.Callback):
    """Records the duration of each epoch in `seconds`."""

    def on_train_begin(self, logs: Any = None) -> None:
        self.seconds: list[float] = []

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._start_time = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.seconds.append(time.perf_counter() - self._start_time)


def expand_vocabulary(ids: TokenIds, factor: int) -> TokenIds:
    """Replace each id at random by one of `factor` ids, which share its occurrences."""
    return ids * factor + np.random.default_rng(0).integers(factor, size=len(ids), dtype=np.int32)


def build_compiled_model(
    settings: Settings, ids: TokenIds, vocabulary_size: int, optimizer: Any = None
) -> keras.Model:
    """Return our model at the reference shape, for the training `ids`."""
    keras.utils.set_random_seed(0)
    model = build_model(
        vocabulary_size,
        CONTEXT_SIZE,
        EMBEDDING_DIM,
        HIDDEN_DIM,
        num_sampled=settings.num_sampled,
        word_counts=np.bincount(ids, None, vocabulary_size) if settings.uses_word_counts else None,
        dtype=settings.dtype,
    )
    model.compile(optimizer, steps_per_execution=settings.steps_per_execution)
    return model


def measure_epoch_seconds(model: keras.Model, *inputs: Any, **fit_options: Any) -> float:
    """Return the median duration of an epoch of `fit`, after one that compiles."""
    timer = EpochTimer()
    # The default progress bar is part of the cost, so it is only hidden.
    with contextlib.redirect_stdout(io.StringIO()):
        model.fit(*inputs, epochs=1 + TIMED_EPOCH_COUNT, callbacks=[timer], **fit_options)
    return statistics.median(timer.seconds[1:])


def measure_token_rate(
    model: keras.Model, ids: TokenIds, batch_size: int, token_count: int
) -> float:
    """Return the tokens per second of `fit` on arrays of `token_count` tokens."""
    arrays = build_windows(np.resize(ids, token_count))
    return token_count / measure_epoch_seconds(model, *arrays, batch_size=batch_size)


def measure_case_rates(ids: TokenIds, vocabulary_size: int) -> list[list[float]]:
    """Return, for each of `CASES`, the rates with `vocabulary_size` and ten times as many words."""

    def measure_rate(settings: Settings, factor: int) -> float:
        expanded_ids = expand_vocabulary(ids, factor)
        model = build_compiled_model(settings, expanded_ids, factor * vocabulary_size)
        return measure_token_rate(model, expanded_ids, settings.batch_size, TOKENS_PER_EPOCH)

    return [[measure_rate(settings, factor) for factor in (1, 10)] for _, settings, _ in CASES]


def measure_perplexities(
    train_ids: TokenIds, valid_ids: TokenIds, vocabulary_size: int
) -> list[float]:
    """Return the validation perplexity with the best settings, and with the full softmax."""
    perplexities = []
    for settings in (BEST_SETTINGS, BEST_SETTINGS._replace(num_sampled=None)):
        step_count = QUALITY_EPOCH_COUNT * len(train_ids) // settings.batch_size
        schedule = keras.optimizers.schedules.PolynomialDecay(QUALITY_LEARNING_RATE, step_count, 0)
        model = build_compiled_model(settings, train_ids, vocabulary_size, RowAdam(schedule))
        model.fit(*build_windows(train_ids), settings.batch_size, QUALITY_EPOCH_COUNT, verbose=0)
        metrics = model.evaluate(
            *build_windows(valid_ids), batch_size=512, verbose=0, return_dict=True
        )
        perplexities.append(metrics["perplexity"])
    return perplexities


def measure_cpp_rate(program: Path, ids: TokenIds, vocabulary_size: int, batch_size: int) -> float:
    """Return the median rate of moses-smt/nplm, from the times of its lines that start an epoch."""
    ids = ids[:TOKENS_PER_EPOCH]
    log = run_cpp_training(
        program, vocabulary_size, batch_size, 1 + TIMED_EPOCH_COUNT, train_file=ids
    )
    start_times = [seconds for seconds, line in log if line.startswith("Epoch ")]
    return len(ids) / float(np.median(np.diff(start_times)))


def run_on_backend(backend: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function` in a new process, because Keras selects its backend on import."""
    os.environ["KERAS_BACKEND"] = backend
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("nplm", type=Path, help="the trainNeuralNetwork program of moses-smt/nplm")
    parser.add_argument("--backends", nargs="+", default=["tensorflow", "jax"])
    parser.add_argument("--skip-quality", action="store_true", help="omit the perplexities")
    options = parser.parse_args()
    vocabulary, train_ids, valid_ids = read_pretokenized_corpus(options.corpus)
    size = len(vocabulary)

    cpp_rates = {
        batch_size: measure_cpp_rate(options.nplm, train_ids, size, batch_size)
        for batch_size in sorted({batch_size for _, _, batch_size in CASES})
    }
    print_table(
        ["Batch size of moses-smt/nplm", f"Tokens/s, {size:,} words"],
        [(f"{batch_size:,}", f"{rate:,.0f}") for batch_size, rate in cpp_rates.items()],
    )
    print(f"\nThe best settings are {BEST_SETTINGS}.\n")
    print_table(
        [
            "Settings",
            "Backend",
            f"Tokens/s, {size:,} words",
            "Ratio to moses-smt/nplm",
            f"Tokens/s, {10 * size:,} words",
            f"Ratio to {size:,} words",
        ],
        (
            (
                name,
                backend,
                f"{rate:,.0f}",
                f"{rate / cpp_rates[cpp_batch_size]:.1f}",
                f"{large_rate:,.0f}",
                f"{large_rate / rate:.2f}",
            )
            for backend in options.backends
            for (name, _, cpp_batch_size), (rate, large_rate) in zip(
                CASES, run_on_backend(backend, measure_case_rates, train_ids, size), strict=True
            )
        ),
    )
    if not options.skip_quality:
        backend = options.backends[-1]
        sampled, full = run_on_backend(backend, measure_perplexities, train_ids, valid_ids, size)
        print()
        print_table(
            ["Loss", f"Validation perplexity after {QUALITY_EPOCH_COUNT} epochs"],
            [("Sampled, best settings", f"{sampled:.1f}"), ("Full softmax", f"{full:.1f}")],
        )


if __name__ == "__main__":
    main()
