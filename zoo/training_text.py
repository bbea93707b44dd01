"""Reads a preset's corpora, without held-out lines, and adapts their spelling to messages."""

import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from language_rules import load_language_rules
from lexicons import estimate_word_probabilities
from word_sources import read_added_words, read_scowl_words

# Model-labelled: contractions whose spelling without the apostrophe is no other common word.
_CONTRACTIONS = (
    "I I'm I've you're you've you'll you'd they're they've they'll we've that's what's there's "
    "he's she's here's where's don't doesn't didn't can't couldn't won't wouldn't shouldn't "
    "isn't aren't wasn't weren't haven't hasn't hadn't ain't"
)
_WORD_PATTERN = re.compile(r"[\w']+")
# An estimate. Each opener then starts about one line in a thousand.
_OPENED_LINE_PERIOD = 50
_MESSAGE_WORD_COUNTS = range(4, 25)


def read_lines(path: Path) -> list[str]:
    """Return the non-blank lines of `path`."""
    return list(filter(None, map(str.strip, path.read_text("utf-8").splitlines())))


def read_training_lines(
    data_directory: Path, corpus: str, held_out_corpora: Sequence[str]
) -> list[str]:
    """Return the lines of `corpus` that no other of `held_out_corpora` holds out.

    A line is dropped if it equals a line of their `valid.txt` or `test.txt`, ignoring case and
    punctuation. A corpus's own split is used as it is.
    """
    lines = read_lines(data_directory / corpus / "train.txt")
    keys = _read_held_out_keys(data_directory, tuple(c for c in held_out_corpora if c != corpus))
    return [line for line in lines if _get_line_key(line) not in keys]


def standardize_english(line: str, restores_apostrophes: bool = True) -> str:
    """Return `line` with the capitals and apostrophes that chat omits from "monday" and "dont"."""
    spellings = _list_standard_spellings(restores_apostrophes)
    return _WORD_PATTERN.sub(lambda word: spellings.get(word[0], word[0]), line.replace("’", "'"))


def add_message_openers(lines: Sequence[str], language: str) -> list[str]:
    """Return `lines`, with a few of them preceded by a word such as "Ok" that starts messages.

    Example sentences lack these words, so a space would replace them with a neighboring word.
    """
    opener_words = load_language_rules(language).message_openers.split()
    openers = itertools.cycle(w.capitalize() + mark for w in opener_words for mark in ("", ","))
    inner_counts, result = Counter(re.findall(r"(?<=\w )[\w']+", "\n".join(lines))), list(lines)
    for index in range(0, len(lines), _OPENED_LINE_PERIOD):
        line, first_word = lines[index], _WORD_PATTERN.match(lines[index])
        # A name keeps its capital, so its line is left as it is.
        if first_word and inner_counts[first_word[0].lower()] > inner_counts[first_word[0]]:
            result[index] = f"{next(openers)} {line[0].lower()}{line[1:]}"
    return result


def select_messages(lines: Sequence[str], examples: Sequence[str], count: int) -> list[str]:
    """Return the `count` distinct short `lines` whose words are most typical of `examples`."""
    words = {line: _WORD_PATTERN.findall(line.lower()) for line in lines}
    counts = Counter(word for line_words in words.values() for word in line_words)
    example_counts = Counter(_WORD_PATTERN.findall(" ".join(examples).lower()))
    scale = counts.total() / example_counts.total()
    # The logarithm of a word's probability in an equal mixture, over that in `lines`.
    scores = {w: math.log((1 + scale * example_counts[w] / n) / 2) for w, n in counts.items()}

    def compute_score(line: str) -> float:
        return sum(map(scores.__getitem__, words[line])) / len(words[line])

    messages = [line for line in words if len(words[line]) in _MESSAGE_WORD_COUNTS]
    return sorted(messages, key=compute_score, reverse=True)[:count]


@functools.cache
def _list_standard_spellings(restores_apostrophes: bool) -> dict[str, str]:
    """Map each of chat's spellings to the standard one."""
    listed_words = read_scowl_words() | read_added_words("en").keys()
    spellings = {
        key: word
        for word in estimate_word_probabilities("en")
        if (key := word.lower()) != word and key not in listed_words
    }
    for word in _CONTRACTIONS.split():
        key = word.replace("'", "") if restores_apostrophes else word
        spellings |= {word.lower(): word, key.lower(): word, key.capitalize(): word.capitalize()}
    return spellings


@functools.cache
def _read_held_out_keys(data_directory: Path, corpora: tuple[str, ...]) -> set[str]:
    paths = [
        data_directory / name / f"{part}.txt" for name in corpora for part in ("valid", "test")
    ]
    return {_get_line_key(line) for path in paths for line in read_lines(path)}


def _get_line_key(line: str) -> str:
    return re.sub(r"\W", "", line.lower())
