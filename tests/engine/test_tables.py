"""The compact tables return what they were built from."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nplm.engine.tables import CompactIntegerArray, HashTable, MonotonicArray

NONZERO_INT32 = st.integers(-(2**31), 2**31 - 1).filter(bool)


@given(st.dictionaries(NONZERO_INT32, st.integers(0, 9), max_size=99))
def test_hash_table_returns_its_values(values):
    actual = HashTable(values).look_up(tf.constant([*values, 0], tf.int32), -1)
    assert actual.numpy().tolist() == [*values.values(), 0]


def test_hash_table_returns_the_default_for_other_keys():
    table = HashTable({key: key for key in range(2, 200, 2)})
    assert table.look_up(tf.range(1, 200, 2), -1).numpy().tolist() == [-1] * 100


@pytest.mark.parametrize("values", [[0, 255], [-128, 127], [7, 65542], [0, 65536], [-300, -45]])
def test_compact_array_returns_its_values(values):
    assert CompactIntegerArray(values)[tf.range(2)].numpy().tolist() == values


@settings(max_examples=60)
@given(st.lists(st.sampled_from([0, 1, 1, 2, 40, 300, 70_000]), min_size=1, max_size=200))
def test_monotonic_array_returns_its_values(increments):
    values = np.cumsum(increments)
    assert MonotonicArray(values)[tf.range(len(values))].numpy().tolist() == values.tolist()
