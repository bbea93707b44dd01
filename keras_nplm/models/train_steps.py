"""Training steps for the two backends on which the stock step would visit the whole vocabulary."""

from typing import Any

import keras

from keras_nplm.layers.keras_internals import is_rematerialized, update_jax_metrics
from keras_nplm.layers.sparse_gradients import compute_sparse_gradients
from keras_nplm.layers.tensors import Tensor
from keras_nplm.layers.weight_roles import WeightRole, get_declared_role


def run_jax_step(model: keras.Model, state: Any, data: Any) -> tuple[dict[str, Tensor], Any]:
    """Run the stock JAX step, except that `RowAdam` gets sparse gradients for the word tables."""
    trainable, non_trainable, optimizer_state, metric_state = state
    x, y, sample_weight = keras.utils.unpack_x_y_sample_weight(data)

    def compute_loss(values: list[Tensor]) -> tuple[Tensor, Any]:
        return model.compute_loss_and_updates(
            values, non_trainable, metric_state, x, y, sample_weight, True, optimizer_state
        )

    gradients, (loss, y_pred, new_non_trainable, new_metric_state) = compute_sparse_gradients(
        compute_loss, model.trainable_variables, trainable, _list_word_tables(model)
    )
    trainable, new_optimizer_state = model.optimizer.stateless_apply(
        optimizer_state, gradients, trainable
    )
    logs, new_metric_state = update_jax_metrics(
        model, new_metric_state, loss, x, y, y_pred, sample_weight
    )
    return logs, (trainable, new_non_trainable, new_optimizer_state, new_metric_state)


def _list_word_tables(model: keras.Model) -> list[keras.Variable]:
    """Return the word tables, unless one may be read inside another JAX transformation."""
    tables = []
    for layer in model.layers:
        weights = [w for w in layer.weights if get_declared_role(w) is WeightRole.WORD_TABLE]
        if weights and (is_rematerialized(layer) or not hasattr(type(layer), "embeddings")):
            return []
        tables += weights
    return tables


def run_torch_step(model: keras.Model, data: Any) -> dict[str, Tensor]:
    """Run the stock PyTorch step without computing `y_pred`, which eager mode cannot prune."""
    import torch

    x, y, sample_weight = keras.utils.unpack_x_y_sample_weight(data)
    model.zero_grad()
    loss = model.compute_loss(x, y, None, sample_weight, training=True)
    loss_tracker = next(metric for metric in model.metrics if metric.name == "loss")
    loss_tracker.update_state(loss.detach(), sample_weight=len(keras.tree.flatten(x)[0]))
    model.optimizer.scale_loss(loss).backward()
    weights = model.trainable_weights
    with torch.no_grad():
        model.optimizer.apply([weight.value.grad for weight in weights], weights)
    return model.get_metrics_result()
