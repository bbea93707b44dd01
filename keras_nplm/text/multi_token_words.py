"""Words that the tokenizer splits, such as `rendez-vous`, `po'` or `לחו"ל`.

The network predicts their tokens, so that it generalizes to `peux-tu` and `cat-like`. The lexicon
stores them whole, so that a keyboard also suggests them in one piece.
"""

import re
import unicodedata
from collections import Counter

import regex

from keras_nplm.text.characters import UNSPACED, Kind
from keras_nplm.text.tokenizer import Tokenizer
from keras_nplm.utils.limits import MAX_WORD_LENGTH

_WORD_KINDS = (Kind.LETTER, Kind.GRAPHEME_EXTEND, Kind.JOINER, Kind.APOSTROPHE)
# Hyphens, the middle dot, and Hebrew's maqaf, geresh and gershayim. The last is often typed as `"`.
_SEPARATOR = re.compile(r"""[-·־׳״]|['’](?!\w)|"(?=[א-ת])""")
_FINAL_APOSTROPHE = re.compile(r"['’](?!\w)")
_OPENING_QUOTE = re.compile(r"(?<!\w)['‘]\w")
_LETTERS = rf"[\p{{L}}--{UNSPACED}][[\p{{L}}\p{{M}}\u200c\u200d]--{UNSPACED}]*+"
# With only this punctuation around it, no part of a word is an address, a code or a number.
_CHUNK = regex.compile(
    rf"""(?V1)[("“„«¿¡]*({_LETTERS}(?:(?:[\-·־׳״'’]|"(?=[א-ת])){_LETTERS})*+['’׳]?)"""
    r"""[)"”“».,;:!?…،؟]*"""
)


def get_first_token(word: str, tokenizer: Tokenizer) -> str:
    """Return the leading letters of `word`, up to a hyphen, a digit or a final apostrophe.

    >>> [get_first_token(word, Tokenizer()) for word in ("l'après-midi", "po'", "can't")]
    ["l'après", 'po', "can't"]
    """
    kinds = tokenizer.kinds
    end = next((i for i, c in enumerate(word) if kinds[ord(c)] not in _WORD_KINDS), len(word))
    return word[: end - 1] if end and kinds[ord(word[end - 1])] == Kind.APOSTROPHE else word[:end]


def count_multi_token_words(block: str) -> Counter[str]:
    """Count the words of several tokens in `block`, by spelling.

    >>> count_multi_token_words("Un po' (rendez-vous), 'so', a-b@c.de")
    Counter({'rendez-vous': 1})
    """
    chunks: Counter[str] = Counter()
    for line in filter(_SEPARATOR.search, block.split("\n")):
        line_chunks = filter(_SEPARATOR.search, line.split())
        if _OPENING_QUOTE.search(line):
            line_chunks = filter(lambda chunk: not _FINAL_APOSTROPHE.search(chunk), line_chunks)
        chunks.update(line_chunks)
    counts: Counter[str] = Counter()
    for chunk, count in chunks.items():
        match = _CHUNK.fullmatch(chunk) if len(chunk) <= 2 * MAX_WORD_LENGTH else None
        if match and _SEPARATOR.search(match[1]):
            counts[unicodedata.normalize("NFC", match[1]).replace("’", "'")] += count
    return counts
