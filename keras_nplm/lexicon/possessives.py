"""Learns the suffixes that follow a whole word after an apostrophe, as "'s" does in English."""

from collections import Counter
from collections.abc import Collection, Sequence

from keras_nplm.lexicon.entries import Entry

# A suffix follows at least this many words and this fraction of all words. In English, "'s"
# follows 2 to 4%, and "'ll" under 0.1%.
_MIN_STEM_COUNT, _MIN_STEM_FRACTION = 3, 0.002
_MIN_STEM_LENGTH = 3  # What is shorter is a clitic, as in "qu'il".
_MAX_SUFFIX_COUNT = 4  # Each is one more candidate at every keystroke.
# Words that end in a letter take no suffix if they fall this many short of this relative rate.
_MIN_MISSING_COUNT, _MIN_RELATIVE_RATE = 20, 0.3


def learn_apostrophe_suffixes(entries: Sequence[Entry]) -> dict[str, float]:
    """Return the productive suffixes of `entries`, each with its fraction of their forms.

    >>> words = "dog dog's cat cat's bird bird's you you'll".split()
    >>> learn_apostrophe_suffixes([Entry(0, word, 1, 1) for word in words])
    {"'s": 1.0}
    """
    words = {entry.word for entry in entries}
    counts: Counter[str] = Counter()
    for entry in entries:
        stem, apostrophe, suffix = entry.word.rpartition("'")
        if len(stem) >= _MIN_STEM_LENGTH and suffix.isalpha() and stem in words:
            counts[apostrophe + suffix] += 1
    min_count = max(_MIN_STEM_COUNT, _MIN_STEM_FRACTION * len(words))
    productive = {s: n for s, n in counts.most_common(_MAX_SUFFIX_COUNT) if n >= min_count}
    return {suffix: count / sum(productive.values()) for suffix, count in productive.items()}


def find_incompatible_letters(entries: Sequence[Entry], suffixes: Collection[str]) -> set[str]:
    """Return the last letters of words that rarely take one of `suffixes`, as plurals in "s" do."""
    words = {entry.word for entry in entries}
    word_counts = Counter(word[-1] for word in words if "'" not in word)
    stem_counts = Counter(word[-1] for word in words if any(word + s in words for s in suffixes))
    min_rate = _MIN_RELATIVE_RATE * stem_counts.total() / word_counts.total()
    return {
        letter
        for letter, count in word_counts.items()
        if stem_counts[letter] + _MIN_MISSING_COUNT < min_rate * count
    }
