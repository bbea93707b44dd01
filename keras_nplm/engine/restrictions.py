"""Removes the candidates that are blocked after their context, or until they are typed whole."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import tensorflow as tf

from keras_nplm.engine.candidates import Candidates
from keras_nplm.engine.hashing import compute_hashes
from keras_nplm.engine.ngram_keys import compute_context_keys, hash_ngrams, split_phrases
from keras_nplm.engine.parsing import ContextTokens, TypedPrefix
from keras_nplm.engine.tables import HashTable
from keras_nplm.lexicon.entries import Entry
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE, hash_words
from keras_nplm.text.rules import ENDS_SENTENCE, IS_ALPHANUMERIC
from keras_nplm.text.tokenizer import Tokenizer
from keras_nplm.text.vocabulary import Vocabulary

# If phrases block more of one context's likeliest words, the last rows of `suggest` are empty.
_MAX_BLOCKED_NEXT_WORDS = 6
_MIN_COMPOUND_PART_LENGTH = 3
# By `Kind`: 1 for a token that interrupts a phrase that lacks it. Others, and an ellipsis, are
# skipped, so that "kill yourself" also matches `kill, "yourself`.
_IS_COUNTED = (ENDS_SENTENCE | IS_ALPHANUMERIC).astype(np.int32)
_ELLIPSIS = "..."


class _Level(IntEnum):
    ALLOWED = 0
    UNCOMPLETED = 1
    BLOCKED = 2


class Restrictions:
    """The `phrases` and `uncompleted_words` of `BlockRules`, in one table of n-grams.

    A model without either adds no operator.

    Args:
        vocabulary: Has the rules.
        entries: The model's words, among which are forms of the uncompleted words.
        token_count: The length of the `ContextTokens`. Earlier tokens of a phrase are ignored.

    Attributes:
        max_removed_count: How many more next words to generate, to replace the removed ones.
    """

    def __init__(self, vocabulary: Vocabulary, entries: Sequence[Entry], token_count: int) -> None:
        rules, tokenizer = vocabulary.block_rules, vocabulary.tokenizer
        uncompleted = _find_uncompleted_entries(entries, vocabulary)
        uncompleted_words = [*rules.uncompleted_words, *(entry.word for entry in uncompleted)]
        levels: dict[tuple[str, ...], _Level] = {
            (word,): _Level.UNCOMPLETED for word in uncompleted_words
        }
        # A hyphenated word can also be typed as several tokens.
        phrases = [*map(" ".join, rules.phrases), *(word for word in rules.words if "-" in word)]
        ngrams = [
            _build_ngram(n, tokenizer, token_count) for n in split_phrases(phrases, tokenizer)
        ]
        ngrams = [ngram for ngram in ngrams if len(ngram) > 1]
        # A word split is one candidate with a space, and a hyphenated word is one candidate too.
        pairs = [(" ".join(ngram),) for ngram in ngrams if len(ngram) == 2]
        contexts = split_phrases([" ".join(words[:-1]) for words in rules.phrases], tokenizer)
        whole_words = [
            _build_ngram([*context, words[-1]], tokenizer, token_count)
            for context, words in zip(contexts, rules.phrases, strict=True)
        ]
        whole_words = [ngram for ngram in whole_words if len(ngram) > 1]
        levels |= dict.fromkeys([*ngrams, *pairs, *whole_words], _Level.BLOCKED)

        keys = hash_ngrams(list(levels), tokenizer)
        self._levels = HashTable(dict(zip(keys, levels.values(), strict=True))) if keys else None
        self._has_phrases = any(len(ngram) > 1 for ngram in levels)
        [self._ellipsis_hash] = hash_words([_ELLIPSIS], tokenizer, MEMORY_HASH_BASE)
        self.max_removed_count = min(len(ngrams), _MAX_BLOCKED_NEXT_WORDS)
        self.max_removed_count += sum(entry.entry_id < len(vocabulary) for entry in uncompleted)

    def filter_candidates(
        self, candidates: Candidates, context: ContextTokens, typed: TypedPrefix
    ) -> tuple[Candidates, tf.Tensor]:
        """Return `candidates` with the restricted rows empty, and whether `typed` is restricted.

        A restricted word that is typed whole must not be corrected to a look-alike.
        """
        if self._levels is None:
            return candidates, tf.constant(False)
        typed_hashes = compute_hashes(typed.values[None], MEMORY_HASH_BASE)
        levels = self._find_levels(tf.concat([candidates.hashes, typed_hashes], 0), context)
        is_allowed = levels[:-1] <= tf.cast(candidates.hashes == typed_hashes, tf.int32)
        probabilities = tf.where(is_allowed, candidates.probabilities, 0.0)
        return candidates._replace(probabilities=probabilities), levels[-1] > 0

    def filter_next_words(
        self, candidates: Candidates, context: ContextTokens, count: int
    ) -> Candidates:
        """Return the likeliest `count` of the `candidates` for an empty prefix that are allowed."""
        is_allowed = self._find_levels(candidates.hashes, context) == 0
        scores, rows = tf.math.top_k(tf.where(is_allowed, candidates.probabilities, 0.0), count)
        return Candidates(scores, *(tf.gather(field, rows) for field in candidates[1:]))

    def _find_levels(self, hashes: tf.Tensor, context: ContextTokens) -> tf.Tensor:
        """Return the highest `_Level` of the n-grams that end with each of `hashes`."""
        assert self._levels is not None
        if not self._has_phrases:
            return self._levels.look_up(hashes, np.int32(_Level.ALLOWED))
        context_hashes = context.compute_hashes(MEMORY_HASH_BASE)
        is_counted = tf.gather(_IS_COUNTED, context.kinds)
        is_counted = tf.where(context_hashes == self._ellipsis_hash, 0, is_counted)
        context_keys = compute_context_keys(context_hashes, is_counted)
        levels = self._levels.look_up(context_keys[:, None] + hashes, np.int32(_Level.ALLOWED))
        return tf.reduce_max(levels, axis=0)


def _build_ngram(tokens: Sequence[str], tokenizer: Tokenizer, token_count: int) -> tuple[str, ...]:
    """Return the last of `tokens`, after up to `token_count` of those that are not skipped."""
    context = [
        token
        for token in tokens[:-1]
        if token != _ELLIPSIS and _IS_COUNTED[tokenizer.kinds[ord(token[0])]]
    ]
    return (*context[-token_count:], *tokens[-1:])


def _find_uncompleted_entries(entries: Sequence[Entry], vocabulary: Vocabulary) -> list[Entry]:
    """Return the uncompleted words, with their compounds in the lexicon, such as "Hitlerjugend"."""
    rules = vocabulary.block_rules
    if not rules.uncompleted_words:
        return []
    keys = [vocabulary.tokenizer.casing.fold(entry.word) for entry in entries]
    parts = {key for key in keys if len(key) >= _MIN_COMPOUND_PART_LENGTH}
    lengths = set(map(len, rules.uncompleted_words))

    def is_compound(key: str) -> bool:
        return any(
            (key[:length] in rules.uncompleted_words and key[length:] in parts)
            or (key[-length:] in rules.uncompleted_words and key[:-length] in parts)
            for length in lengths
        )

    return [
        entry
        for entry, key in zip(entries, keys, strict=True)
        if rules.is_uncompleted(entry.word)
        or (entry.entry_id >= len(vocabulary) and is_compound(key))
    ]
