"""Lets one signature call another, which is then converted and stored only once.

The caller is traced with a placeholder operator. After conversion, the callee's operators take the
placeholder's position. They keep their tensor indices, so serialization stores them once.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

PLACEHOLDER_NAME = "PyFunc"


def create_placeholder(callee: Any) -> Callable[..., dict[str, tf.Tensor]]:
    """Return a function with the named inputs and outputs of the concrete function `callee`."""
    specs = dict(sorted(callee.structured_outputs.items()))

    def call_placeholder(**inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = tf.raw_ops.PyFunc(
            input=[inputs[name] for name in sorted(inputs)],
            token="placeholder",
            Tout=[spec.dtype for spec in specs.values()],
        )
        pairs = zip(specs.items(), outputs, strict=True)
        return {name: tf.reshape(output, spec.shape) for (name, spec), output in pairs}

    return call_placeholder


def inline_placeholders(model: Any, callee_name: str) -> None:
    """Replace the placeholder in each subgraph of a `ModelT` by the signature `callee_name`."""
    for subgraph in model.subgraphs:
        for index, operator in enumerate(subgraph.operators):
            if model.operatorCodes[operator.opcodeIndex].customCode == PLACEHOLDER_NAME.encode():
                [signature] = (
                    s for s in model.signatureDefs if s.signatureKey == callee_name.encode()
                )
                _inline_call(subgraph, index, signature, model.subgraphs[signature.subgraphIndex])
                break


def _inline_call(caller: Any, operator_index: int, signature: Any, callee: Any) -> None:
    placeholder = caller.operators[operator_index]
    tensors = list(callee.tensors)
    new_indices = {-1: -1}  # -1 is an omitted optional input.
    for index, entry in zip(placeholder.inputs, _sort_by_name(signature.inputs), strict=True):
        new_indices[index] = entry.tensorIndex
        tensors[entry.tensorIndex] = caller.tensors[index]
    for index, entry in zip(placeholder.outputs, _sort_by_name(signature.outputs), strict=True):
        new_indices[index] = entry.tensorIndex
    for index, tensor in enumerate(caller.tensors):
        if index not in new_indices:
            new_indices[index] = len(tensors)
            tensors.append(tensor)

    def renumber_tensors(table: Any) -> Any:
        table.inputs, table.outputs = (
            np.array([new_indices[index] for index in indices], np.int32)
            for indices in (table.inputs, table.outputs)
        )
        return table

    operators = [renumber_tensors(copy.copy(operator)) for operator in caller.operators]
    operators[operator_index : operator_index + 1] = callee.operators
    caller.tensors, caller.operators = tensors, operators
    renumber_tensors(caller)


def _sort_by_name(entries: list[Any]) -> list[Any]:
    return sorted(entries, key=lambda entry: entry.name)
