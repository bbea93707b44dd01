"""Measures the time and memory that `train` takes on large raw texts, up to its first steps.

Each text is the lines of train.txt, repeated and shuffled, so its vocabulary does not grow.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from common import create_argument_parser, print_table

MEASURED_STEP_COUNT = 200


def write_text(source_path: Path, output_path: Path, min_word_count: int) -> int:
    """Write whole lines until there are `min_word_count` words, and return the word count."""
    lines = source_path.read_text(encoding="utf-8").splitlines()
    line_lengths = np.array([len(line.split()) for line in lines])
    generator, word_count = np.random.default_rng(0), 0
    with output_path.open("w", encoding="utf-8") as file:
        while word_count < min_word_count:
            indices = generator.permutation(len(lines))
            cumulative_counts = word_count + line_lengths[indices].cumsum()
            indices = indices[: np.searchsorted(cumulative_counts, min_word_count) + 1]
            file.writelines(f"{lines[index]}\n" for index in indices)
            word_count += int(line_lengths[indices].sum())
    return word_count


def measure_training(path: Path, word_count: int, recipe: str) -> list[str]:
    """Return one table row. Call it in a new process, since it reports the peak memory."""
    import keras

    from keras_nplm import train
    from keras_nplm.trainer import prepare
    from keras_nplm.training.recipes import get_recipe

    step_end_times: list[float] = []

    class StepTimer(keras.callbacks.Callback):
        def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
            step_end_times.append(time.perf_counter())
            self.model.stop_training = len(step_end_times) > MEASURED_STEP_COUNT

    start_time = time.perf_counter()
    corpus = prepare(path, recipe, public_corpus=True, verbose=False)
    reading_seconds, token_count = time.perf_counter() - start_time, len(corpus.train_ids)
    corpus.save(corpus_directory := path.with_name("prepared"))
    del corpus  # `train` loads its own copy.
    settings = get_recipe(recipe, token_count)
    train(corpus_directory, settings, public_corpus=True, verbose=False, callbacks=[StepTimer()])
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit
    return [
        f"{word_count:,}",
        f"{token_count:,}",
        f"{word_count / reading_seconds:,.0f}",
        f"{step_end_times[0] - start_time:.1f}",
        f"{settings.batch_size / np.diff(step_end_times).mean():,.0f}",
        f"{peak_bytes / 1e9:.2f}",
    ]


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument(
        "--sizes", type=float, nargs="+", default=[15, 150], help="text sizes in millions of words"
    )
    parser.add_argument("--recipe", default="keyboard")
    arguments = parser.parse_args()

    def generate_rows() -> Iterator[list[str]]:
        for size in arguments.sizes:
            with (
                tempfile.TemporaryDirectory() as temporary_directory,
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor,
            ):
                path = Path(temporary_directory, "train.txt")
                word_count = write_text(arguments.corpus / "train.txt", path, round(size * 1e6))
                yield executor.submit(measure_training, path, word_count, arguments.recipe).result()

    header = ["Words", "Tokens", "Words/s to ids", "Seconds to first step", "Tokens/s", "Peak GB"]
    print_table(header, generate_rows())


if __name__ == "__main__":
    main()
