"""Orders subgraphs and tensors, for hosts that have no signatures and address them by position."""

from collections.abc import Mapping, Sequence
from typing import Any

# Each signature's outputs have this relative order. export/other-hosts.md lists the result.
_OUTPUT_ORDER = (
    *("words", "text", "scores", "replace", "flags", "confidences", "confidence"),
    *("log_likelihoods", "memory", "user_dictionary", "status", "version", "language"),
)


def sort_signatures(model: Any, input_names: Mapping[str, Sequence[str]], first_name: str) -> None:
    """Sort the signatures of a `ModelT` and their tensors in place.

    Args:
        model: A model with a signature whose subgraph is subgraph 0.
        input_names: The inputs of each signature. Its order is that of signatures and of inputs.
        first_name: The signature that becomes subgraph 0.
    """
    names = [first_name, *input_names]
    signatures = sorted(model.signatureDefs, key=lambda s: names.index(s.signatureKey.decode()))
    # Only signatures refer to these subgraphs, so their indices can be permuted.
    subgraphs = [model.subgraphs[signature.subgraphIndex] for signature in signatures]
    indices = sorted(signature.subgraphIndex for signature in signatures)
    for signature, subgraph, index in zip(signatures, subgraphs, indices, strict=True):
        signature.subgraphIndex, model.subgraphs[index] = index, subgraph
        input_order = input_names[signature.signatureKey.decode()]
        signature.inputs = _sort_tensors(signature.inputs, input_order)
        signature.outputs = _sort_tensors(signature.outputs, _OUTPUT_ORDER)
        subgraph.inputs = [entry.tensorIndex for entry in signature.inputs]
        subgraph.outputs = [entry.tensorIndex for entry in signature.outputs]
    model.signatureDefs = signatures


def _sort_tensors(entries: list[Any], names: Sequence[str]) -> list[Any]:
    return sorted(entries, key=lambda entry: names.index(entry.name.decode()))
