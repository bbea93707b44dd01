"""Renumbers tensors so that subgraphs have equal operators, which serialization stores once.

Several signatures parse the text and search for words with the same operators, but the converter
numbers each subgraph's tensors separately. Subgraphs that are almost equal also get one vector of
tensors, of which each uses a part. Any numbering computes the same result.
"""

import copy
from collections import defaultdict
from collections.abc import Hashable, Iterator
from operator import eq
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from keras_nplm.exporting.packing import compute_content_key

type _Numbering = dict[int, int]  # The new index of each tensor.
type _OperatorIndex = dict[Hashable, list[list[int]]]  # Operators' tensor indices, by their label.

_OMITTED_TENSOR = -1
# In bytes: an operator with two inputs, and an element of the vector of tensors.
_OPERATOR_SIZE, _TENSOR_ENTRY_SIZE = 28, 4
# Subgraphs that match this much of the largest have one vector of tensors. It selects those that
# inline the same signature, which match over 90%, and no other, which match under 60%.
_MIN_MERGED_FRACTION = 0.8


def renumber_tensors(model: Any) -> None:
    """Number the tensors of each subgraph of a `ModelT` as in the largest one, in place."""
    reference = max(model.subgraphs, key=lambda subgraph: len(subgraph.operators))
    # Numbered by first use, so that a subgraph that shares only the first steps has few gaps.
    reference_numbering = _complete_numbering(reference, {})
    reference_operators: _OperatorIndex = defaultdict(list)
    for label, indices in _label_operators(reference):
        reference_operators[label].append([reference_numbering[index] for index in indices])

    numberings, merged_indices = [], []
    merged_tensors: dict[int, Any] = {}
    for index, subgraph in enumerate(model.subgraphs):
        numbering = _match_operators(subgraph, reference_operators)
        if len(numbering) >= _MIN_MERGED_FRACTION * len(reference_numbering):
            numberings.append(
                _merge_tensors(subgraph, numbering, merged_tensors, len(reference_numbering))
            )
            merged_indices.append(index)
        else:
            numberings.append(_complete_numbering(subgraph, numbering))
    model.subgraphs = list(map(_apply_numbering, model.subgraphs, numberings))
    for index in merged_indices:
        model.subgraphs[index].tensors = _fill_gaps(merged_tensors)
    for signature in model.signatureDefs:
        numbering = numberings[signature.subgraphIndex]
        signature.inputs, signature.outputs = (
            [schema.TensorMapT(entry.name, numbering[entry.tensorIndex]) for entry in entries]
            for entries in (signature.inputs, signature.outputs)
        )


def _list_tensor_indices(operator: Any) -> list[int]:
    intermediates = () if operator.intermediates is None else operator.intermediates
    indices = map(int, (*operator.inputs, *intermediates, *operator.outputs))
    return [index for index in indices if index != _OMITTED_TENSOR]


def _label_operators(subgraph: Any) -> Iterator[tuple[Hashable, list[int]]]:
    """Yield each operator's tensor indices, with a label that does not depend on them."""
    tensors = [(t.type, t.buffer, np.asarray(t.shape).tobytes()) for t in subgraph.tensors]
    for operator in subgraph.operators:
        indices = _list_tensor_indices(operator)
        yield (operator.opcodeIndex, *(tensors[index] for index in indices)), indices


def _match_operators(subgraph: Any, reference_operators: _OperatorIndex) -> _Numbering:
    """Give each operator the indices of the reference operator that shares most of its inputs."""
    numbering: _Numbering = {}
    used_indices: set[int] = set()
    shared_operator_ends = []  # The greatest new index of each operator that is fully shared.
    for label, indices in _label_operators(subgraph):
        candidates = [c for c in reference_operators.get(label, ()) if c[-1] not in used_indices]
        if not candidates:
            continue
        known = [numbering.get(index) for index in indices]
        best = max(candidates, key=lambda candidate: sum(map(eq, candidate, known)))
        for index, new_index in zip(indices, best, strict=True):
            if index not in numbering and new_index not in used_indices:
                numbering[index] = new_index
                used_indices.add(new_index)
        if [numbering.get(index) for index in indices] == best:
            shared_operator_ends.append(max(best))

    # An index beyond the subgraph's own tensor count leaves gaps, which take bytes too.
    ends = np.sort([-1, *shared_operator_ends])
    gap_counts = np.maximum(ends + 1 - len(subgraph.tensors), 0)
    savings = _OPERATOR_SIZE * np.arange(len(ends)) - _TENSOR_ENTRY_SIZE * gap_counts
    max_index = ends[savings.argmax()]
    return {index: new_index for index, new_index in numbering.items() if new_index <= max_index}


def _list_used_tensors(subgraph: Any) -> list[int]:
    operator_indices = (i for op in subgraph.operators for i in _list_tensor_indices(op))
    return list(dict.fromkeys(map(int, (*operator_indices, *subgraph.inputs, *subgraph.outputs))))


def _complete_numbering(subgraph: Any, numbering: _Numbering) -> _Numbering:
    """Add the other tensors that `subgraph` uses, at the lowest free indices."""
    indices = _list_used_tensors(subgraph)
    remaining_indices = [index for index in indices if index not in numbering]
    free_indices = sorted(set(range(len(indices))) - set(numbering.values()))
    return numbering | dict(zip(remaining_indices, free_indices, strict=False))


def _merge_tensors(
    subgraph: Any, numbering: _Numbering, tensors: dict[int, Any], reserved_count: int
) -> _Numbering:
    """Add the tensors of `subgraph` to `tensors`, and return their indices there.

    A tensor keeps its index in `numbering` unless a different tensor has it. Any other follows the
    first `reserved_count` indices.
    """
    result, next_index = {}, max(reserved_count, max(tensors, default=0) + 1)
    for index in _list_used_tensors(subgraph):
        tensor, new_index = subgraph.tensors[index], numbering.get(index)
        if new_index is None or not _are_equal(tensors.get(new_index, tensor), tensor):
            new_index, next_index = next_index, next_index + 1
        tensors[new_index], result[index] = tensor, new_index
    return result


def _are_equal(first: Any, second: Any) -> bool:
    return first is second or compute_content_key(first) == compute_content_key(second)


def _fill_gaps(tensors: dict[int, Any]) -> list[Any]:
    unused_tensor = schema.TensorT(shape=np.zeros(0, np.int32))
    return [tensors.get(index, unused_tensor) for index in range(max(tensors, default=-1) + 1)]


def _apply_numbering(subgraph: Any, numbering: _Numbering) -> Any:
    """Return a renumbered copy, since several subgraphs may hold the same operator objects."""

    def renumber_table(table: Any) -> Any:
        table = copy.copy(table)
        for name in ("inputs", "outputs", "intermediates"):
            if (indices := getattr(table, name, None)) is not None:
                new_indices = [i if i == _OMITTED_TENSOR else numbering[i] for i in indices]
                setattr(table, name, np.array(new_indices, np.int32))
        return table

    result = renumber_table(subgraph)
    result.operators = list(map(renumber_table, subgraph.operators))
    result.tensors = _fill_gaps({new: subgraph.tensors[old] for old, new in numbering.items()})
    return result
