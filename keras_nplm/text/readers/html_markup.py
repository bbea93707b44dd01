"""Removes the HTML entities and formatting tags that exports and scrapers leave in text."""

import html
import html.entities
import re

# The semicolon is required, since `html.unescape` alone would also change `?a=1&copy=2`.
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|([A-Za-z][A-Za-z0-9]{1,31}));")
# Only these names count, so that `<3` and `<unk>` remain text.
_INLINE_TAG = re.compile(r"</?(?:a|b|em|i|span|strong|u)(?: [\w-]+=[^<>]*)?>", re.IGNORECASE)
_BREAK_TAGS = re.compile(r"(?:</?(?:br|div|li|p)(?: [\w-]+=[^<>]*| ?/)?>)+", re.IGNORECASE)
# Clean corpora have a stray entity in a few thousand lines, or mention one on purpose.
_MAX_LINES_PER_ENTITY = 1000


def is_html_escaped(sample: str) -> bool:
    """Return whether entities are frequent in `sample`, and most of its `&` start one."""
    entity_count = len(_ENTITY.findall(sample))
    is_frequent = entity_count * _MAX_LINES_PER_ENTITY >= sample.count("\n")
    return is_frequent and 2 * entity_count > sample.count("&")


def remove_tags(text: str) -> str:
    """Remove formatting tags. Those that break a line, such as `<br />`, become a space."""
    return _BREAK_TAGS.sub(" ", _INLINE_TAG.sub("", text)) if "<" in text else text


def decode_entities(text: str) -> str:
    """Replace each entity by its character. White space becomes a space, so no line is added."""
    return _ENTITY.sub(_decode_entity, text) if "&" in text else text


def _decode_entity(match: re.Match[str]) -> str:
    if match[1] and f"{match[1]};" not in html.entities.html5:
        return match[0]
    character = html.unescape(match[0])
    return " " if character.isspace() else character
