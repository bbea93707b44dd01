"""Makes words less probable, without training."""

import dataclasses
from collections.abc import Mapping
from numbers import Real

import numpy as np

from keras_nplm.layers.weight_roles import WeightRole, get_weight_roles
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.nplm import split_network
from keras_nplm.text.vocabulary import Vocabulary, get_special_tokens
from keras_nplm.training.finetuning.general_weights import (
    load_general_weights,
    store_general_weights,
)


def downweight_words(bundle: ModelBundle, factors: Mapping[str, float]) -> ModelBundle:
    """Multiply each word's count, and its odds in every context, by its value in `factors`.

    Only the output bias changes, so the words have the same effect as context. It changes in
    place, after `factors` has been validated.
    """
    vocabulary, network = bundle.vocabulary, bundle.network
    counts, lexicon = vocabulary.get_word_counts(), dict(vocabulary.lexicon)
    offsets = np.zeros(len(vocabulary), np.float32)
    for word, factor in _resolve_spellings(vocabulary, factors).items():
        if word in counts:
            offsets[vocabulary.words.index(word)] = np.log(factor)
            # A count of 0 would remove the word from the suggestions.
            counts[word] = min(counts[word], max(1, round(counts[word] * factor)))
        else:
            lexicon[word] *= factor

    bias = split_network(network)[1].bias
    bias.assign(bias.numpy() + offsets)
    # The next fine-tuning imitates the general weights, which would restore the words.
    if general_weights := load_general_weights(network):
        for weight, role in zip(general_weights, get_weight_roles(network), strict=True):
            if role == WeightRole.WORD_BIAS:
                weight += offsets[: len(weight)]
        store_general_weights(network, general_weights)
    card = {key: value for key, value in bundle.card.items() if "validation_perplexity" not in key}
    vocabulary = vocabulary.replace(lexicon, counts=counts)
    return dataclasses.replace(bundle, vocabulary=vocabulary, card=card)


def _resolve_spellings(vocabulary: Vocabulary, factors: Mapping[str, float]) -> dict[str, float]:
    """Return `factors` by the model's spelling: the same one, or else one in another case."""
    if not isinstance(factors, Mapping):
        raise TypeError(
            f"downweight must map words to factors, as in {{'Tom': 0.25}}, but has the type "
            f"{type(factors).__name__}."
        )
    get_key = vocabulary.tokenizer.get_key
    special_count = len(get_special_tokens(vocabulary.tokenizer))
    words = dict.fromkeys([*vocabulary.words[special_count:], *vocabulary.lexicon])
    spellings = {get_key(word): word for word in reversed(words)}
    resolved: dict[str, float] = {}
    for word_number, (word, factor) in enumerate(factors.items(), 1):
        if not (isinstance(factor, Real) and 0 < float(factor) <= 1):
            raise ValueError(
                f"The factor of word {word_number} of downweight must be above 0 and at most 1, "
                f"but is {factor!r}. To remove a word, block it."
            )
        if (spelling := word if word in words else spellings.get(get_key(word))) is None:
            raise ValueError(
                f"Word {word_number} of downweight is in neither the network nor the lexicon. "
                "Correct its spelling, or omit it."
            )
        resolved[spelling] = float(factor)
    return resolved
