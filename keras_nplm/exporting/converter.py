"""Runs TensorFlow's converter on traced signatures, and normalizes its output."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
from ai_edge_litert import schema_py_generated as schema

# The function that `tf.lite.TFLiteConverter` calls. That class also loads the SavedModel twice
# and repacks the flatbuffer in Python, for results that nothing here uses.
from tensorflow.lite.python.convert import convert_saved_model
from tensorflow.lite.python.convert_phase import ConverterError

from keras_nplm.exporting import flatbuffer
from keras_nplm.exporting.flatbuffer import OperatorType, TensorType
from keras_nplm.exporting.inlining import PLACEHOLDER_NAME
from keras_nplm.exporting.packing import deduplicate_buffers
from keras_nplm.exporting.saved_model import save_signatures
from keras_nplm.utils.cleanup import create_temporary_directory

_CONVERSION_ERROR = "The network does not convert to TFLite's built-in operators"
_UNROLL_ADVICE = "For a recurrent layer, pass unroll=True."
# LiteRT may allocate the outputs of these operators at run time, although their shapes are fixed.
_DYNAMIC_OUTPUT_OPERATORS = (
    OperatorType.IF,
    OperatorType.WHILE,
    OperatorType.UNSORTED_SEGMENT_MAX,
    OperatorType.UNSORTED_SEGMENT_MIN,
    OperatorType.UNSORTED_SEGMENT_SUM,
)


def convert_signatures(signatures: Mapping[str, Any], network: keras.Model) -> Any:
    """Return a float32 `ModelT` with a subgraph for each of `signatures`.

    Args:
        signatures: A concrete function for each signature name.
        network: The owner of the variables that the functions read.
    """
    with create_temporary_directory() as temporary_directory:
        save_signatures(signatures, network, temporary_directory)
        try:
            model_bytes = convert_saved_model(
                saved_model_dir=str(temporary_directory),
                saved_model_version=1,
                saved_model_tags={"serve"},
                saved_model_exported_names=list(signatures),
                allow_custom_ops=True,  # They are replaced, or refused by name, below.
            )
        except ConverterError as error:
            raise ValueError(f"{_CONVERSION_ERROR}. {_UNROLL_ADVICE}") from error
    model = schema.ModelT.InitFromPackedBuf(model_bytes)
    _replace_custom_operators(model)
    _make_outputs_static(model)
    _remove_unused_fields(model)
    deduplicate_buffers(model)
    return model


def _replace_custom_operators(model: Any) -> None:
    """Rewrite each integer `Relu6`, and raise a `ValueError` for any other custom operator.

    The converter fuses a clip to [0, 6] into `Relu6`, whose built-in form takes no integers.
    The engine contains such a clip whenever one of its tables has seven elements.
    """
    opcodes = {
        index: code
        for index, code in enumerate(model.operatorCodes)
        if code.customCode not in (None, PLACEHOLDER_NAME.encode())
    }
    if names := sorted({opcode.customCode.decode() for opcode in opcodes.values()} - {"Relu6"}):
        raise ValueError(f"{_CONVERSION_ERROR}: it uses {', '.join(names)}. {_UNROLL_ADVICE}")
    for opcode in opcodes.values():
        opcode.customCode = None
        opcode.builtinCode = opcode.deprecatedBuiltinCode = OperatorType.MAXIMUM
    for subgraph in model.subgraphs:
        for operator in [op for op in subgraph.operators if op.opcodeIndex in opcodes]:
            tensor_type = subgraph.tensors[operator.inputs[0]].type
            zero, six = (flatbuffer.add_constant(model, subgraph, n, tensor_type) for n in (0, 6))
            operator.inputs, operator.customOptions = [operator.inputs[0], zero], None
            minimum = flatbuffer.require_opcode(model, OperatorType.MINIMUM)
            flatbuffer.append_operator(subgraph, operator, minimum, six)


def _make_outputs_static(model: Any) -> None:
    """Reshape each signature output that LiteRT may allocate at run time to its own shape.

    LiteRT's `CompiledModel`, which LiteRT.js uses, returns zeros for such an output.
    """
    for signature in model.signatureDefs:
        subgraph = model.subgraphs[signature.subgraphIndex]
        for operator in list(subgraph.operators):
            if model.operatorCodes[operator.opcodeIndex].builtinCode in _DYNAMIC_OUTPUT_OPERATORS:
                for position in np.flatnonzero(np.isin(operator.outputs, subgraph.outputs)):
                    shape = subgraph.tensors[operator.outputs[position]].shape
                    flatbuffer.append_operator(
                        subgraph,
                        operator,
                        flatbuffer.require_opcode(model, OperatorType.RESHAPE),
                        flatbuffer.add_constant(model, subgraph, shape, TensorType.INT32),
                        output_position=int(position),
                    )


def _remove_unused_fields(model: Any) -> None:
    """Keep only the names of the signatures' inputs and outputs, and no empty quantization."""
    signature_indices = {signature.subgraphIndex for signature in model.signatureDefs}
    for subgraph_index, subgraph in enumerate(model.subgraphs):
        is_signature = subgraph_index in signature_indices
        named_indices = {*subgraph.inputs, *subgraph.outputs} if is_signature else set()
        for index, tensor in enumerate(subgraph.tensors):
            if tensor.quantization and tensor.quantization.scale is None:
                tensor.quantization = None
            if index not in named_indices:
                tensor.name = None
