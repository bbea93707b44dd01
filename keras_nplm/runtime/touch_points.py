"""Converts a caller's touch points to the `touch_points` input of the contract."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from keras_nplm.runtime.contract import TOUCH_POINT_COUNT

type TouchPoints = Iterable[Sequence[float] | None]

_UNKNOWN_POINT = (-1.0, -1.0)
UNKNOWN_TOUCH_POINTS = np.full((TOUCH_POINT_COUNT, 2), _UNKNOWN_POINT, np.float32)
# The message omits the coordinates, because they reveal the user's text.
_SHAPE_MESSAGE = (
    "touch_points must have the shape (n, 2), but {}. Pass a list with an (x, y) pair of numbers, "
    "or None, for each of the last letters of `text`."
)


def encode_touch_points(touch_points: TouchPoints) -> NDArray[np.float32]:
    """Return the last `TOUCH_POINT_COUNT` points, left-padded with unknown points.

    >>> encode_touch_points([(4.5, 0.5), None])[-3:].tolist()
    [[-1.0, -1.0], [4.5, 0.5], [-1.0, -1.0]]
    """
    try:
        rows = [_UNKNOWN_POINT if point is None else point for point in touch_points]
        points = np.array(rows or [_UNKNOWN_POINT], np.float32)
    except (TypeError, ValueError):
        raise ValueError(_SHAPE_MESSAGE.format("is not a sequence of numeric pairs")) from None
    if points.shape[1:] != (2,):
        raise ValueError(_SHAPE_MESSAGE.format(f"has the shape {points.shape}"))
    padded_points = UNKNOWN_TOUCH_POINTS.copy()
    padded_points[-len(points) :] = points[-TOUCH_POINT_COUNT:]
    return padded_points
