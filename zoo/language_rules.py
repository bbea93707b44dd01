"""Reads the spelling rules of each language from `words/languages.toml`."""

import dataclasses
import functools
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

WORD_LIST_DIRECTORY = Path(__file__).with_name("words")


class Derivation(TypedDict):
    """A substitution that gives another word at least `factor` times a word's probability."""

    pattern: str
    replacement: str
    factor: float


@dataclasses.dataclass(frozen=True)
class LanguageRules:
    """The rules of one language. A string of several words is separated by white space.

    Attributes:
        letters: The lower-case alphabet.
        country_codes: The countries whose smaller cities are in the lexicon.
        abbreviations: Frequent abbreviations that CLDR and the corpora may lack.
        non_abbreviations: CLDR's abbreviations that more often end a message as a name or a word.
        message_openers: Words that often start a message, but seldom an example sentence.
        one_letter_words: The letters that are words.
        requires_accents: Whether a word without its diacritics is misspelled.
        elided_words: The words that precede an apostrophe, such as the `l` of `l'école`.
        hunspell_dictionaries: The dictionaries that filter the complete subtitle counts. Without
            any, the language has its own estimator in `lexicons.py`.
        min_subtitle_count: The count that a word needs in the complete subtitle counts.
        accepts_spellchecker_words: Whether pyspellchecker's dictionary fills Hunspell's gaps.
        unlisted_forms: Pairs of a pattern and a replacement. A counted word that the dictionaries
            lack is accepted if they have the result, with or without its accents.
        derivations: Substitutions that correct the counts for a variety of the language.
    """

    letters: str
    country_codes: str
    abbreviations: str
    non_abbreviations: str = ""
    message_openers: str = ""
    one_letter_words: str = ""
    requires_accents: bool = True
    elided_words: str = ""
    hunspell_dictionaries: str = ""
    min_subtitle_count: int = 1
    accepts_spellchecker_words: bool = False
    unlisted_forms: Sequence[tuple[str, str]] = ()
    derivations: Sequence[Derivation] = ()


@functools.cache
def load_language_rules(language: str) -> LanguageRules:
    """Return the rules of `language`, such as `"es"`."""
    tables = tomllib.loads((WORD_LIST_DIRECTORY / "languages.toml").read_text("utf-8"))
    if language not in tables:
        raise ValueError(
            f"`language` must be one of {list(tables)}, but is {language!r}. "
            "Add a table for it to zoo/words/languages.toml."
        )
    return LanguageRules(**tables[language])
