"""Proposes compounds and elided forms that no table lists, by joining two known parts."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import regex
import tensorflow as tf

from keras_nplm.engine.candidate_generators.word_split import compute_split_hashes
from keras_nplm.engine.candidates import Candidates, SymbolDecoder
from keras_nplm.engine.casing import DEFAULT_CASE_WEIGHTS
from keras_nplm.engine.frequencies import dequantize_costs, quantize_probabilities
from keras_nplm.engine.parsing import MAX_PREFIX_LENGTH
from keras_nplm.engine.query import Query
from keras_nplm.engine.tables import CompactIntegerArray, HashTable
from keras_nplm.lexicon.form_parts import FormParts
from keras_nplm.lexicon.hashing import hash_words
from keras_nplm.text.characters import decode_code_points, encode_code_points
from keras_nplm.text.tokenizer import Tokenizer
from keras_nplm.text.windows import UNKNOWN_ID
from keras_nplm.utils.limits import MAX_WORD_LENGTH

_ROW_COUNT = 3
# With classes, the left part chooses among more right parts, such as the inflections of a verb.
_GROUP_SIZE_WITH_CLASSES = 6
_MAX_INFLECTION_LENGTH = 2
_MIN_TYPED_LENGTH = 2  # Of the right part. One letter begins too many to guess.
_MAX_PART_LENGTH = MAX_WORD_LENGTH // 2
# The fraction of P(`<unk>`) that all forms share, about as in German and French validation text.
_UNKNOWN_FRACTION = 0.03
# Added to the hashes of the typed letters after a split, so that one table serves both sides.
_RIGHT_KEY_OFFSET = 0x632BE5AB
_KEY_OFFSETS = np.repeat(np.array([0, _RIGHT_KEY_OFFSET], np.int32), MAX_PREFIX_LENGTH)
_ABSENT_COST = 255  # Above the sum of any two other costs.


class JoinedFormGenerator:
    """Tries each split of the typed letters: a whole left part, and a prefix of a right part.

    A hash table maps either to a group of parts. Part 0 and group 0 are absent.
    """

    def __init__(
        self, parts: FormParts, decoder: SymbolDecoder, tokenizer: Tokenizer, hash_base: int
    ) -> None:
        self._decoder, self._hash_base = decoder, hash_base
        characters = set(decode_code_points(decoder.alphabet.symbol_code_points))
        lefts, rights = (
            [p for p in side if len(p) <= _MAX_PART_LENGTH and characters.issuperset(p)]
            for side in (parts.left_parts, parts.right_parts)
        )
        self._group_size = size = _GROUP_SIZE_WITH_CLASSES if parts.right_classes else _ROW_COUNT
        left_keys = hash_words(lefts, tokenizer, hash_base).tolist()
        groups = {key: (part_id,) * size for part_id, key in enumerate(left_keys, 1)}
        completions = _select_completions(
            list(map(tokenizer.casing.lower, rights)), len(lefts) + 1, size
        )
        right_keys = hash_words(list(completions), tokenizer, hash_base) + _RIGHT_KEY_OFFSET
        groups |= zip(right_keys.tolist(), completions.values(), strict=True)
        group_starts = {(0,) * size: 0}
        self._group_starts = HashTable(
            {
                key: group_starts.setdefault(group, size * len(group_starts))
                for key, group in groups.items()
            }
        )
        self._groups = CompactIntegerArray(np.ravel(list(group_starts)))

        probabilities = [*map(parts.left_parts.get, lefts), *map(parts.right_parts.get, rights)]
        costs = quantize_probabilities(np.array(probabilities))
        self._costs = CompactIntegerArray(np.r_[_ABSENT_COST, costs])
        is_capitalized = [part in parts.capitalizing_parts for part in rights]
        self._is_capitalized = None
        if any(is_capitalized):
            self._is_capitalized = CompactIntegerArray([0] * (len(lefts) + 1) + is_capitalized)
        spellings = ["", *decoder.alphabet.encode_words([*lefts, *rights])]
        self._symbols = CompactIntegerArray(encode_code_points("".join(["\0", *spellings])))
        self._starts = np.cumsum([1, *map(len, spellings)], dtype=np.int32)

        self._class_offsets = None
        if parts.right_classes and lefts:
            # The offsets of a left and a right part add up to their index in `_class_factors`.
            factors = np.array([parts.class_factors[part] for part in lefts], np.float32)
            left_offsets = np.arange(len(lefts)) * factors.shape[1]
            right_offsets = [parts.right_classes[part] for part in rights]
            self._class_offsets = CompactIntegerArray(np.r_[0, left_offsets, right_offsets])
            self._class_factors = factors.ravel()

    def generate_candidates(self, query: Query) -> Candidates:
        """Return `_ROW_COUNT` rows that start as typed. They are tentative: no correction."""
        keys = compute_split_hashes(query.typed.values, self._hash_base) + _KEY_OFFSETS
        indices = self._group_starts.look_up(keys, 0)[:, None] + tf.range(self._group_size)
        pairs = tf.reshape(self._groups[indices], [2, -1])
        costs = tf.reduce_sum(self._costs[pairs], axis=0)
        probabilities = tf.where(costs < _ABSENT_COST, dequantize_costs(costs), 0.0)
        if self._class_offsets is not None:
            class_indices = tf.reduce_sum(self._class_offsets[pairs], axis=0)
            probabilities *= tf.gather(self._class_factors, class_indices)
        probabilities, rows = tf.math.top_k(probabilities, _ROW_COUNT)
        pairs = tf.gather(pairs, rows, axis=1)

        is_capitalized = np.zeros(_ROW_COUNT, np.int32)
        if self._is_capitalized is not None:
            is_capitalized = self._is_capitalized[pairs[1]]
        case_weights = tf.gather(DEFAULT_CASE_WEIGHTS * _UNKNOWN_FRACTION, query.typed.mode)
        probabilities *= tf.gather(case_weights, is_capitalized)
        probabilities *= query.prediction.head_probabilities[UNKNOWN_ID]
        candidates = self._decoder.decode_entries(
            self._join_parts(pairs), probabilities, is_capitalized
        )
        return candidates._replace(is_tentative=np.ones(_ROW_COUNT, np.int32))

    def _join_parts(self, pairs: tf.Tensor) -> tf.Tensor:
        """Return a row of symbols for each column of the `(2, rows)` part ids `pairs`."""
        indices = pairs[:, None, :, None] + np.array([0, 1], np.int32)[:, None, None]
        bounds = tf.reshape(tf.gather(self._starts, indices), [4, _ROW_COUNT, 1])
        left_starts, left_ends, right_starts, right_ends = tf.unstack(bounds)
        left_positions = left_starts + tf.range(MAX_WORD_LENGTH)
        right_positions = left_positions + (right_starts - left_ends)
        right_positions = tf.where(right_positions < right_ends, right_positions, 0)
        return self._symbols[tf.where(left_positions < left_ends, left_positions, right_positions)]


def _select_completions(
    parts: Sequence[str], first_id: int, count: int
) -> dict[str, tuple[int, ...]]:
    """Map each prefix of `parts` to the ids of `count` parts that it begins, padded with 0.

    A whole part comes first. An inflection of an earlier part comes last, as "jahre" does, so that
    "ja" also gives "jacke".
    """
    ids_by_prefix: defaultdict[str, list[int]] = defaultdict(list)
    part_ids = {part: part_id for part_id, part in enumerate(parts, first_id)}
    for part, part_id in part_ids.items():
        ids_by_prefix[part].append(part_id)

    def is_inflection(part: str) -> bool:
        stems = (part[:-length] for length in range(1, _MAX_INFLECTION_LENGTH + 1))
        return any(part_ids.get(stem, math.inf) < part_ids[part] for stem in stems)

    for part in sorted(part_ids, key=is_inflection):
        ends = [match.end() for match in regex.finditer(r".\p{M}*", part)]
        for end in ends[_MIN_TYPED_LENGTH - 1 : -1]:
            ids_by_prefix[part[:end]].append(part_ids[part])
    return {prefix: (*ids, *[0] * count)[:count] for prefix, ids in ids_by_prefix.items()}
