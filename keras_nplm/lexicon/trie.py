"""A path-decomposed trie, which stores a word in about six bytes.

Each word is one node. Its parent is the likeliest of the words that share its longest prefix with a
likelier word. The node stores only the symbol at which it branches off its parent, and a pointer
to the rest of its spelling in a pool that words with the same ending share. So a search that has
reached any prefix also holds that prefix's likeliest word. The structure is the score-decomposed
trie of Hsu and Ottaviano, "Space-Efficient Data Structures for Top-k Completion" (2013).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from keras_nplm.text.characters import encode_code_points

type Integers = NDArray[np.int64]


class Trie(NamedTuple):
    """Arrays by node, in breadth-first order. Node 0 is the root, and has no word.

    Attributes:
        word_indices: The index of each node's word. The root has -1.
        depths: The index in the word of the symbol at which the node branches off.
        symbols: That symbol, or 0 if the word ends there.
        child_starts: The children of node `i` are `child_starts[i]` to `child_starts[i + 1] - 1`,
            in order of depth.
        tail_starts: The index in `pool` of the rest of the word.
        pool: Tails, each followed by 0 and by its word's attribute code.
    """

    word_indices: Integers
    depths: Integers
    symbols: Integers
    child_starts: Integers
    tail_starts: Integers
    pool: NDArray[np.int32]


def build_trie(words: Sequence[str], attribute_codes: Sequence[int]) -> Trie:
    """Return the trie of `words`, which are strings of symbols, likeliest first."""
    depths, parents = _find_branches(words)
    # Index -1, the last, is the root.
    node_ids = np.full(len(words) + 1, -1)
    node_ids[-1], node_count = 0, 1
    while len(level := np.flatnonzero((node_ids[:-1] < 0) & (node_ids[parents] >= 0))):
        level = level[np.lexsort((depths[level], node_ids[parents[level]]))]
        node_ids[level] = node_count + np.arange(len(level))
        node_count += len(level)
    order = np.argsort(node_ids[:-1])
    child_counts = np.bincount(node_ids[parents], minlength=node_count)

    branches = list(zip(order.tolist(), depths[order].tolist(), strict=True))
    symbols = [ord(words[i][depth : depth + 1] or "\0") for i, depth in branches]
    tails = [f"{words[i][depth + 1 :]}\0{chr(attribute_codes[i])}" for i, depth in branches]
    pool, tail_starts = _build_pool(["\0\0", *tails])
    return Trie(
        word_indices=np.r_[-1, order],
        depths=np.r_[0, depths[order]],
        symbols=np.array([0, *symbols]),
        child_starts=np.cumsum(np.r_[1, child_counts]),
        tail_starts=np.array(tail_starts),
        pool=pool,
    )


def _find_branches(words: Sequence[str]) -> tuple[Integers, Integers]:
    """Return each word's branch depth, and the index of its parent or -1 for the root."""
    depths, parents = np.zeros(len(words), np.int64), np.full(len(words), -1)
    if not words:
        return depths, parents
    order = np.array(sorted(range(len(words)), key=words.__getitem__))
    lengths = np.array([len(word) for word in words])
    starts = (np.cumsum(lengths) - lengths)[order]
    symbols = encode_code_points("".join(words))

    # A group is a run of sorted words that share a prefix. Its leader is its likeliest word.
    starts_group = np.arange(len(words)) == 0
    leaders = np.full(len(words), -1)
    for depth in range(lengths.max() + 1):
        column = np.where(depth < lengths[order], symbols.take(starts + depth, mode="clip"), 0)
        # A word that has ended is a group by itself, even beside an equal word.
        starts_group[1:] |= (column[1:] != column[:-1]) | (column[1:] == 0)
        new_leaders = np.minimum.reduceat(order, np.flatnonzero(starts_group))
        new_leaders = new_leaders[np.cumsum(starts_group) - 1]
        branches = (new_leaders == order) & (leaders != order)
        depths[order[branches]], parents[order[branches]] = depth, leaders[branches]
        leaders = new_leaders
    return depths, parents


def _build_pool(tails: Sequence[str]) -> tuple[NDArray[np.int32], list[int]]:
    """Concatenate `tails`, except those that end another. Return the start of each as well."""
    pieces: list[str] = [""]
    starts, end = {}, 0
    for tail in sorted(set(tails), key=lambda tail: tail[::-1], reverse=True):
        if not pieces[-1].endswith(tail):
            pieces.append(tail)
            end += len(tail)
        starts[tail] = end - len(tail)
    return encode_code_points("".join(pieces)), [starts[tail] for tail in tails]
