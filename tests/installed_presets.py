"""The presets, each loaded once."""

import functools

from keras_nplm import Keyboard, LanguageModel

load_model = functools.cache(LanguageModel.from_preset)
load_keyboard = functools.cache(Keyboard)


@functools.cache
def get_known_words(preset):
    """Return the lower-case words that are not blocked, and do not have the count 0."""
    vocabulary = load_model(preset).vocabulary
    weights = dict(zip(vocabulary.words, vocabulary.counts, strict=True)) | vocabulary.lexicon
    return {
        word.lower()
        for word, weight in weights.items()
        if weight and word[0].isalpha() and not vocabulary.is_blocked(word)
    }
