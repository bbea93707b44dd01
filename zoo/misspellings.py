"""Detects misspellings, which autocorrection could never correct if a preset knew them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

import word_sources
from language_rules import load_language_rules
from lexicons import estimate_word_probabilities
from spelling import (
    is_well_formed,
    load_dictionary,
    read_added_keys,
    remove_elided_word,
    strip_accents,
)

# These limits were chosen by reading the words that each of them rejects.
# A word outside the dictionary is a typo if a word one edit away is this many times as frequent.
_MIN_TYPO_FREQUENCY_RATIO = 20
# Shorter words outside the dictionary are mostly slang or names.
_MIN_TYPO_LENGTH = 6
# A word outside the dictionary lacks a space if the corpus has the two words this often.
_MIN_BIGRAM_COUNT = 5

_DIGRAPHS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "œ": "oe", "æ": "ae"})
_LIGATURES = str.maketrans({"ß": "ss", "œ": "oe", "æ": "ae"})


class MisspellingDetector:
    """Classifies the words of one language.

    Args:
        language: A key of `words/languages.toml`.
        corpus_text: Correctly spelled text, in which word pairs are counted.
        weights: The frequency of each candidate word, on any scale.
    """

    def __init__(self, language: str, corpus_text: str, weights: Mapping[str, float]) -> None:
        self._language = language
        self._rules = load_language_rules(language)
        self._dictionary = load_dictionary(language)
        self._added_keys = read_added_keys(language)
        self._labelled_keys = word_sources.read_labelled_misspellings(language)
        self._codespell_keys = word_sources.read_codespell_misspellings()
        self._weights: dict[str, float] = {}
        for word, weight in weights.items():
            self._weights[word.lower()] = self._weights.get(word.lower(), 0) + weight

        pairs = re.findall(r"\b(?=(\w+)[ '’](\w+))", corpus_text.lower())
        self._bigram_counts = Counter(map("".join, pairs))
        # Maps a spelling without accents or apostrophes to the weight of the complete spelling.
        self._simplified_weights: dict[str, float] = {}
        for key, weight in self._weights.items():
            for spelling in self._list_simplified_spellings(key) - {key}:
                previous_weight = self._simplified_weights.get(spelling, 0)
                self._simplified_weights[spelling] = max(weight, previous_weight)
        self._source_keys = set(map(str.lower, estimate_word_probabilities(language)))

    def find_reason(self, word: str) -> str | None:
        """Return the name of the rule by which `word` is misspelled, or None."""
        key = word.lower()
        base_key = remove_elided_word(key, self._language)
        if key in self._labelled_keys or base_key in self._labelled_keys:
            return "labelled"
        if key in self._added_keys or base_key in self._added_keys or len(key) == 1:
            return None
        if base_key in self._dictionary or word in self._dictionary:
            return None
        weight = self._weights.get(key, 0)
        # An English typo can be another language's word or name, as "ADN" and "Claus" are.
        is_foreign_word = self._language != "en" and (key in self._source_keys or word != key)
        if key in self._codespell_keys and not is_foreign_word:
            return "codespell"
        if self._simplified_weights.get(key, -1) >= weight:
            return "missing accent or apostrophe"
        if "ß" in key and key.replace("ß", "ss") in self._dictionary:
            return "obsolete ß"
        if key in self._source_keys:
            return None
        if word.islower() and self._bigram_counts[key] >= max(_MIN_BIGRAM_COUNT, weight):
            return "missing space"
        is_checked = len(base_key) >= _MIN_TYPO_LENGTH and word.islower() and "'" not in base_key
        if is_checked and self.find_neighbor_weight(word) > _MIN_TYPO_FREQUENCY_RATIO * weight:
            return "typo"
        return None

    def find_neighbor_weight(self, word: str) -> float:
        """Return the highest weight of a word that is one edit away from `word`."""
        key = word.lower()
        return max(self._weights.get(edit, 0) for edit in self._generate_edits(key) if edit != key)

    def _generate_edits(self, key: str) -> Iterator[str]:
        for index in range(len(key) + 1):
            prefix, suffix = key[:index], key[index:]
            yield prefix + suffix[1:]
            yield prefix + suffix[1:2] + suffix[:1] + suffix[2:]
            for letter in self._rules.letters:
                yield prefix + letter + suffix
                yield prefix + letter + suffix[1:]

    def _list_simplified_spellings(self, key: str) -> set[str]:
        if not is_well_formed(key, self._language):
            return set()  # "Kyōto" does not make "Kyoto" a misspelling.
        spellings = {key.replace("'", "")}
        if self._rules.requires_accents and not key.isascii():
            without_ligatures = key.translate(_LIGATURES)
            spellings |= {without_ligatures, strip_accents(key), strip_accents(without_ligatures)}
            spellings.add(key.translate(_DIGRAPHS))
        return spellings
