"""Selects a preset's emoji keywords from CLDR's annotations.

CLDR lists keywords for searching, so one keyword has many emoji and many are only loosely related.
The model-labelled `words/emoji.toml` ranks the emoji, and excludes keywords.
"""

import json
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import regex
from word_sources import WORD_LIST_DIRECTORY

from keras_nplm import Vocabulary

_LABELS = tomllib.loads((WORD_LIST_DIRECTORY / "emoji.toml").read_text("utf-8"))
_POPULARITY_RANKS = {emoji: rank for rank, emoji in enumerate(_LABELS["popular"].split())}
# These were chosen by reading the keywords of the most frequent words.
# A word this frequent gets only an emoji that has the word as its name, or is popular and has the
# word in its name. A rarer one also gets any that has it in its name, and any that is popular.
_MAX_COMMON_WORD_RANK = 2000
# The ranks that an emoji gains if the keyword is its name, or a word of its name.
_NAME_BONUS, _NAME_WORD_BONUS = 1000, 100
# One pictograph. Sequences mostly repeat it with a gender, and older devices show them in parts.
# The excluded ranges have most of the recent emoji, which older fonts lack.
_SINGLE_EMOJI = regex.compile(
    r"(?V1)[[\p{Extended_Pictographic}&&\p{Emoji}]--[\U0001f6d6-\U0001f6df\U0001fa70-\U0001faff]]"
)


class _Match(NamedTuple):
    """How well an emoji fits a keyword."""

    rank: int  # Lower is better.
    is_name: bool
    is_in_name: bool
    is_popular: bool

    def is_accepted(self, is_common_word: bool) -> bool:
        return self.is_name or self.is_in_name + self.is_popular > is_common_word


def select_emoji_keywords(
    vocabulary: Vocabulary, preset: dict[str, Any], cldr_directory: Path
) -> dict[str, list[str]]:
    """Return the emoji of the `emoji_keyword_count` best keywords that `vocabulary` knows."""
    language = preset["language"]
    weights = vocabulary.lexicon | vocabulary.get_word_counts()
    word_ranks: dict[str, int] = {}
    for word in sorted(filter(weights.get, weights), key=weights.__getitem__, reverse=True):
        if not vocabulary.is_blocked(word):
            word_ranks.setdefault(word.lower(), len(word_ranks))

    excluded_keywords = set(_LABELS["excluded_keywords"][language].split())
    keywords, priorities = {}, {}
    for keyword, matches in _read_matches(cldr_directory, language).items():
        if keyword in excluded_keywords or keyword not in word_ranks or len(keyword) < 3:
            continue
        is_common = word_ranks[keyword] < _MAX_COMMON_WORD_RANK
        emoji = [e for e in sorted(matches, key=matches.get) if matches[e].is_accepted(is_common)]
        if emoji:
            keywords[keyword] = [emoji[0], *(e for e in emoji[1:] if matches[e].is_in_name)]
            priorities[keyword] = word_ranks[keyword] / (10 if matches[emoji[0]].is_name else 1)
    selected = {
        keyword.replace("_", " "): list(emoji)
        for emoji, labelled_keywords in _LABELS["keywords"][language].items()
        for keyword in labelled_keywords.split()
    }
    for keyword in sorted(keywords, key=priorities.__getitem__):
        selected.setdefault(keyword, keywords[keyword])
    return {
        keyword: list(map(_qualify_emoji, emoji[: preset["emoji_per_keyword"]]))
        for keyword, emoji in list(selected.items())[: preset["emoji_keyword_count"]]
    }


def _read_matches(cldr_directory: Path, language: str) -> dict[str, dict[str, _Match]]:
    """Map each lower-case keyword to its emoji."""
    path = cldr_directory / "annotations" / language / "annotations.json"
    annotations = json.loads(path.read_text("utf-8").replace("’", "'"))["annotations"]
    matches: defaultdict[str, dict[str, _Match]] = defaultdict(dict)
    for emoji, annotation in annotations["annotations"].items():
        if not _SINGLE_EMOJI.fullmatch(emoji) or emoji in _LABELS["excluded_emoji"]:
            continue
        name = annotation["tts"][0].lower()
        for keyword in map(str.lower, [name, *annotation["default"]]):
            is_name, is_in_name = keyword == name, keyword in regex.split("[ ']", name)
            rank = _POPULARITY_RANKS.get(emoji, len(_POPULARITY_RANKS))
            rank -= _NAME_BONUS * is_name + _NAME_WORD_BONUS * is_in_name
            matches[keyword][emoji] = _Match(rank, is_name, is_in_name, emoji in _POPULARITY_RANKS)
    return matches


def _qualify_emoji(emoji: str) -> str:
    """Append the variation selector that CLDR omits, without which ❤ is drawn as text."""
    return emoji if regex.match(r"\p{Emoji_Presentation}", emoji) else f"{emoji}\ufe0f"
