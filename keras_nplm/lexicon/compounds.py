"""Learns the parts of compounds such as "Winterjacke" from the compounds among a model's words.

A compound is a modifier ("Winter", "Geburtstags") followed by a head ("Jacke"), and has the case
of its head. All parts are in lower case here.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from keras_nplm.lexicon.entries import Entry
from keras_nplm.lexicon.form_parts import FormParts, normalize_weights
from keras_nplm.text.spelling import is_capitalized
from keras_nplm.text.vocabulary import Vocabulary

# Chosen by reading the parts, and the unknown words of German validation text that they form.
_MIN_MODIFIER_LENGTH, _MIN_HEAD_LENGTH = 4, 3
_FUNCTION_WORD_COUNT = 100  # The most frequent words are no heads, unless they have a capital.
# This many compounds can have a modifier that is no word, or a shortest head, by chance.
_MAX_CHANCE_COUNT = 2
# A frequent word is a part even if no known compound has it, and counts as this many compounds.
_FREQUENT_WORD_COUNT, _UNATTESTED_WEIGHT = 10_000, 0.2
_HEAD_FREQUENCY_EXPONENT = 0.5
# The fraction of long words that split rises with the logarithm of the number of words. German
# and Dutch corpora of 3,000 to 100,000 words exceed this slope, and English, French, Italian,
# Russian and Spanish ones do not.
_MIN_LONG_WORD_LENGTH = 10
_MIN_COMPOUND_FRACTION, _FRACTION_PER_NAT, _REFERENCE_WORD_COUNT = 0.1, 0.09, 1000


def learn_compound_parts(entries: Sequence[Entry], vocabulary: Vocabulary) -> FormParts | None:
    """Return the modifiers and heads of `entries`, or `None` if few of them are compounds.

    No modifier and head add up to a word that `vocabulary` blocks or never completes.
    """
    lower, rules = vocabulary.tokenizer.casing.lower, vocabulary.block_rules
    spellings: dict[str, str] = {}
    frequencies: defaultdict[str, float] = defaultdict(float)
    for entry in sorted(entries, key=lambda entry: -entry.frequency):
        word = entry.word
        if word.isalpha() and word[1:] == word[1:].lower() and not rules.is_uncompleted(word):
            # A word that is also a noun, as "Essen" is, heads compounds as that noun.
            key = lower(word)
            spellings[key] = word if is_capitalized(word) else spellings.get(key, word)
            frequencies[key] += entry.frequency + 1
    function_word_count = min(_FUNCTION_WORD_COUNT, len(spellings) // _FUNCTION_WORD_COUNT)
    for key in list(spellings)[:function_word_count]:
        if not is_capitalized(spellings[key]):
            del spellings[key]
    splits = {
        key: split for key in spellings if (split := _split_word(key, spellings, frequencies))
    }
    if not _is_compounding_productive(spellings, splits):
        return None

    # Where capitals mark nouns, most compounds have one, and other words form few.
    capitalized_keys = {key for key, word in spellings.items() if is_capitalized(word)}
    prefers_capitalized = 2 * len(capitalized_keys & splits.keys()) > len(splits)

    def has_preferred_case(key: str) -> bool:
        return (key in capitalized_keys) == prefers_capitalized

    modifier_counts, head_counts = map(Counter, zip(*splits.values(), strict=True))
    modifiers: dict[str, float] = {
        modifier: count
        for modifier, count in modifier_counts.items()
        if modifier in frequencies or count > _MAX_CHANCE_COUNT
    }
    heads: dict[str, float] = {
        head: count
        for head, count in head_counts.items()
        if len(head) > _MIN_HEAD_LENGTH or (count > _MAX_CHANCE_COUNT and has_preferred_case(head))
    }
    for key in list(spellings)[:_FREQUENT_WORD_COUNT]:
        if len(key) >= _MIN_MODIFIER_LENGTH and key not in splits and has_preferred_case(key):
            modifiers.setdefault(key, _UNATTESTED_WEIGHT)
            heads.setdefault(key, _UNATTESTED_WEIGHT)
    heads = {head: n * frequencies[head] ** _HEAD_FREQUENCY_EXPONENT for head, n in heads.items()}
    _remove_blocked_pairs(modifiers, heads, vocabulary)
    return FormParts(
        normalize_weights(modifiers), normalize_weights(heads), frozenset(capitalized_keys)
    )


def _is_compounding_productive(
    keys: Collection[str], splits: Mapping[str, tuple[str, str]]
) -> bool:
    long_keys = [key for key in keys if len(key) >= _MIN_LONG_WORD_LENGTH]
    count = sum(key in splits and len(splits[key][1]) > _MIN_HEAD_LENGTH for key in long_keys)
    if count <= _MAX_CHANCE_COUNT:
        return False
    min_fraction = _FRACTION_PER_NAT * math.log(len(keys) / _REFERENCE_WORD_COUNT)
    return count >= max(_MIN_COMPOUND_FRACTION, min_fraction) * len(long_keys)


def _list_splits(key: str) -> Iterator[tuple[str, str]]:
    for index in range(_MIN_MODIFIER_LENGTH, len(key) - _MIN_HEAD_LENGTH + 1):
        yield key[:index], key[index:]


def _split_word(
    key: str, spellings: Mapping[str, str], frequencies: Mapping[str, float]
) -> tuple[str, str] | None:
    """Return the split of `key` into its most frequent parts, if it has one."""
    best_split, best_score = None, 0.0
    for modifier, head in _list_splits(key):
        if head in spellings and is_capitalized(spellings[head]) == is_capitalized(spellings[key]):
            # A modifier may end in a linking letter, as "Geburtstags" does.
            frequency = frequencies.get(modifier, 0) + frequencies.get(modifier[:-1], 0)
            if (score := math.sqrt(frequency * frequencies[head]) * len(head)) > best_score:
                best_split, best_score = (modifier, head), score
    return best_split


def _remove_blocked_pairs(
    modifiers: dict[str, float], heads: dict[str, float], vocabulary: Vocabulary
) -> None:
    """Remove the rarer part of each blocked compound, so that a keystroke needs no check."""
    rules, fold = vocabulary.block_rules, vocabulary.tokenizer.casing.fold
    modifiers_by_key, heads_by_key = ({fold(p): p for p in parts} for parts in (modifiers, heads))
    for key in sorted(rules.words | rules.uncompleted_words):
        for modifier_key, head_key in _list_splits(key):
            modifier, head = modifiers_by_key.get(modifier_key), heads_by_key.get(head_key)
            if modifier in modifiers and head in heads:
                if modifiers[modifier] < heads[head]:
                    del modifiers[modifier]
                else:
                    del heads[head]
    for key, modifier in modifiers_by_key.items():
        if any(prefix.startswith(key) or key.startswith(prefix) for prefix in rules.prefixes):
            modifiers.pop(modifier, None)
