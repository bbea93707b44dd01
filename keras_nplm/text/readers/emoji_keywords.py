"""Parses a list of emoji keywords. Each line has a keyword, and then its emoji."""

from collections.abc import Iterable, Mapping

import regex

from keras_nplm.text.readers.word_entries import WordSource, normalize_word, read_lines
from keras_nplm.utils.limits import MAX_EMOJI_PER_KEYWORD, MAX_WORD_LENGTH

type EmojiSource = WordSource | Mapping[str, Iterable[str]]

# CLDR has about 5,000 keywords per language.
MAX_EMOJI_KEYWORD_COUNT = 100_000
_MAX_LINE_LENGTH = 200

_EMOJI_START = regex.compile(
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}]|[#*\d]\ufe0f?\u20e3"
)
_SEPARATORS = regex.compile(r"[\s,;]+")
_COMMENT = regex.compile(r"(?:^|\s)#(?![\ufe0f\u20e3]).*")


def read_emoji_keywords(source: EmojiSource) -> dict[str, list[str]]:
    """Return the emoji of each keyword, best first. A keyword without emoji has an empty list.

    Args:
        source: The path of a UTF-8 file, its lines, or a mapping from keyword to emoji.

    Raises:
        ValueError: If a line is not a keyword and up to two emoji, or a comment.

    >>> read_emoji_keywords(["pizza 🍕", "good night, 🌙😴  # Two words"])
    {'pizza': ['🍕'], 'good night': ['🌙', '😴']}
    """
    if isinstance(source, Mapping):
        source = [
            f"{keyword} {emoji if isinstance(emoji, str) else ' '.join(emoji)}"
            for keyword, emoji in source.items()
        ]
    name, unit, lines = read_lines(source)
    keywords: dict[str, list[str]] = {}
    for line_number, line in enumerate(lines, 1):
        if not (line := _COMMENT.sub("", line).strip().lstrip("\ufeff")):
            continue
        match = _EMOJI_START.search(line)
        start = match.start() if match else len(line)
        keyword = " ".join(map(normalize_word, _SEPARATORS.split(line[:start]))).strip()
        emoji = split_emoji(line[start:][:_MAX_LINE_LENGTH])
        emoji = list(dict.fromkeys([*keywords.get(keyword, ()), *emoji]))
        if cause := _find_error(keyword, emoji):
            raise ValueError(f"{name}, {unit} {line_number}: {cause}")
        keywords[keyword] = emoji
        if len(keywords) > MAX_EMOJI_KEYWORD_COUNT:
            raise ValueError(
                f"{name} has more than the limit of {MAX_EMOJI_KEYWORD_COUNT:,} keywords. "
                "Keep the most frequent."
            )
    return keywords


def split_emoji(text: str) -> list[str]:
    """Return the grapheme clusters of `text`, without spaces, commas and semicolons."""
    return [c for part in _SEPARATORS.split(text) for c in regex.findall(r"\X", part)]


def _find_error(keyword: str, emoji: list[str]) -> str | None:
    if not keyword or not all(map(_EMOJI_START.match, emoji)):
        return "the entry is not a keyword followed by emoji. Write it as in pizza 🍕."
    if max(map(len, [keyword, *emoji])) > MAX_WORD_LENGTH:
        return f"the keyword or an emoji is longer than {MAX_WORD_LENGTH} characters. Remove it."
    if not regex.fullmatch(r"[\p{L}\p{M}\p{Join_Control}'\- ]+", keyword):
        return "the keyword has a digit, symbol or punctuation mark. Remove that."
    if len(emoji) > MAX_EMOJI_PER_KEYWORD:
        return f"the keyword has more than {MAX_EMOJI_PER_KEYWORD} emoji. Keep the best."
    return None
