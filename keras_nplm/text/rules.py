"""The tokenizer's rules, as tables indexed by the `Kind` of a character and of its neighbors.

A chunk is the text between two spaces, line ends, wide sentence terminals or letters of a script
without spaces. Its core extends from its first letter, digit or `@` to its last. If the core has a
`PrivacyClass`, one class token replaces it.

A span is the text between two spaces, line ends or wide punctuation marks. In a span that contains
an address, letters of a script without spaces belong to the core, and do not end a chunk.
"""

import functools
import itertools
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keras_nplm.text.characters import Kind

# Excludes `GRAPHEME_EXTEND`, which is merged into the preceding character before any rule applies.
BASE_KIND_COUNT = int(Kind.GRAPHEME_EXTEND)
_CHUNK_ENDS = (Kind.LINE, Kind.SPACE, Kind.WIDE_SENTENCE_TERMINAL)


class PrivacyClass(IntEnum):
    """Which class token replaces a chunk's core. The highest value of its characters applies."""

    NONE = 0
    CODE = 1
    NUMBER = 2
    URL = 3
    EMAIL = 4


CLASS_TOKENS = tuple(f"<{member.name.lower()}>" for member in PrivacyClass if member)
NUMBER_TOKEN = CLASS_TOKENS[PrivacyClass.NUMBER - 1]


class Rule[T](NamedTuple):
    """The properties of one character. Each is 0 or 1, except `privacy_class`."""

    in_token: T
    joins_previous: T
    joins_next: T
    ends_chunk: T
    is_core: T
    privacy_class: T


class RuleTable(NamedTuple):
    """The rules of all triples of kinds, without duplicate rows.

    Attributes:
        rows: The row of a triple, at `(previous * BASE_KIND_COUNT + current) * BASE_KIND_COUNT
            + following`.
        ends_span: By row, 1 if the character ends a span.
        address_offsets: By row, the row count if the character indicates an address, else 0.
        rules: The fields of `Rule` for each row outside an address, then for each row inside one.
    """

    rows: NDArray[np.int8]
    ends_span: NDArray[np.int32]
    address_offsets: NDArray[np.int32]
    rules: NDArray[np.int32]


@functools.cache
def build_rule_table() -> RuleTable:
    """Evaluate the rules for every triple of kinds."""
    properties = [
        (
            current in (*_CHUNK_ENDS, Kind.WIDE_SEPARATOR),
            _indicates_address(previous, current, following),
            *_build_rule(previous, current, following, in_address=False),
            *_build_rule(previous, current, following, in_address=True),
        )
        for previous, current, following in itertools.product(
            list(Kind)[:BASE_KIND_COUNT], repeat=3
        )
    ]
    table, rows = np.unique(np.array(properties, np.int32), axis=0, return_inverse=True)
    rules = np.concatenate(np.hsplit(table[:, 2:], 2))
    return RuleTable(rows.astype(np.int8), table[:, 0].copy(), table[:, 1] * len(table), rules)


def _build_rule(previous: Kind, current: Kind, following: Kind, in_address: bool) -> Rule[int]:
    in_word = previous == following == Kind.LETTER and current in (Kind.APOSTROPHE, Kind.JOINER)
    in_emoji = previous == following == Kind.EMOJI and current == Kind.JOINER
    ends_word = previous == Kind.LETTER and current == Kind.JOINER
    in_run = previous == current and current in (Kind.LETTER, Kind.FLAG, Kind.DOT, Kind.LINE)
    joins_previous = in_word or in_emoji or ends_word or in_run
    is_unspaced = current == Kind.UNSPACED_LETTER
    return Rule(
        in_token=joins_previous or current not in (Kind.SPACE, Kind.JOINER),
        joins_previous=joins_previous,
        joins_next=in_word or in_emoji,
        ends_chunk=current in _CHUNK_ENDS or (is_unspaced and not in_address),
        is_core=current in (Kind.LETTER, Kind.DIGIT, Kind.AT) or (is_unspaced and in_address),
        privacy_class=_get_privacy_class(previous, current, following),
    )


def _indicates_address(previous: Kind, current: Kind, following: Kind) -> bool:
    return current == Kind.AT or (previous, current, following) in (
        (Kind.COLON, Kind.SLASH, Kind.SLASH),
        (Kind.UNSPACED_LETTER, Kind.DOT, Kind.LETTER),  # 例子.com
        (Kind.LETTER, Kind.SLASH, Kind.UNSPACED_LETTER),  # example.com/路径
    )


def _get_privacy_class(previous: Kind, current: Kind, following: Kind) -> PrivacyClass:
    if current == Kind.AT:
        return PrivacyClass.EMAIL
    if (previous, current, following) == (Kind.COLON, Kind.SLASH, Kind.SLASH):
        return PrivacyClass.URL
    follows_label = previous in (Kind.LETTER, Kind.DIGIT, Kind.UNSPACED_LETTER)
    if follows_label and current == Kind.DOT and following == Kind.LETTER:
        return PrivacyClass.URL
    if current == Kind.DIGIT:
        return PrivacyClass.NUMBER
    is_inner_terminal = current == Kind.SENTENCE_TERMINAL and previous == following == Kind.LETTER
    return PrivacyClass.CODE if is_inner_terminal or current == Kind.CODE else PrivacyClass.NONE


def build_kind_mask(*kinds: Kind) -> NDArray[np.bool_]:
    """Return a table, indexed by `Kind`, that is true for `kinds`."""
    return np.isin(np.arange(len(Kind)), kinds)


# These masks are indexed by `Kind`. A word starts a sentence if the last preceding character in
# `AFFECTS_SENTENCE_START` is also in `ENDS_SENTENCE`.
IS_ALPHANUMERIC = build_kind_mask(Kind.LETTER, Kind.DIGIT, Kind.UNSPACED_LETTER)
ENDS_SENTENCE = build_kind_mask(
    Kind.LINE, Kind.DOT, Kind.SENTENCE_TERMINAL, Kind.WIDE_SENTENCE_TERMINAL
)
AFFECTS_SENTENCE_START = (
    ENDS_SENTENCE | IS_ALPHANUMERIC | build_kind_mask(Kind.CLAUSE_SEPARATOR, Kind.COLON)
)
NEEDS_SPACE_AFTER = build_kind_mask(
    Kind.DOT, Kind.SENTENCE_TERMINAL, Kind.CLAUSE_SEPARATOR, Kind.COLON
)
