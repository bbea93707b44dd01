"""The parts from which a keyboard joins words that no table lists."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A left part takes about 20 bytes in a file, and a right part about 50.
_MAX_PART_COUNT = 16_000


class FormParts(NamedTuple):
    """A form is a left part followed by a right part, as "l'école" and "Winterjacke" are.

    Attributes:
        left_parts: The probability of each left part, in descending order.
        right_parts: The same for the right parts, spelled as inside a form.
        capitalizing_parts: The right parts whose forms start with a capital.
        right_classes: The class of each right part. If empty, any two parts fit equally.
        class_factors: By left part and class, a factor on the probability of the form.
    """

    left_parts: dict[str, float]
    right_parts: dict[str, float]
    capitalizing_parts: frozenset[str] = frozenset()
    right_classes: Mapping[str, int] = {}
    class_factors: Mapping[str, NDArray[np.float64]] = {}


def normalize_weights(weights: Mapping[str, float]) -> dict[str, float]:
    """Return the probabilities of the heaviest parts, in descending order."""
    parts = sorted(weights, key=lambda part: -weights[part])[:_MAX_PART_COUNT]
    total = sum(weights[part] for part in parts)
    return {part: weights[part] / total for part in parts}
