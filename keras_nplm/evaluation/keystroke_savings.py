"""Keystroke savings of a simulated user who selects a word as soon as it is suggested."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from keras_nplm.evaluation.calibration import Calibration
from keras_nplm.evaluation.words import WORD_PATTERN, normalize_text
from keras_nplm.runtime.contract import TEXT_LENGTH, VISIBLE_ROW_COUNT
from keras_nplm.runtime.keyboard import Keyboard
from keras_nplm.utils.limits import MAX_WORD_LENGTH

# Calibration counts every keystroke, also those that a suggestion saves, which doubles the time.
# This many give a standard error of about 0.005.
MAX_CALIBRATION_KEYSTROKES = 20_000


def measure_keystroke_savings(
    suggest: Callable[[str], Sequence[str]],
    lines: Iterable[str],
    learn: Callable[[str], object] | None = None,
) -> dict[str, float]:
    """Simulate typing each line into an empty field, with three suggestions before each letter.

    Selecting a suggestion costs one keystroke, and enters the word and the following space.

    Args:
        suggest: Maps the text before the cursor to the suggested words, best first.
        lines: The text to type.
        learn: Called with each line after it has been scored.

    Returns:
        Percentages: `keystroke_savings`; `exact_case_savings`, for which the case must also
        match; and `top1` and `top3`, the words that were suggested before their first letter.

    >>> measure_keystroke_savings(lambda text: ["hello"], ["hello"])["keystroke_savings"]
    80.0
    """
    totals: Counter[str] = Counter()
    for line in map(normalize_text, lines):
        line = line.strip()
        totals["characters"] += len(line)
        for match in WORD_PATTERN.finditer(line):
            totals.update(simulate_word(suggest, line, *match.span()))
        if learn:
            learn(line)
    if not totals["words"]:
        raise ValueError("The text has no words to type. Pass lines that contain letters.")
    return {
        "keystroke_savings": 100 * totals["saved"] / totals["characters"],
        "exact_case_savings": 100 * totals["saved_with_exact_case"] / totals["characters"],
        "top1": 100 * totals["top1"] / totals["words"],
        "top3": 100 * totals["top3"] / totals["words"],
    }


def evaluate_keyboard(
    keyboard: Keyboard,
    lines: Iterable[str],
    learn: bool = False,
    calibration: Calibration | None = None,
) -> dict[str, float]:
    """Return the keystroke savings of `keyboard`, and the calibration of its first suggestion.

    Args:
        keyboard: The keyboard.
        lines: The text to type. Calibration uses its first `MAX_CALIBRATION_KEYSTROKES` letters.
        learn: Whether the keyboard learns each line after it has been scored.
        calibration: Receives the counts, for a reliability diagram.
    """
    calibration = calibration or Calibration()
    suggest = functools.lru_cache(MAX_CALIBRATION_KEYSTROKES)(keyboard.suggest)

    def finish_line(line: str) -> None:
        for match in WORD_PATTERN.finditer(line):
            if calibration.counts.sum() >= MAX_CALIBRATION_KEYSTROKES:
                break
            for cursor in range(*match.span())[:MAX_WORD_LENGTH]:
                for first in suggest(_get_visible_text(line, cursor))[:1]:
                    is_correct = _fold_case(normalize_text(first.word)) == _fold_case(match[0])
                    calibration.add_suggestion(first.confidence, is_correct)
        if learn:
            keyboard.learn(line)
            suggest.cache_clear()

    savings = measure_keystroke_savings(
        lambda text: [suggestion.word for suggestion in suggest(text)], lines, finish_line
    )
    return savings | calibration.compute_metrics()


def _get_visible_text(line: str, cursor: int) -> str:
    """Return what a keyboard reads before `cursor`, so that a long line takes linear time."""
    return line[max(0, cursor - TEXT_LENGTH) : cursor]


def simulate_word(
    suggest: Callable[[str], Sequence[str]], line: str, start: int, end: int
) -> dict[str, int]:
    """Return the increments of the totals for the word `line[start:end]`."""
    word, outcome = line[start:end], {"words": 1}
    folded_word = _fold_case(word)
    for cursor in range(start, end):
        text = _get_visible_text(line, cursor)
        suggestions = [
            normalize_text(suggestion) for suggestion in suggest(text)[:VISIBLE_ROW_COUNT]
        ]
        saved = end - cursor - 1 + (line[end : end + 1] == " ")
        folded_suggestions = [_fold_case(suggestion) for suggestion in suggestions]
        if "saved" not in outcome and folded_word in folded_suggestions:
            outcome["saved"] = saved
            if cursor == start:
                outcome |= {"top3": 1, "top1": folded_suggestions[0] == folded_word}
        if word in suggestions:
            return outcome | {"saved_with_exact_case": saved}
    return outcome


def _fold_case(word: str) -> str:
    return word.replace("İ", "i").replace("ı", "i").lower()
