"""Regroups text into the blocks that the tokenizer takes."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from keras_nplm.text.characters import LINE_ENDS

# The tokenizer has a fixed cost per block, and its memory grows with the block's length.
MAX_BLOCK_LENGTH = 2**20
# Far above the maximum word length, so that the rest of a split run is never taken for a word.
_MIN_REMAINDER_LENGTH = 1024
_LAST_SEPARATOR = re.compile(r".*[\s。！？，、]", re.DOTALL)


def build_blocks(chunks: Iterable[str]) -> Iterator[str]:
    """Yield the concatenation of `chunks` in blocks of at most `MAX_BLOCK_LENGTH` characters.

    Every kind of line end becomes `\\n`. A block ends in ASCII white space if it has any.
    """
    pending: list[str] = []
    pending_length = 0
    for chunk in chunks:
        pending.append(chunk)
        pending_length += len(chunk)
        if pending_length <= MAX_BLOCK_LENGTH:
            continue
        text, start = _normalize_line_ends("".join(pending)), 0
        while len(text) - start > MAX_BLOCK_LENGTH:
            length = _find_block_length(text[start : start + MAX_BLOCK_LENGTH])
            yield text[start : start + length]
            start += length
        pending, pending_length = [text[start:]], len(text) - start
    if pending_length:
        yield _normalize_line_ends("".join(pending))


def _normalize_line_ends(text: str) -> str:
    for line_end in LINE_ENDS:
        text = text.replace(line_end, "\n")
    return text


def _find_block_length(text: str) -> int:
    if length := max(map(text.rfind, "\n \t")) + 1:
        return length
    if match := _LAST_SEPARATOR.match(text):
        return match.end()
    max_length = len(text) - _MIN_REMAINDER_LENGTH
    lengths = range(max_length, max_length - _MIN_REMAINDER_LENGTH, -1)
    return next((i for i in lengths if unicodedata.category(text[i])[0] != "M"), max_length)
