"""A network together with everything else that affects its predictions."""

from dataclasses import dataclass, field
from typing import Any

import keras

from keras_nplm.models.nplm import split_network
from keras_nplm.ngram import Mixture
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.utils.limits import MAX_CONTEXT_SIZE
from keras_nplm.utils.validation import validate_integer


@dataclass(frozen=True, eq=False)
class ModelBundle:
    """The contents of a `.keras` file.

    Attributes:
        network: Maps `(batch, context_size)` token ids to the distribution of the next id.
        vocabulary: The spelling of each id, the lexicon and the tokenizer.
        across_lines: Whether a context extends into earlier lines.
        mixture: The n-gram models that scoring interpolates with the network.
        card: JSON metadata about how the model was made.
    """

    network: keras.Model
    vocabulary: Vocabulary
    across_lines: bool = False
    mixture: Mixture | None = None
    card: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.vocabulary, Vocabulary):
            raise TypeError(
                f"vocabulary must be a Vocabulary, but is a {type(self.vocabulary).__name__}. "
                "Only export also takes a TextVectorization or a list of words."
            )
        validate_vocabulary_size(self.network, len(self.vocabulary))
        validate_integer("The network's context_size", self.context_size, 1, MAX_CONTEXT_SIZE)

    @property
    def context_size(self) -> int:
        """The number of token ids in one input row of `network`."""
        return self.network.inputs[0].shape[1]

    def describe(self) -> dict[str, Any]:
        """Return the shape and the card, which both a `.keras` and a `.tflite` file report."""
        return {
            "language": self.vocabulary.tokenizer.language,
            "pretokenized": self.vocabulary.tokenizer.pretokenized,
            "vocabulary_size": len(self.vocabulary),
            "context_size": self.context_size,
            "parameters": self.network.count_params(),
            **self.card,
        }


def validate_vocabulary_size(network: keras.Model, vocabulary_size: int) -> None:
    """Raise a `ValueError` unless `network` ends in a softmax over `vocabulary_size` ids."""
    if (network_size := split_network(network)[1].vocabulary_size) != vocabulary_size:
        raise ValueError(
            f"The network has {network_size:,} words, but the vocabulary {vocabulary_size:,}. "
            "Pass the vocabulary that the network was trained with."
        )
