"""Tokens per second in `model.fit` on the current backend and device, beside stock Keras.

`gpu.py` runs it once for each backend. Both models have the reference shape. Each is timed
on arrays, which Keras shuffles on one CPU core, and on a generator of batches shuffled beforehand.
"""

import itertools
from collections.abc import Iterator

import keras
import numpy as np
from common import (
    CONTEXT_SIZE,
    EMBEDDING_DIM,
    HIDDEN_DIM,
    build_windows,
    create_argument_parser,
    print_table,
    read_pretokenized_corpus,
)
from training_speed import (
    Settings,
    build_compiled_model,
    expand_vocabulary,
    measure_epoch_seconds,
    measure_token_rate,
)

from keras_nplm.text.windows import TokenIds
from keras_nplm.training.devices import describe_device, select_dtype_policy

# Stock Keras holds `batch_size * vocabulary_size` logits: 6.6 GB in float32 at 100,000 words.
COMMON_BATCH_SIZE = 16_384
LARGE_BATCH_SIZE = 131_072
STEPS_PER_EPOCH = 32


def build_stock_model(vocabulary_size: int, dtype: str) -> keras.Model:
    """Return a compiled model of `Embedding` and `Dense` layers, with the full softmax."""
    model = keras.Sequential(
        [
            keras.Input((CONTEXT_SIZE,), dtype="int32"),
            keras.layers.Embedding(vocabulary_size, EMBEDDING_DIM, dtype=dtype),
            keras.layers.Flatten(dtype=dtype),
            keras.layers.Dense(HIDDEN_DIM, "tanh", dtype=dtype),
            keras.layers.Dense(vocabulary_size, dtype=dtype),
        ]
    )
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    return model


def measure_generator_rate(model: keras.Model, ids: TokenIds, batch_size: int) -> float:
    """Return the tokens per second of `fit` on a generator of NumPy batches."""
    token_count = STEPS_PER_EPOCH * batch_size
    contexts, targets = build_windows(np.resize(ids, token_count))
    batch_indices = np.random.default_rng(0).permutation(token_count).reshape(-1, batch_size)
    batches = [(contexts[indices], targets[indices]) for indices in batch_indices]
    generator = (batch for batch in itertools.cycle(batches))
    return token_count / measure_epoch_seconds(
        model, generator, steps_per_epoch=STEPS_PER_EPOCH, shuffle=False
    )


def main() -> None:
    vocabulary, train_ids, _ = read_pretokenized_corpus(
        create_argument_parser(__doc__).parse_args().corpus
    )
    dtype = select_dtype_policy()

    def measure_rows() -> Iterator[tuple[str, ...]]:
        for factor in (1, 10):
            ids, size = expand_vocabulary(train_ids, factor), factor * len(vocabulary)
            models = [("Stock Keras", COMMON_BATCH_SIZE, build_stock_model(size, dtype))]
            for batch_size in (COMMON_BATCH_SIZE, LARGE_BATCH_SIZE):
                model = build_compiled_model(Settings(batch_size, dtype=dtype), ids, size)
                models.append(("keras_nplm", batch_size, model))
            for name, batch_size, model in models:
                rates = (
                    measure_token_rate(model, ids, batch_size, STEPS_PER_EPOCH * batch_size),
                    measure_generator_rate(model, ids, batch_size),
                )
                yield name, *(f"{number:,.0f}" for number in (size, batch_size, *rates))

    print(f"On {describe_device()}, in {dtype}.")
    header = ["Model", "Words", "Batch size", "Tokens/s on arrays", "Tokens/s on a generator"]
    print_table(header, measure_rows())


if __name__ == "__main__":
    main()
