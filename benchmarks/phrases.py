"""How much text phrase completion enters, how often it is right, and how long a call takes.

The user asks for a phrase before each word, and accepts it when all of it is right, case included.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

from common import print_table

from keras_nplm import Keyboard
from keras_nplm.evaluation.words import WORD_PATTERN, normalize_text


def measure_phrases(keyboard: Keyboard, lines: list[str], min_confidence: float) -> Counter[str]:
    """Return totals over `lines`. A keystroke is timed beside each call, for comparison."""
    totals: Counter[str] = Counter()
    for line in lines:
        totals["characters"] += len(line)
        word_ends, cursor = {match.end() for match in WORD_PATTERN.finditer(line)}, 0
        for match in WORD_PATTERN.finditer(line):
            if match.start() < cursor:
                continue
            start_time = time.perf_counter_ns()
            phrase = keyboard.complete_phrase(line[: match.start()], min_confidence)
            middle_time = time.perf_counter_ns()
            keyboard.suggest(line[: match.start() + 1])
            totals["phrase_time"] += middle_time - start_time
            totals["keystroke_time"] += time.perf_counter_ns() - middle_time
            if phrase:
                start = match.start() - phrase.replace
                end = start + len(phrase.word)
                totals["shown"] += 1
                if line[start:end] == phrase.word and end in word_ends:
                    totals.update(right=1, entered=end - match.start())
                    cursor = end
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a preset or a .tflite file")
    parser.add_argument("text", type=Path, help="a file with one message per line")
    parser.add_argument("--min-confidence", type=float, nargs="+", default=[0.5])
    options = parser.parse_args()
    keyboard = Keyboard(options.model)
    lines = normalize_text(options.text.read_text("utf-8")).splitlines()
    rows = []
    for min_confidence in options.min_confidence:
        totals = measure_phrases(keyboard, lines, min_confidence)
        ratios = (
            100 * totals["right"] / max(1, totals["shown"]),
            100 * totals["entered"] / totals["characters"],
            totals["phrase_time"] / totals["keystroke_time"],
        )
        rows.append([str(min_confidence), *(f"{ratio:.1f}" for ratio in ratios)])
    print_table(["min_confidence", "Right, %", "Characters entered, %", "Time, keystrokes"], rows)


if __name__ == "__main__":
    main()
