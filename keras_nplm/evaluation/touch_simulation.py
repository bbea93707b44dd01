"""Word error rate after autocorrection, for a simulated user whose touches miss keys."""

import copy
import functools
import itertools
import math
import random
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from keras_nplm.evaluation.words import WORD_PATTERN, normalize_text
from keras_nplm.runtime.contract import TEXT_LENGTH
from keras_nplm.runtime.keyboard import Keyboard
from keras_nplm.runtime.layouts import Layout, Point, load_layout, select_default_layout
from keras_nplm.utils.paths import PathLike

# The standard deviations of a touch around its key's center, in key widths and row heights.
# "high" follows Fowler et al. (CHI 2015), and "low" a published fit to recorded touches.
NOISE_LEVELS = {"low": (0.25, 0.17), "high": (0.32, 0.20)}
# Part of the metric's definition: the probability of each kind of edit, at each letter.
_EDIT_PROBABILITY = 0.004
_DELETION, _DUPLICATION, _TRANSPOSITION = range(3)
# What is typed for a character that has neither a key nor a canonical decomposition.
_SUBSTITUTES = {"'": "", "ß": "ss", "æ": "ae", "œ": "oe", "Œ": "Oe"}
_SAMPLED_LINE_COUNT = 100  # Enough to identify the script, for a model without a language.


class TouchSimulator:
    """Types words on a layout of unit-sized keys. The same arguments give the same touches."""

    def __init__(self, layout: Layout | PathLike, noise_level: str, seed: int) -> None:
        if noise_level not in NOISE_LEVELS:
            raise ValueError(
                f"noise_level must be one of {', '.join(NOISE_LEVELS)}, but is {noise_level!r}."
            )
        self._centers = {key.lower(): center for key, center in load_layout(layout).items()}
        self._deviation_x, self._deviation_y = NOISE_LEVELS[noise_level]
        self._random = random.Random(seed)

    def type_word(self, word: str) -> tuple[str, list[Point]] | None:
        """Return the typed letters and a point for each, or None if the layout lacks a letter."""
        letters = "".join(map(self._convert_to_keys, word))
        if any(letter not in self._centers for letter in letters.lower()):
            return None
        touches = [self._touch_key(letter) for letter in self._edit_letters(letters)]
        return "".join(letter for letter, _ in touches), [point for _, point in touches]

    def _convert_to_keys(self, character: str) -> str:
        """Return what is typed for `character`. One without a key loses its diacritics."""
        if character.lower() in self._centers:
            return character
        parts = unicodedata.normalize("NFD", _SUBSTITUTES.get(character, character))
        return "".join(part for part in parts if unicodedata.combining(part) == 0)

    def _edit_letters(self, letters: str) -> str:
        """Delete, duplicate and transpose random letters, without deleting the whole word."""
        result = ""
        for letter in letters:
            edit = int(self._random.random() / _EDIT_PROBABILITY)
            if edit == _DUPLICATION:
                result += letter + letter.lower()
            elif edit == _TRANSPOSITION:
                result = result[:-1] + letter + result[-1:]
            elif edit != _DELETION:
                result += letter
        return result or letters

    def _touch_key(self, letter: str) -> tuple[str, Point]:
        """Sample points around the key of `letter` until one is inside a key, and type that key."""
        center_x, center_y = self._centers[letter.lower()]
        while True:
            x = self._random.gauss(center_x, self._deviation_x)
            y = self._random.gauss(center_y, self._deviation_y)
            distances = {
                key: math.hypot(x - key_x, y - key_y)
                for key, (key_x, key_y) in self._centers.items()
                if max(abs(x - key_x), abs(y - key_y)) <= 0.5
            }
            if distances:  # Several keys contain the point only if a layout's keys overlap.
                key = min(distances, key=distances.__getitem__)
                return (key.upper() if letter.isupper() else key), (x, y)


def measure_word_errors(
    commit_word: Callable[[str, str, Sequence[Point]], str],
    lines: Iterable[str],
    simulator: TouchSimulator,
    learn: Callable[[str], object] | None = None,
) -> dict[str, float]:
    """Type each line into an empty field, and count the wrong words, ignoring case.

    Each committed word, right or wrong, becomes context. Text between words, and a word that the
    layout cannot type, is entered exactly and is not counted.

    Args:
        commit_word: Maps the text before a word, the typed letters and their touch points to what
            a space commits instead of those letters.
        lines: The text to type.
        simulator: Generates the touches.
        learn: Called with each line as it was committed, with its errors.

    Returns:
        Percentages: `uncorrected_error_rate`, of words as they were typed; `word_error_rate`, of
        words as they were committed; and `false_correction_rate`, the correctly typed words that
        were changed.
    """
    outcomes = count_word_outcomes(commit_word, lines, simulator, learn)
    word_count = outcomes.total()
    correctly_typed_count = outcomes[False, False] + outcomes[False, True]
    if not correctly_typed_count:
        raise ValueError(
            f"The layout can type {word_count} words of the text, and none was typed correctly. "
            "Pass more text, or a layout that has its letters."
        )
    return {
        "uncorrected_error_rate": 100 * (word_count - correctly_typed_count) / word_count,
        "word_error_rate": 100 * (outcomes[False, True] + outcomes[True, True]) / word_count,
        "false_correction_rate": 100 * outcomes[False, True] / correctly_typed_count,
    }


def count_word_outcomes(
    commit_word: Callable[[str, str, Sequence[Point]], str],
    lines: Iterable[str],
    simulator: TouchSimulator,
    learn: Callable[[str], object] | None = None,
) -> Counter[tuple[bool, bool]]:
    """Count the words of `measure_word_errors` by (typed wrongly, committed wrongly)."""
    outcomes: Counter[tuple[bool, bool]] = Counter()
    for line in lines:
        line, context, position = normalize_text(line).strip(), "", 0
        committed_parts = []
        for match in WORD_PATTERN.finditer(line):
            if not (touches := simulator.type_word(match[0])):
                continue
            typed, points = touches
            # A keyboard reads only `TEXT_LENGTH` code points, so a long line takes linear time.
            context = (context + line[position : match.start()])[-TEXT_LENGTH:]
            committed = normalize_text(commit_word(context, typed, points))
            committed_parts += [line[position : match.start()], committed]
            context, position = context + committed, match.end()
            expected = match[0].lower()
            outcomes[typed.lower() != expected, committed.lower() != expected] += 1
        if learn:
            learn("".join(committed_parts) + line[position:])
    return outcomes


def commit_typed_word(
    keyboard: Keyboard, use_touch_points: bool, context: str, typed: str, points: Sequence[Point]
) -> str:
    """Return what a space commits on `keyboard` instead of the letters `typed` after `context`."""
    text = context + typed
    correction = keyboard.get_autocorrection(text, points if use_touch_points else None)
    return correction.apply(text)[len(context) :].removesuffix(" ") if correction else typed


def evaluate_autocorrection(
    keyboard: Keyboard,
    lines: Iterable[str],
    *,
    layout: Layout | PathLike | None = None,
    noise_level: str = "high",
    use_touch_points: bool = True,
    seed: int = 0,
    learn: bool = False,
) -> dict[str, float]:
    """Return the rates of `measure_word_errors` for `keyboard`.

    Args:
        keyboard: Its file must have the signature `suggest_with_touches`.
        lines: The text to type.
        layout: The keys that are touched, as for `Keyboard`. By default it is `keyboard.layout`,
            or else the usual layout of the keyboard's language.
        noise_level: `"low"` or `"high"`, the spread of the touches around a key's center.
        use_touch_points: Whether the keyboard receives the touch points, or only the letters.
        seed: The same seed gives the same touches.
        learn: Whether `keyboard` learns each committed line, errors included. Otherwise it is not
            modified.
    """
    if layout is None:
        lines = iter(lines)
        first_lines = list(itertools.islice(lines, _SAMPLED_LINE_COUNT))
        words = WORD_PATTERN.findall(" ".join(first_lines))
        layout = keyboard.layout or select_default_layout(keyboard.language, words)
        lines = itertools.chain(first_lines, lines)
    keyboard = copy.copy(keyboard)
    keyboard.layout = layout = load_layout(layout)
    commit_word = functools.partial(commit_typed_word, keyboard, use_touch_points)
    simulator = TouchSimulator(layout, noise_level, seed)
    return measure_word_errors(commit_word, lines, simulator, keyboard.learn if learn else None)
