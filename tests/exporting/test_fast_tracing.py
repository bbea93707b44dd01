"""`accelerate_tracing` shares constants without changing any value."""

from concurrent.futures import ThreadPoolExecutor

import tensorflow as tf

from keras_nplm.exporting.fast_tracing import accelerate_tracing

VALUES = [1, 1.0, True, 0.0, -0.0, [1], [1.0], [[1]]]


def trace_constants():
    def create_constants():
        shaped, typed = tf.constant(1, shape=[2]), tf.constant(1, tf.int64)
        return [*map(tf.constant, 2 * VALUES), shaped, typed]

    return tf.function(create_constants, autograph=False).get_concrete_function()


def count_constants(function):
    return sum(operation.type == "Const" for operation in function.graph.get_operations())


def test_only_equal_constants_of_one_graph_are_shared():
    with accelerate_tracing():
        functions = [trace_constants(), trace_constants()]
    expected = trace_constants()
    assert count_constants(expected) == 2 * len(VALUES) + 2
    for function in functions:
        assert count_constants(function) == len(VALUES) + 2
        assert repr(function()) == repr(expected())


def test_other_threads_trace_as_usual():
    with accelerate_tracing(), ThreadPoolExecutor(1) as executor:
        assert count_constants(executor.submit(trace_constants).result()) == 2 * len(VALUES) + 2
