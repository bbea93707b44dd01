"""Gives each code point an integer, so that the graph compares text without normalizing it.

A cluster is a character with the marks that follow it. Its value is the sum of its code points'
values, which is the same in either case, composed or decomposed. Stored memories hold hashes of
these values, so `compute_version1_values` must never change.
"""

import functools
import unicodedata

import numpy as np
from numpy.typing import NDArray

from keras_nplm.text.characters import (
    CODE_POINT_COUNT,
    INVISIBLE,
    Kind,
    build_character_mask,
    encode_code_points,
    find_matching_characters,
)
from keras_nplm.text.tokenizer import Tokenizer

# Any large odd number does. Without it, a letter and an accent could add up to another letter.
_MARK_MULTIPLIER = 0x2545F491
# Marks of which a character can carry several, as in Thai, Hebrew and polytonic Greek. Accents,
# nuktas and viramas are excluded, so that most words of a stored memory keep their hash.
_STACKED_MARKS = (
    r"[[\p{M}--[\u0300-\u036f\p{NFC_QC=M}\p{ccc=7}\p{ccc=9}\p{Default_Ignorable_Code_Point}]]"
    r"\u0314]"
)
# The marks that combine in one script differ modulo this. Each residue costs a character class.
_MARK_OFFSET_COUNT = 32


@functools.cache
def compute_character_values(tokenizer: Tokenizer) -> NDArray[np.int32]:
    """Return the value of every code point. Line ends and invisible characters have 0."""
    # A pseudorandom offset keeps different pairs of marks from having equal sums.
    offsets = np.array(
        [pow(_MARK_MULTIPLIER, 2 + index, 2**31 - 1) for index in range(_MARK_OFFSET_COUNT)],
        np.int32,
    )
    is_stacked = build_character_mask(_STACKED_MARKS) & (tokenizer.kinds == Kind.GRAPHEME_EXTEND)
    offsets = np.resize(offsets, CODE_POINT_COUNT) * is_stacked
    for character in find_matching_characters(r"[\p{dt=canonical}--\p{Hangul}]"):
        parts = encode_code_points(unicodedata.normalize("NFD", character))
        offsets[ord(character)] = offsets[parts].sum(dtype=np.int32)
    return compute_version1_values(tokenizer) + offsets


@functools.cache
def compute_version1_values(tokenizer: Tokenizer) -> NDArray[np.int32]:
    """Return the values that release 0.3.0 hashed. They differ only for stacked marks."""
    unfolded = np.arange(CODE_POINT_COUNT, dtype=np.int32)
    unfolded[tokenizer.kinds == Kind.LINE] = 0
    if tokenizer.pretokenized:
        return unfolded
    unfolded[tokenizer.kinds == Kind.GRAPHEME_EXTEND] *= _MARK_MULTIPLIER
    # The jamo of a Hangul syllable add up to its code point (Unicode, section 3.12).
    unfolded[0x1100:0x1113] = 0xAC00 + 588 * np.arange(19)
    unfolded[0x1161:0x1176] = 28 * np.arange(21)
    unfolded[0x11A8:0x11C3] = 1 + np.arange(27)

    values = unfolded.copy()
    foldable = rf"[\p{{dt=canonical}}\p{{Changes_When_Casemapped}}\p{{VS}}{INVISIBLE}’ʼ]"
    for character in find_matching_characters(foldable):
        parts = encode_code_points(tokenizer.get_key(character))
        values[ord(character)] = unfolded[parts].sum(dtype=np.int32)
    return values
