"""Parses the lines of a word list. A line gives words, or is blank, a comment or an error."""

import functools
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import regex

from keras_nplm.text.block_rules import PREFIX_MARKER, UNCOMPLETED_MARKER
from keras_nplm.text.characters import INVISIBLE, Kind, decode_code_points
from keras_nplm.text.privacy import passes_privacy_filter
from keras_nplm.text.readers.blocks import build_blocks
from keras_nplm.text.readers.files import resembles_path
from keras_nplm.text.readers.iterables import read_iterable, validate_iterable
from keras_nplm.text.readers.streams import STANDARD_INPUT, enforce_limits, read_chunks, split_lines
from keras_nplm.text.tokenizer import Tokenizer
from keras_nplm.utils.limits import MAX_WORD_LENGTH
from keras_nplm.utils.paths import PathLike

type WordSource = PathLike | Iterable[str]

# Twice the largest vocabulary, and far more than a phone keyboard's dictionary.
MAX_WORD_LIST_LINES = 2_000_000
MAX_WORD_LIST_BYTES = 128 * 2**20
_MAX_LINE_NUMBERS_SHOWN = 10
# A longer line is more likely a sentence of a corpus, passed by mistake.
_MAX_PHRASE_WORD_COUNT = 6

_HEADER = re.compile(r"\W*(word|token|term)s?\W+(count|freq(uency)?|weight)s?\W*", re.IGNORECASE)
_COMMENT = re.compile(r"^#+(?:\s.*|$)|\s#.*")
_BULLET = re.compile(r"^(?:[-*•–]|\d{1,7}[.)])\s+")
_DELIMITER = re.compile("[,;\t，、；]")
_QUOTED = re.compile("[\"“„«'‘](.*)[\"”“»'’]")
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")
_AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_INVISIBLE = regex.compile(INVISIBLE, regex.V1)

# The shape of a word has one symbol for the `Kind` of each character. Matching shapes, and not
# calling the tokenizer, keeps word lists independent of TensorFlow.
_SHAPE_SYMBOLS = {
    Kind.LETTER: "L",
    Kind.DIGIT: "9",
    Kind.UNSPACED_LETTER: "U",
    Kind.EMOJI: "E",
    Kind.FLAG: "F",
    Kind.JOINER: "J",
    Kind.APOSTROPHE: "'",
    Kind.DOT: ".",
    Kind.SLASH: "/",
    Kind.AT: "@",
    Kind.CODE: "&",
    Kind.SPACE: " ",
    Kind.LINE: " ",
    Kind.GRAPHEME_EXTEND: "+",
}
_WORD_SHAPE = re.compile(r"L+(?:['J]L+)*J?|U|E(?:JE)*|F+")
# What the tokenizer splits or replaces, but a keyboard completes from a lexicon: `Jean-Luc`,
# `HbA1c`, `mg/dL`, `po'`, or a Hebrew word with a geresh or gershayim.
_TERM_SHAPE = re.compile(r"(?=.*L)[L9]+(?:['J/-][L9]+)*'?")
_HEBREW_ABBREVIATION = regex.compile(r'\p{Hebrew}+"\p{Hebrew}+')
# Hunspell's `chainstay/SM`. Abbreviations such as `TCP/IP` and `mmol/L` do not match.
_AFFIX_FLAGS = re.compile(r"[^/]*[^\W\d_A-Z]{3}/(?!L$)[A-Z\d]+")
# One punctuation mark, or what the tokenizer replaces by one class token, such as `AT&T`.
_OTHER_TOKEN_SHAPE = re.compile(r"[^ ]|\.+|(?=.*[9@&]|.*\.L)[L9@](?:[L9@&.']*[L9])?")


class _EntryError(Exception):
    """A line is not a valid entry. The message gives the cause, and never the line's text."""


def read_entries(
    source: WordSource | Mapping[str, float], tokenizer: Tokenizer, *, is_lexicon: bool
) -> Iterator[tuple[str, float]]:
    """Yield each word of `source` with its frequency, which is 1 if none is given.

    Args:
        source: The path of a UTF-8 file, its lines, or a mapping from word to frequency.
        tokenizer: Decides what is one word.
        is_lexicon: Require words that a keyboard can suggest, and positive frequencies. Otherwise
            any token is valid, and so are `idiot*`, `=Hitler` and a phrase.

    Raises:
        ValueError: After the last line, with the numbers of the invalid lines.
    """
    name, unit, lines = read_lines(source)
    parser = _EntryParser(tokenizer, is_lexicon)
    invalid_line_numbers, cause = [], ""
    is_first_entry, ambiguous_line_number = True, 0
    for line_number, line in enumerate(lines, 1):
        line = line.strip().lstrip("\ufeff")
        if not line or (is_first_entry and _HEADER.fullmatch(line)):
            continue
        try:
            for entry in parser.parse_line(line):
                is_first_entry = False
                yield entry
        except _EntryError as error:
            invalid_line_numbers.append(line_number)
            cause = cause or str(error)
        if parser.has_ambiguous_point and not ambiguous_line_number:
            ambiguous_line_number = line_number
    if invalid_line_numbers:
        first, *others = invalid_line_numbers
        message = f"{name}, {unit} {first}: {cause}"
        if others:
            shown = ", ".join(map(str, others[:_MAX_LINE_NUMBERS_SHOWN]))
            ellipsis = ", …" * (len(others) > _MAX_LINE_NUMBERS_SHOWN)
            message += f" Other invalid {unit}s ({len(others):,}): {shown}{ellipsis}"
        raise ValueError(message)
    if ambiguous_line_number and not parser.has_decimal_point:
        raise ValueError(
            f"{name}, {unit} {ambiguous_line_number}: the point in the frequency may be a decimal "
            "point or a thousands separator. Write it as in 1200 or 1.2000."
        )


def read_lines(source: WordSource | Mapping[str, float]) -> tuple[str, str, Iterator[str]]:
    """Return the source's name, what it calls a line, and its lines, after checking the limits."""
    if isinstance(source, str | os.PathLike):
        if os.fspath(source) != STANDARD_INPUT and not os.path.exists(source):
            raise FileNotFoundError(
                f"{source if resembles_path(source) else 'The word list'} does not exist. "
                "Pass the path of a file or, in Python, a list of words."
            )
        name, unit = os.fspath(source), "line"
        remedy = "Save the word list as UTF-8 text."
        chunks = read_chunks(Path(source), "utf-8", MAX_WORD_LIST_BYTES, remedy)
    else:
        if isinstance(source, Mapping):
            source = (f"{word}\t{float(frequency):.17e}" for word, frequency in source.items())
        validate_iterable(source, "words")
        name, unit = "The word list", "item"
        chunks = enforce_limits(read_iterable(source, "words"), name, MAX_WORD_LIST_BYTES)
    blocks = list(build_blocks(chunks))
    if sum(block.count("\n") for block in blocks) > MAX_WORD_LIST_LINES:
        raise ValueError(
            f"{name} has more than the limit of {MAX_WORD_LIST_LINES:,} {unit}s. "
            "Keep the most frequent words."
        )
    return name, unit, split_lines(blocks)


class _EntryParser:
    def __init__(self, tokenizer: Tokenizer, is_lexicon: bool) -> None:
        self._shape_table = _build_shape_table(tokenizer)
        self._tokenizer = tokenizer
        self._is_lexicon = is_lexicon
        # `1.200` counts as a decimal number only if another frequency is clearly one.
        self.has_ambiguous_point = self.has_decimal_point = False

    def parse_line(self, line: str) -> list[tuple[str, float]]:
        """Return the words of a stripped, non-blank line, each with its frequency."""
        if self._is_literal(line):
            return [(self._parse_word(line), 1.0)]
        line = _BULLET.sub("", _COMMENT.sub("", line))
        fields = list(filter(None, map(_unquote, _DELIMITER.split(line))))
        if len(fields) == 1 and _NUMBER.fullmatch(fields[0].rsplit(maxsplit=1)[-1]):
            fields = list(map(_unquote, fields[0].rsplit(maxsplit=1)))
        if len(fields) == 2 and _NUMBER.fullmatch(fields[1]):
            return [(self._parse_entry(fields[0]), self._parse_frequency(fields[1]))]
        if len(fields) > 1 and ("\t" in line or any(map(_NUMBER.fullmatch, fields))):
            raise _EntryError(
                "the columns are not a word and its frequency. Write the word first, and the "
                "frequency as in 1234 or 0.5."
            )
        if len(fields) > 1 and self._is_lexicon:
            raise _EntryError("the second column is not a frequency. Write one word per line.")
        return [(self._parse_entry(field), 1.0) for field in fields]

    def _is_literal(self, line: str) -> bool:
        """Return whether `line` is one token, in which no character is list syntax."""
        if not _WORD_SHAPE.fullmatch(self._get_shape(line)):
            return False
        # Every character is a letter to a pretokenized model, including commas and quotes.
        return not self._tokenizer.pretokenized or not any(map(str.isalpha, line))

    def _parse_entry(self, field: str) -> str:
        """Return one word or, in a block list, the words of a phrase with single spaces."""
        words = field.split(maxsplit=_MAX_PHRASE_WORD_COUNT)
        if len(words) == 1 or self._is_lexicon:
            return self._parse_word(field)
        if len(words) > _MAX_PHRASE_WORD_COUNT:
            raise _EntryError(
                f"the phrase has more than {_MAX_PHRASE_WORD_COUNT} words. Keep its last words."
            )
        if any(_NUMBER.fullmatch(word) or _remove_marker(word) != word for word in words):
            raise _EntryError(
                "the entry has a space, and a phrase cannot have a number, * or =. Write only "
                "words, as in kill yourself."
            )
        return " ".join(map(self._parse_word, words))

    def _parse_word(self, field: str) -> str:
        word = field if self._tokenizer.pretokenized else normalize_word(field)
        stem = word if self._is_lexicon else _remove_marker(word)
        shape = self._get_shape(stem)
        if " " in shape:
            raise _EntryError(
                "the entry has a space, and a lexicon has no phrases. Write one word per line, "
                "followed by its frequency if it has one."
            )
        if len(stem) > MAX_WORD_LENGTH:
            raise _EntryError(f"the word is longer than {MAX_WORD_LENGTH} characters. Remove it.")
        if _TERM_SHAPE.fullmatch(shape) and not self._tokenizer.pretokenized:
            is_valid = not _AFFIX_FLAGS.fullmatch(stem)
        elif _WORD_SHAPE.fullmatch(shape):
            is_valid = (
                not self._is_lexicon
                or word.isalpha()
                or passes_privacy_filter(word, self._tokenizer, public_corpus=True)
            )
        elif _HEBREW_ABBREVIATION.fullmatch(stem):
            is_valid = True
        else:
            is_valid = bool(_OTHER_TOKEN_SHAPE.fullmatch(shape)) and not self._is_lexicon
            is_valid &= not re.search(".[*|=]", word)
        if not is_valid:
            raise _EntryError(_describe_invalid_word(stem, shape))
        return word

    def _parse_frequency(self, field: str) -> float:
        if self._is_lexicon and not 0 < float(field) < math.inf:
            raise _EntryError("the frequency is not a positive, finite number. Write it as in 12.")
        if self._is_lexicon and "." in field:
            is_ambiguous = bool(_AMBIGUOUS_NUMBER.fullmatch(field))
            self.has_ambiguous_point |= is_ambiguous
            self.has_decimal_point |= not is_ambiguous
        return float(field)

    def _get_shape(self, word: str) -> str:
        return word.translate(self._shape_table).replace("+", "")


def normalize_word(word: str) -> str:
    """Return `word` as the tokenizer spells it: composed, and without invisible characters."""
    # Normalization takes quadratic time in a run of combining marks, so bound the length.
    if word.isascii() or len(word) > 4 * MAX_WORD_LENGTH:
        return word
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", word)).replace("’", "'")


def _remove_marker(entry: str) -> str:
    """Return the word of `idiot*` or `=Hitler`. An entry has at most one marker."""
    stem = entry.removesuffix(PREFIX_MARKER)
    return (entry.removeprefix(UNCOMPLETED_MARKER) if stem == entry else stem) or entry


def _unquote(field: str) -> str:
    match = _QUOTED.fullmatch(field := field.strip())
    return match[1].strip() if match else field


def _describe_invalid_word(word: str, shape: str) -> str:
    if "/" in word:
        return "the entry has a slash, as Hunspell's affix flags do. Write the word alone."
    if "U" in shape:
        return "the model has one token per character of this script. Write one per line."
    return (
        "the entry has a symbol or punctuation mark, or no letter, so it is not one word. "
        "Remove that."
    )


@functools.lru_cache(maxsize=4)
def _build_shape_table(tokenizer: Tokenizer) -> str:
    """Return a `str.translate` table from each code point to the symbol of its `Kind`."""
    symbols = {int(kind): _SHAPE_SYMBOLS.get(kind, "?") for kind in Kind}
    table = list(decode_code_points(tokenizer.kinds).translate(symbols))
    for character, symbol in {"-": "-", "\u05f3": "'", "\u05f4": "'"}.items():
        if table[ord(character)] != "L":
            table[ord(character)] = symbol
    return "".join(table)
