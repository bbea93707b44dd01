"""Adds a signature that is another one with some constant inputs, at almost no cost in bytes."""

import copy
from collections.abc import Collection, Mapping
from typing import Any

from numpy.typing import NDArray

from keras_nplm.exporting import flatbuffer
from keras_nplm.exporting.flatbuffer import OperatorType, TensorType


def add_derived_signature(
    model: Any,
    name: str,
    source_name: str,
    tensor_names: Collection[str],
    constants: Mapping[str, NDArray[Any]],
    private_suffix: str,
) -> None:
    """Copy the subgraph of a signature. Serialization stores the equal operators once.

    Args:
        model: A `ModelT`, which is changed in place.
        name: The new signature's name.
        source_name: The signature to copy.
        tensor_names: The inputs and outputs of the source that the new signature keeps.
        constants: The value of each other input that an operator reads.
        private_suffix: An output of the source whose name ends with it is removed from the source,
            and replaces the output without that suffix in the new signature.
    """
    [source] = (s for s in model.signatureDefs if s.signatureKey == source_name.encode())
    subgraph = copy.copy(model.subgraphs[source.subgraphIndex])
    subgraph.tensors, subgraph.operators = list(subgraph.tensors), list(subgraph.operators)
    for entry in source.inputs:
        if (value := constants.get(entry.name.decode())) is not None:
            _set_constant(model, subgraph, entry.tensorIndex, value)

    signature = copy.copy(source)
    signature.signatureKey, signature.subgraphIndex = name.encode(), len(model.subgraphs)
    signature.inputs, signature.outputs = (
        [entry for entry in entries if entry.name.decode() in tensor_names]
        for entries in (source.inputs, source.outputs)
    )
    signature.outputs = list(map(copy.copy, signature.outputs))
    outputs = {entry.name.decode(): entry for entry in source.outputs}
    for entry in signature.outputs:
        if private_output := outputs.pop(entry.name.decode() + private_suffix, None):
            entry.tensorIndex = private_output.tensorIndex
    source.outputs = list(outputs.values())
    model.subgraphs[source.subgraphIndex].outputs = [entry.tensorIndex for entry in source.outputs]
    subgraph.inputs = [entry.tensorIndex for entry in signature.inputs]
    subgraph.outputs = [entry.tensorIndex for entry in signature.outputs]
    model.subgraphs.append(subgraph)
    model.signatureDefs.append(signature)


def _set_constant(model: Any, subgraph: Any, tensor_index: int, value: NDArray[Any]) -> None:
    tensor = subgraph.tensors[tensor_index] = copy.copy(subgraph.tensors[tensor_index])
    if value.any():
        tensor.buffer = flatbuffer.add_buffer(model, value.tobytes())
        return
    # An empty user dictionary would take 128 KB as a buffer.
    inputs = [
        flatbuffer.add_constant(model, subgraph, value.shape, TensorType.INT32),
        flatbuffer.add_constant(model, subgraph, 0, tensor.type),
    ]
    opcode_index = flatbuffer.require_opcode(model, OperatorType.FILL)
    subgraph.operators.insert(0, flatbuffer.create_operator(opcode_index, inputs, tensor_index))
