"""Runs `trainNeuralNetwork` of moses-smt/nplm at the reference shape."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import EMBEDDING_DIM, HIDDEN_DIM, build_windows

from keras_nplm.text.windows import TokenIds


def run_cpp_training(
    program: Path, vocabulary_size: int, batch_size: int, epochs: int, **corpora: TokenIds
) -> Iterator[tuple[float, str]]:
    """Yield each line of the program's log, with the seconds since the program started.

    `corpora` maps its file options, `train_file` and `validation_file`, to their token ids.
    """
    with tempfile.TemporaryDirectory() as temporary_directory:
        for name, ids in corpora.items():
            np.savetxt(Path(temporary_directory, name), np.column_stack(build_windows(ids)), "%d")
        options = {
            **{name: Path(temporary_directory, name) for name in corpora},
            "vocab_size": vocabulary_size,
            "input_embedding_dimension": EMBEDDING_DIM,
            "num_hidden": 0,  # Without a second layer, the output features are the hidden units.
            "output_embedding_dimension": HIDDEN_DIM,
            "num_noise_samples": 100,
            "minibatch_size": batch_size,
            "num_epochs": epochs,
        }
        command = [program, *(part for k, v in options.items() for part in (f"--{k}", str(v)))]
        start_time = time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                for line in process.stderr or ():
                    yield time.perf_counter() - start_time, line
            finally:
                process.kill()
