"""Reads the user's text on which an export is measured."""

from keras_nplm.evaluation.words import WORD_PATTERN
from keras_nplm.text.readers import Paths, TextSource, open_text

# About 100,000 words. It bounds the time of a measurement, whatever the size of the text.
MAX_VALIDATION_CHARACTERS = 500_000


def read_validation_lines(valid: Paths | TextSource) -> list[str]:
    """Return the first lines of `valid`, with at most `MAX_VALIDATION_CHARACTERS` in all."""
    lines, remaining_count = [], MAX_VALIDATION_CHARACTERS
    for line in open_text(valid).read_lines():
        lines.append(line[:remaining_count])
        if (remaining_count := remaining_count - len(line)) <= 0:
            break
    if not any(map(WORD_PATTERN.search, lines)):
        raise ValueError("valid has no words to type. Pass a text that contains letters.")
    return lines
