"""The words that the typing metrics count, defined independently of any model's tokenizer."""

import unicodedata

import regex

from keras_nplm.text.characters import truncate_mark_runs

# A word is one Chinese or Japanese character, or a run of letters that is not adjacent to a digit,
# with optional inner apostrophes.
_CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_LETTER = rf"[\p{{L}}--{_CJK}]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d]*+"
WORD_PATTERN = regex.compile(rf"(?V1){_CJK}|(?<![\d\p{{M}}{_LETTER}]){_RUN}(?:'{_RUN})*+(?!\d)")


def normalize_text(text: str) -> str:
    """Return `text` in NFC, with ASCII apostrophes."""
    return unicodedata.normalize("NFC", truncate_mark_runs(text)).replace("’", "'")
