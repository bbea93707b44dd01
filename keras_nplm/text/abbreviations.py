"""Learns from a corpus the words after which a dot ends no sentence."""

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from keras_nplm.text.rules import NUMBER_TOKEN
from keras_nplm.text.spelling import is_capitalized
from keras_nplm.text.tokenizer import Tokenizer, Tokens

# Chosen by reading the results on corpora in six languages, and on chat in lowercase.
_MIN_EVIDENCE_COUNT = 2
_MIN_DOT_FRACTION = 0.3  # Of the word's occurrences. English writes "vs" both ways.
_STRICT_DOT_FRACTION = 0.9  # The same, for a long word or for evidence from informal lines.
_MIN_INSIDE_LINE_FRACTION = 0.2  # Of its dots. "etc." ends many lines.
_MIN_CONTINUATION_FRACTION = 0.3  # Of the dots before a word that is not a name.
_MIN_TITLE_FRACTION = 0.6  # Of a title's dots inside a line: those before no sentence start.
_MAX_LENGTH, _MAX_SHORT_LENGTH = 6, 4
_MAX_COUNT = 256  # Each costs a comparison a keystroke.


class _Follower(Enum):
    """What the token after a dot shows."""

    NO_EVIDENCE = auto()  # A line end or most punctuation.
    CONTINUATION = auto()  # A word in lowercase, a comma or a number.
    INFORMAL = auto()  # The same in a line that starts in lowercase, as its sentences may too.
    SENTENCE_START = auto()  # A capital on a word that usually has none.
    NAME = auto()  # A word that is usually capitalized.


def find_abbreviations(
    corpus: Tokens, tokenizer: Tokenizer, spellings: Mapping[str, str], counts: Mapping[str, int]
) -> list[str]:
    """Return the abbreviations, and `NUMBER_TOKEN` if a dot marks ordinals, most frequent first.

    Args:
        corpus: The text.
        tokenizer: The one that split it.
        spellings: The usual spelling of each word that may be stored, by its lookup key.
        counts: The count of each token in `corpus`, by its lookup key.
    """
    followers = _count_followers(corpus, tokenizer, spellings)
    keys = [
        key
        for key, row in followers.items()
        if key in spellings and _is_abbreviation(spellings[key], counts[key], row)
    ]
    keys.sort(key=lambda key: -followers[key].total())
    return [spellings[key] for key in keys[:_MAX_COUNT]]


def find_names_after_abbreviations(corpus: Tokens, tokenizer: Tokenizer) -> set[str]:
    """Return the capitalized tokens that follow one of `tokenizer.abbreviations` and its dot."""
    keys, dots = set(map(tokenizer.get_key, tokenizer.abbreviations)), _find_dots(corpus)
    is_abbreviation = np.array([tokenizer.get_key(token) in keys for token in corpus.spellings])
    followers = np.unique(corpus.indices[dots[is_abbreviation[corpus.indices[dots - 1]]] + 1])
    return set(filter(is_capitalized, (corpus.spellings[index] for index in followers)))


def _find_dots(corpus: Tokens) -> NDArray[np.intp]:
    dot_index = corpus.spellings.index(".") if "." in corpus.spellings else -1
    return np.flatnonzero(corpus.indices[1:-1] == dot_index) + 1


def _count_followers(
    corpus: Tokens, tokenizer: Tokenizer, spellings: Mapping[str, str]
) -> dict[str, Counter[_Follower]]:
    """Count what follows a dot, by the lookup key of the token before it."""
    indices, get_key = corpus.indices, functools.cache(tokenizer.get_key)
    dots = _find_dots(corpus)
    line_starts = np.append(0, np.flatnonzero(indices == 0) + 1)
    first_tokens = indices[line_starts[np.searchsorted(line_starts, dots, "right") - 1]]
    is_informal = np.array([token[0].islower() for token in corpus.spellings])[first_tokens]
    shape = (len(corpus.spellings), len(corpus.spellings), 2)
    cases = np.ravel_multi_index((indices[dots - 1], indices[dots + 1], is_informal), shape)
    cases, case_counts = np.unique(cases, return_counts=True)

    followers: defaultdict[str, Counter[_Follower]] = defaultdict(Counter)
    rows = np.column_stack([*np.unravel_index(cases, shape), case_counts]).tolist()
    for index, next_index, in_informal_line, count in rows:
        token, follower = corpus.spellings[next_index], _Follower.NO_EVIDENCE
        if token[0].islower() or token in (",", NUMBER_TOKEN):
            follower = _Follower.INFORMAL if in_informal_line else _Follower.CONTINUATION
        elif is_capitalized(token):
            # "I" is always capitalized, and starts many sentences.
            is_name = is_capitalized(spellings.get(get_key(token), token))
            is_name &= token.partition("'")[0] != "I"
            follower = _Follower.NAME if is_name else _Follower.SENTENCE_START
        followers[get_key(corpus.spellings[index])][follower] += count
    return followers


def _is_abbreviation(word: str, count: int, followers: Counter[_Follower]) -> bool:
    dot_count, is_short = followers.total(), len(word) <= _MAX_SHORT_LENGTH
    inside_count = dot_count - followers[_Follower.NO_EVIDENCE]
    is_dotted = word.isalpha() and len(word) <= _MAX_LENGTH
    is_word_like = word.islower() and not is_short  # As "hammer" is, which ends some sentences.
    is_dotted &= dot_count >= count * (_STRICT_DOT_FRACTION if is_word_like else _MIN_DOT_FRACTION)
    is_number = word == NUMBER_TOKEN
    if not (is_number or is_dotted) or inside_count < _MIN_INSIDE_LINE_FRACTION * dot_count:
        return False
    evidence_count = followers[_Follower.CONTINUATION]
    if is_short and dot_count >= _STRICT_DOT_FRACTION * count:
        evidence_count += followers[_Follower.INFORMAL]
    if is_number or (is_short and is_capitalized(word)):
        # A name follows a title or an ordinal. After any other word, it may start a sentence.
        evidence_count += followers[_Follower.NAME]
        return evidence_count >= max(_MIN_EVIDENCE_COUNT, _MIN_TITLE_FRACTION * inside_count)
    min_count = _MIN_CONTINUATION_FRACTION * (inside_count - followers[_Follower.NAME])
    return evidence_count >= max(_MIN_EVIDENCE_COUNT, min_count)
