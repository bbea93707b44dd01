"""Selects the canonical spelling of each word, ignoring uppercase that is due to position."""

from collections import Counter, defaultdict

import numpy as np
import regex
from numpy.typing import NDArray

from keras_nplm.text.rules import CLASS_TOKENS
from keras_nplm.text.tokenizer import END_TOKEN, Tokenizer, Tokens

# A case variant, such as "Essen" beside "essen", needs this count and this fraction of the word's
# occurrences inside sentences. The values are heuristics that exclude stray capitals.
_MIN_VARIANT_COUNT = 3
_MIN_VARIANT_FRACTION = 0.04
# A single uppercase word on a line is as likely to be an acronym.
_MIN_WORDS_IN_UPPERCASE_LINE = 2
_TOKENS_PER_BATCH = 2**24  # Bounds the temporary arrays of `np.bincount`.
# German keeps ß in uppercase text.
_NON_UPPERCASE_LETTER = regex.compile(r"(?V1)[[\p{Ll}\p{Lo}]--ß]")
_ENGLISH_PRONOUN_I = regex.compile(r"(?i)i('(m|d|ll|ve))?")


def is_capitalized(word: str) -> bool:
    """Return whether the first character of `word` is uppercase or titlecase."""
    return word[:1].istitle()


def lowercase_uppercase_lines(corpus: Tokens, tokenizer: Tokenizer) -> None:
    """Lowercase the lines of `corpus` that have only uppercase letters, in place.

    Their words are marked `initial`, so other occurrences of a word determine its spelling. A line
    with one word is converted only if most lines of the corpus have no other letters either.
    """
    words = ["" if word in (END_TOKEN, *CLASS_TOKENS) else word for word in corpus.spellings]
    has_other_letter = np.array([bool(_NON_UPPERCASE_LETTER.search(word)) for word in words])
    has_uppercase = np.array([word != word.lower() for word in words])
    line_starts = np.append(0, np.flatnonzero(corpus.indices[:-1] == 0) + 1)
    is_candidate_line = ~np.logical_or.reduceat(has_other_letter[corpus.indices], line_starts)
    line_lengths = np.diff(line_starts, append=len(corpus.indices))
    positions = np.flatnonzero(
        np.repeat(is_candidate_line, line_lengths) & has_uppercase[corpus.indices]
    )
    line_indices = np.searchsorted(line_starts, positions, side="right")
    word_counts = np.bincount(line_indices)
    if np.count_nonzero(word_counts) <= np.count_nonzero(~is_candidate_line):
        positions = positions[word_counts[line_indices] >= _MIN_WORDS_IN_UPPERCASE_LINE]

    spelling_indices = {word: index for index, word in enumerate(corpus.spellings)}
    old_indices, inverse = np.unique(corpus.indices[positions], return_inverse=True)
    new_indices = [
        spelling_indices.setdefault(tokenizer.casing.lower(words[index]), len(spelling_indices))
        for index in old_indices
    ]
    corpus.spellings[:] = spelling_indices
    corpus.indices[positions] = np.array(new_indices, np.int32)[inverse]
    corpus.is_sentence_initial[positions] = True


def mark_further_sentence_starts(corpus: Tokens) -> None:
    """Mark the word after a Greek question mark, or after an initial `'s` as in Dutch, in place."""
    indices, is_initial = corpus.indices, corpus.is_sentence_initial

    def find_tokens(spelling: str, start: int, end: int) -> NDArray[np.intp]:
        index = corpus.spellings.index(spelling) if spelling in corpus.spellings else -1
        return np.flatnonzero(indices[start:end] == index) + start

    def select_positions(positions: NDArray[np.intp], pattern: str) -> NDArray[np.intp]:
        unique, inverse = np.unique(indices[positions], return_inverse=True)
        matches = [bool(regex.fullmatch(pattern, corpus.spellings[index])) for index in unique]
        return positions[np.array(matches, np.bool_)[inverse]]

    is_initial[select_positions(find_tokens(";", 1, -1) - 1, r"\p{Greek}+") + 2] = True
    apostrophes = find_tokens("'", 0, -2)
    is_initial[select_positions(apostrophes[is_initial[apostrophes]] + 1, r"\p{Ll}") + 1] = True


def count_spellings(corpus: Tokens) -> NDArray[np.int64]:
    """Return the count of each of `corpus.spellings`: inside sentences, and at their starts."""
    counts = np.zeros(2 * len(corpus.spellings), np.int64)
    for start in range(0, len(corpus.indices), _TOKENS_PER_BATCH):
        batch = slice(start, start + _TOKENS_PER_BATCH)
        counts += np.bincount(
            2 * corpus.indices[batch] + corpus.is_sentence_initial[batch], None, len(counts)
        )
    return counts.reshape(-1, 2)


def count_words(
    corpus: Tokens, tokenizer: Tokenizer, second_spellings: bool = True
) -> Counter[str]:
    """Count each word under its canonical spelling, which is its most frequent inside sentences.

    With `second_spellings`, a frequent variant whose first letter has the other case is counted
    separately.
    """
    # By lookup key, the count of each spelling inside sentences and at their starts.
    medial: defaultdict[str, Counter[str]] = defaultdict(Counter)
    initial: defaultdict[str, Counter[str]] = defaultdict(Counter)
    count_pairs = count_spellings(corpus).tolist()
    for word, (medial_count, initial_count) in zip(corpus.spellings, count_pairs, strict=True):
        key = tokenizer.get_key(word)
        if medial_count:
            medial[key][word] += medial_count
        if initial_count:
            initial[key][_infer_medial_spelling(word, tokenizer)] += initial_count

    word_counts: Counter[str] = Counter()
    for key in medial | initial:
        (canonical, _), *alternatives = (medial[key] or initial[key]).most_common()
        word_counts[canonical] = medial[key].total() + initial[key].total()
        case_variants = [
            (word, count)
            for word, count in alternatives
            if second_spellings and is_capitalized(word) != is_capitalized(canonical)
        ]
        for variant, count in case_variants[:1]:
            if count >= max(_MIN_VARIANT_COUNT, _MIN_VARIANT_FRACTION * medial[key].total()):
                word_counts[canonical] -= count
                word_counts[variant] = count
    return word_counts


def _infer_medial_spelling(word: str, tokenizer: Tokenizer) -> str:
    """Return the likeliest spelling inside a sentence of a word that was seen at its start."""
    digraph = tokenizer.casing.initial_digraph
    if digraph and not tokenizer.pretokenized and regex.match(rf"{digraph.upper()}\p{{Ll}}", word):
        return digraph + word[len(digraph) :]
    if tokenizer.pretokenized or any(map(str.isupper, word[1:])):
        return word
    if tokenizer.casing.primary_language == "en" and _ENGLISH_PRONOUN_I.fullmatch(word):
        return word.capitalize()
    return tokenizer.casing.lower(word[0]) + word[1:]
