"""Numbers the characters of a model's words, in two ways.

A symbol is a code point as it is spelled, and is what the string tables store. A letter is a
cluster without case, and is what a touch is compared with. "É" and "é" are two symbols of one
letter, whose base letter is "e".
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from keras_nplm.lexicon import letter_forms
from keras_nplm.lexicon.character_values import compute_character_values
from keras_nplm.text.characters import POINTED_LETTER, Kind, encode_code_points
from keras_nplm.text.tokenizer import Tokenizer

# Letters outside the alphabet share this many ids, by their value modulo it. Memory words have
# such letters, and consecutive code points, as in one script, stay distinct.
SPARE_LETTER_COUNT = 32
SPACE_SYMBOL = 1
_DIGRAPHS = {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "œ": "oe", "æ": "ae", "å": "aa", "ø": "oe"}
_OPTIONAL_LETTER = regex.compile(r"[\p{P}\u200c\u200d]")  # Apostrophes, hyphens and joiners.
_GREEK = regex.compile(r"\p{Greek}")
# A kind of letter form costs operators at each keystroke, so a few foreign names do not enable it.
_MIN_FORM_FRACTION = 0.002
_NO_FORM = -1
_MIN_NATIVE_FRACTION = 2.5e-4  # Between those of "é" in English and of "û" in French.
_VOWELS = "aeiouyаеиоуыэюя"


class SpecialLetter(IntEnum):
    """The first letter ids. The spare ids follow them, and then the model's letters."""

    END_OF_WORD = 0
    MARK = 1  # A code point that continues its cluster, and so matches no touch.
    UNTYPABLE = 2  # Emoji and letters of unspaced scripts, which never begin a typed word.
    SPACE = 3


FIRST_MODEL_LETTER = len(SpecialLetter) + SPARE_LETTER_COUNT


class LetterForms(NamedTuple):
    """The `(form_count, letter_count)` values of each letter's forms. `None` if few have one."""

    equivalent: NDArray[np.int32] | None  # In scripts with optional vowel points.
    uppercase: NDArray[np.int32] | None  # Greek capitals, which have no accents.
    dotted: NDArray[np.int32] | None  # The Turkic "i".
    partly_marked: NDArray[np.int32] | None
    unfinished: NDArray[np.int32] | None
    syllables: NDArray[np.int32] | None  # Korean ones.


class Alphabet:
    """The symbols and letters of `words`. Symbol 0 ends a word.

    Attributes:
        symbol_code_points: The code point of each symbol.
        symbol_letters: The letter id of each symbol.
        letter_ids: The letter id of each cluster value.
        letter_count: The number of letter ids, special and spare ones included.
        base_letters: For each letter, the one that is typed if its accents are omitted.
        digraphs: `(2, letter_count)`: the two letters that can replace each, or `END_OF_WORD`.
        is_optional: Whether a letter is often omitted, as an apostrophe is.
        is_vowel: Whether a letter's base is a Latin or Cyrillic vowel.
        is_foreign: Whether a letter is neither optional nor common in `words`.
        forms: The other ways in which each letter is typed.
    """

    def __init__(self, words: Sequence[str], tokenizer: Tokenizer) -> None:
        self._tokenizer, self._values = tokenizer, compute_character_values(tokenizer)
        text = "\0".join(words)
        marks = "".join(c for c in set(text) if tokenizer.kinds[ord(c)] == Kind.GRAPHEME_EXTEND)
        marks = "".join(map(regex.escape, marks)) or r"\U0010ffff"
        self._marked_cluster = regex.compile(f"[^\0{marks}]?[{marks}]+")
        counts = Counter(self._marked_cluster.findall(text))
        counts.update(self._marked_cluster.sub("", text).replace("\0", ""))
        # Typable clusters come first, so that the symbols of the trie fit a byte.
        clusters = sorted(counts, key=lambda c: (not self.is_typable(c), -counts[c], c))

        spellings = [c for c in clusters if self.is_typable(c)]
        spellings += [letter for c in spellings for letter in self._get_digraph(c)]
        spellings += [self._get_base(cluster) for cluster in spellings]
        letters = {self._get_value(cluster): cluster for cluster in reversed(spellings)}
        values = [value for value in dict.fromkeys(map(self._get_value, spellings)) if value]
        self.letter_ids = {value: i for i, value in enumerate(values, FIRST_MODEL_LETTER)}
        self.letter_count = FIRST_MODEL_LETTER + len(values)
        letter_clusters = {self.letter_ids[value]: letters[value] for value in values}
        self._build_letter_tables(letter_clusters)
        letter_counts = np.zeros(self.letter_count)
        np.add.at(letter_counts, [*map(self._get_letter, counts)], [*counts.values()])
        is_rare = letter_counts < _MIN_NATIVE_FRACTION * counts.total()
        self.is_foreign: NDArray[np.bool_] = is_rare & ~self.is_optional
        self.forms = self._build_letter_forms(letter_clusters, counts)

        symbols: list[tuple[str, int]] = [("\0", 0), (" ", SpecialLetter.SPACE)]
        self._encodings = {"\0": "\0"}
        for cluster in clusters:
            letter = self._get_letter(cluster) if self.is_typable(cluster) else None
            symbol_range = range(len(symbols), len(symbols) + len(cluster))
            self._encodings[cluster] = "".join(map(chr, symbol_range))
            symbols.append((cluster[0], letter or SpecialLetter.UNTYPABLE))
            symbols += [(mark, SpecialLetter.MARK) for mark in cluster[1:]]
        self.symbol_code_points = np.array([ord(c) for c, _ in symbols], np.int32)
        self.symbol_letters = np.array([letter for _, letter in symbols], np.int32)

    def is_typable(self, word: str) -> bool:
        """Return whether typed letters can be a prefix of `word`."""
        kind = self._tokenizer.kinds[ord(word[0])]
        return kind not in (Kind.UNSPACED_LETTER, Kind.EMOJI, Kind.FLAG)

    def encode_words(self, words: Sequence[str]) -> list[str]:
        """Return each word as a string whose code points are symbols."""
        pieces = regex.split(f"({self._marked_cluster.pattern})", "\0".join(words))
        table = {ord(c): symbol for c, symbol in self._encodings.items() if len(c) == 1}
        pieces[::2] = [piece.translate(table) for piece in pieces[::2]]
        pieces[1::2] = [self._encodings[cluster] for cluster in pieces[1::2]]
        return "".join(pieces).split("\0") if words else []

    def _build_letter_tables(self, letters: dict[int, str]) -> None:
        self.base_letters: NDArray[np.int32] = np.arange(self.letter_count, dtype=np.int32)
        self.digraphs = np.zeros((2, self.letter_count), np.int32)
        self.is_optional, self.is_vowel = np.zeros((2, self.letter_count), np.bool_)
        for letter, cluster in letters.items():
            base = self._get_base(cluster)
            self.base_letters[letter] = self._get_letter(base) or letter
            self.digraphs[:, letter] = [*map(self._get_letter, self._get_digraph(cluster))] or 0
            self.is_optional[letter] = bool(_OPTIONAL_LETTER.fullmatch(cluster))
            self.is_vowel[letter] = base in _VOWELS

    def _build_letter_forms(self, letters: dict[int, str], counts: Counter[str]) -> LetterForms:
        casing = self._tokenizer.casing

        def is_common(is_affected: Callable[[str], object]) -> bool:
            total = sum(n for c, n in counts.items() if self.is_typable(c) and is_affected(c))
            return total > _MIN_FORM_FRACTION * counts.total() and not self._tokenizer.pretokenized

        def build_table(
            list_forms: Callable[[str], list[str]],
            is_affected: Callable[[str], object] | None = None,
        ) -> NDArray[np.int32] | None:
            if not is_common(is_affected or list_forms):
                return None
            forms = {letter: list_forms(cluster) for letter, cluster in letters.items()}
            table = np.full((max(1, *map(len, forms.values())), self.letter_count), _NO_FORM, "i4")
            for letter, clusters in forms.items():
                table[: len(clusters), letter] = [*map(self._get_value, clusters)]
            return table

        return LetterForms(
            equivalent=build_table(letter_forms.list_equivalent_forms, POINTED_LETTER.match),
            uppercase=build_table(lambda c: [casing.upper(c[0])], _GREEK.match),
            dotted=build_table(lambda c: [c] * (casing.is_turkic and c in "iİ")),
            partly_marked=build_table(letter_forms.list_partly_marked_forms),
            unfinished=build_table(letter_forms.list_unfinished_forms),
            syllables=build_table(lambda c: [c] * letter_forms.is_hangul_syllable(c)),
        )

    def _get_value(self, cluster: str) -> int:
        return int(self._values[encode_code_points(cluster)].sum(dtype=np.int32))

    def _get_letter(self, cluster: str) -> int:
        return self.letter_ids.get(self._get_value(cluster), 0)

    def _get_base(self, cluster: str) -> str:
        if self._tokenizer.pretokenized:
            return cluster
        return self._tokenizer.casing.strip_accents(cluster) or cluster

    def _get_digraph(self, cluster: str) -> str:
        return _DIGRAPHS.get(unicodedata.normalize("NFC", cluster).lower(), "")
