"""The operations on a trained model that the steps of `finish.py` share."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from lexicons import estimate_word_probabilities
from word_sources import read_added_words

from keras_nplm import LanguageModel, Vocabulary

_UNKNOWN_ID = 1  # As documented by `Vocabulary`.


def count_corpus_words(corpus_directory: Path, vocabulary: Vocabulary) -> dict[str, int]:
    """Count the tokens of `corpus_directory / "train.txt"` with the tokenizer of `vocabulary`."""
    path = corpus_directory / "train.txt"
    return Vocabulary.from_text(
        path, min_count=1, tokenizer=vocabulary.tokenizer, public_corpus=True
    ).get_word_counts()


def estimate_source_counts(vocabulary: Vocabulary, language: str) -> dict[str, float]:
    """Distribute the count of the unknown token over the source words that the network lacks."""
    probabilities = {
        word: probability
        for word, probability in estimate_word_probabilities(language).items()
        if vocabulary.get_id(word) == _UNKNOWN_ID
    }
    scale = int(vocabulary.counts[_UNKNOWN_ID]) / sum(probabilities.values())
    return {word: scale * probability for word, probability in probabilities.items()}


def downweight_network_words(model: LanguageModel, factors: Mapping[str, float]) -> None:
    """Apply those of `factors` whose exact spelling the network of `model` suggests."""
    counts = model.vocabulary.get_word_counts()
    model.edit(downweight={word: factors[word] for word in filter(counts.get, factors)})


def upweight_added_words(model: LanguageModel, language: str) -> None:
    """Raise each network word to the frequency that `words/added-*.txt` gives it, if it is rarer.

    Example sentences have "ok" so seldom that a space would replace it with a neighboring word.
    """
    vocabulary, bias = model.vocabulary, model.network.get_layer("softmax").bias
    counts = vocabulary.counts.copy()
    for word, probability in read_added_words(language).items():
        if (token_id := vocabulary.get_id(word)) != _UNKNOWN_ID:
            counts[token_id] = max(counts[token_id], probability * vocabulary.counts.sum())
    bias.assign(bias.numpy() + np.log((counts + 1) / (vocabulary.counts + 1), dtype=np.float32))
    model.vocabulary = vocabulary.replace(
        counts=dict(zip(vocabulary.words, counts.tolist(), strict=True))
    )
