"""Decides which strings have the form of a word, and which of them a dictionary confirms."""

import functools
import re
import unicodedata
from collections.abc import Container

import word_sources
from hunspell import HunspellDictionary
from language_rules import load_language_rules

_COMBINING_MARKS = dict.fromkeys(range(0x300, 0x370))


def is_well_formed(word: str, language: str) -> bool:
    """Return whether `word` is one token in the alphabet of `language`, or an added word."""
    key = word.lower()
    return bool(_compile_word_pattern(language).fullmatch(key)) or key in read_added_keys(language)


@functools.cache
def read_added_keys(language: str) -> frozenset[str]:
    """Return the words of `read_added_words` in lower case."""
    return frozenset(map(str.lower, word_sources.read_added_words(language)))


@functools.cache
def load_dictionary(language: str) -> Container[str]:
    """Return the lower-case spellings that the dictionaries of `language` confirm."""
    if names := load_language_rules(language).hunspell_dictionaries.split():
        return HunspellDictionary(names)
    if language == "en":
        return frozenset(map(str.lower, word_sources.read_scowl_words()))
    return frozenset(word_sources.read_spellchecker_counts(language))


def remove_elided_word(word: str, language: str) -> str:
    """Return `word` without a leading elided word: "école" for "l'école"."""
    prefix, _, remainder = word.partition("'")
    is_elided = remainder and prefix.lower() in load_language_rules(language).elided_words.split()
    return remainder if is_elided else word


def strip_accents(word: str) -> str:
    """Return `word` without its combining marks."""
    return (
        word if word.isascii() else unicodedata.normalize("NFD", word).translate(_COMBINING_MARKS)
    )


@functools.cache
def _compile_word_pattern(language: str) -> re.Pattern[str]:
    rules = load_language_rules(language)
    letter = f"[{rules.letters}]"
    alternatives = [f"{letter}{{2,}}", f"{letter}+('{letter}+)+", *rules.one_letter_words]
    return re.compile("|".join(alternatives))
