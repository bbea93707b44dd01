import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from keras_nplm.text.windows import build_contexts


@given(st.lists(st.integers(0, 3), max_size=12), st.integers(1, 5), st.booleans())
def test_contexts_match_list_slicing(ids, context_size, across_lines):
    expected = []
    for position in range(len(ids) + 1):
        history = []
        for token_id in ids[:position]:
            history = [*history, token_id] if token_id or across_lines else []
        expected.append(([0] * context_size + history)[-context_size:])
    positions = np.arange(len(ids) + 1)
    actual = build_contexts(np.array(ids, np.int32), positions, context_size, across_lines)
    assert (actual.tolist(), actual.dtype) == (expected, np.int32)
