"""Writes the engine as a SavedModel."""

from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf

from keras_nplm.engine.keyboard_engine import KeyboardEngine
from keras_nplm.exporting.fast_tracing import accelerate_tracing
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.nplm import split_network
from keras_nplm.runtime.contract import TEXT_LENGTH
from keras_nplm.runtime.layouts import Layout
from keras_nplm.utils.cleanup import create_temporary_directory
from keras_nplm.utils.paths import PathLike

_STRING_OUTPUT_DTYPES = {
    "words": tf.string,
    "scores": tf.float32,
    "replace": tf.int32,
    "flags": tf.int32,
}


def write_saved_model(
    bundle: ModelBundle, output_directory: PathLike, layout: Layout | None = None
) -> None:
    """Write the engine's signatures, `serving_default`, `probabilities` and the vocabulary.

    Args:
        bundle: A model with float32 weights.
        output_directory: The SavedModel's directory.
        layout: The key centers that correction assumes. By default, those of the language.
    """
    engine = KeyboardEngine(bundle, exact_softmax=True, layout=layout)
    with accelerate_tracing():
        signatures = engine.trace_signatures()
    signatures["serving_default"] = _trace_string_signature(signatures["suggest"])
    signatures["probabilities"] = _trace_probabilities(bundle)
    with create_temporary_directory() as temporary_directory:
        vocabulary_path = temporary_directory / "vocabulary.json"
        vocabulary_path.write_text(bundle.vocabulary.to_json(), encoding="utf-8")
        asset = tf.saved_model.Asset(str(vocabulary_path))
        save_signatures(signatures, engine.network, output_directory, vocabulary=asset)


def save_signatures(
    signatures: Mapping[str, Any], network: keras.Model, directory: PathLike, **assets: Any
) -> None:
    """Write concrete functions that read the variables of `network` as a SavedModel."""
    root: Any = tf.Module()
    root.weights = [variable.value for variable in network.variables]
    for name, asset in assets.items():
        setattr(root, name, asset)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(root, str(directory), dict(signatures), options)


def _trace_string_signature(suggest: Any) -> Any:
    """Wrap `suggest` as a function from `(batch,)` UTF-8 strings to `(batch, 8)` tensors."""

    def suggest_for_string(text: tf.Tensor) -> dict[str, tf.Tensor]:
        code_points = tf.pad(tf.strings.unicode_decode(text, "UTF-8"), [[TEXT_LENGTH, 0]])
        outputs = suggest(tf.ensure_shape(code_points[-TEXT_LENGTH:], [TEXT_LENGTH]))
        words = tf.RaggedTensor.from_tensor(outputs["words"], padding=0)
        outputs["words"] = tf.strings.unicode_encode(words, "UTF-8")
        return {name: outputs[name] for name in _STRING_OUTPUT_DTYPES}

    output_specs = {
        name: tf.TensorSpec(suggest.structured_outputs[name].shape[:1], dtype)
        for name, dtype in _STRING_OUTPUT_DTYPES.items()
    }

    @tf.function(autograph=False)
    def suggest_for_strings(text: tf.Tensor) -> dict[str, tf.Tensor]:
        return tf.map_fn(suggest_for_string, text, fn_output_signature=output_specs)

    return suggest_for_strings.get_concrete_function(tf.TensorSpec([None], tf.string, "text"))


def _trace_probabilities(bundle: ModelBundle) -> Any:
    trunk, softmax = split_network(bundle.network)

    @tf.function(autograph=False)
    def compute_probabilities(context: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"probabilities": tf.nn.softmax(softmax.logits(trunk(context, training=False)))}

    context_spec = tf.TensorSpec([None, bundle.context_size], tf.int32, "context")
    return compute_probabilities.get_concrete_function(context_spec)
