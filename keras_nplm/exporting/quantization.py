"""Stores a flatbuffer's large constants in 8 or 4 bits, each once.

TensorFlow's own `Optimize.DEFAULT` stores a tied matrix twice, rounds lookup tables too, and
writes per-row scales, which TensorFlow Lite before 2.17 cannot run.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from keras_nplm.exporting import flatbuffer
from keras_nplm.exporting.flatbuffer import OperatorType, TensorType
from keras_nplm.models.int4 import find_int4_scale

# The uses that accept a quantized matrix, as (operator type, input index).
_MATMUL_WEIGHTS = (OperatorType.FULLY_CONNECTED, 1)
_GATHER_TABLE = (OperatorType.GATHER, 0)
# In elements. Smaller constants save little, for additional operators.
_MIN_INTEGER_TABLE_SIZE = 160
_MIN_MATRIX_SIZE = 4096
# A row scale costs 4 bytes and a multiplication in each call. Hidden layers are below this
# limit, and word tables above it.
_MAX_ROW_SCALES = 2048
# Bounds a bias divided by the scale of its row, if that row is all zeros.
_MIN_ROW_SCALE = 1e-6
_MAX_INT8_LEVEL = 127
_NARROW_TYPES: dict[int, Any] = {TensorType.UINT8: np.uint8, TensorType.INT16: np.int16}
# The operator versions that introduced these types, from TensorFlow Lite's `op_version.cc`.
_OPERATOR_VERSIONS = {
    TensorType.INT8: {
        OperatorType.FULLY_CONNECTED: 9,
        OperatorType.GATHER: 2,
        OperatorType.DEQUANTIZE: 2,
    },
    TensorType.INT4: {
        OperatorType.FULLY_CONNECTED: 12,
        OperatorType.GATHER: 7,
        OperatorType.DEQUANTIZE: 6,
    },
}


class _TensorUse(NamedTuple):
    role: tuple[int, int]
    subgraph: Any
    operator: Any
    tensor: Any


def quantize_constants(model: Any, int4: bool) -> None:
    """Quantize the matrices of `model` in place, and store small integers in 8 or 16 bits.

    A float32 matrix is quantized if its only uses are as the weights of `FULLY_CONNECTED`, which
    then quantizes its other operand at run time, and as the table of `GATHER`.

    Args:
        model: A `ModelT` in which equal constants share a buffer.
        int4: Whether a matrix that `find_int4_scale` accepts takes 4 bits instead of 8.
    """
    uses_by_buffer = defaultdict(list)
    for subgraph in model.subgraphs:
        for operator in subgraph.operators:
            operator_type = model.operatorCodes[operator.opcodeIndex].builtinCode
            for input_index, tensor_index in enumerate(operator.inputs):
                if tensor_index >= 0 and (tensor := subgraph.tensors[tensor_index]).buffer:
                    use = _TensorUse((operator_type, input_index), subgraph, operator, tensor)
                    uses_by_buffer[tensor.buffer].append(use)

    for buffer_index, uses in uses_by_buffer.items():
        values = flatbuffer.read_constant(model, uses[0].tensor)
        if values is None or len({(use.tensor.type, *use.tensor.shape) for use in uses}) > 1:
            continue
        buffer = model.buffers[buffer_index]
        is_matrix = values.ndim == 2 and values.dtype == np.float32
        if is_matrix and {use.role for use in uses} <= {_MATMUL_WEIGHTS, _GATHER_TABLE}:
            if values.size >= _MIN_MATRIX_SIZE:
                buffer.data = _quantize_matrix(model, values, uses, int4)
        # XNNPACK delegates a matrix product only if its weights and bias are constants.
        elif values.size >= _MIN_INTEGER_TABLE_SIZE and all(
            use.role[0] != OperatorType.FULLY_CONNECTED for use in uses
        ):
            for tensor_type, dtype in _NARROW_TYPES.items():
                limits = np.iinfo(dtype)
                if np.array_equal(values, np.rint(np.clip(values, limits.min, limits.max))):
                    buffer.data = values.astype(dtype).ravel().view(np.uint8)
                    _insert_casts(model, uses, tensor_type)
                    break


def _quantize_matrix(
    model: Any, matrix: NDArray[Any], uses: list[_TensorUse], int4: bool
) -> NDArray[np.uint8]:
    """Rewrite `uses` for a matrix with a single scale, and return the matrix's new bytes."""
    scale = find_int4_scale(matrix)
    tensor_type = TensorType.INT4 if scale and int4 else TensorType.INT8
    if scale is None:
        peak = max(float(np.abs(matrix).max()), 1e-12)
        scale = peak / _MAX_INT8_LEVEL
        if len(matrix) <= _MAX_ROW_SCALES and all(_accepts_row_scales(model, use) for use in uses):
            row_scales = np.maximum(np.abs(matrix).max(axis=1) / peak, _MIN_ROW_SCALE)
            matrix = matrix / row_scales[:, None]
            for use in uses:
                _multiply_by_row_scales(model, use, row_scales)

    quantization = schema.QuantizationParametersT()
    quantization.scale = np.array([scale], np.float32)
    quantization.zeroPoint = np.zeros(1, np.int64)
    versions = _OPERATOR_VERSIONS[tensor_type]
    for role, subgraph, operator, tensor in uses:
        tensor.type, tensor.quantization = tensor_type, quantization
        operator.opcodeIndex = flatbuffer.require_opcode(model, role[0], versions[role[0]])
        if role == _MATMUL_WEIGHTS:
            operator.builtinOptions.asymmetricQuantizeInputs = True
        else:
            dequantize = OperatorType.DEQUANTIZE
            opcode_index = flatbuffer.require_opcode(model, dequantize, versions[dequantize])
            _, rows = flatbuffer.append_operator(subgraph, operator, opcode_index)
            rows.type, rows.quantization = tensor_type, quantization
    data = np.rint(matrix / scale).astype(np.int8).view(np.uint8).ravel()
    return data[::2] & 15 | data[1::2] << 4 if tensor_type == TensorType.INT4 else data


def _accepts_row_scales(model: Any, use: _TensorUse) -> bool:
    """Return whether `use` is a matrix product whose bias is constant or absent."""
    return use.role == _MATMUL_WEIGHTS and _read_bias(model, use) is not None


def _read_bias(model: Any, use: _TensorUse) -> NDArray[Any] | None:
    if (bias_index := use.operator.inputs[2]) < 0:
        return np.zeros(1, np.float32)
    return flatbuffer.read_constant(model, use.subgraph.tensors[bias_index])


def _multiply_by_row_scales(model: Any, use: _TensorUse, row_scales: NDArray[Any]) -> None:
    """Rewrite `f(Wx + b)` as `f(((W / s)x + b / s) * s)`, in which each row has its full range."""
    _, subgraph, product, _ = use
    if product.inputs[2] >= 0:
        bias = _read_bias(model, use) / row_scales
        bias_index = flatbuffer.add_constant(model, subgraph, bias, TensorType.FLOAT32)
        product.inputs = np.array([*product.inputs[:2], bias_index], np.int32)
    multiplication, _ = flatbuffer.append_operator(
        subgraph,
        product,
        flatbuffer.require_opcode(model, OperatorType.MUL),
        flatbuffer.add_constant(model, subgraph, row_scales, TensorType.FLOAT32),
    )
    options = multiplication.builtinOptions = schema.MulOptionsT()
    multiplication.builtinOptionsType = schema.BuiltinOptions.MulOptions
    options.fusedActivationFunction = product.builtinOptions.fusedActivationFunction
    product.builtinOptions.fusedActivationFunction = schema.ActivationFunctionType.NONE


def _insert_casts(model: Any, uses: list[_TensorUse], stored_type: int) -> None:
    """Widen a constant at run time. The converter would fold a cast that is in the graph."""
    opcode_index = flatbuffer.require_opcode(model, OperatorType.CAST)
    for subgraph, tensor in dict.fromkeys((use.subgraph, use.tensor) for use in uses):
        source_index = flatbuffer.add_tensor(subgraph, tensor.shape, stored_type, tensor.buffer)
        tensor.buffer = 0
        output_index = subgraph.tensors.index(tensor)
        cast = flatbuffer.create_operator(opcode_index, [source_index], output_index)
        subgraph.operators.insert(0, cast)
