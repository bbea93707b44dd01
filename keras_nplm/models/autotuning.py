"""Disables the autotuner of `tf.data` for datasets that have nothing to tune.

In TensorFlow 2.22, deleting an iterator blocks until its autotuner thread wakes, which can take as
long as the iterator has existed, up to a minute. `fit` deletes one after every epoch.
"""

from typing import Any


def disable_autotuning(dataset: Any) -> Any:
    """Return the `tf.data.Dataset` with autotuning disabled."""
    return _set_autotuning(dataset, False)


def preserve_autotuning(dataset: Any) -> Any:
    """Return a user's `tf.data.Dataset` in a form that `NoAutotuneStrategy` does not change."""
    return _set_autotuning(dataset, dataset.options().autotune.enabled is not False)


def _set_autotuning(dataset: Any, enabled: bool) -> Any:
    import tensorflow as tf

    options = tf.data.Options()
    options.autotune.enabled = enabled
    return dataset.with_options(options)


class NoAutotuneStrategy:
    """Wraps a `tf.distribute` strategy, the only object that sees the datasets Keras creates."""

    def __init__(self, strategy: Any) -> None:
        self._strategy = strategy

    def __getattr__(self, name: str) -> Any:
        return getattr(self._strategy, name)

    def experimental_distribute_dataset(self, dataset: Any) -> Any:
        if dataset.options().autotune.enabled is None:
            dataset = disable_autotuning(dataset)
        return self._strategy.experimental_distribute_dataset(dataset)
