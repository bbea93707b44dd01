"""Estimates unigram probabilities from pyspellchecker's complete subtitle counts.

The counts are in lower case, and include typos, OCR errors and English. A Hunspell dictionary
selects the words among them, and determines which are proper names.
"""

import re
from collections.abc import Container, Mapping

import word_sources
from language_rules import load_language_rules
from morphology import apply_derivations, derive_italian_elided_forms
from spelling import is_well_formed, load_dictionary, strip_accents

# The share of web or news text in the estimate. Of 0.02, 0.05, 0.1 and 0.2, it gave 100,000 Russian
# words the best coverage of the words that occur once in the training text, by about a point.
_PROSE_FRACTION = 0.1
# The other constants are estimates, chosen by reading samples.
# A dictionary word is mostly a typo if it is this many times as frequent with accents: "tenia".
_MIN_ACCENT_FREQUENCY_RATIO = 30
# A dictionary word is a name if this fraction of its occurrences on the web is capitalized.
_MIN_CAPITALIZED_FRACTION = 0.9
# The subtitle counts omit most capitalized words, so a name has a lower frequency than this.
_MAX_NAME_FREQUENCY = 5e-7
# Shorter names, and shorter words that Hunspell lacks, are mostly fragments in the counts.
_MIN_NAME_LENGTH = 4
_MIN_UNLISTED_LENGTH = 5
_ACRONYM_LENGTHS = (3, 4)


def estimate_subtitle_lexicon(language: str) -> dict[str, float]:
    """Return the words of `language` in their canonical case, with unnormalized probabilities."""
    rules, dictionary = load_language_rules(language), load_dictionary(language)
    frequencies = _mix_frequencies(language)
    frequencies |= apply_derivations(rules.derivations, frequencies, dictionary)
    probabilities = _select_words(language, frequencies)
    if language == "it":
        probabilities |= derive_italian_elided_forms(probabilities, dictionary)
    return {
        word.capitalize() if _is_name(word, probability, language) else word: probability
        for word, probability in probabilities.items()
    }


def _mix_frequencies(language: str) -> dict[str, float]:
    """Return the relative frequency of each lower-case string in subtitles and in other prose."""
    counts = word_sources.read_complete_subtitle_counts(language)
    token_count, min_count = sum(counts.values()), load_language_rules(language).min_subtitle_count
    frequencies = {key: count / token_count for key, count in counts.items() if count >= min_count}
    scale = _PROSE_FRACTION / (1 - _PROSE_FRACTION)
    for key, probability in word_sources.read_prose_probabilities(language).items():
        frequencies[key] = frequencies.get(key, 0) + scale * probability
    return frequencies


def _select_words(language: str, frequencies: Mapping[str, float]) -> dict[str, float]:
    """Return the spelling and the frequency of each key of `frequencies` that is a word."""
    rules, dictionary = load_language_rules(language), load_dictionary(language)
    keys = [key for key in frequencies if is_well_formed(key, language)]
    # The highest frequency among the spellings that differ only in their accents.
    variant_frequencies: dict[str, float] = {}
    for key in keys if rules.requires_accents else ():
        base = strip_accents(key)
        variant_frequencies[base] = max(frequencies[key], variant_frequencies.get(base, 0))
    unlisted_forms = [(re.compile(pattern), base) for pattern, base in rules.unlisted_forms]
    english_words = word_sources.read_scowl_words()
    further_words = (
        word_sources.read_spellchecker_counts(language) if rules.accepts_spellchecker_words else {}
    )

    probabilities = {}
    for key in keys:
        frequency = frequencies[key]
        variant_frequency = variant_frequencies.get(strip_accents(key), 0)
        if key in dictionary:
            if not key.isascii() or variant_frequency < _MIN_ACCENT_FREQUENCY_RATIO * frequency:
                probabilities[key] = frequency
        elif frequency >= variant_frequency and key not in english_words:
            if name := _find_name_spelling(key, dictionary):
                probabilities[name] = frequency
            elif len(key) >= _MIN_UNLISTED_LENGTH and (
                key in further_words or _is_unlisted_form(key, unlisted_forms, dictionary)
            ):
                probabilities[key] = frequency
    return probabilities


def _find_name_spelling(key: str, dictionary: Container[str]) -> str | None:
    """Return `key` as a proper name or an acronym, if `dictionary` has it as one."""
    name = re.sub("^Ij", "IJ", key.capitalize())
    if name in dictionary:
        return name if len(key) >= _MIN_NAME_LENGTH else None
    return key.upper() if len(key) in _ACRONYM_LENGTHS and key.upper() in dictionary else None


def _is_unlisted_form(
    key: str, unlisted_forms: list[tuple[re.Pattern[str], str]], dictionary: Container[str]
) -> bool:
    matches = ((pattern.match(key), template) for pattern, template in unlisted_forms)
    bases = (match.expand(template) for match, template in matches if match)
    return any(base in dictionary or strip_accents(base) in dictionary for base in bases)


def _is_name(word: str, frequency: float, language: str) -> bool:
    """Return whether the dictionary word `word` is mostly a name, as "pedro" and "oslo" are."""
    name = word.capitalize()
    if language == "es" and (cases := word_sources.read_web_probabilities(language).get(word)):
        total = cases.get(name, 0) + cases.get(word, 0)
        is_capitalized = cases.get(name, 0) > _MIN_CAPITALIZED_FRACTION * total
        # An imperative such as "dime" is capitalized on the web, but frequent in the subtitles.
        return is_capitalized and frequency < 2 * _PROSE_FRACTION * total
    english_words = word_sources.read_scowl_words()
    is_english_name = word.islower() and name in english_words and word not in english_words
    return is_english_name and frequency < _MAX_NAME_FREQUENCY
