"""Determines whether a matrix fits in 4 bits without loss."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_INT4_LEVEL = 7
# As a fraction of the scale. It admits the rounding error of weights stored in float16.
_GRID_TOLERANCE = 0.01


def find_int4_scale(matrix: NDArray[Any]) -> float | None:
    """Return the scale by which `matrix` is integers from -7 to 7, or `None` if there is none.

    A matrix with an odd column count has none, because a row must fill whole bytes.
    """
    peak = float(np.abs(matrix).max())
    if not peak > 0 or matrix.shape[1] % 2:
        return None
    levels = matrix * (MAX_INT4_LEVEL / peak)
    is_on_grid = np.abs(levels - np.rint(levels)).max() < _GRID_TOLERANCE
    return peak / MAX_INT4_LEVEL if is_on_grid else None
