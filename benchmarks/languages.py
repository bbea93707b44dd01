"""What typing several languages at once costs, against the right model alone.

Each line starts in an empty field, so nothing tells the keyboard its language.
"""

import argparse
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from common import print_table

from keras_nplm import Keyboard
from keras_nplm.evaluation.keystroke_savings import measure_keystroke_savings
from keras_nplm.evaluation.touch_simulation import evaluate_autocorrection


def measure_time_ratio(keyboard: Keyboard, parts: list[Keyboard], lines: list[str]) -> float:
    """Return the time of a keystroke on `keyboard`, over the sum of the times on its `parts`."""
    keyboards, totals = [keyboard, *parts], [0.0] * (1 + len(parts))
    for line in lines[:50]:
        for cursor, index in itertools.product(range(len(line)), range(len(keyboards))):
            start_time = time.perf_counter()
            keyboards[index].suggest(line[:cursor])
            totals[index] += time.perf_counter() - start_time
    return totals[0] / sum(totals[1:])


def generate_rows(
    models: list[str], text_paths: list[Path], line_count: int
) -> Iterator[list[str]]:
    """Yield two rows for each model's text: with that model alone, and with all of `models`."""
    mixed, parts = Keyboard(models), [Keyboard(model) for model in models]
    for part, path in zip(parts, text_paths, strict=True):
        lines = path.read_text("utf-8").splitlines()[:line_count]
        for keyboard in (part, mixed):
            savings = measure_keystroke_savings(
                lambda text, keyboard=keyboard: [row.word for row in keyboard.suggest(text)], lines
            )
            errors = evaluate_autocorrection(keyboard, lines, layout=part.info()["layout"])
            figures = (
                savings["keystroke_savings"],
                errors["word_error_rate"],
                errors["false_correction_rate"],
            )
            yield [path.parent.name, "+".join(keyboard.languages), *(f"{f:.2f}" for f in figures)]
    for keyboard in (mixed, *parts):
        keyboard.learn(lines[0])
    print(f"\nA keystroke with a memory: {measure_time_ratio(mixed, parts, lines):.2f} of the sum.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", required=True, help="presets or .tflite files")
    parser.add_argument("--texts", nargs="+", type=Path, required=True, help="one for each model")
    parser.add_argument("--lines", type=int, default=600, help="how many to type of each text")
    options = parser.parse_args()
    header = ["Text", "Models", "Keystroke savings, %", "Words wrong, %", "False corrections, %"]
    print_table(header, generate_rows(options.models, options.texts, options.lines))


if __name__ == "__main__":
    main()
