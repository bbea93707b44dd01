"""The entries of a model, with the attributes that its candidate generators share."""

from collections import Counter
from collections.abc import Sequence

from keras_nplm.engine.candidates import SymbolDecoder
from keras_nplm.engine.casing import CaseAttributes
from keras_nplm.lexicon.alphabet import Alphabet
from keras_nplm.lexicon.entries import Entry
from keras_nplm.lexicon.fragments import find_whole_words
from keras_nplm.text.spelling import is_capitalized
from keras_nplm.text.vocabulary import Vocabulary

# Where this fraction of the text is capitalized, two spellings are two words: "stelle", "Stelle".
_MIN_NOUN_FRACTION = 0.12
# The frequency of a rare variant relative to the canonical spelling, chosen by reading those of
# `en`. The limit is lower for a capitalized one, which is often a name, as "May" is.
_MAX_LOWERCASE_RATIO, _MAX_CAPITALIZED_RATIO = 0.25, 0.05


class EntryTables:
    """Lists that are aligned with `entries`.

    Attributes:
        spellings: Each word as symbols. A capital that `apply_casing` can restore is lowered, so
            that the word shares its prefix with others.
        case_attributes: What each word's weight in a casing mode depends on.
        whole_words: The result of `find_whole_words`.
        decoder: Converts the symbols.
    """

    def __init__(self, entries: Sequence[Entry], vocabulary: Vocabulary) -> None:
        self.entries, tokenizer = entries, vocabulary.tokenizer
        self.whole_words = find_whole_words(entries, vocabulary)
        keys = [tokenizer.get_key(entry.word) for entry in entries]
        spelling_counts = Counter(keys)
        canonical_entries = dict(zip(reversed(keys), reversed(entries), strict=True))
        capitalized_count = sum(entry.frequency for entry in entries if is_capitalized(entry.word))
        total_count = sum(entry.frequency for entry in entries)
        capitalizes_nouns = capitalized_count > _MIN_NOUN_FRACTION * total_count
        self.case_attributes = [
            CaseAttributes(
                is_capitalized(entry.word) and not tokenizer.pretokenized,
                spelling_counts[key] > 1,
                canonical_entries[key] is entry,
                not capitalizes_nouns and _is_rare_variant(entry, canonical_entries[key]),
            )
            for entry, key in zip(entries, keys, strict=True)
        ]
        casing = tokenizer.casing
        initials = {entry.word[0] for entry in entries if not tokenizer.pretokenized}
        lowered = {c: casing.lower(c) for c in initials if casing.title(casing.lower(c)) == c}
        self.words = [lowered.get(e.word[0], e.word[0]) + e.word[1:] for e in entries]
        alphabet = Alphabet(self.words, tokenizer)
        self.spellings = alphabet.encode_words(self.words)
        self.decoder = SymbolDecoder(alphabet, tokenizer)


def _is_rare_variant(entry: Entry, canonical_entry: Entry) -> bool:
    max_ratio = _MAX_CAPITALIZED_RATIO if is_capitalized(entry.word) else _MAX_LOWERCASE_RATIO
    return entry.frequency < max_ratio * canonical_entry.frequency
