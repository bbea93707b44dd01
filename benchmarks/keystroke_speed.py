"""Microseconds per keystroke, beside an older file and a stock int8 export of the network."""

import contextlib
import io
import itertools
import re
import tempfile
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from common import create_argument_parser, print_table

from keras_nplm import Keyboard, LanguageModel
from keras_nplm.evaluation.keystroke_savings import measure_keystroke_savings
from keras_nplm.evaluation.touch_simulation import TouchSimulator, measure_word_errors
from keras_nplm.models.nplm import split_network
from keras_nplm.presets import PRESET_NAMES, resolve_model_path
from keras_nplm.runtime.interpreter import ModelRunner, encode_text
from keras_nplm.runtime.layouts import Point, select_default_layout
from keras_nplm.text.readers import open_text

TOKEN_PATTERN = re.compile(r"[\w']+|\S")
TYPED_LINE_COUNT = 200  # The lines on which AOSP was timed.
LEARNED_LINE_COUNT = 4000  # About 20,000 words of short messages.
# The cases alternate this often, so that a change in the machine's speed affects all of them.
BLOCKS_PER_ROUND = 40
ROUND_COUNT = 3


class Case(NamedTuple):
    """A row of the table: `function` is timed on each of `inputs`."""

    call_name: str
    file_name: str
    function: Callable[[Any], object]
    inputs: Sequence[Any]


class StockKeyboard:
    """A keyboard from stock Keras and LiteRT, without casing, corrections or a lexicon."""

    def __init__(self, model: LanguageModel, directory: str) -> None:
        # In alphabetical order, the words with a prefix are a slice of the logits.
        words = [word.lower() for word in model.vocabulary.words]
        order = sorted(
            filter(lambda i: words[i][0].isalpha(), range(len(words))), key=words.__getitem__
        )
        self._words = [words[i] for i in order]
        self._ids = {word: i for i, word in reversed(list(enumerate(words)))}
        trunk, softmax = split_network(model.network)
        self._context_size = trunk.input_shape[1]
        context = keras.Input((self._context_size,), batch_size=1, dtype="int32")
        network = keras.Model(context, keras.layers.Dense(len(order))(trunk(context)))
        network.layers[-1].set_weights(
            [softmax.kernel.numpy()[order].T, softmax.bias.numpy()[order]]
        )
        with contextlib.redirect_stdout(io.StringIO()):
            network.export(directory)
        converter = tf.lite.TFLiteConverter.from_saved_model(directory)
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        self._interpreter = Interpreter(model_content=converter.convert(), num_threads=1)
        self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._output = self._interpreter.get_output_details()[0]["index"]

    def suggest(self, text: str) -> list[str]:
        tokens = TOKEN_PATTERN.findall(text.lower())
        prefix = tokens.pop() if text[-1:].isalpha() or text[-1:] == "'" else ""
        ids = [0] * self._context_size + [self._ids.get(token, 1) for token in tokens]
        self._interpreter.set_tensor(self._input, np.array([ids[-self._context_size :]], np.int32))
        self._interpreter.invoke()
        start, end = bisect_left(self._words, prefix), bisect_left(self._words, prefix + "\uffff")
        logits = self._interpreter.get_tensor(self._output)[0, start:end]
        best = np.argpartition(logits, -3)[-3:] if len(logits) > 3 else np.arange(len(logits))
        return [self._words[start + i] for i in best[np.argsort(-logits[best])]]


def measure_microseconds(function: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    """Return the mean duration of `function` over `inputs`."""
    start = time.perf_counter()
    for value in inputs:
        function(value)
    return 1e6 * (time.perf_counter() - start) / len(inputs)


def list_keystroke_texts(keyboard: Keyboard, path: Path) -> list[str]:
    """Return the text before the cursor at each call that measuring keystroke savings makes."""
    texts: list[str] = []

    def record_call(text: str) -> list[str]:
        texts.append(text)
        return [suggestion.word for suggestion in keyboard.suggest(text)]

    measure_keystroke_savings(record_call, open_text(path).read_lines())
    return texts


def read_first_lines(path: Path, line_count: int) -> list[str]:
    return list(itertools.islice(open_text(path).read_lines(), line_count))


def simulate_keystrokes(keyboard: Keyboard, lines: list[str]) -> list[tuple[str, Sequence[Point]]]:
    """Return the text and the word's touch points before each word and after each letter."""
    calls = []

    def commit_word(context: str, typed: str, points: Sequence[Point]) -> str:
        calls.extend((context + typed[:end], points[:end]) for end in range(len(typed) + 1))
        correction = keyboard.get_autocorrection(context + typed, points)
        return correction.word if correction else typed

    measure_word_errors(commit_word, lines, TouchSimulator(keyboard.layout, "low", seed=0))
    return calls


def invoke_suggest_signature(runner: ModelRunner, text: np.ndarray) -> object:
    return runner.invoke("suggest", text=text)


def build_cases(
    files: dict[str, bytes], stock: StockKeyboard, corpus: Path, split: str
) -> list[Case]:
    """Return the cases of `files`, which maps "current" and maybe "baseline" to a `.tflite`."""
    personal = Keyboard(files["current"])
    personal.layout = select_default_layout(personal.language)
    personal.learn("\n".join(read_first_lines(corpus / "train.txt", LEARNED_LINE_COUNT)))
    calls = simulate_keystrokes(
        personal, read_first_lines(corpus / f"{split}.txt", TYPED_LINE_COUNT)
    )
    touches = [(text, points) for text, points in calls if points]
    texts = [text for text, _ in touches]
    contexts = [text for text, points in calls if not points and not text[-1:].strip()]
    encoded_texts = list(map(encode_text, texts))

    def suggest_with_touches(call: tuple[str, Sequence[Point]]) -> object:
        return personal.suggest(call[0], touch_points=call[1])

    keyboards = {name: Keyboard(content) for name, content in files.items()} | {"stock": stock}
    signatures = {
        name: partial(invoke_suggest_signature, ModelRunner(content, name))
        for name, content in files.items()
    }
    return [
        Case("A letter", "current, with touch points and a memory", suggest_with_touches, touches),
        *(Case("A letter", name, keyboard.suggest, texts) for name, keyboard in keyboards.items()),
        *(
            Case("No prefix", name, keyboard.suggest, contexts)
            for name, keyboard in keyboards.items()
        ),
        *(
            Case("A letter, by the `suggest` signature", name, invoke, encoded_texts)
            for name, invoke in signatures.items()
        ),
    ]


def time_cases(cases: list[Case]) -> list[np.ndarray]:
    """Return for each case the microseconds of each input, as the median of the rounds."""
    durations = [np.empty((ROUND_COUNT, len(case.inputs))) for case in cases]
    for round_index, block in itertools.product(range(ROUND_COUNT), range(BLOCKS_PER_ROUND)):
        for case, case_durations in zip(cases, durations, strict=True):
            for index in np.array_split(range(len(case.inputs)), BLOCKS_PER_ROUND)[block]:
                case_durations[round_index, index] = measure_microseconds(
                    case.function, [case.inputs[index]]
                )
    return [np.median(case_durations, axis=0) for case_durations in durations]


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("model", help="a preset, or a .keras file to export")
    parser.add_argument("--baseline", type=Path, metavar="OLD.tflite", help="a file to compare")
    parser.add_argument(
        "--split", choices=["test", "valid"], default="test", help="the file that is typed"
    )
    arguments = parser.parse_args()
    model = LanguageModel.from_preset(arguments.model)
    with tempfile.TemporaryDirectory() as directory:
        if arguments.model in PRESET_NAMES:
            path = resolve_model_path(arguments.model, ".tflite")
        else:
            model.export(path := Path(directory, "model.tflite"))
        files = {"current": path.read_bytes()}
        stock = StockKeyboard(model, str(Path(directory, "stock")))
    if arguments.baseline:
        files["baseline"] = arguments.baseline.read_bytes()

    cases = build_cases(files, stock, arguments.corpus, arguments.split)
    statistics = {
        (case.call_name, case.file_name): np.array([times.mean(), np.percentile(times, 99)])
        for case, times in zip(cases, time_cases(cases), strict=True)
    }
    header = ["Call", "File", "Mean, µs", "99th percentile, µs"]
    rows = [[*names, *(f"{value:.0f}" for value in values)] for names, values in statistics.items()]
    if arguments.baseline:
        header += ["Mean / baseline's", "99th percentile / baseline's"]
        for row, ((call_name, _), values) in zip(rows, statistics.items(), strict=True):
            row += [f"{ratio:.2f}" for ratio in values / statistics[call_name, "baseline"]]
    print_table(header, rows)


if __name__ == "__main__":
    main()
