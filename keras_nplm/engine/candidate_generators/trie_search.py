"""Proposes completions and corrections among all the words, by a beam search over their trie."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_nplm.engine.candidate_generators.trie_tables import TrieTables
from keras_nplm.engine.candidates import Candidates
from keras_nplm.engine.channel import Alignments
from keras_nplm.engine.query import Query
from keras_nplm.engine.token_lookup import TokenLookup
from keras_nplm.text.windows import UNKNOWN_ID

# Chosen by word error rate on validation text, against time.
BEAM_WIDTH = 20
_FREQUENCY_EXPONENT = 0.6  # The beam ranks by a flattened frequency, as it lacks the context.
_COMPLETION_WEIGHT = 0.2  # Of a word that continues past the typed letters.
# From this many typed letters on, one more step finds more of the lexicon's completions. Chosen by
# keystroke savings on validation text, against time.
_MIN_LENGTH_FOR_EXTRA_STEP = 3
# Above this channel probability a prefix stays in the beam, however rare its words are.
_MIN_PROTECTED_PROBABILITY = 0.9


class _Beam(NamedTuple):
    """Prefixes of one length. Each is a position in the spelling of its likeliest word."""

    pointers: tf.Tensor  # The index in the pool of that word's next symbol.
    child_starts: tf.Tensor  # The range of the word's children that branch off from here on.
    child_ends: tf.Tensor
    levels: tf.Tensor  # The word's quantized frequency.
    symbols: tf.Tensor  # `(BEAM_WIDTH, max_length)`: the prefix, padded with 0.
    alignments: Alignments


class _Selection(NamedTuple):
    """The best extensions of a beam."""

    parents: tf.Tensor  # The row of the beam that each extends.
    is_child: tf.Tensor  # Whether it branches off that row's word.
    nodes: tf.Tensor  # If so, its node...
    branch_types: tf.Tensor  # ...and the node's branch type.
    levels: tf.Tensor
    is_alive: tf.Tensor  # 1, or 0 if there were too few extensions.
    passed_child_counts: tf.Tensor  # By row of the beam: its children at this depth.


class TrieSearchGenerator:
    """Takes one step for each typed letter, and then one to the words that branch off later."""

    def __init__(self, trie: TrieTables, tokens: TokenLookup) -> None:
        self._trie, self._tokens = trie, tokens

    def generate_candidates(self, query: Query) -> Candidates:
        """Return `BEAM_WIDTH` words. They include the typed word, if the model has it."""
        trie, channel = self._trie, query.channel
        lookahead = channel.compute_lookahead(_COMPLETION_WEIGHT)[None]

        def advance_beam(depth: tf.Tensor, beam: _Beam) -> tuple[tf.Tensor, _Beam]:
            selection = self._select_extensions(beam, depth, lookahead, is_last=False)
            parents, is_child = selection.parents, selection.is_child
            next_symbols = trie.pool[beam.pointers]
            symbols = tf.where(
                is_child,
                tf.gather(trie.branch_symbols, selection.branch_types),
                tf.gather(next_symbols, parents),
            )
            bounds = trie.child_starts[selection.nodes + np.array([[0], [1]], np.int32)]
            branched = tf.concat([self._get_tail_starts(selection)[None], bounds], 0)
            continued = [
                beam.pointers + tf.minimum(next_symbols, 1),
                beam.child_starts + selection.passed_child_counts,
                beam.child_ends,
            ]
            continued = tf.gather(tf.stack(continued), parents, axis=1)
            pointers, starts, ends = tf.unstack(tf.where(is_child, branched, continued))
            alignments = channel.advance_alignments(
                Alignments(*(tf.gather(part, parents) for part in beam.alignments)),
                tf.gather(trie.decoder.alphabet.symbol_letters, symbols),
            )
            column = tf.one_hot(depth, trie.max_length, dtype=tf.int32)
            prefixes = tf.gather(beam.symbols, parents) + symbols[:, None] * column
            levels, ends = selection.levels * selection.is_alive, ends * selection.is_alive
            return depth + 1, _Beam(pointers, starts, ends, levels, prefixes, alignments)

        extra_steps = tf.where(query.typed.length >= _MIN_LENGTH_FOR_EXTRA_STEP, 1, 0)
        depth_limit = tf.minimum(query.typed.width + extra_steps, trie.max_length)
        depth, beam = tf.while_loop(
            lambda depth, _: depth < depth_limit, advance_beam, (0, self._start_beam(query))
        )
        selection = self._select_extensions(beam, depth, lookahead, is_last=True)
        return self._build_candidates(query, beam, depth, selection)

    def _start_beam(self, query: Query) -> _Beam:
        """Divide the root's children among the rows, since they may exceed one row's window."""
        trie = self._trie
        bounds = np.minimum(np.arange(BEAM_WIDTH + 1) * trie.window_size, trie.root_child_count) + 1
        return _Beam(
            pointers=tf.fill([BEAM_WIDTH], trie.root_pointer),
            child_starts=tf.constant(bounds[:-1], tf.int32),
            child_ends=tf.constant(bounds[1:], tf.int32),
            levels=tf.zeros(BEAM_WIDTH, tf.int32),
            symbols=tf.zeros((BEAM_WIDTH, trie.max_length), tf.int32),
            alignments=query.channel.start_alignments(BEAM_WIDTH),
        )

    def _select_extensions(
        self, beam: _Beam, depth: tf.Tensor, lookahead: tf.Tensor, is_last: bool
    ) -> _Selection:
        """Score each row's own next letter and its children at `depth`, or later if `is_last`."""
        trie, window_size = self._trie, self._trie.window_size
        letter_count = lookahead.shape[-1]
        gains = tf.reshape(tf.concat(beam.alignments, 1)[None] @ lookahead, [-1])
        row_starts = np.arange(BEAM_WIDTH, dtype=np.int32) * letter_count
        own_letters = tf.gather(trie.decoder.alphabet.symbol_letters, trie.pool[beam.pointers])

        nodes = beam.child_starts[:, None] + tf.range(window_size)
        # Node 0 has the frequency 0 and a depth that the search never reaches.
        nodes = tf.where(nodes < beam.child_ends[:, None], nodes, 0)
        branch_types, levels = trie.read_nodes(nodes)
        is_at_depth = tf.gather(trie.branch_depths, branch_types) == depth
        letters = tf.gather(trie.branch_letters, branch_types)
        if is_last:
            letters = tf.where(is_at_depth, letters, own_letters[:, None])
        else:
            levels *= tf.cast(is_at_depth, tf.int32)

        def append_own(children: tf.Tensor, own: tf.Tensor) -> tf.Tensor:
            return tf.concat([tf.reshape(children, [-1]), own], 0)

        levels = append_own(levels, beam.levels)
        gains = tf.gather(
            gains, append_own(letters + row_starts[:, None], own_letters + row_starts)
        )
        weights = tf.gather(trie.level_frequencies**_FREQUENCY_EXPONENT, levels)
        bonuses = tf.minimum(tf.nn.relu(gains - _MIN_PROTECTED_PROBABILITY), weights * 1e20)
        scores, indices = tf.math.top_k(gains * weights + bonuses, BEAM_WIDTH)

        child_count = BEAM_WIDTH * window_size
        rows = np.r_[np.arange(child_count) // window_size, :BEAM_WIDTH].astype(np.int32)
        child_indices = tf.minimum(indices, child_count - 1)
        return _Selection(
            parents=tf.gather(rows, indices),
            is_child=indices < child_count,
            nodes=tf.gather(tf.reshape(nodes, [-1]), child_indices),
            branch_types=tf.gather(tf.reshape(branch_types, [-1]), child_indices),
            levels=tf.gather(levels, indices),
            is_alive=tf.cast(scores > 0, tf.int32),
            passed_child_counts=tf.reduce_sum(tf.cast(is_at_depth, tf.int32), axis=1),
        )

    def _get_tail_starts(self, selection: _Selection) -> tf.Tensor:
        return self._trie.get_tail_starts(selection.nodes, selection.branch_types)

    def _build_candidates(
        self, query: Query, beam: _Beam, depth: tf.Tensor, selection: _Selection
    ) -> Candidates:
        """Spell each selected word: the beam's prefix, its parent's tail, then its own tail."""
        trie, columns = self._trie, tf.range(self._trie.max_length + 1)
        is_child = selection.is_child
        parent_pointers = tf.gather(beam.pointers, selection.parents)
        branch_depths = tf.gather(trie.branch_depths, selection.branch_types)
        branch_depths = tf.where(is_child, branch_depths, depth - 1)[:, None]
        tail_starts = tf.where(is_child, self._get_tail_starts(selection), parent_pointers)
        pointers = tf.where(
            columns > branch_depths,
            tail_starts[:, None] - branch_depths - 1,
            parent_pointers[:, None] - depth,
        )
        tails = trie.pool[tf.maximum(pointers + columns, 0)]
        branch_symbols = tf.gather(trie.branch_symbols, selection.branch_types)
        symbols = tf.where(columns == branch_depths, branch_symbols[:, None], tails)
        prefixes = tf.pad(tf.gather(beam.symbols, selection.parents), [[0, 0], [0, 1]])
        symbols = tf.where(columns < depth, prefixes, symbols)
        lengths = tf.reduce_min(tf.where(symbols == 0, columns, trie.max_length), axis=1)
        symbols = tf.where(columns < lengths[:, None], symbols, 0)[:, :-1]

        # The attribute code follows the 0 that ends the tail.
        codes = trie.pool[tail_starts + tf.maximum(lengths - branch_depths[:, 0], 1)]
        codes *= selection.is_alive
        attributes = trie.get_attributes(codes)
        first_tokens = symbols
        if trie.has_separators:
            is_separator = tf.cast(symbols == attributes.separator[:, None], tf.int32)
            first_tokens = tf.where(tf.cumsum(is_separator, axis=1) == 0, symbols, 0)
        hashes = trie.decoder.compute_hashes(first_tokens, self._tokens.hash_base)
        token_ids = self._tokens.find_token_ids(hashes + attributes.variant_index)
        token_ids = tf.where(attributes.has_token > 0, token_ids, UNKNOWN_ID)
        ratios = tf.gather(query.prediction.compute_suffix_ratios(), attributes.suffix_class)
        fractions = tf.gather(trie.level_fractions, selection.levels) * ratios
        probabilities = query.prediction.get_token_probabilities(token_ids)
        probabilities *= tf.where(attributes.has_token > 0, 1.0, fractions)
        probabilities *= tf.gather(tf.gather(trie.case_weights, query.typed.mode), codes)
        probabilities *= tf.cast(query.typed.length > 0, tf.float32)
        return trie.decoder.decode_entries(symbols, probabilities, attributes.is_capitalized)
