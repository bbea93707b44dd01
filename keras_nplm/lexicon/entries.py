"""Lists the words that a keyboard may suggest."""

from typing import NamedTuple

from keras_nplm.lexicon.elision import derive_elided_forms
from keras_nplm.text.characters import Kind
from keras_nplm.text.multi_token_words import get_first_token
from keras_nplm.text.privacy import passes_privacy_filter
from keras_nplm.text.tokenizer import Tokenizer
from keras_nplm.text.vocabulary import Vocabulary, get_special_tokens
from keras_nplm.text.windows import UNKNOWN_ID
from keras_nplm.utils.limits import MAX_WORD_LENGTH


class Entry(NamedTuple):
    """A word of the network or of the lexicon.

    Attributes:
        entry_id: The token id of a network word. Lexicon words follow the last token id.
        word: The spelling.
        frequency: The count of a network word, or the weight of a lexicon word.
        fraction: 1 for a network word. For a lexicon word, its fraction of P(`<unk>`).
    """

    entry_id: int
    word: str
    frequency: float
    fraction: float


def list_entries(vocabulary: Vocabulary) -> list[Entry]:
    """Return every word but special tokens, punctuation and blocked words, by `entry_id`.

    If the vocabulary has counts, a word whose count is 0 is only context. The presets keep common
    misspellings so.
    """
    tokenizer = vocabulary.tokenizer

    def is_suggestible(word: str) -> bool:
        return _is_word(word, tokenizer) and not vocabulary.is_blocked(word)

    counts, special_count = vocabulary.get_word_counts(), len(get_special_tokens(tokenizer))
    has_counts = vocabulary.counts[special_count:].any()
    entries = [
        Entry(token_id, word, count, 1.0)
        for token_id, (word, count) in enumerate(counts.items())
        if token_id >= special_count and (count or not has_counts) and is_suggestible(word)
    ]
    lexicon = {word: weight for word, weight in vocabulary.lexicon.items() if weight > 0}
    if not tokenizer.pretokenized:
        lexicon |= derive_elided_forms(counts | lexicon, tokenizer.casing)
    # A word such as "week-end" takes its probability from its first token, and not from `<unk>`.
    unknown_weight = sum(
        weight
        for word, weight in lexicon.items()
        if word.isalpha() or vocabulary.get_id(get_first_token(word, tokenizer)) == UNKNOWN_ID
    )
    total_weight = max(unknown_weight, int(vocabulary.counts[UNKNOWN_ID]), 1e-30)
    for entry_id, word in enumerate(filter(is_suggestible, lexicon), len(vocabulary)):
        entries.append(Entry(entry_id, word, lexicon[word], lexicon[word] / total_weight))
    return entries


def _is_word(token: str, tokenizer: Tokenizer) -> bool:
    if tokenizer.pretokenized:  # Such text has no class tokens for numbers and addresses.
        return token[0].isalpha() and passes_privacy_filter(token, tokenizer, public_corpus=True)
    # A word that fails the filter is in a vocabulary of raw text only if the user allowed it.
    return len(token) <= MAX_WORD_LENGTH and (
        token.isalpha()
        or any(map(str.isalnum, token))
        or tokenizer.kinds[ord(token[0])] in (Kind.UNSPACED_LETTER, Kind.EMOJI, Kind.FLAG)
    )
