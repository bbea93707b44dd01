"""Finds the network's tokens that mostly occur as the start of one longer word."""

from collections import Counter
from collections.abc import Sequence

from keras_nplm.lexicon.entries import Entry
from keras_nplm.text.multi_token_words import get_first_token
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import UNKNOWN_ID

# Of the token's occurrences. Chosen by reading the presets' words: "Green-Ellis" has 0.53 and
# "pique-nique" 0.66. One letter is of little use alone, and "E-Mail" has 0.53.
_MIN_FRACTION, _MIN_LETTER_FRACTION = 0.6, 0.5
_MIN_CLITIC_HOST_COUNT = 5  # A last part that this many words share is a clitic, as "-je" is.


def find_whole_words(entries: Sequence[Entry], vocabulary: Vocabulary) -> dict[int, int]:
    """Map the id of each fragment, such as "week", to the index of "week-end" in `entries`.

    A form with a clitic is omitted, because the context decides between "puis" and "puis-je".

    >>> from keras_nplm.lexicon.entries import list_entries
    >>> vocabulary = Vocabulary({"week": 10, "peut": 10}, lexicon={"week-end": 9, "peut-être": 3})
    >>> entries = list_entries(vocabulary)
    >>> [entries[index].word for index in find_whole_words(entries, vocabulary).values()]
    ['week-end']
    """
    host_counts = Counter(word.rpartition("-")[2] for word in vocabulary.lexicon if "-" in word)
    indices: dict[int, int] = {}
    for index, entry in enumerate(entries):
        if entry.entry_id < len(vocabulary) or entry.word.isalpha():
            continue
        token = get_first_token(entry.word, vocabulary.tokenizer)
        token_id = vocabulary.get_id(token)
        # The count includes that of the canonical spelling: "green" for "Green".
        count = vocabulary.counts[list({token_id, vocabulary.get_id(token, initial=True)})].sum()
        min_fraction = _MIN_FRACTION if len(token) > 1 else _MIN_LETTER_FRACTION
        if (
            token_id != UNKNOWN_ID
            and entry.word in vocabulary.lexicon
            and not vocabulary.block_rules.is_uncompleted(entry.word)
            and host_counts[entry.word.rpartition("-")[2]] < _MIN_CLITIC_HOST_COUNT
            and 0 < min_fraction * count < entry.frequency
        ):
            indices.setdefault(token_id, index)
    return indices
