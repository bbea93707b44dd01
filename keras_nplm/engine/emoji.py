"""Puts the emoji of the last word, or of the last few, in the last rows of the suggestions."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from keras_nplm.engine.candidates import resize_rows
from keras_nplm.engine.casing import CasingMode
from keras_nplm.engine.hashing import compute_hashes
from keras_nplm.engine.ngram_keys import compute_ngram_keys, hash_ngrams, split_phrases
from keras_nplm.engine.parsing import ContextTokens, TypedPrefix
from keras_nplm.engine.tables import CompactIntegerArray, HashTable
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE, hash_words
from keras_nplm.runtime.contract import NUM_SUGGESTIONS, Flag
from keras_nplm.text.characters import encode_code_points
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.utils.limits import MAX_EMOJI_PER_KEYWORD, MAX_WORD_LENGTH

_EMOJI_FLAGS = int(Flag.EMOJI | Flag.SPACE_FOLLOWS)


class EmojiSuggester:
    """A hash table from keywords to groups of emoji. Without keywords, it adds no operator.

    Args:
        vocabulary: Has the keywords. Blocked keywords and emoji are omitted.
        token_count: The length of the `ContextTokens`. A keyword with more tokens is omitted.
    """

    def __init__(self, vocabulary: Vocabulary, token_count: int) -> None:
        keywords = _list_keywords(vocabulary, token_count)
        self._max_token_count = max(map(len, keywords), default=0)
        if not keywords:
            return
        # A longer keyword has a higher group id, so the maximum selects the longest match.
        group_ids: dict[tuple[int, tuple[str, ...]], int] = {(0, ()): 0}
        ngrams = sorted(keywords, key=len)
        ids = [group_ids.setdefault((len(n), keywords[n]), len(group_ids)) for n in ngrams]
        keys = hash_ngrams(ngrams, vocabulary.tokenizer)
        self._group_ids = HashTable(dict(zip(keys, ids, strict=True)))

        # A group ends in the last row, and emoji 0 is none.
        emoji_ids, row_count = {"": 0}, max(map(len, keywords.values()))
        groups = [("",) * (row_count - len(group)) + group for _, group in group_ids]
        self._groups = CompactIntegerArray(
            [emoji_ids.setdefault(emoji, len(emoji_ids)) for group in groups for emoji in group]
        )
        width = max(map(len, emoji_ids))
        code_points = encode_code_points("".join(emoji.ljust(width, "\0") for emoji in emoji_ids))
        self._code_points = code_points.reshape(-1, width)
        self._row_count = row_count
        self._hashes = np.pad(
            hash_words([*emoji_ids][1:], vocabulary.tokenizer, MEMORY_HASH_BASE), (1, 0)
        )

    def add_emoji_rows(
        self,
        outputs: dict[str, tf.Tensor],
        context: ContextTokens,
        typed: TypedPrefix,
        find_hidden: Callable[[tf.Tensor], tf.Tensor] | None = None,
    ) -> dict[str, tf.Tensor]:
        """Return the `outputs` of `suggest_with_touches`, with emoji in place of the last rows.

        The keyword ends with the typed prefix or, if that is empty, with the token before it. An
        emoji keeps the score of its row, so that the scores stay in order, and has confidence 0.
        `find_hidden` maps hashes to whether the user has removed them.
        """
        if not self._max_token_count:
            return outputs
        context_hashes = context.compute_hashes(MEMORY_HASH_BASE)
        typed_hashes = compute_hashes(typed.values[None], MEMORY_HASH_BASE)
        if self._max_token_count > 1:
            typed_hashes = tf.concat([typed_hashes, context_hashes[: self._max_token_count - 1]], 0)
        hashes = tf.where(typed.length > 0, typed_hashes, context_hashes[: self._max_token_count])
        group_id = tf.reduce_max(self._group_ids.look_up(compute_ngram_keys(hashes), 0))
        group_id = tf.where(typed.mode == CasingMode.SUPPRESSED, 0, group_id)
        emoji_ids = self._groups[group_id * self._row_count + tf.range(self._row_count)]
        if find_hidden:
            emoji_ids = tf.where(find_hidden(tf.gather(self._hashes, emoji_ids)), 0, emoji_ids)
        emoji_ids = tf.pad(emoji_ids, [[NUM_SUGGESTIONS - self._row_count, 0]])
        words = resize_rows(tf.gather(self._code_points, emoji_ids), MAX_WORD_LENGTH)
        is_emoji = emoji_ids > 0
        return outputs | {
            "words": tf.where(is_emoji[:, None], words, outputs["words"]),
            "replace": tf.where(is_emoji, 0, outputs["replace"]),
            "flags": tf.where(is_emoji, np.int32(_EMOJI_FLAGS), outputs["flags"]),
            "confidences": tf.where(is_emoji, 0.0, outputs["confidences"]),
        }


def _list_keywords(
    vocabulary: Vocabulary, token_count: int
) -> dict[tuple[str, ...], tuple[str, ...]]:
    """Return the emoji of each usable keyword, by its tokens."""
    keywords = {}
    ngrams = split_phrases(list(vocabulary.emoji_keywords), vocabulary.tokenizer)
    for ngram, all_emoji in zip(ngrams, vocabulary.emoji_keywords.values(), strict=True):
        emoji = [e for e in all_emoji if e and not vocabulary.is_blocked(e)]
        if emoji and 0 < len(ngram) <= token_count and not any(map(vocabulary.is_blocked, ngram)):
            keywords[tuple(ngram)] = tuple(emoji[:MAX_EMOJI_PER_KEYWORD])
    return keywords
