"""Tokenizes a block of raw text with tensorflow-text, processing each distinct chunk once."""

import functools
import unicodedata
from collections import Counter
from collections.abc import Callable

import numpy as np
import regex
import tensorflow as tf
from numpy.typing import NDArray

from keras_nplm.text import characters
from keras_nplm.text.characters import Kind, decode_code_points, encode_code_points
from keras_nplm.text.rules import CLASS_TOKENS, PrivacyClass
from keras_nplm.text.splitting import split_tokens

_LINE_END_CHUNK = "\0"  # The readers reject NUL, so no chunk of text equals this one.
# A word in which one non-letter, the captured group, is used as a letter: "wú7mesh".
_WORD_WITH_NON_LETTER = regex.compile(
    r"\p{L}[\p{Ll}\p{Lo}\p{M}]*+([^\p{L}@.])(?:\1?[\p{Ll}\p{Lo}\p{M}]++)++"
)


def tokenize_block(
    block: str, kinds: NDArray[np.int8], is_allowed: Callable[[str], bool], is_corpus: bool
) -> tuple[list[str], NDArray[np.int32], Counter[str]]:
    """Return the `spellings`, `indices` and `dropped` fields of the `Tokens` of `block`.

    Args:
        block: Text whose only line end is `\\n`.
        kinds: The `Kind` of every code point.
        is_allowed: Whether a token keeps its spelling although it has a `PrivacyClass`.
        is_corpus: Whether tensorflow-text normalizes it. Export splits a few phrases without that
            library, so that it runs on every platform.
    """
    # Splits at ASCII white space only: tensorflow-text 2.22's WhitespaceTokenizer corrupts
    # multibyte spaces.
    chunks = tf.strings.split([block.replace("\n", f" {_LINE_END_CHUNK} ")]).flat_values
    unique_chunks, chunk_indices = tf.unique(chunks)
    # One line per chunk, so that the line ends delimit the tokens of each chunk.
    text = tf.strings.reduce_join(unique_chunks + " \n ").numpy().decode()
    text = _normalize_text(text.replace(_LINE_END_CHUNK, ""), is_corpus)
    tokens, indices = _split_text(text, kinds)

    limits = np.flatnonzero(indices == 0)
    starts = np.append(0, limits + 1)[:-1]
    limits += (unique_chunks == _LINE_END_CHUNK).numpy()
    positions = tf.ragged.range(tf.gather(starts, chunk_indices), tf.gather(limits, chunk_indices))
    indices = indices[positions.flat_values.numpy()]

    spellings: list[str] = []
    non_letter_counts: Counter[str] = Counter()
    counts = np.bincount(indices, minlength=len(tokens)).tolist()
    for (spelling, privacy_class), count in zip(tokens, counts, strict=True):
        if privacy_class and not is_allowed(spelling):
            if match := _WORD_WITH_NON_LETTER.fullmatch(spelling):
                non_letter_counts[match[1]] += count
            spelling = CLASS_TOKENS[privacy_class - 1]
        spellings.append(spelling)
    return spellings, indices, non_letter_counts


def _normalize_text(text: str, is_corpus: bool) -> str:
    """Return `text` in NFC, with ASCII apostrophes and without invisible characters."""
    code_points = encode_code_points(text)
    text = decode_code_points(code_points[_build_visibility_mask()[code_points]]).replace("’", "'")
    text = characters.truncate_mark_runs(text)
    if not is_corpus:
        return unicodedata.normalize("NFC", text)
    try:
        import tensorflow_text
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "Reading raw text requires tensorflow-text, which has no build for Windows or Intel "
            "Macs. Use Linux or WSL, or split the text yourself and pass --pretokenized."
        ) from error
    return tensorflow_text.normalize_utf8(text, "NFC").numpy().decode()


def _split_text(
    text: str, kinds: NDArray[np.int8]
) -> tuple[list[tuple[str, int]], NDArray[np.int32]]:
    """Return the distinct (spelling, `PrivacyClass`) pairs, and each token's index in them."""
    text = f" {text} "
    code_points = encode_code_points(text)
    text_kinds = kinds[code_points]
    base_offsets = np.flatnonzero(text_kinds != Kind.GRAPHEME_EXTEND)
    token_indices, in_token, privacy_classes = (
        values.numpy()[::-1]
        for values in split_tokens(tf.constant(text_kinds[base_offsets[::-1]], tf.int32))
    )
    members = np.flatnonzero(in_token)
    first_members = members[np.diff(token_indices[members], prepend=-1) != 0]
    last_members = members[np.diff(token_indices[members], append=-1) != 0]
    starts, ends = base_offsets[first_members], base_offsets[last_members + 1]
    privacy_classes = privacy_classes[first_members]

    # In a script without spaces nearly every token is one code point, so those are deduplicated
    # in NumPy before the Python loop. Every other token has a key of its own.
    is_single = (ends - starts == 1) & (privacy_classes == PrivacyClass.NONE)
    keys = np.where(is_single, code_points[starts], characters.CODE_POINT_COUNT + starts)
    _, examples, inverse = np.unique(keys, return_index=True, return_inverse=True)
    columns = (values[examples].tolist() for values in (starts, ends, privacy_classes))
    tokens = {("\n", int(PrivacyClass.NONE)): 0}
    indices = [
        tokens.setdefault((text[start:end], privacy_class), len(tokens))
        for start, end, privacy_class in zip(*columns, strict=True)
    ]
    return list(tokens), np.array(indices, np.int32)[inverse]


@functools.cache
def _build_visibility_mask() -> NDArray[np.bool_]:
    return ~characters.build_character_mask(characters.INVISIBLE)
