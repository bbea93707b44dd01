"""Looks up the properties of code points, and groups them into clusters."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from keras_nplm.engine.tables import CompactIntegerArray, PagedLookupTable, clip_integers
from keras_nplm.lexicon.character_values import compute_character_values, compute_version1_values
from keras_nplm.text.characters import (
    CODE_POINT_COUNT,
    VOWEL_POINTS,
    Kind,
    build_character_mask,
    encode_code_points,
    find_matching_characters,
)
from keras_nplm.text.privacy import build_character_classes
from keras_nplm.text.tokenizer import Tokenizer

_CURSOR = CODE_POINT_COUNT  # A code point past Unicode's last, which acts as a letter of value 0.
_ROW_HASH_BASE = 0x2545F4914F6CDD1D  # Any large odd number does.
_SUMMED_PROPERTIES = ("kind", "width", "is_upper", "is_lower", "starts_cluster")


class Clusters(NamedTuple):
    """An int32 for each cluster of a text, last first. Element 0 is the cursor."""

    kind: tf.Tensor
    value: tf.Tensor
    width: tf.Tensor  # In code points.
    is_upper: tf.Tensor
    is_lower: tf.Tensor
    version1_value: tf.Tensor  # See `compute_version1_values`.
    # What else the user may mean: the letter without its vowel points, or "İ" for a Turkic "I".
    alternative_value: tf.Tensor


class CharacterTable:
    """The properties of every code point. Code points with equal properties share a class."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.casing = tokenizer.casing
        cursor_page = {"kind": Kind.LETTER, "starts_cluster": 1}
        columns = {
            name: np.r_[column, [cursor_page.get(name, 0)] * PagedLookupTable.PAGE_SIZE]
            for name, column in _compute_character_properties(tokenizer).items()
        }
        value_offsets = columns.pop("value_offset").astype(np.int32)
        row_hashes = np.zeros(len(value_offsets), np.int64)
        for column in columns.values():
            row_hashes = row_hashes * _ROW_HASH_BASE + column
        _, examples, classes = np.unique(row_hashes, return_index=True, return_inverse=True)
        self._columns = {name: c[examples].astype(np.int32) for name, c in columns.items()}
        self._summed_columns = np.stack([self._columns[n] for n in _SUMMED_PROPERTIES], axis=1)
        self._rows = PagedLookupTable(value_offsets.astype(np.int64) * len(examples) + classes)
        value_offsets, classes = np.divmod(self._rows.values, len(examples))
        self._value_offsets = value_offsets.astype(np.int32)
        self._classes = CompactIntegerArray(classes)

    def look_up(self, code_points: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the class and the value of each of the valid `code_points`."""
        rows = self._rows[code_points]
        classes = self._classes[rows]
        relative_values = code_points * self.get_property("has_value", classes)
        return classes, relative_values + tf.gather(self._value_offsets, rows)

    def get_property(self, name: str, classes: tf.Tensor) -> tf.Tensor:
        """Return a column of `_compute_character_properties` for each of `classes`."""
        return tf.gather(self._columns[name], classes)

    def compute_version1_values(self, classes: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
        """Convert the results of `look_up` to the values of release 0.3.0."""
        return values + self.get_property("version1_offset", classes)

    def split_clusters(self, text: tf.Tensor) -> Clusters:
        """Return the clusters of any int32 vector, padded with line ends to its length plus 2."""
        code_points = tf.concat([clip_integers(text, 0, CODE_POINT_COUNT - 1), [_CURSOR]], 0)
        classes, value = self.look_up(code_points)
        kind, width, is_upper, is_lower, starts_cluster = tf.unstack(
            tf.gather(self._summed_columns, classes), axis=1
        )
        cluster_indices = tf.cumsum(starts_cluster, exclusive=True, reverse=True)

        def sum_by_cluster(parts: tf.Tensor) -> tf.Tensor:
            return tf.math.unsorted_segment_sum(parts, cluster_indices, text.shape[0] + 2)

        sums = sum_by_cluster(tf.stack([kind, value, width, is_upper, is_lower], axis=1))
        # These two are summed separately, so that a graph that does not read them lacks them.
        version1_value = self.compute_version1_values(classes, value)
        alternative_value = value * self.get_property("is_mandatory", classes)
        alternative_value += self.get_property("alternative_offset", classes)
        other_sums = map(sum_by_cluster, (version1_value, alternative_value))
        return Clusters._make([*tf.unstack(sums, axis=1), *other_sums])


@functools.cache
def get_character_table(tokenizer: Tokenizer) -> CharacterTable:
    """Return the table for `tokenizer`, which is built once."""
    return CharacterTable(tokenizer)


def _compute_character_properties(tokenizer: Tokenizer) -> dict[str, NDArray[Any]]:
    code_points = np.arange(CODE_POINT_COUNT, dtype=np.int32)
    values = compute_character_values(tokenizer)

    def build_mask(character_class: str) -> NDArray[np.bool_]:
        return build_character_mask(character_class) & (not tokenizer.pretokenized)

    def compute_case_offsets(convert: Callable[[str], str]) -> NDArray[np.int32]:
        cased = find_matching_characters(r"\p{Changes_When_Casemapped}")
        converted = code_points.copy()
        converted[encode_code_points(cased)] = encode_code_points("".join(map(convert, cased)))
        return (converted - code_points) * (not tokenizer.pretokenized)

    alternative_offsets = np.zeros_like(values)
    if tokenizer.casing.is_turkic and not tokenizer.pretokenized:
        alternative_offsets[ord("I")] = np.diff(values[encode_code_points("Iİ")])[0]
    starts_cluster = tokenizer.kinds != Kind.GRAPHEME_EXTEND
    return {
        "kind": tokenizer.kinds * starts_cluster,
        "starts_cluster": starts_cluster,
        "width": code_points >= 0,
        "is_upper": build_mask(r"[\p{Lu}\p{Lt}]"),
        "is_lower": build_mask(r"\p{Ll}"),
        "is_letter": build_mask(r"\p{L}"),
        "privacy_class": build_character_classes(tokenizer),
        "is_unprintable": (values == 0) & (code_points > 0),
        # Most code points are their own value, and so share a row with the offset 0.
        "has_value": values != 0,
        "value_offset": values - code_points * (values != 0),
        "version1_offset": compute_version1_values(tokenizer) - values,
        "is_mandatory": ~build_mask(VOWEL_POINTS),
        "alternative_offset": alternative_offsets,
        "lower_offset": compute_case_offsets(lambda c: tokenizer.casing.lower(c)[0]),
        "upper_offset": compute_case_offsets(tokenizer.casing.upper),
        "title_offset": compute_case_offsets(tokenizer.casing.title),
    }
