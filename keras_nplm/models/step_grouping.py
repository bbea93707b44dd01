"""Chooses `steps_per_execution` for a call of `fit` in which nothing observes single steps.

Dispatching a step from Python and reporting its logs takes longer than computing a batch of 256.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import keras

# At this size the dispatch is a few percent of an execution on a CPU, and the progress bar still
# moves several times a second.
_TOKENS_PER_EXECUTION = 32_768
_MAX_STEPS_PER_EXECUTION = 32
# A shorter run would not recover the time that compiling the loop takes.
_MIN_STEP_COUNT = 256
_DEFAULT_BATCH_SIZE = 32  # Keras's.
_BATCH_HOOKS = ("on_batch_begin", "on_batch_end", "on_train_batch_begin", "on_train_batch_end")


def select_steps_per_execution(fit_options: dict[str, Any]) -> int:
    """Return how many steps to run in one call, given the arguments of `fit` by name."""
    x, batch_size = fit_options["x"], fit_options.get("batch_size") or _DEFAULT_BATCH_SIZE
    callbacks = keras.tree.flatten(fit_options.get("callbacks") or [])
    if (
        keras.backend.backend() == "torch"  # It runs eagerly, so grouping saves nothing.
        or not getattr(x, "shape", None)
        or x.shape[0] // batch_size * fit_options.get("epochs", 1) < _MIN_STEP_COUNT
        # Keras would round a limit on the steps up to a whole execution.
        or fit_options.get("steps_per_epoch")
        or keras.config.max_steps_per_epoch()
        or any(map(_observes_batches, callbacks))
    ):
        return 1
    steps = min(_TOKENS_PER_EXECUTION // batch_size, x.shape[0] // batch_size)
    return max(1, min(steps, _MAX_STEPS_PER_EXECUTION))


def _observes_batches(callback: keras.callbacks.Callback) -> bool:
    if type(callback) in (keras.callbacks.ModelCheckpoint, keras.callbacks.BackupAndRestore):
        return callback.save_freq != "epoch"
    return any(
        getattr(getattr(callback, name), "__func__", None)
        is not getattr(keras.callbacks.Callback, name)
        for name in _BATCH_HOOKS
    )


@contextlib.contextmanager
def override_steps_per_execution(model: keras.Model, steps: int) -> Iterator[None]:
    """Set `model.steps_per_execution` to `steps` for the duration of the block."""
    previous_steps, model.steps_per_execution = model.steps_per_execution, steps
    try:
        yield
    finally:
        model.steps_per_execution = previous_steps


def install_train_function(model: keras.Model, make_train_function: Callable[..., Any]) -> None:
    """Set `model.train_function` to one that follows changes of `model.steps_per_execution`.

    `make_train_function` is Keras's method, whose result is valid for only one value.
    """
    functions_by_steps: dict[int, Callable[..., Any]] = {}

    def run_steps(*arguments: Any) -> Any:
        if model.steps_per_execution not in functions_by_steps:
            make_train_function(force=True)
            functions_by_steps[model.steps_per_execution] = model.train_function
            model.train_function = run_steps
        return functions_by_steps[model.steps_per_execution](*arguments)

    model.train_function = run_steps
