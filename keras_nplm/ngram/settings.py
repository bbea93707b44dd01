"""The configuration of a mixture."""

from dataclasses import dataclass
from typing import Literal, get_args

NgramModelName = Literal["trigram", "kneser_ney"]
WeightingName = Literal["fixed", "learned", "binned"]


@dataclass(frozen=True)
class MixtureSettings:
    """Selects the models that are interpolated with the network, and their weighting.

    Args:
        counts: The n-gram model: `"trigram"`, the paper's, or `"kneser_ney"`.
        order: The length of Kneser-Ney's longest n-grams. The trigram ignores it.
        weights: The network's weight: `"fixed"` at 0.5, one `"learned"` value, or `"binned"`,
            which learns one value for each frequency bin of the context.
        cache: Whether to interpolate the result with a cache of recent tokens.

    >>> MixtureSettings("trigram", cache=True)
    MixtureSettings(counts='trigram', order=5, weights='learned', cache=True)
    """

    counts: NgramModelName = "kneser_ney"
    order: int = 5
    weights: WeightingName = "learned"
    cache: bool = False

    def __post_init__(self) -> None:
        for name, choices in (
            ("counts", get_args(NgramModelName)),
            ("weights", get_args(WeightingName)),
        ):
            if (value := getattr(self, name)) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {value!r}.")
        if type(self.order) is not int or self.order < 1:
            raise ValueError(f"order must be an integer of at least 1, not {self.order!r}.")
        if type(self.cache) is not bool:
            raise ValueError(f"cache must be True or False, not {self.cache!r}.")
