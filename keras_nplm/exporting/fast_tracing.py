"""Shortens TensorFlow's tracing of the engine, and the conversion of the traced graphs.

TensorFlow adds an operation for every use of a Python number, and records a stack trace
for each operation. No public option disables either, so two private functions are replaced. That
saves a quarter of an export. The converter merges equal constants, so the operators are the same.
"""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any
from unittest import mock

from tensorflow.python.framework import ops

# Overlapping blocks in two threads would restore each other's replacements.
_LOCK = threading.RLock()
# Enough for the axes, bounds and shapes of any tensor of the engine.
_MAX_SHARED_LENGTH = 8


@contextlib.contextmanager
def accelerate_tracing() -> Iterator[None]:
    """In this thread, share equal small constants within a graph, and record no stack traces."""
    thread, constants = threading.current_thread(), dict[Any, Any]()

    def share_constant(value: Any, dtype: Any, shape: Any, *args: Any, **kwargs: Any) -> Any:
        if threading.current_thread() is not thread or shape is not None or not _is_small(value):
            return create_constant(value, dtype, shape, *args, **kwargs)
        # `repr` distinguishes 1 from 1.0 and True, and 0.0 from -0.0.
        key = (ops.get_default_graph(), repr(value), dtype)
        if key not in constants:
            constants[key] = create_constant(value, dtype, shape, *args, **kwargs)
        return constants[key]

    def create_untraced_operation(*args: Any, **kwargs: Any) -> Any:
        if threading.current_thread() is thread:
            kwargs["extract_traceback"] = False
        return create_operation(*args, **kwargs)

    with _LOCK:
        create_constant, create_operation = ops._create_graph_constant, ops._create_c_op
        with mock.patch.multiple(
            ops, _create_graph_constant=share_constant, _create_c_op=create_untraced_operation
        ):
            yield


def _is_small(value: Any) -> bool:
    if type(value) in (list, tuple):
        return len(value) <= _MAX_SHARED_LENGTH and all(map(_is_small, value))
    return type(value) in (bool, int, float)
