"""Packs the trie of a model's words into the tables that the beam search reads."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from keras_nplm.engine.casing import CaseAttributes, CasingMode
from keras_nplm.engine.entry_tables import EntryTables
from keras_nplm.engine.tables import CompactIntegerArray, MonotonicArray
from keras_nplm.lexicon.entries import Entry
from keras_nplm.lexicon.suffix_classes import SuffixClasses
from keras_nplm.lexicon.trie import Trie, build_trie
from keras_nplm.text.multi_token_words import get_first_token
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import UNKNOWN_ID

_INT16_RANGE = 2**16
# Frequencies are stored as logarithms, in the finest of these steps with which a node fits 16 bits.
_LEVEL_STEPS = (0.25, 0.33, 0.5, 0.75, 1.0)
_NETWORK_LEVEL_FACTOR = 4  # Coarser, because only the beam ranks a network word by frequency.
_UNREACHED_DEPTH = 255
# The factor on a word of several tokens is its odds against other uses of its first token, rounded
# to a power of this step so that attribute codes fit a byte. The upper limit keeps that token's own
# confidence, and "po" from being corrected to "po'".
_FACTOR_STEP, _MIN_FACTOR, _MAX_FACTOR = 3.0, 1e-4, 2.0
# A word with lower odds loses one step, so that "thankyou" is "thank you" and not "thank-you".
_MAX_RARE_ODDS = 0.005
# The factor on a token that `find_whole_words` lists, so that "week" ranks below "week-end".
_FRAGMENT_FACTOR = 0.5


class EntryAttributes(NamedTuple):
    """What follows a word's tail in the pool, as one code."""

    has_token: Any  # Whether the network has the word, or its part before `separator`.
    variant_index: Any  # See `TokenLookup`.
    suffix_class: Any
    is_capitalized: Any
    separator: Any  # The symbol after the first token of a word such as "week-end", or else 0.


class _FirstToken(NamedTuple):
    """The network's token from which a lexicon word of several tokens gets its probability."""

    token_id: int
    separator: int
    factor: float


class TrieTables:
    """A node has two bytes for its branch type and level, two for its tail, one for its children.

    A branch type is a distinct combination of depth, symbol and 64 KB page of the pool.

    Attributes:
        window_size: The most children of one word at one depth.
        level_frequencies: The relative frequency of each level. Level 0 has 0.
        level_fractions: For lexicon words, each level's fraction of P(`<unk>`).
        case_weights: `(len(CasingMode), code_count)`. Code 0 has no weight.
        has_separators: Whether any word has a `separator` among its `EntryAttributes`.
    """

    def __init__(
        self,
        tables: EntryTables,
        vocabulary: Vocabulary,
        variant_indices: Sequence[int],
        suffix_classes: SuffixClasses | None,
        beam_width: int,
    ) -> None:
        self.decoder, entries = tables.decoder, tables.entries
        alphabet = tables.decoder.alphabet
        unknown_count = max(1, int(vocabulary.counts[UNKNOWN_ID]))
        entry_ids = np.array([entry.entry_id for entry in entries])
        is_in_network = entry_ids < len(vocabulary)
        counts = np.array([entry.fraction * unknown_count for entry in entries])
        counts[is_in_network] = vocabulary.counts[entry_ids[is_in_network]] + 1
        first_tokens = [
            _find_first_token(entry, spelling, vocabulary)
            for entry, spelling in zip(entries, tables.spellings, strict=True)
        ]
        # So that the search reaches "week-end" as early as "week", if that rarely stands alone.
        for index, first in enumerate(first_tokens):
            if first and first.factor > 1:
                counts[index] = (vocabulary.counts[first.token_id] + 1) * first.factor
        order = np.argsort(-counts, kind="stable")
        order = order[[alphabet.is_typable(tables.words[index]) for index in order.tolist()]]

        attribute_codes: dict[tuple[EntryAttributes, CaseAttributes, float], int] = {}
        classes = suffix_classes.classes[entry_ids] if suffix_classes else entry_ids * 0
        variants = np.zeros(len(entries), np.int64)
        variants[is_in_network] = np.array(variant_indices)[entry_ids[is_in_network]]
        rows = np.c_[is_in_network, variants, classes].tolist()
        codes = []
        for index in order.tolist():
            case = tables.case_attributes[index]
            factor = _FRAGMENT_FACTOR if entries[index].entry_id in tables.whole_words else 1.0
            attributes = EntryAttributes._make([*rows[index], case.is_capitalized, 0])
            if first := first_tokens[index]:
                variant, factor = variant_indices[first.token_id], first.factor
                attributes = EntryAttributes(1, variant, 0, case.is_capitalized, first.separator)
            key = (attributes, case, factor)
            codes.append(attribute_codes.setdefault(key, len(attribute_codes) + 1))
        self._attributes = np.array(
            [[0] * len(EntryAttributes._fields), *(key[0] for key in attribute_codes)], np.int32
        )
        self.has_separators = any(key[0].separator for key in attribute_codes)
        weights = [
            np.zeros(len(CasingMode)),
            *(np.multiply(case.compute_weights(), factor) for _, case, factor in attribute_codes),
        ]
        self.case_weights = np.array(weights, np.float32).T

        spellings = [tables.spellings[index] for index in order.tolist()]
        self.max_length = max(map(len, spellings), default=1)
        trie = build_trie(spellings, codes)
        node_entries = order[trie.word_indices[1:]]
        levels = self._pack_nodes(trie, counts[node_entries], is_in_network[node_entries])
        self.level_fractions = (levels / unknown_count).astype(np.float32)
        self.level_frequencies = (levels / (vocabulary.counts.sum() + 1)).astype(np.float32)
        # Reading a whole word's length past any tail stays inside the pool.
        self.pool = CompactIntegerArray(np.pad(trie.pool, (0, self.max_length + 2)))
        self.root_pointer = int(trie.tail_starts[0])
        self.child_starts = MonotonicArray(trie.child_starts)

        self.root_child_count = int(trie.child_starts[1]) - 1
        parents = np.repeat(np.arange(len(trie.depths)), np.diff(trie.child_starts))
        branch_points = (parents * (_UNREACHED_DEPTH + 1) + trie.depths[1:])[parents > 0]
        max_fan_out = int(np.unique(branch_points, return_counts=True)[1].max(initial=0))
        self.window_size = max(
            beam_width, max_fan_out, math.ceil(self.root_child_count / beam_width)
        )

    def _pack_nodes(
        self, trie: Trie, counts: NDArray[np.float64], is_in_network: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """Build the tables by node and by branch type. Return the count of each level."""
        pages, tail_offsets = np.divmod(trie.tail_starts, _INT16_RANGE)
        shape = (_UNREACHED_DEPTH + 1, trie.symbols.max() + 1, pages.max() + 1)
        keys = np.ravel_multi_index(
            (np.r_[_UNREACHED_DEPTH, trie.depths[1:]], trie.symbols, pages), shape
        )
        keys, branch_types = np.unique(keys, return_inverse=True)
        depths, symbols, pages = np.array(np.unravel_index(keys, shape), np.int32)
        self.branch_depths, self.branch_symbols = depths, symbols
        self.branch_letters = self.decoder.alphabet.symbol_letters[symbols]
        self._page_starts = pages * _INT16_RANGE
        self._tail_offsets = CompactIntegerArray(tail_offsets)

        for step in _LEVEL_STEPS:
            steps = step * np.where(is_in_network, _NETWORK_LEVEL_FACTOR, 1)
            rounded = np.exp(np.rint(np.log(counts) / steps) * steps)
            level_counts, levels = np.unique(
                np.r_[0, rounded.astype(np.float32)], return_inverse=True
            )
            if len(level_counts) * len(keys) <= _INT16_RANGE:
                break
        self._level_count = len(level_counts)
        self._nodes = CompactIntegerArray(branch_types * len(level_counts) + levels)
        return level_counts

    def read_nodes(self, nodes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the branch type and the level of each of `nodes`."""
        packed = self._nodes[nodes]
        branch_types = packed // self._level_count
        return branch_types, packed - branch_types * self._level_count

    def get_tail_starts(self, nodes: tf.Tensor, branch_types: tf.Tensor) -> tf.Tensor:
        """Return the index in `pool` of the tail of each of `nodes`."""
        offsets = self._tail_offsets[nodes]
        if not self._page_starts.any():
            return offsets
        return offsets + tf.gather(self._page_starts, branch_types)

    def get_attributes(self, codes: tf.Tensor) -> EntryAttributes:
        """Return the attributes that the `(n,)` `codes` stand for."""
        return EntryAttributes(*tf.unstack(tf.gather(self._attributes, codes), axis=1))


def _find_first_token(entry: Entry, spelling: str, vocabulary: Vocabulary) -> _FirstToken | None:
    """Return `None` unless `entry`, whose symbols are `spelling`, extends a word of the network."""
    if entry.word.isalpha() or entry.entry_id < len(vocabulary):
        return None
    token = get_first_token(entry.word, vocabulary.tokenizer)
    token_id, separator = vocabulary.get_id(token), spelling[len(token) : len(token) + 1]
    if token_id == UNKNOWN_ID or not separator or spelling.index(separator) < len(token):
        return None
    other_count = max(int(vocabulary.counts[token_id]) - entry.frequency, 1)
    odds = max(entry.frequency / other_count, _MIN_FACTOR)
    exponent = round(math.log(odds, _FACTOR_STEP)) - int(odds < _MAX_RARE_ODDS)
    return _FirstToken(token_id, ord(separator), min(_FACTOR_STEP**exponent, _MAX_FACTOR))
