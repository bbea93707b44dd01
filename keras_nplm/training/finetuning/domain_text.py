"""The part of a domain's text that fine-tuning may learn from."""

from typing import NamedTuple, Self

import numpy as np

from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import TokenIds
from keras_nplm.training.privacy import Positions, TargetPools


class DomainText(NamedTuple):
    """Training ids, with the positions whose targets are trained on.

    Attributes:
        ids: The text, in the extended vocabulary.
        positions: The indices into `ids` to train on.
        pools: Supplies the targets, or is `None` if the text is public.
    """

    ids: TokenIds
    positions: Positions
    pools: TargetPools | None

    @classmethod
    def from_ids(
        cls, ids: TokenIds, vocabulary: Vocabulary, across_lines: bool, public_corpus: bool
    ) -> Self:
        if public_corpus:
            return cls(ids, np.arange(len(ids), dtype=np.int32), None)
        pools = TargetPools(ids, vocabulary, across_lines)
        # The network already predicts the other positions better than a context-free draw does.
        return cls(ids, pools.list_positions_with_context(), pools)

    def draw_targets(self, positions: Positions, generator: np.random.Generator) -> TokenIds:
        """Return a target to train on for each of `positions`."""
        if self.pools is None:
            return self.ids[positions]
        return self.pools.draw_targets(positions, generator)
