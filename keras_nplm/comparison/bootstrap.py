"""Confidence intervals for the difference between two models' figures on the same lines."""

import numpy as np
from numpy.typing import NDArray

CONFIDENCE_LEVEL = 0.95
# With fewer lines, a percentile interval is far narrower than its level claims.
MIN_LINE_COUNT = 20
_RESAMPLE_COUNT = 2000  # The bounds then vary by about 1.5% of the interval's width.


def compute_paired_interval(
    differences: NDArray[np.floating], denominators: NDArray[np.floating], seed: int
) -> tuple[float, float] | None:
    """Return the bootstrap interval of `differences.sum() / denominators.sum()`.

    Args:
        differences: For each line, the second model's count minus the first model's.
        denominators: For each line, the count that both are a fraction of.
        seed: Determines the resamples.

    Returns:
        The bounds, or `None` if fewer than `MIN_LINE_COUNT` denominators are positive.

    >>> compute_paired_interval(np.full(30, 1.0), np.full(30, 4.0), seed=0)
    (0.25, 0.25)
    """
    differences, denominators = differences[denominators > 0], denominators[denominators > 0]
    if (line_count := len(denominators)) < MIN_LINE_COUNT:
        return None
    generator = np.random.default_rng(seed)
    resamples = (generator.integers(line_count, size=line_count) for _ in range(_RESAMPLE_COUNT))
    ratios = [differences[lines].sum() / denominators[lines].sum() for lines in resamples]
    low, high = np.quantile(ratios, [(1 - CONFIDENCE_LEVEL) / 2, (1 + CONFIDENCE_LEVEL) / 2])
    return float(low), float(high)
