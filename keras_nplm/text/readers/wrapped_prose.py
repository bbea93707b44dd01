"""Reads prose that is wrapped at a fixed width, with blank lines between paragraphs."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

# These thresholds are conservative, not tuned: joining separate passages is the worse error.
_MIN_WIDTH, _MAX_WIDTH = 30, 132
# A line is full if it and the next word reach this fraction of the width. `fmt` leaves slack.
_MIN_FILL_FRACTION = 0.85
_MIN_FULL_LINE_FRACTION = 0.8
# The width is this quantile of the line lengths, since a URL cannot be wrapped.
_WIDTH_QUANTILE = 0.95
# Bounds the first word, which is the whole line in a script without spaces.
_FIRST_WORD = re.compile(r"\s*(\S{1,20})")
_SENTENCE_END = re.compile(r"""[.!?…:。！？।؟]["'”’»“)\]_*]{0,3}$""")


def is_wrapped_prose(sample_lines: Sequence[str]) -> bool:
    """Return whether the first lines of a file are paragraphs that are wrapped at one width.

    That holds if lines inside a paragraph are full and mostly end inside a sentence, while
    paragraphs mostly end with one.
    """
    groups = itertools.groupby(map(str.rstrip, sample_lines), key=bool)
    paragraphs = [list(lines) for has_text, lines in groups if has_text]
    line_pairs = [pair for lines in paragraphs for pair in itertools.pairwise(lines)]
    if len(paragraphs) < 2 or not line_pairs:
        return False
    lengths = sorted(len(line) for lines in paragraphs for line in lines)
    width = lengths[int(_WIDTH_QUANTILE * len(lengths))]
    if not _MIN_WIDTH <= width <= _MAX_WIDTH:
        return False
    full_line_count = sum(
        len(line) + 1 + len(word[1]) >= _MIN_FILL_FRACTION * width
        for line, next_line in line_pairs
        if (word := _FIRST_WORD.match(next_line))
    )
    return (
        full_line_count >= _MIN_FULL_LINE_FRACTION * len(line_pairs)
        and not _mostly_end_sentences([line for line, _ in line_pairs])
        and _mostly_end_sentences([lines[-1] for lines in paragraphs if len(lines) > 1])
    )


def read_wrapped_prose(lines: Iterable[str]) -> Iterator[str]:
    """Yield chunks in which each paragraph is one line."""
    for has_text, paragraph in itertools.groupby(map(str.strip, lines), key=bool):
        if has_text:
            separator = ""
            for line in paragraph:
                yield separator + line
                # A hyphen after a letter means that the line was broken inside a compound.
                separator = "" if line.endswith("-") and line[-2:-1].isalpha() else " "
            yield "\n"


def _mostly_end_sentences(lines: Sequence[str]) -> bool:
    return 2 * sum(bool(_SENTENCE_END.search(line)) for line in lines) >= len(lines)
