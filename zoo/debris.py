"""Applies `words/debris.toml`, the labelled words that are in a corpus only by accident."""

import functools
import tomllib

from language_rules import WORD_LIST_DIRECTORY
from model_editing import downweight_network_words
from spelling import remove_elided_word

from keras_nplm import LanguageModel

# About nine in ten occurrences of a speaker's name are labels. This is an estimate.
_SPEAKER_LABEL_FACTOR = 0.1


@functools.cache
def _read_labels(language: str, key: str) -> frozenset[str]:
    labels = tomllib.loads((WORD_LIST_DIRECTORY / "debris.toml").read_text("utf-8"))
    return frozenset(labels.get(language, {}).get(key, "").split())


def is_debris(word: str, language: str) -> bool:
    """Return whether `word`, or its stem without a possessive or a clitic, is labelled."""
    stem = remove_elided_word(word, language).removesuffix("'s")
    return not _read_labels(language, "removed").isdisjoint([word, stem])


def respell_speaker_labels(model: LanguageModel, language: str) -> None:
    """Give the labelled words in capitals their spelling in prose. Their ids do not change."""
    vocabulary = model.vocabulary
    spellings = {word.upper(): word for word in _read_labels(language, "respelled")}
    downweight_network_words(model, dict.fromkeys(spellings, _SPEAKER_LABEL_FACTOR))
    counts = model.vocabulary.get_word_counts()
    # A word whose prose spelling has its own id remains as context only.
    respelled_counts = {
        word if spellings.get(word, word) in counts else spellings[word]: (
            0 if spellings.get(word) in counts else count
        )
        for word, count in counts.items()
    }
    lexicon = {spellings.get(word, word): weight for word, weight in vocabulary.lexicon.items()}
    model.vocabulary = vocabulary.replace(lexicon, counts=respelled_counts)
