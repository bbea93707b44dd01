"""`NPLM`, the model class that `build_model` returns. Importing it registers every saved class."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

# Importing Keras imports this module, possibly while one of the modules below is itself importing
# Keras. Those outside `layers` are therefore imported whole, and their attributes read later.
from keras_nplm.layers import keras_internals
from keras_nplm.layers.sampled_or_full_softmax import INPUTS_ATTRIBUTE, SampledOrFullSoftmax
from keras_nplm.layers.tensors import Tensor, get_replica_count
from keras_nplm.metrics import perplexity  # noqa: F401
from keras_nplm.models import id_validation, step_grouping, train_steps
from keras_nplm.models.autotuning import NoAutotuneStrategy
from keras_nplm.optimizers import row_adam


def split_network(network: keras.Model) -> tuple[keras.Model, SampledOrFullSoftmax]:
    """Return the trunk of a network and its output layer, which share the network's weights.

    The trunk maps `(batch, context_size)` ids to the `(batch, n)` features that predict the next
    id. For a network that predicts at every step, those are the features of the last step.
    """
    softmax, (features, *_) = _find_softmax(network)
    if network.inputs[0].shape[1] is None:
        raise ValueError(
            "The network's input has no fixed length. Use keras.Input((context_size,))."
        )
    last_features = features[:, -1] if len(features.shape) == 3 else features
    return keras.Model(network.inputs[0], last_features), softmax


def _find_softmax(network: keras.Model) -> tuple[SampledOrFullSoftmax, list[keras.KerasTensor]]:
    """Return the output layer and its symbolic inputs: the features, and perhaps their mask."""
    inputs = getattr(network, "inputs", None) or []
    if [len(tensor.shape) for tensor in inputs] == [2] and len(network.outputs[0].shape) in (2, 3):
        layer, tensors = keras_internals.get_producer(network.outputs[0])
        if isinstance(layer, SampledOrFullSoftmax):
            return layer, tensors
    raise ValueError(
        "The network must map one keras.Input((context_size,)) of ids to a final "
        "SampledOrFullSoftmax."
    )


@dataclass(frozen=True)
class _LossSettings:
    """The loss arguments of `compile`.

    Attributes:
        is_log_likelihood: Whether the loss is the one that sampling estimates.
        ignore_class: The target id that does not count.
        weight: The factor from `loss_weights`.
    """

    is_log_likelihood: bool = True
    ignore_class: int | None = None
    weight: float = 1.0


def _parse_loss_settings(loss: Any, loss_weights: Any) -> _LossSettings:
    losses, weights = keras.tree.flatten(loss), keras.tree.flatten(loss_weights)
    if len(losses) != 1 or len(weights) != 1:
        raise ValueError(
            "The model has one output, so loss and loss_weights take one value each, but they are "
            f"{loss!r} and {loss_weights!r}."
        )
    weight = 1.0 if weights[0] is None else float(weights[0])
    loss = None if losses[0] is None else keras.losses.get(losses[0])
    if type(loss) is keras.losses.SparseCategoricalCrossentropy:
        config = loss.get_config()
        is_mean = config["reduction"] in ("sum_over_batch_size", "mean")
        return _LossSettings(is_mean, config["ignore_class"], weight)
    return _LossSettings(loss in (None, keras.losses.sparse_categorical_crossentropy), None, weight)


@keras.saving.register_keras_serializable(package="keras_nplm")
class NPLM(keras_internals.KeepsJaxVariables, keras.Model):
    """A functional model that trains on the sampled loss and evaluates on the exact one.

    `NPLM(inputs, outputs)` accepts any graph from one `(batch, length)` input of token ids to a
    final `SampledOrFullSoftmax`.

    Attributes:
        assets: The contents of files that are saved and loaded with the model, by file name.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        softmax, softmax_inputs = _find_softmax(self)
        trunk = keras.Model(self.inputs[0], softmax_inputs)
        # A closure, because Keras would track layers in an attribute and save them a second time.
        self._get_parts: Callable[[], tuple[Any, Any]] = lambda: (trunk, softmax)
        self._loss_settings = _LossSettings()
        self._compiled_steps_per_execution = 1
        self.assets: dict[str, bytes] = {}
        # Keras decides on loss scaling by the policy of the model, not by those of its layers.
        if any(layer.dtype_policy.name == "mixed_float16" for layer in self.layers):
            self.dtype_policy = "mixed_float16"

    def compile(
        self,
        optimizer: Any = None,
        loss: Any = None,
        loss_weights: Any = None,
        metrics: Any = None,
        weighted_metrics: Any = None,
        run_eagerly: bool = False,
        steps_per_execution: int = 1,
        jit_compile: bool | str = "auto",
        auto_scale_loss: bool = True,
    ) -> None:
        """As in Keras, but `loss` is optional, and the defaults are `RowAdam` and XLA."""
        loss_settings = _parse_loss_settings(loss, loss_weights)
        # Keras disables XLA for TensorFlow on a CPU, but this model is faster with it.
        if jit_compile == "auto" and not run_eagerly and self._uses_default_strategy():
            layers = keras_internals.list_layers(self)
            jit_compile = all(layer.supports_jit for layer in layers)
        super().compile(
            optimizer=row_adam.RowAdam() if optimizer is None else optimizer,
            loss=loss,
            loss_weights=loss_weights,
            metrics=metrics,
            weighted_metrics=weighted_metrics,
            run_eagerly=run_eagerly,
            steps_per_execution=steps_per_execution,
            jit_compile=jit_compile,
            auto_scale_loss=auto_scale_loss,
        )
        self._loss_settings = loss_settings
        self._compiled_steps_per_execution = steps_per_execution

    def get_compile_config(self) -> dict[str, Any]:
        if not self.compiled:
            return {}
        is_scaled = isinstance(self.optimizer, keras.optimizers.LossScaleOptimizer)
        return {**super().get_compile_config(), "auto_scale_loss": is_scaled}

    def compile_from_config(self, config: dict[str, Any]) -> None:
        # Keras would not restore the optimizer of a model that overrides `compile`. Release 0.3.0
        # did not store `auto_scale_loss`, and scaled the loss only under the global policy.
        default = {"auto_scale_loss": keras.config.dtype_policy().name == "mixed_float16"}
        self.compile(**default | keras.saving.deserialize_keras_object(config))
        self.optimizer.build(self.trainable_variables)

    def fit(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        """As in Keras. The training `loss` and `sampled_perplexity` are estimates.

        If the softmax has no `word_counts` and `y` is an array, its ids are counted first. Unless a
        callback observes batches, several steps run in each call of the compiled function.
        """
        fit = super().fit
        options = inspect.signature(fit).bind(x, y, *args, **kwargs).arguments
        options["x"] = self._validate_inputs(x, y)
        if not isinstance(options.get("validation_data"), tuple | list | None):
            options["validation_data"] = self._validate_inputs(options["validation_data"])
        self._count_targets(options)
        steps = self._compiled_steps_per_execution
        if steps == 1 and not self.run_eagerly:
            steps = step_grouping.select_steps_per_execution(options)
        with step_grouping.override_steps_per_execution(self, steps):
            return fit(**options)

    def make_train_function(self, force: bool = False) -> None:
        if force or self.train_function is None:
            step_grouping.install_train_function(self, super().make_train_function)

    def _count_targets(self, fit_options: dict[str, Any]) -> None:
        _, softmax = self._get_parts()
        settings, y = self._loss_settings, fit_options["y"]
        if softmax.word_counts is not None or y is None or not settings.is_log_likelihood:
            return
        targets = ops.convert_to_numpy(y) if ops.is_tensor(y) else np.asarray(y)
        training_count = int(len(targets) * (1 - (fit_options.get("validation_split") or 0)))
        targets = targets[:training_count].ravel()
        if settings.ignore_class is not None:
            targets = targets[targets != settings.ignore_class]
        # The counts are kept for later calls, so they must not come from a small trial run.
        if len(targets) < softmax.vocabulary_size:
            return
        counts = np.bincount(targets.astype(np.intp), minlength=softmax.vocabulary_size)
        is_weighted = any(fit_options.get(k) is not None for k in ("sample_weight", "class_weight"))
        softmax.set_word_counts(counts, initialize_bias=not is_weighted)
        self.train_function = None

    def evaluate(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        """As in Keras. The `loss` and `perplexity` are exact."""
        if self.steps_per_execution != self._compiled_steps_per_execution:
            keras_internals.discard_validation_iterator(kwargs)  # It has the grouping of `fit`.
        return self._run(super().evaluate, self._validate_inputs(x, y), y, *args, **kwargs)

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        """As in Keras."""
        return self._run(super().predict, self._validate_inputs(x), *args, **kwargs)

    def train_on_batch(self, x: Any, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        return self._run(super().train_on_batch, self._validate_inputs(x, y), y, *args, **kwargs)

    def test_on_batch(self, x: Any, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        return self._run(super().test_on_batch, self._validate_inputs(x, y), y, *args, **kwargs)

    def predict_on_batch(self, x: Any) -> Any:
        return self._run(super().predict_on_batch, self._validate_inputs(x))

    def _run(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Call `method` with the `steps_per_execution` of `compile`, even from inside `fit`."""
        with step_grouping.override_steps_per_execution(self, self._compiled_steps_per_execution):
            return method(*args, **kwargs)

    def _validate_inputs(self, x: Any, y: Any = None) -> Any:
        size, ignore_class = self.outputs[0].shape[-1], self._loss_settings.ignore_class
        return id_validation.IdValidator(size, ignore_class).validate_inputs(x, y)

    @property
    def distribute_strategy(self) -> Any:
        strategy = super().distribute_strategy  # Only the TensorFlow backend has one.
        return NoAutotuneStrategy(strategy) if self._uses_default_strategy() else strategy

    def _uses_default_strategy(self) -> bool:
        """Return whether the backend is TensorFlow, without a `tf.distribute` strategy."""
        if keras.backend.backend() != "tensorflow":
            return False
        import tensorflow as tf

        is_current = super().distribute_strategy is tf.distribute.get_strategy()
        return is_current and not tf.distribute.has_strategy()

    def compute_loss(
        self,
        x: Tensor = None,
        y: Tensor = None,
        y_pred: Tensor = None,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        if y is None:
            raise ValueError("The targets y are missing. Pass them as in fit(contexts, targets).")
        settings, (_, softmax) = self._loss_settings, self._get_parts()
        features, mask = self._get_softmax_inputs(x, y_pred, training)
        is_one_hot = len(y.shape) == len(features.shape) and y.shape[-1] == softmax.vocabulary_size
        targets = ops.argmax(y, -1) if is_one_hot and not settings.is_log_likelihood else y
        if settings.ignore_class is not None:
            is_counted = ops.reshape(targets != settings.ignore_class, ops.shape(features)[:-1])
            mask = is_counted if mask is None else ops.logical_and(mask, is_counted)

        is_sampled = training and settings.is_log_likelihood
        token_losses = softmax.compute_token_losses(features, targets, mask, is_sampled)
        token_losses.update_perplexity(sample_weight)
        if not settings.is_log_likelihood:
            return super().compute_loss(x, y, y_pred, sample_weight, training)
        # Nothing here reads the values of `y_pred`, so a compiled step omits the full softmax.
        penalties = sum(ops.sum(ops.cast(loss, "float32")) for loss in self.losses)
        loss = settings.weight * token_losses.compute_mean(sample_weight) + penalties
        return loss / get_replica_count()

    def _get_softmax_inputs(
        self, x: Tensor, y_pred: Tensor | None, training: bool
    ) -> tuple[Tensor, Tensor | None]:
        """Return the features and the mask that gave `y_pred`, or compute them from `x`."""
        features = keras_internals.get_tensor_attribute(y_pred, INPUTS_ATTRIBUTE)
        if features is not None:
            return features, keras_internals.get_mask(y_pred)
        trunk, _ = self._get_parts()
        features, *masks = keras.tree.flatten(trunk(x, training=training))
        return features, masks[0] if masks else keras_internals.get_mask(features)

    def train_step(self, *args: Any) -> Any:
        backend = keras.backend.backend()
        if backend == "jax" and isinstance(self.optimizer, row_adam.RowAdam):
            return train_steps.run_jax_step(self, *args)
        if backend == "torch" and self._can_skip_predictions():
            return train_steps.run_torch_step(self, *args)
        return super().train_step(*args)

    def _can_skip_predictions(self) -> bool:
        return (
            self._loss_settings.is_log_likelihood
            and type(self).compute_loss is NPLM.compute_loss
            and not keras_internals.has_compiled_metrics(self)
            # `DistributedDataParallel` synchronizes gradients only after its own forward pass.
            and self.ddp_model is None
            and self._get_parts()[1].activity_regularizer is None
            and bool(self.trainable_weights)
        )

    def save_assets(self, dir_path: str) -> None:
        for name, content in self.assets.items():
            Path(dir_path, name).write_bytes(content)

    def load_assets(self, dir_path: str | None) -> None:
        paths = Path(dir_path).iterdir() if dir_path else []
        self.assets = {path.name: path.read_bytes() for path in paths if path.is_file()}
