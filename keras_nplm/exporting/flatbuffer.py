"""Edits a TFLite model in its object form, a `ModelT` of LiteRT's schema."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

OperatorType = schema.BuiltinOperator
TensorType = schema.TensorType
NUMPY_DTYPES = {TensorType.FLOAT32: np.float32, TensorType.INT32: np.int32}


def add_buffer(model: Any, data: bytes) -> int:
    """Append a buffer that holds `data` to `model`, and return its index."""
    buffer = schema.BufferT()
    buffer.data = np.frombuffer(data, np.uint8)
    model.buffers.append(buffer)
    return len(model.buffers) - 1


def add_tensor(subgraph: Any, shape: Any, tensor_type: int, buffer_index: int = 0) -> int:
    """Append a tensor to `subgraph`, and return its index. Buffer 0 is the empty buffer."""
    tensor = schema.TensorT()
    tensor.shape, tensor.type, tensor.buffer = np.array(shape, np.int32), tensor_type, buffer_index
    subgraph.tensors.append(tensor)
    return len(subgraph.tensors) - 1


def add_constant(model: Any, subgraph: Any, values: Any, tensor_type: int) -> int:
    """Append a float32 or int32 constant to `subgraph`, and return its tensor index."""
    array = np.asarray(values, NUMPY_DTYPES[tensor_type])
    return add_tensor(subgraph, array.shape, tensor_type, add_buffer(model, array.tobytes()))


def read_constant(model: Any, tensor: Any) -> NDArray[Any] | None:
    """Return the values of `tensor`, or `None` unless it is a float32 or int32 constant."""
    data = model.buffers[tensor.buffer].data
    if data is None or tensor.type not in NUMPY_DTYPES:
        return None
    return np.frombuffer(data, NUMPY_DTYPES[tensor.type]).reshape(tensor.shape)


def require_opcode(model: Any, operator_type: int, version: int = 1) -> int:
    """Return the opcode index of `operator_type`, after adding it or raising its `version`."""
    for index, opcode in enumerate(model.operatorCodes):
        if opcode.builtinCode == operator_type:
            opcode.version = max(opcode.version, version)
            return index
    opcode = schema.OperatorCodeT()
    opcode.builtinCode = opcode.deprecatedBuiltinCode = operator_type
    opcode.version = version
    model.operatorCodes.append(opcode)
    return len(model.operatorCodes) - 1


def create_operator(opcode_index: int, inputs: Sequence[int], output: int) -> Any:
    """Return an operator without options. `inputs` and `output` are tensor indices."""
    operator = schema.OperatorT()
    operator.opcodeIndex = opcode_index
    operator.inputs, operator.outputs = np.array(inputs, np.int32), np.array([output], np.int32)
    return operator


def append_operator(
    subgraph: Any, producer: Any, opcode_index: int, *operands: int, output_position: int = 0
) -> tuple[Any, Any]:
    """Apply one more operator to the output of `producer`, before its consumers read it.

    Args:
        subgraph: The subgraph that contains `producer`.
        producer: The operator whose output is processed.
        opcode_index: The new operator's opcode. Its output has the shape of its first input.
        *operands: The tensor indices of the new operator's other inputs.
        output_position: Which output of `producer` is processed.

    Returns:
        The new operator, and the new tensor between `producer` and it.
    """
    output_index = producer.outputs[output_position]
    output = subgraph.tensors[output_index]
    intermediate_index = add_tensor(subgraph, output.shape, output.type)
    producer.outputs = np.array(producer.outputs, np.int32)
    producer.outputs[output_position] = intermediate_index
    operator = create_operator(opcode_index, [intermediate_index, *operands], output_index)
    subgraph.operators.insert(subgraph.operators.index(producer) + 1, operator)
    return operator, subgraph.tensors[intermediate_index]


def read_metadata(model: Any, name: str) -> bytes:
    """Return the content of the metadata entry `name`."""
    [entry] = (entry for entry in model.metadata if entry.name == name.encode())
    return model.buffers[entry.buffer].data.tobytes()


def set_metadata(model: Any, name: str, data: bytes) -> None:
    """Add the metadata entry `name`, or replace it."""
    entry = schema.MetadataT()
    entry.name, entry.buffer = name.encode(), add_buffer(model, data)
    model.metadata = [*(other for other in model.metadata if other.name != entry.name), entry]


def replace_constants(model: Any, arrays: Mapping[bytes, NDArray[Any]]) -> None:
    """Give each constant whose bytes are a key of `arrays` that array's values and shape."""
    max_size, shapes = max(map(len, arrays), default=0), {}
    for index, buffer in enumerate(model.buffers):
        is_short = buffer.data is not None and len(buffer.data) <= max_size
        if is_short and (array := arrays.get(buffer.data.tobytes())) is not None:
            buffer.data, shapes[index] = array.view(np.uint8), np.array(array.shape, np.int32)
    for subgraph in model.subgraphs:
        for tensor in subgraph.tensors:
            tensor.shape = shapes.get(tensor.buffer, tensor.shape)
