"""Serializes a `ModelT` so that equal tables and vectors are stored once.

The converter gives each of several thousand tensors its own shape, options and empty buffer,
and repeats a branch for each signature that contains it.
"""

import copy
from collections import Counter
from collections.abc import Hashable
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from keras_nplm.exporting import flatbuffer

# The schema declares this alignment for buffers, but its generated Python code ignores it.
_BUFFER_ALIGNMENT = 16
_OFFSET_SIZE = 4


class _DeduplicatingBuilder(flatbuffers.Builder):
    def __init__(self) -> None:
        super().__init__()
        self.offsets: dict[Hashable, int] = {}

    def copy(self) -> "_DeduplicatingBuilder":
        builder = copy.copy(self)
        builder.Bytes, builder.vtables = self.Bytes.copy(), self.vtables.copy()
        builder.offsets = self.offsets.copy()
        return builder

    def create_table_vector(self, tables: list[Any]) -> int:
        offsets = tuple(table.Pack(self) for table in tables)
        if offsets not in self.offsets:
            self.StartVector(_OFFSET_SIZE, len(offsets), _OFFSET_SIZE)
            for offset in reversed(offsets):
                self.PrependUOffsetTRelative(offset)
            self.offsets[offsets] = self.EndVector()
        return self.offsets[offsets]

    def CreateNumpyVector(self, x: Any) -> int:  # noqa: N802
        if (key := compute_content_key(x)) not in self.offsets:
            if x.dtype == np.uint8:
                self.Prep(_BUFFER_ALIGNMENT, x.nbytes)
            self.offsets[key] = super().CreateNumpyVector(x)
        return self.offsets[key]


class _SharedTable:
    """A proxy for a table of the schema, which reuses the offset of an equal table."""

    def __init__(self, table: Any) -> None:
        self._table = table
        self.key = compute_content_key(table)

    def Pack(self, builder: _DeduplicatingBuilder) -> int:  # noqa: N802
        if self.key not in builder.offsets:
            builder.offsets[self.key] = self._table.Pack(builder)
        return builder.offsets[self.key]


class _Subgraph:
    """A subgraph without a name, which reuses an equal vector of tensors."""

    def __init__(self, subgraph: Any, tensors: list[Any], operators: list[Any]) -> None:
        self.tensors, self.operators = tensors, operators
        self.inputs = np.array(subgraph.inputs, np.int32)
        self.outputs = np.array(subgraph.outputs, np.int32)

    def Pack(self, builder: _DeduplicatingBuilder) -> int:  # noqa: N802
        tensors, operators = map(builder.create_table_vector, (self.tensors, self.operators))
        inputs, outputs = map(builder.CreateNumpyVector, (self.inputs, self.outputs))
        schema.SubGraphStart(builder)
        schema.SubGraphAddTensors(builder, tensors)
        schema.SubGraphAddInputs(builder, inputs)
        schema.SubGraphAddOutputs(builder, outputs)
        schema.SubGraphAddOperators(builder, operators)
        return schema.SubGraphEnd(builder)


def compute_content_key(value: Any) -> Hashable:
    """Return a key that is equal for tables and vectors with equal content."""
    if isinstance(value, _SharedTable):
        return value.key
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.tobytes()
    if isinstance(value, list):
        return tuple(map(compute_content_key, value))
    if hasattr(value, "Pack"):
        return type(value), *map(compute_content_key, vars(value).values())
    return value


def _has_only_zeros(options: Any) -> bool:
    """Return whether `options` can be omitted. The runtime zero-initializes missing ones."""
    return all(np.isscalar(value) and not value for value in vars(options).values())


def deduplicate_buffers(model: Any) -> None:
    """Give equal constants of `model` one buffer, and all other tensors the empty buffer 0."""
    first_indices: dict[Hashable, int] = {None: 0}
    new_indices = [
        first_indices.setdefault(compute_content_key(buffer.data), index)
        for index, buffer in enumerate(model.buffers)
    ]
    for subgraph in model.subgraphs:
        for tensor in subgraph.tensors:
            tensor.buffer = new_indices[tensor.buffer]


class ModelSerializer:
    """Packs the subgraphs and buffers of a `ModelT` once, for files that differ in metadata."""

    def __init__(self, model: Any) -> None:
        self._model, self._builder = _share_tables(model), _DeduplicatingBuilder()
        for table in self._model.subgraphs + self._model.buffers:
            table.Pack(self._builder)

    def serialize(self, **metadata: bytes) -> bytes:
        """Return the bytes of a `.tflite` file, with the additional entries `metadata`."""
        model, builder = copy.copy(self._model), self._builder.copy()
        model.buffers = list(model.buffers)
        for name, data in metadata.items():
            flatbuffer.set_metadata(model, name, data)
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def _share_tables(model: Any) -> Any:
    """Return a copy of `model` without unused buffers, in which equal tables pack only once."""
    deduplicate_buffers(model)
    buffer_indices = {0: 0}
    # An operator with opcode 0, the field's default, is four bytes smaller.
    opcode_counts = Counter(op.opcodeIndex for graph in model.subgraphs for op in graph.operators)
    opcode_order = [index for index, _ in opcode_counts.most_common()]

    def renumber_buffer(table: Any) -> Any:
        table = copy.copy(table)
        table.buffer = buffer_indices.setdefault(table.buffer, len(buffer_indices))
        return table

    def share_operator(operator: Any) -> _SharedTable:
        operator = copy.copy(operator)
        operator.opcodeIndex = opcode_order.index(operator.opcodeIndex)
        options = operator.builtinOptions
        if options is None or _has_only_zeros(options):
            operator.builtinOptions, operator.builtinOptionsType = None, 0
        else:
            operator.builtinOptions = _SharedTable(options)
        return _SharedTable(operator)

    def share_subgraph(subgraph: Any) -> _SharedTable:
        tensors = [_SharedTable(renumber_buffer(tensor)) for tensor in subgraph.tensors]
        operators = list(map(share_operator, subgraph.operators))
        return _SharedTable(_Subgraph(subgraph, tensors, operators))

    packed = copy.copy(model)
    packed.subgraphs = list(map(share_subgraph, model.subgraphs))
    packed.operatorCodes = [model.operatorCodes[index] for index in opcode_order]
    packed.metadata = list(map(renumber_buffer, model.metadata))
    packed.buffers = [_SharedTable(model.buffers[index]) for index in buffer_indices]
    return packed
