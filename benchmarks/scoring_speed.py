"""Measures the throughput of exact scoring, relative to the machine's matrix-product rate."""

import resource
import tempfile
import time
import timeit
from collections.abc import Iterator
from pathlib import Path

import keras
from common import (
    CONTEXT_SIZE,
    EMBEDDING_DIM,
    HIDDEN_DIM,
    create_argument_parser,
    print_table,
    read_pretokenized_corpus,
)

from keras_nplm import LanguageModel, build_model


def main() -> None:
    corpus = create_argument_parser(__doc__).parse_args().corpus
    vocabulary, _, _ = read_pretokenized_corpus(corpus)
    network = build_model(len(vocabulary), CONTEXT_SIZE, EMBEDDING_DIM, HIDDEN_DIM)
    model = LanguageModel(network, vocabulary)
    model.evaluate(corpus / "valid.txt")  # Excludes compilation from the timing.
    flops_per_token = 2 * HIDDEN_DIM * (CONTEXT_SIZE * EMBEDDING_DIM + len(vocabulary))

    matrix = keras.random.normal((2048, 2048))
    seconds = min(
        timeit.repeat(lambda: float(keras.ops.matmul(matrix, matrix)[0, 0]), number=1, repeat=20)
    )
    peak_flops = 2 * 2048**3 / seconds

    def generate_rows() -> Iterator[tuple[str, ...]]:
        for copy_count in (1, 4):
            with tempfile.NamedTemporaryFile() as file:
                for _ in range(copy_count):
                    file.write(Path(corpus, "train.txt").read_bytes())
                file.flush()
                start_time = time.perf_counter()
                token_count = model.evaluate(file.name)["tokens"]
                tokens_per_second = token_count / (time.perf_counter() - start_time)
            peak_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            yield (
                f"{token_count:,}",
                f"{tokens_per_second:,.0f}",
                f"{tokens_per_second * flops_per_token / peak_flops:.0%}",
                f"{peak_gigabytes:.2f}",
            )

    print_table(
        ["Tokens", "Tokens/s", f"Fraction of {peak_flops / 1e9:.0f} GFLOP/s", "Peak memory, GB"],
        generate_rows(),
    )


if __name__ == "__main__":
    main()
