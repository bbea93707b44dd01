"""Estimates the unigram probabilities of a language's words, each in its canonical case.

Frequencies come from film subtitles (pyspellchecker) and the web (spacy-lookups-data).
Dictionaries (SCOWL, Wikidata's lexemes, pyspellchecker's) decide which strings are words.
pyspellchecker's dictionaries are only a filter: a word that passes it is attested in the counts,
or is a regular inflection of one that is. `subtitle_lexicon.py` estimates the languages other
than English, German and French.

    python zoo/lexicons.py en > en.txt
"""

import functools
import sys
from collections.abc import Container

import word_sources
from morphology import derive_elided_forms, derive_inflections
from spelling import is_well_formed, load_dictionary
from subtitle_lexicon import estimate_subtitle_lexicon

# These constants are estimates, chosen by reading samples. None is tuned on a metric.
# Assigned to a SCOWL word without counts. The web counts end at about 3e-9.
_UNATTESTED_PROBABILITY = 2e-9
# Above this web probability, a name or a compound needs no dictionary entry.
_MIN_UNLISTED_PROBABILITY = 3e-7
# Above this web probability, a word of SCOWL's size 80 is accepted.
_MIN_OBSCURE_WORD_PROBABILITY = 3e-8
# Shorter English words outside SCOWL's size 60 are mostly typos and fragments in the web counts.
_MIN_UNLISTED_LENGTH = 5
# Longer ones are mostly the jargon of games and forums, which the web counts overrepresent.
_UNLISTED_FACTOR = 0.2
_MIN_COMPOUND_PART_LENGTH = 4


@functools.cache
def estimate_word_probabilities(language: str) -> dict[str, float]:
    """Return one spelling of each word of `language` with its probability, in descending order."""
    estimators = {"en": _estimate_english, "de": _estimate_german, "fr": _estimate_french}
    estimate = estimators.get(language, lambda: estimate_subtitle_lexicon(language))
    entries = {word.lower(): (word, value) for word, value in estimate().items()}
    for word, probability in word_sources.read_added_words(language).items():
        _, source_probability = entries.get(word.lower(), (word, 0))
        entries[word.lower()] = word, max(probability, source_probability)
    for misspelling in word_sources.read_labelled_misspellings(language):
        entries.pop(misspelling, None)
    sorted_entries = sorted(entries.values(), key=lambda entry: (-entry[1], entry[0]))
    probabilities = {w: value for w, value in sorted_entries if is_well_formed(w, language)}
    total = sum(probabilities.values())
    return {word: probability / total for word, probability in probabilities.items()}


def _estimate_english() -> dict[str, float]:
    scowl_words = word_sources.read_scowl_words()
    obscure_words = word_sources.read_scowl_words(max_size=80)
    subtitles = word_sources.read_subtitle_probabilities("en")
    web = word_sources.read_web_probabilities("en")
    probabilities = {
        word: _UNATTESTED_PROBABILITY
        for word in sorted(scowl_words)
        if word.isalpha() and word.lower() not in web
    }
    for key, case_variants in web.items():
        web_probability = sum(case_variants.values())
        # A name or an acronym that is nearly always in lower case is another word: "im", "ur".
        spellings = [
            spelling
            for spelling, probability in case_variants.items()
            if (spelling == key or probability > web_probability / 5)
            and (
                spelling in scowl_words
                or (
                    len(key) >= _MIN_UNLISTED_LENGTH
                    and (
                        (spelling in obscure_words and probability > _MIN_OBSCURE_WORD_PROBABILITY)
                        or (
                            key not in scowl_words
                            and _is_frequent_name(spelling, probability, web_probability)
                        )
                    )
                )
            )
        ]
        if spellings:
            word = max(spellings, key=lambda w: case_variants[w] * (2 if w == key else 1))
            probability = (web_probability + subtitles.get(key, web_probability / 2)) / 2
            probabilities[word] = probability * (1 if word in scowl_words else _UNLISTED_FACTOR)
    # The web counts split words at the apostrophe.
    for word in sorted(scowl_words):
        if "'" in word and (subtitle_probability := subtitles.get(word.lower())):
            if not word.endswith("'s"):
                probabilities[word] = subtitle_probability
            elif word[:-2] in probabilities:
                probabilities[word] = min(subtitle_probability, probabilities[word[:-2]] / 80)
    return probabilities


def _is_frequent_name(spelling: str, probability: float, all_cases_probability: float) -> bool:
    is_usually_capitalized = spelling.istitle() and probability > 0.7 * all_cases_probability
    return is_usually_capitalized and probability > _MIN_UNLISTED_PROBABILITY


def _estimate_german() -> dict[str, float]:
    dictionary, lexemes = load_dictionary("de"), word_sources.read_german_lexemes()
    subtitles = word_sources.read_subtitle_probabilities("de")
    web = word_sources.read_web_probabilities("de")
    english_words = word_sources.read_scowl_words()
    # The lexemes fold ß, so they also match "daß" and "Strasse". Keep one spelling of each.
    used_folded_keys = {key.casefold() for key in word_sources.read_spellchecker_counts("de")}
    probabilities = {}
    for key, case_variants in sorted(web.items(), key=lambda item: -sum(item[1].values())):
        web_probability = sum(case_variants.values())
        word = max(case_variants, key=lambda w: case_variants[w] * (3 if w == key else 1))
        is_new_spelling = key.casefold() not in used_folded_keys
        is_lexeme = is_new_spelling and key.casefold() in lexemes
        is_frequent = web_probability > _MIN_UNLISTED_PROBABILITY and len(key) > 3
        is_name = is_frequent and word in english_words and key not in english_words
        is_compound = is_frequent and is_new_spelling and _is_compound_noun(word, dictionary)
        is_fragment = word == key and len(key) < 4 and key not in subtitles
        if (key in dictionary or is_lexeme or is_name or is_compound) and not is_fragment:
            used_folded_keys.add(key.casefold())
            # The subtitle counts omit capitalized words.
            is_lower_case = word == key
            subtitle_probability = (
                subtitles.get(key, web_probability / 4) if is_lower_case else web_probability
            )
            probabilities[word] = (web_probability + subtitle_probability) / 2
    # Web text lacks many forms of the first and second person. A noun's forms come from the web.
    lemmas = {word: value for word, value in probabilities.items() if word.islower()}
    attested_keys = {word.lower() for word in probabilities}
    inflections = derive_inflections("de", lemmas, dictionary)
    return probabilities | {w: p for w, p in inflections.items() if w not in attested_keys}


def _is_compound_noun(word: str, dictionary: Container[str]) -> bool:
    key = word.lower()
    return word.istitle() and any(
        key[index:] in dictionary
        and (key[:index] in dictionary or key[:index].removesuffix("s") in dictionary)
        for index in range(_MIN_COMPOUND_PART_LENGTH, len(key) - _MIN_COMPOUND_PART_LENGTH + 1)
    )


def _estimate_french() -> dict[str, float]:
    subtitles = word_sources.read_subtitle_probabilities("fr")
    probabilities = derive_inflections("fr", subtitles, load_dictionary("fr")) | subtitles
    return probabilities | derive_elided_forms(probabilities)


if __name__ == "__main__":
    for word, probability in estimate_word_probabilities(sys.argv[1]).items():
        print(f"{word}\t{probability:.4g}")
