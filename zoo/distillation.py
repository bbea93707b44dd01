"""Continues a network's training on a teacher's predictions, mixed with its own corpora."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
from teacher import Teacher
from teacher_targets import TokenIds, sample_teacher_targets
from train import write_training_files
from training_text import read_lines, read_training_lines, select_messages, standardize_english

from keras_nplm import LanguageModel, RowAdam

# The targets of a teacher's row in one step. They share the cost of the hidden layers.
_TARGETS_PER_ROW = 4
_WARMUP_FRACTION = 0.02


def distill_teacher(
    model: LanguageModel, preset: dict[str, Any], data_directory: Path, shard_directory: Path
) -> None:
    """Train `model` in place with the `distillation` settings of `preset`."""
    settings = preset["distillation"]
    teacher = Teacher(settings["teacher"])
    examples = read_lines(data_directory / settings["example_corpus"] / "train.txt")

    def select_lines(corpus: str, count: int) -> list[str]:
        lines = read_training_lines(data_directory, corpus, preset["held_out_corpora"])
        return select_messages(list(map(standardize_english, lines)), examples, count)

    shards = itertools.chain.from_iterable(
        teacher.load_shards(select_lines(corpus, count), shard_directory)
        for corpus, count in settings["line_counts"].items()
    )
    sample_count = _TARGETS_PER_ROW * settings["epochs"]
    teacher_rows = sample_teacher_targets(model, teacher, shards, sample_count)
    with tempfile.TemporaryDirectory() as temporary_directory:
        paths = write_training_files(preset, data_directory, Path(temporary_directory))
        text_rows = model.vocabulary.windows(paths, model.network.input.shape[1])
    initial_weights, fraction = model.network.get_weights(), settings["update_fraction"]
    fit_network(model.network, teacher_rows, text_rows, settings)
    pairs = zip(initial_weights, model.network.get_weights(), strict=True)
    model.network.set_weights([old + fraction * (new - old) for old, new in pairs])


def fit_network(
    network: keras.Model,
    teacher_rows: tuple[TokenIds, TokenIds],
    text_rows: tuple[TokenIds, TokenIds],
    settings: dict[str, Any],
) -> None:
    """Train on batches of both kinds of `(contexts, targets)`. Each epoch has fresh draws."""
    teacher_count, text_count = settings["teacher_rows_per_batch"], settings["text_rows_per_batch"]
    steps_per_epoch = len(teacher_rows[0]) // teacher_count

    def generate_batches() -> Iterator[tuple[TokenIds, TokenIds]]:
        generator = np.random.default_rng(0)
        text_order = generator.permutation(len(text_rows[0]))
        steps = itertools.count()
        # Keras reads ahead of the last step.
        for targets in itertools.cycle(np.hsplit(teacher_rows[1], settings["epochs"])):
            order = generator.permutation(len(targets))[: steps_per_epoch * teacher_count]
            for rows in order.reshape(steps_per_epoch, -1):
                start = next(steps) * text_count
                text = text_order.take(range(start, start + text_count), mode="wrap")
                yield (
                    np.concatenate([teacher_rows[0][rows], text_rows[0][text]]),
                    np.concatenate([targets[rows].ravel(), text_rows[1][text]]),
                )

    softmax = network.get_layer("softmax")
    repeated_rows = np.repeat(np.arange(teacher_count, dtype=np.int32), _TARGETS_PER_ROW)
    rows = np.r_[repeated_rows, teacher_count + np.arange(text_count, dtype=np.int32)]
    take_rows = keras.layers.Lambda(lambda x: keras.ops.take(x, rows, axis=0), lambda shape: shape)
    trainer = type(network)(network.input, softmax(take_rows(softmax.input)))

    step_count = steps_per_epoch * settings["epochs"]
    warmup_steps = round(_WARMUP_FRACTION * step_count)
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0,
        step_count - warmup_steps,
        warmup_target=settings["learning_rate"],
        warmup_steps=warmup_steps,
    )
    optimizer = RowAdam(schedule, weight_decay=settings["weight_decay"])
    optimizer.exclude_from_weight_decay(var_names=["bias", "scale"])
    trainer.compile(optimizer)
    trainer.fit(
        generate_batches(),
        epochs=settings["epochs"],
        steps_per_epoch=steps_per_epoch,
        shuffle=False,
        verbose=2,
    )
