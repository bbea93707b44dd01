"""The other forms in which a user types a letter, derived from Unicode's data."""

import itertools
import unicodedata

import regex

FIRST_SYLLABLE, SYLLABLE_COUNT, FINAL_COUNT = 0xAC00, 11_172, 28  # Unicode, section 3.12.
_FIRST_FINAL = 0x11A7  # The final consonant of index `i` follows it by `i`. Index 0 is none.
# The first key of each Korean vowel that takes two.
_FIRST_VOWEL_KEYS = {
    unicodedata.lookup(f"HANGUL JUNGSEONG {name}"): unicodedata.lookup(f"HANGUL JUNGSEONG {first}")
    for first, names in {"O": ("WA", "WAE", "OE"), "U": ("WEO", "WE", "WI"), "EU": ("YI",)}.items()
    for name in names
}
# Hebrew's geresh, gershayim and maqaf, and the ASCII characters that keyboards offer for them.
_HEBREW_PUNCTUATION, _ASCII_PUNCTUATION = "׳״־", "'\"-"
_HEBREW = regex.compile(r"\p{Hebrew}")
_MAX_MARK_COUNT = 3  # A cluster with more marks has too many subsets, and is not real text.


def list_punctuation_variants(word: str) -> set[str]:
    """Return `word`, and for a Hebrew word its spellings with and without ASCII punctuation."""
    if not _HEBREW.search(word):
        return {word}
    pairs = [(_HEBREW_PUNCTUATION, _ASCII_PUNCTUATION), (_ASCII_PUNCTUATION, _HEBREW_PUNCTUATION)]
    return {word, *(word.translate(str.maketrans(*pair)) for pair in pairs)}


def list_equivalent_forms(cluster: str) -> list[str]:
    """Return `cluster`, and the character that stands for it in Hebrew text, if there is one."""
    return sorted(variant[1:] for variant in list_punctuation_variants("א" + cluster))


def list_partly_marked_forms(cluster: str) -> list[str]:
    """Return the forms of `cluster` with some but not all of its marks.

    >>> [unicodedata.normalize("NFC", form) for form in list_partly_marked_forms("ố")]
    ['ô', 'ó']
    """
    base, *marks = list(unicodedata.normalize("NFD", cluster))
    if is_hangul_syllable(cluster) or len(marks) > _MAX_MARK_COUNT:
        return []
    subsets = (itertools.combinations(marks, count) for count in range(1, len(marks)))
    return [base + "".join(subset) for subset in itertools.chain(*subsets)]


def list_unfinished_forms(cluster: str) -> list[str]:
    """Return what the text ends in while `cluster` is typed, one key after another.

    >>> [unicodedata.normalize("NFC", form) for form in list_unfinished_forms("괜")]
    ['ㄱ', '고', '괘']
    """
    if not is_hangul_syllable(cluster):
        # A mark without a precomposed form has its own key, which follows that of its letter.
        has_mark_key = len(unicodedata.normalize("NFC", cluster)) > 1
        return [cluster[0]] * has_mark_key + list_partly_marked_forms(cluster)
    initial, vowel, *finals = list(unicodedata.normalize("NFD", cluster))
    forms = [_get_consonant_key(initial)]
    if vowel in _FIRST_VOWEL_KEYS:
        forms.append(initial + _FIRST_VOWEL_KEYS[vowel])
    for final in finals:
        forms.append(initial + vowel)
        if remainder := split_final_consonant(ord(final) - _FIRST_FINAL)[0]:
            forms.append(initial + vowel + chr(_FIRST_FINAL + remainder))
    return forms


def is_hangul_syllable(cluster: str) -> bool:
    """Return whether `cluster` is a precomposed Korean syllable."""
    return 0 <= ord(cluster[0]) - FIRST_SYLLABLE < SYLLABLE_COUNT


def split_final_consonant(index: int) -> tuple[int, str]:
    """Return the index of the final that remains if the last key starts a syllable, and that key.

    >>> split_final_consonant(18)  # ㅄ becomes ㅂ.
    (17, 'ㅅ')
    """
    final = chr(_FIRST_FINAL + index)
    first_name, hyphen, _ = unicodedata.name(final).partition("-")
    remainder = ord(unicodedata.lookup(first_name)) - _FIRST_FINAL if hyphen else 0
    return remainder, _get_consonant_key(final)


def _get_consonant_key(jamo: str) -> str:
    """Return the compatibility jamo that a keyboard enters for the last consonant of `jamo`."""
    return unicodedata.lookup("HANGUL LETTER " + regex.split("[ -]", unicodedata.name(jamo))[-1])
