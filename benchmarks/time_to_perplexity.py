"""Measures the seconds from start-up to a validation perplexity of 160 on the Penn Treebank."""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import create_argument_parser, print_table, read_pretokenized_corpus
from cpp_nplm import run_cpp_training

TARGET_PERPLEXITY = 160


def time_keras_nplm(corpus: Path) -> tuple[float, float]:
    """Return the seconds and the validation perplexity of the `quick` recipe."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        command = [sys.executable, "-m", "keras_nplm", "train", str(corpus / "train.txt")]
        command += [
            "--valid",
            str(corpus / "valid.txt"),
            "-o",
            f"{temporary_directory}/model.keras",
        ]
        command += ["--pretokenized", "--public-corpus", "--recipe", "quick", "--json"]
        start = time.perf_counter()
        card = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        return time.perf_counter() - start, card["validation_perplexity"]


def time_cpp_nplm(program: Path, corpus: Path) -> tuple[float, float]:
    """Return the seconds and the perplexity of moses-smt/nplm, after at most 20 epochs.

    It is given token ids, so its time excludes tokenization.
    """
    vocabulary, train_ids, valid_ids = read_pretokenized_corpus(corpus)
    log = run_cpp_training(
        program, len(vocabulary), 250, 20, train_file=train_ids, validation_file=valid_ids
    )
    for seconds, line in log:
        if match := re.match(r"\s+perplexity:\s+(\S+)", line):
            result = seconds, float(match[1])
            if result[1] <= TARGET_PERPLEXITY:
                break
    return result


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--nplm", type=Path, help="trainNeuralNetwork of moses-smt/nplm")
    arguments = parser.parse_args()

    def measure_trainers() -> Iterator[tuple[str, float, float]]:
        yield "`nplm train --recipe quick`", *time_keras_nplm(arguments.corpus)
        if arguments.nplm:
            yield "moses-smt/nplm", *time_cpp_nplm(arguments.nplm, arguments.corpus)

    rows = (
        (name, f"{seconds:.1f}", f"{perplexity:.1f}")
        for name, seconds, perplexity in measure_trainers()
    )
    print_table(["Trainer", "Seconds", "Validation perplexity"], rows)


if __name__ == "__main__":
    main()
