"""Finds the positions in a text at which an app calls `learn`, and the words to add or forget."""

from collections.abc import Iterator

import regex

from keras_nplm.text.characters import UNSPACED

# In a script without spaces, each character is a word.
_UNSPACED_WORD = rf"{UNSPACED}\p{{M}}*"
_WORD_END = rf"(?V1)(?<=\S)[\s\u200b]|{_UNSPACED_WORD}"
# Spans and addresses are as in `text/rules.py`.
_SPAN_TERMINATOR = r"[\s\u200b。．！？｡，、､；：（）「」『』《》〈〉【】]"
_ADDRESS_MARKER = rf"(?V1)[@＠]|://|{_UNSPACED_WORD}\.\p{{L}}"
_CHUNK = rf"{_UNSPACED_WORD}|[\S--{UNSPACED}]+"
_LETTER_RUN = rf"(?V1)[[\p{{L}}\p{{M}}'’\p{{Cf}}]--[\u200b{UNSPACED}]]+"

_PUNCTUATION = r"[\p{P}--#]"  # "#" can end a word, as in "C#".
_OUTER_PUNCTUATION = rf"(?V1)^\p{{P}}++|(?<!{_PUNCTUATION}){_PUNCTUATION}++$"


def find_word_ends(text: str, start: int = 0) -> Iterator[int]:
    """Yield the index after each word of the spans that `text[start:]` terminates.

    A span with an address is skipped. Until it is terminated, any span may become an address.

    >>> list(find_word_ends("a  bc 你好。田中@例.com 再"))
    [2, 6, 7, 8]
    """
    previous_terminator = regex.search(f"(?r){_SPAN_TERMINATOR}", text, endpos=start)
    span_start = previous_terminator.end() if previous_terminator else 0
    for terminator in regex.finditer(_SPAN_TERMINATOR, text, pos=start):
        span = {"pos": span_start, "endpos": terminator.end()}
        if not regex.search(_ADDRESS_MARKER, text, **span):
            yield from (match.end() for match in regex.finditer(_WORD_END, text, **span))
        span_start = terminator.end()


def find_last_chunk_start(text: str) -> int:
    """Return the index of the last run of `text` without white space, or 0 if there is none.

    >>> find_last_chunk_start("see you! ")
    4
    """
    match = regex.search(f"(?V1r){_CHUNK}", text)
    return match.start() if match else 0


def list_words(text: str) -> list[str]:
    """Return each chunk of `text` between white space, and each run of letters inside one.

    A chunk is listed too because a model's `word_characters` may make it a single word.

    >>> list_words("@Zuri/Okoye hi")
    ['@Zuri/Okoye', 'hi', 'Zuri', 'Okoye']
    """
    words = regex.findall(f"(?V1){_CHUNK}", text) + regex.findall(_LETTER_RUN, text)
    return list(dict.fromkeys(words))


def strip_punctuation(chunk: str) -> str:
    """Return `chunk` without the punctuation around it.

    >>> [strip_punctuation(chunk) for chunk in ("(mg/dL),", "@Zuri", "C#")]
    ['mg/dL', 'Zuri', 'C#']
    """
    return regex.sub(_OUTER_PUNCTUATION, "", chunk)
