"""The output layer."""

from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike, NDArray

from keras_nplm.layers import keras_internals
from keras_nplm.layers.graph_search import find_sequence_mask, find_upstream_copy
from keras_nplm.layers.sampling import EXCLUDED_LOGIT, NegativeSampler
from keras_nplm.layers.sparse_gradients import take_rows
from keras_nplm.layers.target_loss import PerplexityTracker, TokenLosses, extend_keras_model
from keras_nplm.layers.tensors import Shape, Tensor
from keras_nplm.layers.weight_roles import WeightRole, declare_role
from keras_nplm.layers.word_table import WordTableLayer
from keras_nplm.utils.validation import validate_integer

# The attribute of the layer's output tensor that holds its input, for `NPLM.compute_loss`.
INPUTS_ATTRIBUTE = "_nplm_softmax_inputs"
# One sample is shared by at most this many examples for each of its words.
_EXAMPLES_PER_SAMPLED_WORD = 2


@keras.saving.register_keras_serializable(package="keras_nplm")
class SampledOrFullSoftmax(WordTableLayer, keras_internals.EmbeddingStorage):
    """A softmax over a vocabulary, which can be trained on a sample of its words.

        output = softmax(b + Mz)            (..., n) -> (..., vocabulary_size)

    The output is always the exact distribution. Called with `targets`, of shape `(...)`, the layer
    also adds their mean loss to the model and reports their perplexity. That loss is sampled in
    training and exact otherwise, and it skips masked steps.

    Args:
        vocabulary_size: The number of token ids.
        num_sampled: The number of words that a training step scores besides the targets. With
            `None`, or at least `vocabulary_size`, the loss is exact.
        word_counts: The frequency of each id, which determines the sampling distribution and the
            initial bias. Without it low ids are sampled most; the loss is correct for any order.
        tied_to: A `WordFeatureLookup` or an `Embedding` whose matrix is used as M. That layer
            alone determines whether M is trainable.
        activation: The output activation. `None` gives logits.
        kernel_initializer: The initializer of M, of shape `(vocabulary_size, n)`.
        kernel_regularizer: The regularizer of M.
        seed: The seed of the sampling.
        lora_rank: If set, M is frozen and a low-rank update of it is trained, as in `Dense`.
        lora_alpha: The update is scaled by `lora_alpha / lora_rank`. The default is `lora_rank`.
        quantization_config: The configuration of a quantized layer, as in `Dense`.

    >>> ids, targets = keras.Input((6,), dtype="int32"), keras.Input((), dtype="int32")
    >>> state = keras.layers.LSTM(16)(keras.layers.Embedding(500, 8)(ids))
    >>> softmax = SampledOrFullSoftmax(500, num_sampled=32)
    >>> trainer = keras.Model([ids, targets], softmax(state, targets=targets))
    >>> predictor = keras.Model(ids, softmax(state))
    """

    def __init__(
        self,
        vocabulary_size: int,
        num_sampled: int | None = 128,
        word_counts: Sequence[float] | None = None,
        tied_to: keras.layers.Embedding | None = None,
        activation: Any = "softmax",
        kernel_initializer: Any = "glorot_uniform",
        kernel_regularizer: Any = None,
        seed: int | None = None,
        *,
        lora_rank: int | None = None,
        lora_alpha: float | None = None,
        quantization_config: Any = None,
        **kwargs: Any,
    ) -> None:
        # Autocasting to 16 bits would round targets that are passed as floats.
        super().__init__(**{**kwargs, "autocast": False})
        validate_integer("vocabulary_size", vocabulary_size, 1)
        if num_sampled is not None:
            validate_integer("num_sampled", num_sampled, 1)
        if not isinstance(tied_to, keras.layers.Embedding | None):
            raise ValueError(
                f"tied_to must be a WordFeatureLookup or an Embedding, but is {tied_to!r}."
            )
        self.vocabulary_size = vocabulary_size
        self.num_sampled = num_sampled
        self.tied_to = tied_to
        self.activation = keras.activations.get(activation)
        self.kernel_initializer = keras.initializers.get(kernel_initializer)
        self.kernel_regularizer = keras.regularizers.get(kernel_regularizer)
        self.seed = seed
        self.lora_rank = lora_rank
        self.lora_alpha = lora_alpha
        self.quantization_config = quantization_config
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.supports_masking = True
        self._perplexity = PerplexityTracker()
        self._build_sampler(word_counts)
        extend_keras_model()

    def _build_sampler(self, word_counts: ArrayLike | None) -> None:
        self.word_counts = _convert_word_counts(word_counts, self.vocabulary_size)
        self._sampler = None
        if self.num_sampled is not None and self.num_sampled < self.vocabulary_size:
            self._sampler = NegativeSampler(
                self.vocabulary_size, self.num_sampled, self.word_counts
            )

    def set_word_counts(self, word_counts: ArrayLike, initialize_bias: bool) -> None:
        """Replace `word_counts` in a built layer. Only steps traced afterwards sample by them.

        Args:
            word_counts: The frequency of each id, of shape `(vocabulary_size,)`.
            initialize_bias: Whether to initialize the bias again, if it is trainable and still
                has its initial value.
        """
        initial_bias = self._initialize_bias(self.bias.shape, self.bias.dtype)
        is_initial = np.array_equal(ops.convert_to_numpy(initial_bias), self.bias.numpy())
        self._build_sampler(word_counts)
        if initialize_bias and is_initial and self.bias.trainable:
            self.bias.assign(self._initialize_bias(self.bias.shape, self.bias.dtype))

    def build(self, inputs_shape: Shape) -> None:
        shape, lora_rank = (self.vocabulary_size, inputs_shape[-1]), self.lora_rank
        if self.tied_to is None:
            self.build_matrix(shape, self.kernel_initializer, self.kernel_regularizer)
        else:
            self._build_tied_layer(shape)
        self.bias = self.add_weight(name="bias", shape=shape[:1], initializer=self._initialize_bias)
        declare_role(self.bias, WeightRole.WORD_BIAS)
        if lora_rank:
            self.enable_lora(lora_rank, self.lora_alpha)

    def _build_tied_layer(self, shape: Shape) -> None:
        layer: Any = self.tied_to
        if shape != (layer.input_dim, layer.output_dim):
            raise ValueError(
                f"tied_to has shape {(layer.input_dim, layer.output_dim)}, but this layer needs "
                f"{shape}. Put a Dense({layer.output_dim}) before it, and use one vocabulary_size."
            )
        if not layer.built:
            layer.build()
        if isinstance(self.kernel, keras.Variable):
            declare_role(self.kernel, WeightRole.WORD_TABLE)

    def _initialize_bias(self, shape: Shape, dtype: str | None = None) -> Tensor:
        if self.word_counts is not None:
            smoothed_counts = self.word_counts + 1
            return ops.convert_to_tensor(np.log(smoothed_counts / smoothed_counts.sum()), dtype)
        if self._sampler is None:
            return ops.zeros(shape, dtype)
        # Every word of a sample starts equally likely, which keeps the first gradients small.
        # It is a copy because a PyTorch variable shares the memory of its initial value.
        return ops.cast(ops.copy(self._sampler.log_expected_counts), dtype)

    @property
    def kernel(self) -> Tensor:
        """M, of shape `(vocabulary_size, n)`: a variable, or a tensor if quantized or with LoRA."""
        owner = self if self.tied_to is None else self.tied_to
        return keras_internals.get_float_matrix(owner, "embeddings")

    @property
    def trainable(self) -> bool:
        """Whether the layer's own weights are trained. Setting it does not affect `tied_to`."""
        return super().trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        tied_objects = [] if self.tied_to is None else [self.tied_to, *self.tied_to.weights]
        previous_values = [tied_object.trainable for tied_object in tied_objects]
        keras.Layer.trainable.fset(self, value)
        for tied_object, previous_value in zip(tied_objects, previous_values, strict=True):
            tied_object.trainable = previous_value

    def __call__(self, inputs: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if isinstance(inputs, keras.KerasTensor):
            self._restore_tie(inputs)
            has_mask = "inputs_mask" in kwargs or keras_internals.get_mask(inputs) is not None
            if not has_mask and len(inputs.shape) == 3:
                mask = find_sequence_mask(inputs)
                kwargs |= {} if mask is None else {"inputs_mask": mask}
        return super().__call__(inputs, *args, **kwargs)

    def _restore_tie(self, inputs: keras.KerasTensor) -> None:
        """Replace the unused copy of `tied_to` that `from_config` and `clone_model` create."""
        if self.tied_to is None or keras_internals.is_connected(self.tied_to):
            return
        layer = find_upstream_copy(inputs, self.tied_to)
        if layer is not None and layer is not self.tied_to:
            keras_internals.replace_sublayer(self, "tied_to", layer)
            self._build_tied_layer((self.vocabulary_size, inputs.shape[-1]))

    def call(
        self,
        inputs: Tensor,
        targets: Tensor | None = None,
        training: bool | None = None,
        inputs_mask: Tensor | None = None,
    ) -> Tensor:
        self._perplexity.disable()
        if targets is not None:
            self.compute_token_losses(inputs, targets, inputs_mask, training).add_to_layer(self)
        outputs = self.activation(self.logits(inputs))
        keras_internals.set_tensor_attribute(outputs, INPUTS_ATTRIBUTE, inputs)
        if inputs_mask is not None:
            keras_internals.set_mask(outputs, inputs_mask)
        return outputs

    # `kernel` dequantizes, so the computation is the same.
    quantized_call = call

    def logits(self, inputs: Tensor) -> Tensor:
        """Return `b + Mz` in float32: `(..., n)` to `(..., vocabulary_size)`."""
        return self._compute_dot_products(inputs, self.kernel) + self.bias

    def compute_token_losses(
        self, inputs: Tensor, targets: Tensor, mask: Tensor | None, training: bool | None
    ) -> TokenLosses:
        """Return the losses of `targets`, sampled if `training`. `mask` marks those that count."""
        targets = ops.reshape(ops.cast(targets, "int32"), ops.shape(inputs)[:-1])
        mask = ops.ones_like(targets, "bool") if mask is None else ops.cast(mask, "bool")
        is_sampled = bool(training) and self._sampler is not None
        compute_losses = self.sampled_loss if is_sampled else self.exact_loss
        losses = compute_losses(inputs, ops.where(mask, targets, 0))
        return TokenLosses(losses, ops.cast(mask, "float32"), is_sampled, self._perplexity)

    def exact_loss(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """Return the negative log-probability of each target, or NaN for an id out of range.

        Args:
            inputs: Features of shape `(..., n)`.
            targets: Token ids of shape `(...)`, which is also the shape of the result.
        """
        logits = self.logits(inputs)
        targets, errors = self._clip_targets(ops.reshape(targets, ops.shape(inputs)[:-1]))
        target_logits = ops.take_along_axis(logits, targets[..., None], -1)[..., 0]
        return ops.logsumexp(logits, axis=-1) - target_logits + errors

    def sampled_loss(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """Return an estimate of `exact_loss`, which has the same arguments and shape.

        Each group of examples shares one sample of words. With one sample for a whole large batch,
        a rare word would hardly ever be drawn. A sampled word is weighted by the inverse of its
        expected number of draws, and excluded where it is the target, so the estimate of the
        softmax's denominator is unbiased.

        The gradient is that of classifying the target among the sample, with the target weighted
        like the others. Its optimum is the true distribution for any sample size, whereas the
        gradient of the estimate itself would favor rare words.
        """
        if self._sampler is None or self.num_sampled is None:
            return self.exact_loss(inputs, targets)
        batch_shape = ops.shape(inputs)[:-1]
        inputs = ops.cast(ops.reshape(inputs, (-1, inputs.shape[-1])), self.compute_dtype)
        targets, errors = self._clip_targets(ops.reshape(targets, (-1,)))

        example_count = ops.shape(inputs)[0]
        max_group_size = _EXAMPLES_PER_SAMPLED_WORD * self.num_sampled
        group_count = (example_count + max_group_size - 1) // max_group_size
        group_size = (example_count + group_count - 1) // group_count

        def split_into_groups(x: Tensor) -> Tensor:
            padded = ops.pad(x, [[0, group_count * group_size - example_count], [0, 0]])
            return ops.reshape(padded, (group_count, group_size, x.shape[-1]))

        kernel = self.kernel
        samples = self._sampler.draw_samples(targets, group_count, self.seed_generator)
        offsets = ops.take(self.bias, samples.ids) - samples.log_expected_counts
        negative_logits = offsets[:, None] + self._compute_dot_products(
            split_into_groups(inputs), take_rows(kernel, samples.ids)
        )  # (group_count, group_size, num_sampled)
        is_target = split_into_groups(targets[:, None]) == samples.ids[:, None]
        negative_logits = ops.where(is_target, EXCLUDED_LOGIT, negative_logits)
        log_denominators = ops.reshape(ops.logsumexp(negative_logits, axis=-1), (-1,))

        products = ops.cast(inputs, "float32") * ops.cast(take_rows(kernel, targets), "float32")
        target_logits = ops.sum(products, axis=-1) + ops.take(self.bias, targets)
        margins = log_denominators[:example_count] - target_logits
        objective = ops.softplus(margins + samples.target_log_expected_counts)
        losses = objective + ops.stop_gradient(ops.softplus(margins) - objective + errors)
        return ops.reshape(losses, batch_shape)

    def _clip_targets(self, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return valid int32 ids, and a term that is NaN where an id was invalid and else 0."""
        targets = ops.cast(targets, "int32")
        clipped = ops.minimum(ops.maximum(targets, 0), self.vocabulary_size - 1)
        return clipped, ops.cast(ops.where(clipped == targets, 0.0, np.nan), "float32")

    def _compute_dot_products(self, inputs: Tensor, rows: Tensor) -> Tensor:
        inputs, rows = ops.cast(inputs, self.compute_dtype), ops.cast(rows, self.compute_dtype)
        return ops.cast(ops.matmul(inputs, ops.swapaxes(rows, -1, -2)), "float32")

    def quantize(
        self, mode: str | None = None, type_check: bool = True, config: Any = None
    ) -> None:
        """Quantize M as `Embedding.quantize` does. A tied matrix is quantized in `tied_to`."""
        if self.tied_to is None:
            super().quantize(mode, False, config)
        elif self.tied_to.quantization_mode is None:
            self.tied_to.quantize(mode, type_check, config)

    def enable_lora(self, rank: int, *args: Any, **kwargs: Any) -> None:
        """Freeze M and train a low-rank update of it, as `Embedding.enable_lora` does."""
        if self.tied_to is None:
            keras.layers.Embedding.enable_lora(self, rank, *args, **kwargs)
        elif not (self.tied_to.lora_enabled and self.tied_to.lora_rank == rank):
            self.tied_to.enable_lora(rank, *args, **kwargs)

    @property
    def variable_serialization_spec(self) -> dict[str | None, list[str]]:
        spec = keras.layers.Embedding.variable_serialization_spec.fget(self)
        return {mode: [*names, "bias"] for mode, names in spec.items()}

    def save_own_variables(self, store: Any) -> None:
        base_class = keras.layers.Embedding if self.tied_to is None else keras.Layer
        base_class.save_own_variables(self, store)

    def load_own_variables(self, store: Any) -> None:
        base_class = keras.layers.Embedding if self.tied_to is None else keras.Layer
        base_class.load_own_variables(self, store)

    def compute_output_shape(self, inputs_shape: Shape) -> Shape:
        return (*inputs_shape[:-1], self.vocabulary_size)

    def compute_output_spec(self, inputs: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return keras.KerasTensor(self.compute_output_shape(inputs.shape), "float32")

    def get_config(self) -> dict[str, Any]:
        config = {
            **super().get_config(),
            "vocabulary_size": self.vocabulary_size,
            "num_sampled": self.num_sampled,
            "word_counts": None if self.word_counts is None else self.word_counts.tolist(),
            "tied_to": keras.saving.serialize_keras_object(self.tied_to),
            "activation": keras.activations.serialize(self.activation),
            "kernel_initializer": keras.initializers.serialize(self.kernel_initializer),
            "kernel_regularizer": keras.regularizers.serialize(self.kernel_regularizer),
            "seed": self.seed,
        }
        if self.lora_rank:
            config |= {"lora_rank": self.lora_rank, "lora_alpha": self.lora_alpha}
        if self.quantization_config:
            config["quantization_config"] = keras.saving.serialize_keras_object(
                self.quantization_config
            )
        return config

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        objects = {
            name: keras.saving.deserialize_keras_object(config[name])
            for name in ("tied_to", "quantization_config")
            if isinstance(config.get(name), dict)
        }
        return cls(**{**config, **objects})


def _convert_word_counts(
    word_counts: ArrayLike | None, vocabulary_size: int
) -> NDArray[np.float64] | None:
    """Validate the counts. As an array, Keras does not traverse them at every save and load."""
    if word_counts is None:
        return None
    counts = np.asarray(word_counts, np.float64)
    if counts.shape != (vocabulary_size,) or not (np.isfinite(counts) & (counts >= 0)).all():
        raise ValueError(
            f"word_counts must hold a finite count of at least 0 for each of the {vocabulary_size} "
            f"words, but has shape {counts.shape} and minimum {counts.min(initial=0)}."
        )
    return counts
