"""Selects the words of a domain's text that are added to a vocabulary."""

from collections import Counter
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from keras_nplm.text.privacy import passes_privacy_filter
from keras_nplm.text.spelling import count_words
from keras_nplm.text.tokenizer import Tokens
from keras_nplm.text.vocabulary import Vocabulary, get_special_tokens
from keras_nplm.text.windows import UNKNOWN_ID
from keras_nplm.training.finetuning.misspellings import find_misspellings
from keras_nplm.utils.limits import MAX_VOCABULARY_SIZE

_MIN_WORD_COUNT = 2
_MAX_NEW_IDS = 4_000  # Bounds the growth of the network. Further words go to the lexicon.
# The domain's counts are scaled up to this fraction of the model's. The merged counts determine
# which words training samples, and which words an export prunes last.
_DOMAIN_COUNT_FRACTION = 0.3


def extend_vocabulary(
    base: Vocabulary, corpus: Tokens, allowed: Collection[str], public_corpus: bool
) -> tuple[Vocabulary, int]:
    """Append the new words of `corpus` to `base`, and add the counts of `corpus`.

    Args:
        base: The model's vocabulary. Its ids do not change.
        corpus: The domain's text.
        allowed: Words that are added however rare or private they are, if `corpus` has them.
        public_corpus: Whether random-looking words are added, and single occurrences counted.

    Returns:
        The extended vocabulary, and the number of unknown words that were not added.
    """
    key = base.tokenizer.get_key
    # One spelling for each word: two would occupy two of a keyboard's three suggestions.
    counts = count_words(corpus, base.tokenizer, second_spellings=False)
    new_words, withheld_count = _select_new_words(base, corpus, counts, allowed, public_corpus)
    allowed_keys = set(map(key, allowed))
    ranked_words = sorted(new_words, key=lambda word: key(word) not in allowed_keys)
    capacity = min(_MAX_NEW_IDS, MAX_VOCABULARY_SIZE - len(base))
    scale = max(1.0, _DOMAIN_COUNT_FRACTION * base.counts.sum() / len(corpus.indices))

    merged_counts = Counter(base.get_word_counts())
    for word, count in counts.items():
        # The stored counts would otherwise reveal which known words the text has once.
        is_counted = word not in new_words and (public_corpus or count >= _MIN_WORD_COUNT)
        if is_counted and (word_id := base.get_id(word)) != UNKNOWN_ID:
            merged_counts[base.words[word_id]] += round(scale * count)
    merged_counts.update({word: round(scale * new_words[word]) for word in ranked_words[:capacity]})

    new_keys = set(map(key, new_words))
    lexicon = {word: weight for word, weight in base.lexicon.items() if key(word) not in new_keys}
    lexicon |= {
        word: scale * new_words[word]
        for word in ranked_words[capacity:]
        if base.get_id(word) == UNKNOWN_ID
    }
    return base.replace(lexicon, counts=merged_counts), withheld_count


def _select_new_words(
    base: Vocabulary,
    corpus: Tokens,
    counts: Counter[str],
    allowed: Collection[str],
    public_corpus: bool,
) -> tuple[dict[str, int], int]:
    """Return the spellings to add with their counts, and the number of rejected words."""
    tokenizer, key = base.tokenizer, base.tokenizer.get_key
    # Only an occurrence inside a sentence shows the case of a word.
    is_medial = ~corpus.is_sentence_initial
    medial_counts = _count_tokens(corpus, is_medial)
    # Beside another capital, as in "Milton Country Park", a capital does not make a different word.
    is_title_case = np.array([word.istitle() and len(word) > 1 for word in corpus.spellings])
    has_capital = np.pad(is_title_case[corpus.indices] & is_medial, 1)
    isolated_counts = _count_tokens(corpus, is_medial & ~has_capital[:-2] & ~has_capital[2:])
    lexicon_spellings = {key(word): word for word in reversed(base.lexicon)}
    allowed_spellings = {key(word): word for word in allowed}
    special_tokens = get_special_tokens(tokenizer)
    unknown_counts = {
        word: count
        for word, count in counts.items()
        if base.get_id(word) == UNKNOWN_ID and word not in special_tokens
    }
    candidates = {
        word: count
        for word, count in unknown_counts.items()
        if count >= _MIN_WORD_COUNT
        and passes_privacy_filter(word, tokenizer, public_corpus=public_corpus)
    }
    misspellings = find_misspellings(candidates, len(corpus.indices), base)

    new_words: dict[str, int] = {}
    rejected_count = 0
    for word, count in counts.most_common():
        if word not in unknown_counts:
            # A name that the model knows only as a common word, such as "Apple", joins it.
            known = base.words[base.get_id(word)]
            majority = (medial_counts[word] + medial_counts[known]) // 2 + 1
            is_name = word.istitle() and known.islower()
            if is_name and isolated_counts[word] >= max(_MIN_WORD_COUNT, majority):
                new_words[word] = count
        elif key(word) in allowed_spellings:
            new_words[word if medial_counts[word] else allowed_spellings[key(word)]] = count
        elif word in candidates and (key(word) in lexicon_spellings or word not in misspellings):
            new_words[lexicon_spellings.get(key(word), word)] = count
        else:
            rejected_count += 1
    return new_words, rejected_count


def _count_tokens(corpus: Tokens, position_mask: NDArray[np.bool_]) -> Counter[str]:
    counts = np.bincount(corpus.indices[position_mask], minlength=len(corpus.spellings))
    return Counter(dict(zip(corpus.spellings, counts.tolist(), strict=True)))
