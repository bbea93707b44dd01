"""The words that a preset never suggests.

They start from Shutterstock's LDNOOBW lists. A model-labelled file for each language,
`words/offensive-*.toml`, amends its list:

    allowed          Listed words that are neither blocked nor inflected.
    additional       Slurs and profanity that the list lacks. They are inflected like listed words.
    forms            Words that are blocked without inflection.
    prefixes         Optional. Every word that starts with one is blocked, known or not.
    compounds        Regular expressions that match compounds among the model's words.
    false_positives  Ordinary words that the rules, or English profanity, would match.

`words/inflections.toml` has the inflection rules of all languages but English and German.
`words/harmful.toml` adds phrases, and words that are never completed.

Except in regular expressions, braces expand as in a shell: `cat{,s}` is `cat cats`.

An entry adds about 5 bytes to an exported file, and a phrase of two words 10. A prefix also removes
each first part of a compound that it starts with, so a compounding language should have few.
"""

import functools
import itertools
import re
import tomllib
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from word_sources import WORD_LIST_DIRECTORY

from keras_nplm import Vocabulary

_LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl", "ru")
_GERMAN_ADJECTIVE_SUFFIXES = ("", "e", "em", "en", "er", "es")


def list_blocked_words(language: str, list_directory: Path, words: Iterable[str]) -> list[str]:
    """Return the lower-case words and prefixes to block, as sorted entries of a block list.

    Args:
        language: A two-letter code. English profanity is blocked in every language.
        list_directory: Contains the LDNOOBW lists, such as `en.txt`.
        words: The model's vocabulary and lexicon, which are searched for compounds. Inflections
            are returned whether or not they are among these.

    Raises:
        ValueError: If `language` has no labels, or one of its `prefixes` matches a word in its
            `allowed` or `false_positives`.
    """
    if language not in _LANGUAGES:
        raise ValueError(f"`language` must be one of {_LANGUAGES}, but is {language!r}.")
    parts = {part for word in words for part in re.split("['’]", _normalize_text(word))}
    blocked = _expand_offensive_words(language, list_directory, parts)
    if language != "en":
        blocked |= _expand_offensive_words("en", list_directory, parts)
    labels = _read_labels(language)
    ordinary_words = labels["allowed"] | labels["false_positives"]
    prefix_entries = [f"{prefix}*" for prefix in labels.get("prefixes", ())]
    has_blocked_prefix = Vocabulary({}, blocked=prefix_entries).is_blocked
    if conflicts := sorted(filter(has_blocked_prefix, ordinary_words)):
        raise ValueError(
            f"`prefixes` in offensive-{language}.toml match the ordinary words {conflicts}. "
            "Use longer prefixes."
        )
    remaining_words = itertools.filterfalse(has_blocked_prefix, blocked - ordinary_words)
    return sorted([*prefix_entries, *remaining_words])


def list_harmful_entries(language: str) -> list[str]:
    """Return the phrases and uncompleted words of `language`, as entries of a block list."""
    labels = _read_toml("harmful.toml")[language]
    phrases = [
        " ".join(words)
        for pattern in labels["phrases"]
        for words in itertools.product(
            *(_expand_braces(word_set.replace("|", " ")) for word_set in pattern.split())
        )
    ]
    return [*phrases, *(f"={w}" for w in _expand_braces(labels["uncompleted"]))]


def _expand_offensive_words(language: str, list_directory: Path, words: set[str]) -> set[str]:
    labels = _read_labels(language)
    lines = _normalize_text((list_directory / f"{language}.txt").read_text("utf-8")).splitlines()
    listed_words = {line for line in lines if line.isalnum()} - labels["allowed"]
    # The words of a phrase are not offensive alone, but it may be typed without its space.
    joined_phrases = {
        re.sub("[ -]", "", line) for line in lines if re.fullmatch(r"\w+[ -]\w+", line)
    }
    compound_pattern = re.compile("|".join(labels["compounds"]))
    compounds = {word for word in words if compound_pattern.search(word)} - labels[
        "false_positives"
    ]

    forms = listed_words | labels["additional"] | labels["forms"] | joined_phrases | compounds
    for word in listed_words | labels["additional"]:
        forms |= _inflect_word(word, language)
    forms -= labels["false_positives"]
    forms |= {spelling for form in forms for spelling in _list_unaccented_spellings(form, language)}
    return forms - labels["allowed"] - labels["false_positives"]


def _inflect_word(word: str, language: str) -> set[str]:
    if language == "en":
        return _inflect_english(word)
    if language == "de":
        return _inflect_german(word)
    for pattern, suffixes in _read_toml("inflections.toml")[language].items():
        if match := re.search(f"(?:{pattern})$", word):
            return {word[: match.start()] + match.expand(s) for s in _expand_braces(suffixes)}
    return set()


def _inflect_english(word: str) -> set[str]:
    stem = word.removesuffix("e")
    if re.search("[^aeiou]y$", word):
        return {word[:-1] + suffix for suffix in ("ies", "ied", "ier", "iest")} | {f"{word}s"}
    plurals = {f"{word}s", f"{word}es"} if re.search("([osxz]|[cs]h)$", word) else {f"{word}s"}
    if (len(word) > 7 and not word.endswith("e")) or re.search("(ing|er|[^s]s|[aio])$", word):
        return plurals
    if re.fullmatch("[^aeiou]+[aeiou][^aeiouwx]", word):
        stem += word[-1]
    return plurals | {stem + suffix for suffix in ("ed", "ing", "in", "er", "ers", "y")}


def _inflect_german(word: str) -> set[str]:
    if not re.search("(e|el|er)n$", word) or word.endswith("tchen"):
        suffixes = ("n", "s") if word.endswith("e") else ("e", "en", "es", "n", "s", "in", "innen")
        return {word + suffix for suffix in suffixes}
    stem = word.removesuffix("n").removesuffix("e")
    finite_forms = {stem + end for end in ("", "e", "st", "t", "te", "ten", "test", "tet")}
    participles = (f"{stem}t", f"ge{stem}t", f"ver{stem}t", f"{word}d", word)
    return finite_forms | {
        form + suffix for form in participles for suffix in _GERMAN_ADJECTIVE_SUFFIXES
    }


def _list_unaccented_spellings(word: str, language: str) -> set[str]:
    """Return `word` as it is typed without ß or accents."""
    if language == "ru":
        return {word.replace("ё", "е")}  # The breve of й is never omitted.
    if language == "de":
        without_eszett = word.replace("ß", "ss")
        return {
            without_eszett,
            without_eszett.translate(str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})),
        }
    return {re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))}


def _read_labels(language: str) -> dict[str, set[str]]:
    return {
        key: set(text.split() if key == "compounds" else _expand_braces(text))
        for key, text in _read_toml(f"offensive-{language}.toml").items()
    }


@functools.cache
def _read_toml(file_name: str) -> dict[str, Any]:
    return tomllib.loads((WORD_LIST_DIRECTORY / file_name).read_text("utf-8"))


def _expand_braces(text: str) -> list[str]:
    """Split `text` at white space, and expand each `{a,b}`. Braces do not nest."""
    return [
        "".join(parts)
        for pattern in text.split()
        for parts in itertools.product(*(group.split(",") for group in re.split("[{}]", pattern)))
    ]


def _normalize_text(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()
