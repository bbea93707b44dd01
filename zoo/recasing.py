"""Corrects the case of words in a language whose frequency source is in lower case."""

import re
from collections import Counter

from lexicons import estimate_word_probabilities

from keras_nplm import Vocabulary

# One capitalized occurrence may be part of a title. This is an estimate.
_MIN_NAME_COUNT = 2


def recase_words(vocabulary: Vocabulary, corpus_text: str, language: str) -> Vocabulary:
    """Return `vocabulary` with the same ids, with names capitalized and other words in lower case.

    Training has to guess the case of a word that only starts sentences, such as an imperative or a
    forename. The word sources decide it, unless `corpus_text` has the word inside a sentence.
    """
    source_words = estimate_word_probabilities(language)
    corpus_words = set(re.findall(r"\w+", corpus_text))
    inner_counts = Counter(re.findall(r"(?<=\w )\w+", corpus_text))
    counts = vocabulary.get_word_counts()

    def recase_word(word: str) -> str:
        key, name = word.lower(), word.capitalize()
        spelling = word
        if word == key and key not in corpus_words and name in corpus_words:
            if name in source_words or inner_counts[name] >= _MIN_NAME_COUNT:
                spelling = name
        elif word == name and key in source_words and not inner_counts[name]:
            spelling = key
        return word if spelling in counts or spelling in vocabulary.lexicon else spelling

    return vocabulary.replace(
        lexicon={recase_word(word): weight for word, weight in vocabulary.lexicon.items()},
        counts={recase_word(word): count for word, count in counts.items()},
    )
