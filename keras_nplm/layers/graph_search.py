"""Searches of a functional graph, for two things that Keras loses: ties and masks."""

import keras

from keras_nplm.layers.keras_internals import get_mask, get_producer, list_layers


def find_upstream_copy(tensor: keras.KerasTensor, layer: keras.Layer) -> keras.Layer | None:
    """Return the layer that `tensor` depends on which has the class and the name of `layer`."""
    pending, visited_ids = [tensor], {id(tensor)}
    while pending:
        operation, inputs = get_producer(pending.pop())
        for candidate in list_layers(operation) if isinstance(operation, keras.Layer) else []:
            if type(candidate) is type(layer) and candidate.name == layer.name:
                return candidate
        pending += [x for x in inputs if id(x) not in visited_ids]
        visited_ids.update(map(id, inputs))
    return None


def find_sequence_mask(sequence: keras.KerasTensor) -> keras.KerasTensor | None:
    """Return the `(batch, steps)` padding mask of a `(batch, steps, n)` tensor, if it has one.

    In Keras 3.16 a recurrent layer drops the mask of its input, so the search continues below it.
    """
    steps = sequence.shape[1]
    while len(sequence.shape) == 3 and sequence.shape[1] == steps:
        if (mask := get_mask(sequence)) is not None:
            return mask
        operation, inputs = get_producer(sequence)
        if not inputs:
            break
        if isinstance(operation, keras.Layer):
            layers = list_layers(operation)
            masks_zero = any(getattr(layer, "mask_zero", False) for layer in layers)
            if masks_zero and inputs[0].shape[1:] == (steps,):
                return keras.ops.not_equal(inputs[0], 0)
            is_recurrent = any(isinstance(layer, keras.layers.RNN) for layer in layers)
            if not (is_recurrent or operation.supports_masking):
                break
        sequence = inputs[0]
    return None
