"""Converts a model bundle to the bytes of a verified `.tflite` file."""

import json
from collections.abc import Iterable
from typing import Any

from keras_nplm.engine.keyboard_engine import (
    NO_TOUCH_INPUTS,
    ROW_OUTPUTS,
    SIGNATURE_INPUTS,
    WITHOUT_EMOJI_SUFFIX,
    KeyboardEngine,
)
from keras_nplm.engine.tables import defer_large_tables
from keras_nplm.exporting import flatbuffer
from keras_nplm.exporting.converter import convert_signatures
from keras_nplm.exporting.derived_signatures import add_derived_signature
from keras_nplm.exporting.fast_tracing import accelerate_tracing
from keras_nplm.exporting.flatbuffer import TensorType
from keras_nplm.exporting.inlining import create_placeholder, inline_placeholders
from keras_nplm.exporting.packing import ModelSerializer
from keras_nplm.exporting.preparation import prepare_for_tracing
from keras_nplm.exporting.quantization import quantize_constants
from keras_nplm.exporting.signature_order import sort_signatures
from keras_nplm.exporting.tensor_numbering import renumber_tensors
from keras_nplm.exporting.verification import ScoreMismatchError, list_examples, verify_scores
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.runtime.checksum import add_checksum
from keras_nplm.runtime.contract import FORMAT_VERSION, METADATA_NAME
from keras_nplm.runtime.interpreter import ModelRunner
from keras_nplm.runtime.keyboard import Keyboard
from keras_nplm.runtime.layouts import Layout

_REQUIRED_SIGNATURES = ("suggest", "info")
_PERSONAL_SIGNATURE, _TOUCH_SIGNATURE = "suggest_personal", "suggest_with_touches"
_CALLING_SIGNATURES = ("complete_phrase", "update_dictionary")  # They run `_TOUCH_SIGNATURE`.
_RUNTIME_VERSION_NAME = "min_runtime_version"
# The converter pads that entry to this many bytes.
_RUNTIME_VERSION_LENGTH = 16
# The oldest TensorFlow Lite that the tests run files on, and the first with all int4 operators.
_MIN_RUNTIME_VERSION = (2, 14, 0)
_MIN_INT4_RUNTIME_VERSION = (2, 18, 0)


def convert_to_tflite(
    bundle: ModelBundle,
    *,
    float32: bool = False,
    int4: bool = False,
    layout: Layout | None = None,
    first_signature: str = "suggest",
    signature_names: Iterable[str] | None = None,
) -> bytes:
    """Return a `.tflite` file whose scores have been compared with the network's exact ones.

    Args:
        bundle: The model. Its mixture is not exported.
        float32: Whether to keep matrices in float32, and to score every word in each call.
        int4: Whether to store in 4 bits the matrices that were trained on 15 levels.
        layout: The key centers that correction assumes. By default, those of the language.
        first_signature: The signature that becomes subgraph 0.
        signature_names: The signatures to convert besides `suggest` and `info`. By default, all.
    """
    if first_signature not in SIGNATURE_INPUTS:
        raise ValueError(
            f"first_signature must be one of {', '.join(SIGNATURE_INPUTS)}, "
            f"but is {first_signature!r}."
        )
    bundle = prepare_for_tracing(bundle)
    names = [
        first_signature,
        *_REQUIRED_SIGNATURES,
        *(SIGNATURE_INPUTS if signature_names is None else signature_names),
    ]
    engine = KeyboardEngine(bundle, float32, layout)
    try:
        return _convert_engine(engine, bundle, names, float32, int4)
    except ScoreMismatchError:
        if len(engine.head_ids) == len(bundle.vocabulary):
            raise
    # The approximation of a large vocabulary's softmax is too coarse for this network.
    return _convert_engine(KeyboardEngine(bundle, True, layout), bundle, names, float32, int4)


def _convert_engine(
    engine: KeyboardEngine, bundle: ModelBundle, names: list[str], float32: bool, int4: bool
) -> bytes:
    """Return the file with the signatures `names`, of which the first is subgraph 0."""
    with defer_large_tables() as tables, accelerate_tracing():
        signatures = _trace_signatures(engine, names)
    model = convert_signatures(signatures, engine.network)
    flatbuffer.replace_constants(model, tables)
    if not float32:
        quantize_constants(model, int4)
    inline_placeholders(model, _TOUCH_SIGNATURE)
    if _PERSONAL_SIGNATURE in names:
        tensor_names = {*SIGNATURE_INPUTS[_PERSONAL_SIGNATURE], *ROW_OUTPUTS}
        add_derived_signature(
            model,
            _PERSONAL_SIGNATURE,
            _TOUCH_SIGNATURE,
            tensor_names,
            NO_TOUCH_INPUTS,
            WITHOUT_EMOJI_SUFFIX,
        )
    sort_signatures(model, SIGNATURE_INPUTS, names[0])
    tensor_types = {tensor.type for subgraph in model.subgraphs for tensor in subgraph.tensors}
    if int4 and TensorType.INT4 not in tensor_types:
        raise ValueError(
            "int4=True (--int4) needs matrices that were trained on 15 evenly spaced values, as "
            "those of en_tiny were, but this network has none. Export it without int4."
        )
    _raise_runtime_version(model, _MIN_INT4_RUNTIME_VERSION if int4 else _MIN_RUNTIME_VERSION)

    renumber_tensors(model)
    serializer = ModelSerializer(model)
    model_bytes = add_checksum(serializer.serialize())
    texts = verify_scores(
        ModelRunner(model_bytes, "The export"), engine, bundle, is_quantized=not float32
    )
    metadata = {
        **bundle.describe(),
        "format_version": FORMAT_VERSION,
        "weights": "float32" if float32 else "int4" if int4 else "int8",
        "suggestible_words": len(engine.entries),
        "layout": engine.layout,
        "examples": list_examples(Keyboard(model_bytes), texts),
    }
    card = json.dumps(metadata, ensure_ascii=False).encode()
    return add_checksum(serializer.serialize(**{METADATA_NAME: card}))


def _trace_signatures(engine: KeyboardEngine, names: list[str]) -> dict[str, Any]:
    """Trace the search of `suggest_with_touches` once, for all the signatures that run it."""
    traced_names = (
        _TOUCH_SIGNATURE if name in (_PERSONAL_SIGNATURE, *_CALLING_SIGNATURES) else name
        for name in names
    )
    signatures: dict[str, Any] = {}
    for name in dict.fromkeys(traced_names):
        has_derived_signature = name == _TOUCH_SIGNATURE and _PERSONAL_SIGNATURE in names
        options = {"include_rows_without_emoji": True} if has_derived_signature else {}
        signatures |= engine.trace_signatures([name], **options)
    if calling_names := [name for name in _CALLING_SIGNATURES if name in names]:
        placeholder = create_placeholder(signatures[_TOUCH_SIGNATURE])
        signatures |= engine.trace_signatures(calling_names, suggest_with_touches=placeholder)
    return signatures


def _raise_runtime_version(model: Any, minimum: tuple[int, ...]) -> None:
    """Update the converter's `min_runtime_version`, which it computed before quantization."""
    stored = flatbuffer.read_metadata(model, _RUNTIME_VERSION_NAME).rstrip(b"\0").decode()
    version = max(minimum, tuple(int(part) for part in stored.split(".") if part))
    text = ".".join(map(str, version)).ljust(_RUNTIME_VERSION_LENGTH, "\0")
    flatbuffer.set_metadata(model, _RUNTIME_VERSION_NAME, text.encode())
