"""Weighted rows stand for exactly the examples of their text."""

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from keras_nplm.text.windows import build_contexts
from keras_nplm.training.finetuning.weighted_rows import WeightedRows


@given(st.lists(st.integers(0, 2), min_size=3, max_size=60), st.integers(1, 5), st.booleans())
def test_an_epoch_has_the_weight_of_each_example(tokens, max_weight, across_lines):
    ids, positions = np.array(tokens, np.int32), np.arange(1, len(tokens))
    rows = WeightedRows(ids, positions, 2, across_lines, max_weight, targets=ids, seed=0)
    contexts = build_contexts(ids, positions, 2, across_lines)
    expected = Counter(zip(map(tuple, contexts), ids[positions], strict=True))

    indices, actual = rows.select_rows(3, len(rows)), Counter()
    for context, index in zip(rows.get_contexts(indices), indices, strict=True):
        actual[tuple(context), ids[rows.positions[index]]] += rows.weights[index]
    assert actual == expected
    assert len(rows) == sum(-(-count // max_weight) for count in expected.values())
