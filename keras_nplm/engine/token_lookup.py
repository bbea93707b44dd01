"""Finds the token ids of words by their hashes."""

from collections import Counter

import tensorflow as tf

from keras_nplm.engine.parsing import ContextTokens
from keras_nplm.engine.tables import HashTable
from keras_nplm.lexicon.hashing import hash_words, select_hash_base
from keras_nplm.text.characters import POINTED_LETTER
from keras_nplm.text.vocabulary import Vocabulary, get_special_tokens
from keras_nplm.text.windows import END_OF_LINE_ID, UNKNOWN_ID

# The second lookup costs operators at each keystroke, so a few foreign words do not enable it.
_MIN_POINTED_FRACTION = 0.01


class TokenLookup:
    """A hash table of the network's words.

    Attributes:
        hash_base: The base of the table's hashes, chosen so that no two words collide.
        variant_indices: For each token id, how many lower ids have its hash, as "essen" has
            that of "Essen".
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        tokenizer = vocabulary.tokenizer
        # In raw text, what looks like a special token is ordinary characters.
        first_id = 0 if tokenizer.pretokenized else len(get_special_tokens(tokenizer))
        words = vocabulary.words[first_id:]
        self.hash_base = select_hash_base(words, tokenizer)
        self.variant_indices = [0] * first_id
        token_ids: dict[int, int] = {}
        hash_counts: Counter[int] = Counter()
        hashes = hash_words(words, tokenizer, self.hash_base).tolist()
        for token_id, word_hash in enumerate(hashes, first_id):
            self.variant_indices.append(hash_counts[word_hash])
            token_ids.setdefault(word_hash + hash_counts[word_hash], token_id)
            hash_counts[word_hash] += 1
        self._table = HashTable(token_ids)
        pointed_count = sum(bool(POINTED_LETTER.match(word)) for word in words)
        self._ignores_vowel_points = pointed_count > _MIN_POINTED_FRACTION * len(words)

    def find_token_ids(self, hashes: tf.Tensor) -> tf.Tensor:
        """Return the id of each word. Add its `variant_indices` to a hash for a later spelling."""
        return self._table.look_up(hashes, UNKNOWN_ID)

    def build_context(
        self, tokens: ContextTokens, size: int, across_lines: bool, skipped_count: int = 0
    ) -> tf.Tensor:
        """Return the network's input: `size` ids before the last `skipped_count`, oldest first."""
        ids = self.find_token_ids(tokens.compute_hashes(self.hash_base))
        if self._ignores_vowel_points:
            unpointed_ids = self.find_token_ids(tokens.compute_alternative_hashes(self.hash_base))
            ids = tf.where(ids == UNKNOWN_ID, unpointed_ids, ids)
        ids = tf.where(tokens.privacy_classes > 0, UNKNOWN_ID + tokens.privacy_classes, ids)
        if not across_lines:
            line_end_counts = tf.cumsum(tf.cast(ids == END_OF_LINE_ID, tf.int32))
            ids = tf.where(line_end_counts > 0, END_OF_LINE_ID, ids)
        return tf.reverse(ids[skipped_count : skipped_count + size], [0])
