"""Clusters with different marks have different values, and the released values do not change."""

import itertools

import numpy as np
import pytest

from keras_nplm import Tokenizer
from keras_nplm.lexicon.character_values import compute_character_values, compute_version1_values
from keras_nplm.text.characters import Kind, encode_code_points, find_matching_characters


@pytest.mark.parametrize("script", ["Thai", "Lao", "Khmer", "Hebrew"])
def test_all_pairs_of_marks_have_different_sums(script):
    marks = encode_code_points(find_matching_characters(rf"[\p{{{script}}}&&\p{{M}}]"))
    marks = marks[Tokenizer().kinds[marks] == Kind.GRAPHEME_EXTEND]
    if script == "Hebrew":
        marks = marks[marks >= 0x5B0]  # The vowel points, without cantillation.
    values = [0, *filter(None, compute_character_values(Tokenizer())[marks].tolist())]
    sums = [sum(pair) % 2**32 for pair in itertools.combinations(values, 2)]
    assert len(set(sums)) == len(sums) > 100


def test_version_1_values_are_those_of_the_released_formula():
    code_points = encode_code_points("ที่")
    expected = (code_points * np.array([1, 0x2545F491, 0x2545F491], np.int32)).tolist()
    assert compute_version1_values(Tokenizer())[code_points].tolist() == expected


def test_words_without_stacked_marks_keep_their_values():
    code_points = encode_code_points("éốe\u0301İёάक्षज़أが한👍🏽\ufe0f")
    np.testing.assert_array_equal(
        compute_character_values(Tokenizer())[code_points],
        compute_version1_values(Tokenizer())[code_points],
    )
