"""Adds to a vocabulary what its corpus shows about words with punctuation."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

import regex

from keras_nplm.text.abbreviations import find_abbreviations, find_names_after_abbreviations
from keras_nplm.text.multi_token_words import get_first_token
from keras_nplm.text.privacy import passes_privacy_filter
from keras_nplm.text.spelling import count_spellings, is_capitalized
from keras_nplm.text.tokenizer import Tokenizer, Tokens
from keras_nplm.utils.limits import MAX_WORD_LENGTH

if TYPE_CHECKING:
    from keras_nplm.text.vocabulary import Vocabulary

_SEPARATOR = regex.compile(r"[^\p{L}\p{M}'\u200c\u200d]")
_MAX_PART_COUNT = 4  # A longer chain is a phrase, or a passphrase.
# A word that is followed by an apostrophe less often than this ended a quotation.
_MIN_FINAL_APOSTROPHE_FRACTION = 0.1
# A clitic, such as French "-vous", follows this many different words, and ends this fraction of all
# hyphenated ones. The network predicts it well, so a form with one needs a count of 1 / factor. Its
# weight is multiplied by the factor, unless its first part rarely stands alone ("rendez-vous").
_MIN_CLITIC_HOST_COUNT, _MIN_CLITIC_FRACTION = 20, 0.01
_CLITIC_FACTOR, _MIN_BOUND_FRACTION = 0.05, 0.8


def learn_orthography[V: "Vocabulary"](
    vocabulary: V, corpus: Tokens, public_corpus: bool = False
) -> V:
    """Return `vocabulary` with the abbreviations and the words of several tokens in `corpus`.

    Args:
        vocabulary: Its ids and counts do not change. Its lexicon gains words such as `week-end`,
            and its tokenizer gains abbreviations such as `vs`.
        corpus: The result of `read_corpus`.
        public_corpus: Whether to store words that occur once or that resemble a password.
    """
    tokenizer = vocabulary.tokenizer
    if tokenizer.pretokenized:
        return vocabulary
    weights = vocabulary.get_word_counts() | vocabulary.lexicon
    spellings = {tokenizer.get_key(word): word for word in reversed(weights)}
    token_counts: Counter[str] = Counter()
    for token, count in zip(corpus.spellings, count_spellings(corpus).sum(1).tolist(), strict=True):
        token_counts[tokenizer.get_key(token)] += count

    found = find_abbreviations(corpus, tokenizer, spellings, token_counts)
    abbreviations = [*dict.fromkeys([*tokenizer.abbreviations, *found])]
    tokenizer = dataclasses.replace(tokenizer, abbreviations=abbreviations)
    # A name that only follows "Dr." was taken for the start of a sentence, and lowercased.
    seen, names = set(corpus.spellings), {}
    for name in find_names_after_abbreviations(corpus, tokenizer):
        key = tokenizer.get_key(name)
        word = spellings.get(key, name)
        if (
            word not in seen
            and name not in weights
            and 0 < weights.get(word, 0) <= token_counts[key]
        ):
            names[word] = name

    lexicon = {names.get(word, word): weight for word, weight in vocabulary.lexicon.items()}
    words = _merge_spellings(corpus.multi_token_words, tokenizer, spellings)
    for word, count in _select_words(words, tokenizer, token_counts, public_corpus).items():
        if tokenizer.get_key(word) not in spellings:
            # The vocabulary's counts may be of more text than `corpus`.
            key = tokenizer.get_key(get_first_token(word, tokenizer))
            scale = weights.get(spellings.get(key, ""), 0) / max(1, token_counts[key])
            lexicon[word] = round(count * max(1, scale))
    return vocabulary.replace(
        lexicon=dict(sorted(lexicon.items(), key=lambda item: -item[1])),
        counts={names.get(word, word): n for word, n in vocabulary.get_word_counts().items()},
        tokenizer=tokenizer,
    )


def _select_words(
    words: Mapping[str, int], tokenizer: Tokenizer, token_counts: Counter[str], public_corpus: bool
) -> dict[str, float]:
    """Return those of `words` that are stored, each with its count, lowered for a clitic."""
    # "l'" is the start of "l'eau", and not a word with a final apostrophe.
    elision_counts: Counter[str] = Counter()
    for key, count in token_counts.items():
        elision_counts[key[: key.find("'") + 1]] += count
    clitics, selected = _find_clitics(words), {}
    for word, count in words.items():
        first_token, parts = get_first_token(word, tokenizer), _SEPARATOR.split(word)
        key = tokenizer.get_key(first_token)
        fraction = count / max(count, token_counts[key] + elision_counts[key + "'"])
        factor = _CLITIC_FACTOR if parts[-1] in clitics else 1
        if (
            (public_corpus or count > 1)
            and count * factor >= 1
            and first_token != word
            and len(word) <= MAX_WORD_LENGTH
            and len(parts) <= _MAX_PART_COUNT
            and (len(parts) > 1 or fraction >= _MIN_FINAL_APOSTROPHE_FRACTION)
            and passes_privacy_filter("-".join(parts), tokenizer, public_corpus=public_corpus)
        ):
            selected[word] = count * (1 if fraction >= _MIN_BOUND_FRACTION else factor)
    return selected


def _merge_spellings(
    counts: Mapping[str, int], tokenizer: Tokenizer, spellings: Mapping[str, str]
) -> dict[str, int]:
    """Count each word under its usual spelling, without a capital that is due to its position."""
    variants: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for word, count in counts.items():
        first_token = spellings.get(tokenizer.get_key(get_first_token(word, tokenizer)), word)
        has_case = not word.isupper() and word[1:] != word[1:].lower()
        if not has_case and not is_capitalized(first_token):
            word = tokenizer.casing.lower(word)
        variants[tokenizer.get_key(word)][word] += count
    return {forms.most_common(1)[0][0]: forms.total() for forms in variants.values()}


def _find_clitics(words: Mapping[str, int]) -> set[str]:
    host_counts = Counter(word.rpartition("-")[2] for word in words if "-" in word)
    min_count = max(_MIN_CLITIC_HOST_COUNT, _MIN_CLITIC_FRACTION * host_counts.total())
    return {part for part, count in host_counts.items() if count >= min_count and part.islower()}
