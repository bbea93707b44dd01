"""Fine-tunes a network on a domain's text, and on text sampled from its own earlier weights."""

import functools
from collections.abc import Sequence

import keras
import numpy as np

from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.resizing import Weight
from keras_nplm.text.windows import TokenIds
from keras_nplm.training.batches import Batch
from keras_nplm.training.driver import fit_batches
from keras_nplm.training.finetuning.distillation_model import BatchPart, DistillationModel
from keras_nplm.training.finetuning.domain_text import DomainText
from keras_nplm.training.finetuning.teachers import Teacher, build_teacher
from keras_nplm.training.finetuning.weighted_rows import WeightedRows
from keras_nplm.training.optimization import build_row_adam

# These values were chosen by keystroke savings on validation text, against time.
_LEARNING_RATE = 0.004
# Large, so that Adam does not scale up the tiny gradients of words that are already well predicted.
_EPSILON = 3e-4
_MAX_DOMAIN_ROW_COUNT = 256
_MAX_DOMAIN_ROW_WEIGHT = 4
_TEACHER_ROW_COUNT_RANGE = (192, 512)  # It grows with the domain's row count.
_MAX_EPOCHS = 8
_ROW_BUDGET = 130_000  # By default, a run has as many epochs as fit this many rows of the domain.
_MIN_STEP_COUNT = 64  # Doubled in a later fine-tuning, which must tell two domains apart.
_TEACHER_EPOCHS = 2.5  # Sampling a token costs about as much as training on it once.
_MAX_SAMPLED_TOKEN_COUNT = 200_000
# For the contexts of earlier fine-tunings. The weight is relative to that of general text. It is
# highest for a short text, whose few examples would otherwise spread to every similar context.
_EARLIER_DOMAIN_ROW_COUNT, _EARLIER_DOMAIN_WEIGHT_RANGE = 96, (1.0, 0.5)
_MIN_PARENT_TOKEN_COUNT = 8_000
_MIN_XLA_STEP_COUNT = 300  # For `en`, compiling takes 3.7 s and saves 12 ms or more in each step.


def train_with_distillation(
    bundle: ModelBundle,
    text: DomainText,
    context_ids: TokenIds,
    *,
    parent_weights: list[Weight],
    general_weights: list[Weight] | None,
    domain_weight: float,
    epochs: int | None,
    seed: int,
    verbose: bool,
    callbacks: Sequence[keras.callbacks.Callback],
) -> int:
    """Train `bundle.network` in place, and return the number of epochs that ran.

    Args:
        bundle: The network and its vocabulary, both extended with the new words.
        text: The domain's text, with at least one position.
        context_ids: The id that stands for each id in a context.
        parent_weights: The weights before the vocabulary was extended.
        general_weights: The weights before the first fine-tuning, if this is a later one.
        domain_weight: The weight of the domain's text in the loss.
        epochs: The number of passes over `text`. `None` derives it from the text's length.
        seed: Determines the sampled text and the batches.
        verbose: Whether to write progress to standard error.
        callbacks: Keras callbacks.
    """
    rows = WeightedRows(
        context_ids[text.ids],
        text.positions,
        bundle.context_size,
        bundle.across_lines,
        _MAX_DOMAIN_ROW_WEIGHT,
        targets=text.ids,
        seed=seed,
    )
    epochs = epochs or max(1, min(_MAX_EPOCHS, round(_ROW_BUDGET / len(rows))))
    min_step_count = _MIN_STEP_COUNT * (1 if general_weights is None else 2)
    row_count = max(1, min(_MAX_DOMAIN_ROW_COUNT, epochs * len(rows) // min_step_count))
    steps_per_epoch = -(-len(rows) // row_count)
    step_count = epochs * steps_per_epoch

    parts = [BatchPart(row_count, domain_weight / float(rows.weights.mean()))]
    batch_fraction = row_count / _MAX_DOMAIN_ROW_COUNT
    teacher_row_count = round(np.interp(batch_fraction, [0, 1], _TEACHER_ROW_COUNT_RANGE))
    token_count = round(step_count * teacher_row_count / _TEACHER_EPOCHS)
    token_count = min(token_count, _MAX_SAMPLED_TOKEN_COUNT)

    def add_part(teacher: Teacher | None, row_count: int, weight: float) -> None:
        if teacher:
            parts.append(BatchPart(row_count, weight / float(teacher.rows.weights.mean()), teacher))

    sample_teacher = functools.partial(build_teacher, bundle, context_ids, seed=seed)
    teacher = sample_teacher(general_weights or parent_weights, token_count)
    add_part(teacher, teacher_row_count, 1 - domain_weight)
    if general_weights is not None:
        token_count = max(_MIN_PARENT_TOKEN_COUNT, token_count // 3)
        teacher = sample_teacher(parent_weights, token_count, general_weights=general_weights)
        weight = float(np.interp(batch_fraction, [0, 1], _EARLIER_DOMAIN_WEIGHT_RANGE))
        add_part(teacher, _EARLIER_DOMAIN_ROW_COUNT, weight * (1 - domain_weight))
    sources = [(text, rows)]
    sources += [(DomainText(t.ids, t.rows.positions, None), t.rows) for *_, t in parts if t]

    def get_batch(step: int) -> Batch:
        contexts, labels, generator = [], [], np.random.default_rng([seed, step])
        for part, (source, source_rows) in zip(parts, sources, strict=True):
            indices = source_rows.select_rows(step, part.row_count)
            targets = source.draw_targets(source_rows.positions[indices], generator)
            contexts.append(source_rows.get_contexts(indices))
            labels.append(np.column_stack([targets, source_rows.weights[indices], indices]))
        return np.concatenate(contexts), np.concatenate(labels, dtype=np.int32)

    expected_counts = np.zeros(len(bundle.vocabulary))
    for part, (source, source_rows) in zip(parts, sources, strict=True):
        counts = np.bincount(source.ids[source_rows.positions], minlength=len(expected_counts))
        expected_counts += part.row_count * counts / len(source_rows)
    model = DistillationModel(bundle.network, parts, expected_counts)
    model.compile(
        build_row_adam(_LEARNING_RATE, step_count, epsilon=_EPSILON),
        jit_compile=keras.backend.backend() != "torch",
    )
    model.optimizer.build(model.trainable_variables)  # Otherwise TensorFlow traces the step twice.
    fit_batches(
        model,
        get_batch,
        epochs,
        steps_per_epoch,
        verbose=verbose,
        callbacks=callbacks,
        min_xla_step_count=_MIN_XLA_STEP_COUNT,
    )
    return -(-int(model.optimizer.iterations.numpy()) // steps_per_epoch)
