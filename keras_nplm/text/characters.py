"""The Unicode properties that the tokenizer uses: character kinds and case mappings."""

import functools
import unicodedata
from collections.abc import Callable
from enum import IntEnum

import numpy as np
import regex
from numpy.typing import NDArray

CODE_POINT_COUNT = 0x110000
LINE_ENDS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # The line boundaries of `str.splitlines`.


class Kind(IntEnum):
    """The character classes of the tokenizer's rules. Stored memories depend on the values."""

    LINE = 0  # A line end, or the padding before the text.
    SPACE = 1
    LETTER = 2
    DIGIT = 3
    UNSPACED_LETTER = 4  # A letter of a script without spaces, which is one token.
    EMOJI = 5
    FLAG = 6
    JOINER = 7
    APOSTROPHE = 8
    DOT = 9
    SENTENCE_TERMINAL = 10
    WIDE_SENTENCE_TERMINAL = 11  # No space follows it.
    CLAUSE_SEPARATOR = 12
    COLON = 13
    SLASH = 14
    AT = 15
    CODE = 16  # A symbol that, inside a word, indicates a password or an identifier.
    OTHER = 17
    WIDE_SEPARATOR = 18  # Other CJK punctuation. It is like `OTHER`, but ends an address.
    GRAPHEME_EXTEND = 19  # Part of the preceding character, such as an accent or a skin tone.


# Soft hyphens, direction marks, byte-order marks and controls: never part of a spelling.
INVISIBLE = (
    r"[[\p{Cc}\p{Default_Ignorable_Code_Point}]"
    r"--[\x00\s\x1c-\x1e\u200b-\u200d\p{Variation_Selector}\U000e0020-\U000e007f]]"
)

UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{lb=SA}]&&[\p{L}\p{Nl}]]"

# Vowel points and other marks that Arabic, Hebrew and Syriac text usually omits.
VOWEL_POINTS = r"[[\p{Mn}&&[\p{scx=Arab}\p{scx=Hebr}\p{scx=Syrc}]]--[\u0300-\u036f\p{NFC_QC=M}]]"
POINTED_LETTER = regex.compile(r"[\p{Arabic}\p{Hebrew}\p{Syriac}]")  # It may take one of them.

# A later row overrides an earlier one.
_KIND_PATTERNS = [
    (Kind.LETTER, r"[\p{L}\p{M}]"),
    (Kind.DIGIT, r"[\p{Nd}\p{No}]"),
    (Kind.UNSPACED_LETTER, UNSPACED),
    (Kind.EMOJI, r"\p{Extended_Pictographic}"),
    (Kind.FLAG, r"\p{Regional_Indicator}"),
    (Kind.JOINER, r"[\u200c\u200d]"),
    (Kind.APOSTROPHE, "['’]"),
    (Kind.SENTENCE_TERMINAL, r"\p{Sentence_Terminal}"),
    (Kind.WIDE_SENTENCE_TERMINAL, "[。．！？｡]"),
    (Kind.WIDE_SEPARATOR, "[，、､；：（）「」『』《》〈〉【】]"),
    (Kind.DOT, r"\."),
    (Kind.CLAUSE_SEPARATOR, "[,;،؛]"),
    (Kind.COLON, ":"),
    (Kind.SLASH, "/"),
    (Kind.AT, "[@＠]"),
    (Kind.CODE, r"[#$%&*+=\\^_|~]"),
    # Includes all that composes with a preceding character, so NFC and NFD split identically.
    (Kind.GRAPHEME_EXTEND, r"[\P{ccc=0}\p{NFC_QC=M}\p{Me}[\p{M}&&\p{lb=SA}]]"),
    (Kind.GRAPHEME_EXTEND, r"[\p{Emoji_Modifier}\p{Variation_Selector}\U000e0020-\U000e007f]"),
    (Kind.GRAPHEME_EXTEND, INVISIBLE),
    (Kind.SPACE, r"[\s\u200b]"),
    (Kind.LINE, f"[\0{LINE_ENDS}]"),
]
_TURKIC_LANGUAGES = ("tr", "az")
_COMBINING_DOT_ABOVE = "\u0307"
_DIALYTIKA = "\u0308"
_GREEK_LETTER = regex.compile(r"(?V1)[\p{Greek}&&\p{L}]")
_BASE_LETTERS = str.maketrans("ıøłđðħßœæ", "iolddhsoa")  # For letters that NFD leaves unchanged.
# Above `MAX_WORD_LENGTH` even after composition, so a truncated word is still too long to store.
_MAX_MARK_RUN_LENGTH = 64
_LONG_MARK_RUN = regex.compile(rf"(\p{{M}}{{{_MAX_MARK_RUN_LENGTH}}})\p{{M}}+")


def encode_code_points(text: str) -> NDArray[np.int32]:
    """Return the code points of `text`, lone surrogates included."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")


def decode_code_points(code_points: NDArray[np.integer]) -> str:
    """Return the string of `code_points`, as the inverse of `encode_code_points`."""
    return code_points.astype("<i4").tobytes().decode("utf-32-le", "surrogatepass")


def truncate_mark_runs(text: str) -> str:
    """Shorten long runs of combining marks, which normalization sorts in quadratic time."""
    return _LONG_MARK_RUN.sub(r"\1", text) if len(text) > _MAX_MARK_RUN_LENGTH else text


@functools.cache
def _join_all_characters() -> str:
    return decode_code_points(np.arange(CODE_POINT_COUNT))


@functools.cache
def find_matching_characters(character_class: str) -> str:
    """Return every character that matches `character_class`, in the `regex` package's syntax."""
    return "".join(regex.findall(f"(?V1){character_class}+", _join_all_characters()))


def build_character_mask(character_class: str) -> NDArray[np.bool_]:
    """Return, for every code point, whether it matches `character_class`."""
    mask = np.zeros(CODE_POINT_COUNT, np.bool_)
    mask[encode_code_points(find_matching_characters(character_class))] = True
    return mask


@functools.cache
def build_kind_table(word_characters: str, pretokenized: bool) -> NDArray[np.int8]:
    """Return the `Kind` of every code point, for the given settings of `Tokenizer`."""
    table = np.full(CODE_POINT_COUNT, Kind.LETTER if pretokenized else Kind.OTHER, np.int8)
    if pretokenized:
        table[encode_code_points(" \t")] = Kind.SPACE
        table[encode_code_points("\0" + LINE_ENDS)] = Kind.LINE
        return table
    for kind, character_class in _KIND_PATTERNS:
        table[encode_code_points(find_matching_characters(character_class))] = kind
    for character in find_matching_characters(r"\p{dt=canonical}"):
        table[ord(character)] = table[ord(unicodedata.normalize("NFD", character)[0])]
    declared = encode_code_points(word_characters + "’" * ("'" in word_characters))
    table[declared[table[declared] != Kind.GRAPHEME_EXTEND]] = Kind.LETTER
    return table


class Casing:
    """The case mappings of one language, given as a BCP 47 tag."""

    def __init__(self, language: str) -> None:
        self.primary_language: str = regex.split("[-_]", language)[0]
        self.is_turkic: bool = self.primary_language in _TURKIC_LANGUAGES
        # Two letters that are capitalized together, as in "IJsselmeer" (CLDR's nl-Title).
        self.initial_digraph = "ij" if self.primary_language == "nl" else ""
        is_turkic = self.is_turkic
        self._fold_table = _build_fold_table(is_turkic)
        self._uppercase_exceptions = {"ß": "ẞ"} | ({"i": "İ", "ı": "I"} if is_turkic else {})
        self._lowercase_exceptions = str.maketrans("İI", "iı") if is_turkic else {}

    def fold(self, word: str) -> str:
        """Return a key that is equal for all casings and normalization forms of `word`."""
        return unicodedata.normalize("NFD", truncate_mark_runs(word)).translate(self._fold_table)

    def upper(self, character: str) -> str:
        """Return the form of `character` in an uppercase word, as one code point."""
        if _GREEK_LETTER.match(character):
            # Only the dialytika remains (CLDR's el-Upper).
            base, *marks = list(unicodedata.normalize("NFD", character))
            character = unicodedata.normalize("NFC", base + _DIALYTIKA * (_DIALYTIKA in marks))[0]
        return self._uppercase_exceptions.get(character) or _map_character(str.upper, character)

    def title(self, character: str) -> str:
        """Return the form of `character` that starts a sentence, as one code point."""
        return self._uppercase_exceptions.get(character) or _map_character(str.title, character)

    def lower(self, text: str) -> str:
        """Return `text` in lowercase."""
        lowercase = text.translate(self._lowercase_exceptions).lower()
        return lowercase.replace("i" + _COMBINING_DOT_ABOVE, "İ")  # It has no one-character form.

    def strip_accents(self, word: str) -> str:
        """Return `word` case-folded, as typed on a keyboard that lacks its diacritics."""
        letters = (c for c in self.fold(word) if not unicodedata.combining(c))
        return "".join(letters).translate(_BASE_LETTERS)


def _map_character(mapping: Callable[[str], str], character: str, default: str = "") -> str:
    """Apply `mapping`, unless it gives several code points. `default` or `character` remains."""
    mapped = mapping(character)
    return mapped if len(mapped) == 1 else default or character


@functools.cache
def _build_fold_table(is_turkic: bool) -> dict[int, str]:
    table = {
        ord(c): _map_character(str.casefold, c, _map_character(str.lower, c))
        for c in find_matching_characters(r"\p{Changes_When_Casemapped}")
    }
    table |= {
        ord(c): "" for c in find_matching_characters(rf"[{INVISIBLE}\p{{Variation_Selector}}]")
    }
    table |= {ord("’"): "'", ord("ʼ"): "'"}
    if is_turkic:
        # İ decomposes into I and a combining dot, so i must fold to ı and that dot.
        table |= {ord("I"): "ı", ord("i"): "ı" + _COMBINING_DOT_ABOVE}
    return table
