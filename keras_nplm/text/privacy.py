"""The privacy filter: which words a vocabulary, a lexicon or a keyboard's memory may store.

`_RULES` is the only definition of the filter. `passes_privacy_filter` evaluates it on a string,
and `keras_nplm.text.privacy_graph` evaluates it on a tensor inside an exported file.
"""

import functools
import operator
import string
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from keras_nplm.text.characters import Kind, build_character_mask, encode_code_points
from keras_nplm.text.tokenizer import Tokenizer
from keras_nplm.utils.limits import MAX_CASE_TRANSITIONS, MAX_WORD_LENGTH


class _CharacterClass(IntEnum):
    """What the filter distinguishes. The classes of a to z and A to Z follow these."""

    PADDING = 0
    MARK = 1  # Belongs to the preceding character.
    CONNECTOR = 2  # An apostrophe, a hyphen, a joiner, or one of `Tokenizer.word_characters`.
    DECLARED_DIGIT = 3  # A digit in `Tokenizer.word_characters`.
    SYMBOL = 4  # Punctuation, white space or an emoji.
    FORBIDDEN = 5
    UNCASED_LETTER = 6
    LOWERCASE_LETTER = 7
    UPPERCASE_LETTER = 8


class WordCounts(NamedTuple):
    """The inputs of the rules, as Python integers or as int32 scalar tensors."""

    length: Any  # In code points.
    letters: Any
    uppercase_letters: Any
    non_ascii_characters: Any  # Letters and marks.
    declared_digits: Any
    symbols: Any
    forbidden_characters: Any
    case_transitions: Any  # From a lowercase letter to an uppercase one.
    randomness: Any  # The sum of `PAIR_RANDOMNESS` over adjacent letters.


class _Rule(NamedTuple):
    applies_to_public_text: bool
    is_violated: Callable[[WordCounts], Any]


def _is_random(counts: WordCounts, min_uppercase: int, min_letters: int, limit: int) -> Any:
    return (
        (counts.non_ascii_characters == 0)
        & (counts.uppercase_letters >= min_uppercase)
        & (counts.letters >= min_letters)
        & (counts.randomness > limit)
    )


# A word that violates any rule fails the filter. Of the randomness limits, 20 rejected 1 of 60,000
# words of software translations in 14 languages that `PAIR_RANDOMNESS` was not fitted on, 15 is
# the lowest that accepts "LGBTQIA", and 8 rejects three quarters of random 8-letter codes.
_RULES = {
    "too long": _Rule(True, lambda c: c.length > MAX_WORD_LENGTH),
    "digit or at sign": _Rule(True, lambda c: c.forbidden_characters > 0),
    "number": _Rule(True, lambda c: (c.declared_digits > 0) & (c.letters == 0)),
    "letters with symbols": _Rule(True, lambda c: (c.symbols > 0) & (c.letters > 0)),
    "alternating case": _Rule(False, lambda c: c.case_transitions > MAX_CASE_TRANSITIONS),
    "random word": _Rule(False, lambda c: _is_random(c, 0, 6, 20)),
    "random short code": _Rule(False, lambda c: _is_random(c, 2, 6, 15)),
    "random long code": _Rule(False, lambda c: _is_random(c, 2, 8, 8)),
}

# Row x, column y: 3 + log2((1 / 26) / P(y | x)) for the letters a to z, rounded and clipped to one
# digit. P was estimated on word lists of seven Western European languages and on romanized given
# names and surnames of many countries. A repeated letter, as in "hmmm", is capped at 3.
_PAIR_DIGITS = """
33336534364221546122446855 13850976179288299146288958 19392990194498198373399978
17930865178557189346366965 45333545365231557113446564 17951257188276289243287977
18950933286363299235287967 07860973176444199352275958 25232537344231256322538764
08641558232594179556168996 16981773173375179333375957 16641655166256269843358947
03770889188737129956389968 16311525264673287721457965 54344445465221337113235765
18781574289298139154399979 49999999399999993999099999 15431646185444268333356956
26271663284445236721366967 17790873177577289233376955 33332445264231548122355565
09780988099599199459439979 07750894187574189436483989 17282794097888317991379358
06441768364333247324297936 07571875176456287675294953
"""
# Indexed by two values of `ALPHABET_INDICES`: the evidence in bits that the pair is random.
PAIR_RANDOMNESS = np.pad(np.array([[*row] for row in _PAIR_DIGITS.split()], np.int8) - 3, (1, 0))

# These tables are indexed by character class.
_CLASSES = np.arange(len(_CharacterClass) + len(string.ascii_letters))
ALPHABET_INDICES = np.r_[[0] * len(_CharacterClass), 1:27, 1:27].astype(np.int32)
IS_BASE = _CLASSES != _CharacterClass.MARK
IS_UPPERCASE = (_CLASSES == _CharacterClass.UPPERCASE_LETTER) | np.isin(_CLASSES, _CLASSES[-26:])
IS_LOWERCASE = (_CLASSES >= _CharacterClass.LOWERCASE_LETTER) & ~IS_UPPERCASE
_IS_LETTER = _CLASSES >= _CharacterClass.UNCASED_LETTER
# What one character adds to each of the first seven fields of `WordCounts`.
CHARACTER_COUNTS = np.column_stack(
    [
        _CLASSES != _CharacterClass.PADDING,
        _IS_LETTER,
        IS_UPPERCASE,
        (_IS_LETTER & (ALPHABET_INDICES == 0)) | ~IS_BASE,
        _CLASSES == _CharacterClass.DECLARED_DIGIT,
        _CLASSES == _CharacterClass.SYMBOL,
        _CLASSES == _CharacterClass.FORBIDDEN,
    ]
).astype(np.int32)


def passes_privacy_filter(word: str, tokenizer: Tokenizer, *, public_corpus: bool = False) -> bool:
    """Return whether `word` may be stored.

    Args:
        word: One token.
        tokenizer: Its `word_characters` are allowed in a word. A pretokenized one replaces
            nothing with class tokens, so it allows only letters, apostrophes and hyphens.
        public_corpus: Whether the word comes from public text or from a word list. If so, its
            casing and its sequence of letters are not checked for resemblance to a password.

    >>> [passes_privacy_filter(word, Tokenizer()) for word in ("iPhone", "pa$$word", "EZNVJAPG")]
    [True, False, False]
    """
    classes = build_character_classes(tokenizer)[encode_code_points(word)]
    case_transitions = randomness = 0
    if not public_corpus:
        bases, letters = classes[IS_BASE[classes]], ALPHABET_INDICES[classes]
        case_transitions = int(np.count_nonzero(IS_LOWERCASE[bases[:-1]] & IS_UPPERCASE[bases[1:]]))
        randomness = int(PAIR_RANDOMNESS[letters[:-1], letters[1:]].sum())
    totals = CHARACTER_COUNTS[classes].sum(axis=0).tolist()
    counts = WordCounts._make([*totals, case_transitions, randomness])
    return not violates_any_rule(counts, public_corpus)


def violates_any_rule(counts: WordCounts, public_corpus: bool = False) -> Any:
    """Return a `bool`, or a boolean scalar tensor if `counts` holds tensors."""
    rules = (rule for rule in _RULES.values() if rule.applies_to_public_text or not public_corpus)
    return functools.reduce(operator.or_, (rule.is_violated(counts) for rule in rules))


@functools.cache
def build_character_classes(tokenizer: Tokenizer) -> NDArray[np.int8]:
    """Return the filter's class of every code point. Code point 0 has class 0, the padding."""
    kinds = tokenizer.kinds
    is_letter = build_character_mask(r"\p{L}")
    is_mark = build_character_mask(r"\p{M}")
    is_connector = build_character_mask(r"['’\u200c\u200d-]")
    if tokenizer.pretokenized:
        classes = np.full(len(kinds), _CharacterClass.FORBIDDEN, np.int8)
        classes[is_connector] = _CharacterClass.CONNECTOR
    else:
        # A lexicon spells words with these too, as in "צ׳יפס" and "col·legi".
        is_connector = is_connector | build_character_mask('["׳״־·]')
        is_in_word = (kinds == Kind.LETTER) | (kinds == Kind.UNSPACED_LETTER)
        is_letter &= is_in_word
        is_mark |= kinds == Kind.GRAPHEME_EXTEND
        classes = np.full(len(kinds), _CharacterClass.SYMBOL, np.int8)
        classes[(kinds == Kind.DIGIT) | (kinds == Kind.AT)] = _CharacterClass.FORBIDDEN
        classes[is_connector | is_in_word] = _CharacterClass.CONNECTOR
        is_digit = build_character_mask(r"[\p{Nd}\p{No}]")
        classes[is_digit & is_in_word] = _CharacterClass.DECLARED_DIGIT
    classes[is_mark] = _CharacterClass.MARK
    classes[is_letter] = _CharacterClass.UNCASED_LETTER
    classes[is_letter & build_character_mask(r"\p{Ll}")] = _CharacterClass.LOWERCASE_LETTER
    classes[is_letter & build_character_mask(r"[\p{Lu}\p{Lt}]")] = _CharacterClass.UPPERCASE_LETTER
    classes[encode_code_points(string.ascii_letters)] = _CLASSES[len(_CharacterClass) :]
    classes[0] = _CharacterClass.PADDING
    return classes
