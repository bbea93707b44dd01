"""The path-decomposed trie."""

from hypothesis import given
from hypothesis import strategies as st

from keras_nplm.lexicon.trie import build_trie


def decode_trie(trie):
    """Return the spelling and the attribute code of each node but the root."""
    pool, spellings, codes = "".join(map(chr, trie.pool)), {0: ""}, {}
    for parent in range(len(trie.depths)):
        for node in range(trie.child_starts[parent], trie.child_starts[parent + 1]):
            end = pool.index("\0", trie.tail_starts[node])
            branch = chr(trie.symbols[node]).strip("\0") + pool[trie.tail_starts[node] : end]
            spellings[node] = spellings[parent][: trie.depths[node]] + branch
            codes[node] = ord(pool[end + 1])
    return [(spellings[node], codes[node]) for node in sorted(codes)]


def test_a_word_branches_off_the_likeliest_word_with_its_prefix():
    trie = build_trie(["then", "tea", "the", "team", "a"], [1] * 5)
    assert trie.word_indices.tolist() == [-1, 0, 4, 1, 2, 3]
    assert trie.depths.tolist() == [0, 0, 0, 1, 3, 3]
    assert trie.child_starts.tolist() == [1, 3, 5, 5, 6, 6, 6]


def test_equal_endings_are_stored_once():
    trie = build_trie(["walking", "talking", "king"], [1] * 3)
    assert "".join(map(chr, trie.pool)).count("ing") == 1


@given(st.lists(st.tuples(st.text("abc", min_size=1, max_size=5), st.integers(0, 3)), max_size=40))
def test_every_word_can_be_read_back(rows):
    trie = build_trie([word for word, _ in rows], [code for _, code in rows])
    assert decode_trie(trie) == [rows[index] for index in trie.word_indices[1:]]
