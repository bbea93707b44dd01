"""Types lines on a keyboard, and keeps the counts of each line for resampling."""

import copy
import functools
import time
from collections import Counter
from typing import NamedTuple

from keras_nplm.evaluation.keystroke_savings import simulate_word
from keras_nplm.evaluation.touch_simulation import (
    TouchSimulator,
    commit_typed_word,
    count_word_outcomes,
)
from keras_nplm.evaluation.words import WORD_PATTERN
from keras_nplm.runtime.contract import TEXT_LENGTH
from keras_nplm.runtime.keyboard import Keyboard
from keras_nplm.runtime.layouts import Layout

# Both keyboards are timed on the same texts: those at every so many characters of a line.
_CHARACTERS_PER_TIMED_CALL = 8


class Metric(NamedTuple):
    """`scale` times the ratio of two counts of `Typist.type_line`, each summed over lines."""

    label: str
    numerator: str
    denominator: str
    scale: float
    is_higher_better: bool


METRICS = {
    "keystroke_savings": Metric("Keystroke savings, %", "saved", "characters", 100, True),
    "top1": Metric("Next word first, %", "top1", "words", 100, True),
    "top3": Metric("Next word among three, %", "top3", "words", 100, True),
    "word_error_rate": Metric("Word error rate, %", "errors", "touched_words", 100, False),
    "microseconds": Metric("Time of a suggestion, µs", "nanoseconds", "calls", 1e-3, False),
}


class Typist:
    """A simulated user of `keyboard`, which is not modified.

    Two typists with the same `layout` and `seed` touch the same points for the same lines.

    Attributes:
        word_savings: The keystrokes saved so far on each word, in lowercase.
    """

    def __init__(self, keyboard: Keyboard, layout: Layout, seed: int) -> None:
        self._keyboard, touch_keyboard = keyboard, copy.copy(keyboard)
        self._simulator = TouchSimulator(layout, "high", seed)
        try:
            touch_keyboard.layout, accepts_touches = layout, True
        except ValueError:  # The file lacks `suggest_with_touches`, as those of release 0.3.0 do.
            accepts_touches = False
        self._commit_word = functools.partial(commit_typed_word, touch_keyboard, accepts_touches)
        self.word_savings: Counter[str] = Counter()
        for text in ("", "a"):  # The first call of a signature allocates its tensors.
            keyboard.suggest(text)

    def type_line(self, line: str) -> Counter[str]:
        """Return the counts that `METRICS` names for `line`, which is normalized and stripped."""
        counts = Counter(characters=len(line))
        for match in WORD_PATTERN.finditer(line):
            outcome = simulate_word(self._suggest_words, line, *match.span())
            counts.update(outcome)
            self.word_savings[match[0].lower()] += outcome.get("saved", 0)
        outcomes = count_word_outcomes(self._commit_word, [line], self._simulator)
        counts["touched_words"] = outcomes.total()
        counts["errors"] = outcomes[False, True] + outcomes[True, True]

        cursors = range(len(line), 0, -_CHARACTERS_PER_TIMED_CALL)
        start_time = time.thread_time_ns()  # Other processes affect CPU time less than wall time.
        for cursor in cursors:
            self._keyboard.suggest(line[max(0, cursor - 1 - TEXT_LENGTH) : cursor - 1])
        counts["nanoseconds"], counts["calls"] = time.thread_time_ns() - start_time, len(cursors)
        return counts

    def _suggest_words(self, text: str) -> list[str]:
        return [suggestion.word for suggestion in self._keyboard.suggest(text)]
