"""Recognizes new words that are probably misspellings of a model's own words."""

from collections import Counter
from collections.abc import Mapping

from keras_nplm.text.vocabulary import Vocabulary

# These three values are heuristics. Most shorter words are one edit away from several others.
_MIN_WORD_LENGTH = 4
# A word is a term of the domain, whatever it resembles, if it has this count and is this many
# times as frequent there as the similar word is in general text.
_MIN_TERM_COUNT, _MIN_TERM_FREQUENCY_RATIO = 10, 20
# A word is also a misspelling of a new word that is this many times as frequent in the domain.
_MIN_NEW_WORD_COUNT_RATIO = 10


def find_misspellings(
    counts: Mapping[str, int], token_count: int, vocabulary: Vocabulary
) -> set[str]:
    """Return the lowercase words that differ by one inner edit from a known or frequent word.

    The first and last letters must match, which excludes most inflected forms.

    Args:
        counts: Words that `vocabulary` lacks, with their counts in the domain's text.
        token_count: The length of that text.
        vocabulary: The model's vocabulary.

    >>> find_misspellings({"belive": 3, "believes": 3}, 100, Vocabulary({"believe": 9}))
    {'belive'}
    """
    similar_counts: Counter[str] = Counter()
    for word, count in vocabulary.get_word_counts().items():
        if word.islower():
            similar_counts.update(dict.fromkeys(_list_inner_deletions(word), count))
    new_counts: Counter[str] = Counter()
    for word, count in counts.items():
        for form in _list_inner_deletions(word.lower()):
            new_counts[form] = max(new_counts[form], count)
    scale = token_count / max(1, int(vocabulary.counts.sum()))

    def is_misspelling(word: str, count: int) -> bool:
        forms = _list_inner_deletions(word)
        max_new_count = max(new_counts[form] for form in forms)
        if count < _MIN_TERM_COUNT and max_new_count >= _MIN_NEW_WORD_COUNT_RATIO * count:
            return True
        similar_count = max(similar_counts[form] for form in forms)
        min_term_count = max(_MIN_TERM_COUNT, _MIN_TERM_FREQUENCY_RATIO * scale * similar_count)
        return similar_count > 0 and count < min_term_count

    return {
        word
        for word, count in counts.items()
        if len(word) >= _MIN_WORD_LENGTH and word.islower() and is_misspelling(word, count)
    }


def _list_inner_deletions(word: str) -> list[str]:
    """Two words share one of these forms if one inner edit or transposition separates them."""
    return [word, *(word[:index] + word[index + 1 :] for index in range(1, len(word) - 1))]
