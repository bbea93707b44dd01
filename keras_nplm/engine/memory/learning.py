"""Adds the last word of a text to the memory."""

from collections.abc import Callable

import tensorflow as tf

from keras_nplm.engine.candidates import Candidates
from keras_nplm.engine.casing import CasingMode, apply_casing
from keras_nplm.engine.hashing import compute_hashes
from keras_nplm.engine.memory import keys, layout
from keras_nplm.engine.memory.last_word import LastWord, extract_last_word
from keras_nplm.engine.memory.layout import PHRASES_PER_BUCKET, WORD_CAPACITY, Memory, Phrases
from keras_nplm.engine.memory.mixture import MemoryMixture
from keras_nplm.engine.memory.model_tables import ModelTables
from keras_nplm.engine.memory.spellings import (
    MAX_STORED_WORD_LENGTH,
    pack_spelling,
    unpack_spellings,
)
from keras_nplm.engine.memory.stored_words import StoredWords
from keras_nplm.engine.memory.typos import WordSearch, count_required_uses
from keras_nplm.engine.memory.word_casing import CasingState, lower_initials, vote_on_spelling
from keras_nplm.engine.parsing import ContextTokens, TypedPrefix
from keras_nplm.engine.tables import clip_integers
from keras_nplm.text.windows import UNKNOWN_ID

type SearchFunction = Callable[[ContextTokens, TypedPrefix], WordSearch]

# Each `learn` call subtracts `ceil(count / divisor)` from the count of every stored word.
_SLOW_DECAY_DIVISOR = 8192
_FAST_DECAY_DIVISOR = 160
# For eviction from a full bucket, each of a phrase's first uses offsets this many positions of age.
_POSITIONS_PER_USE, _MAX_COUNTED_USES = 4, 4
_MAX_ACRONYM_LENGTH = 4  # In a line of capitals, a longer new word is taken for an ordinary one.
_UNKNOWN_WORD_FRACTION = 1e-4  # An estimate of one word's fraction of P(`<unk>`).


class MemoryLearner:
    """The `learn` signature. `token_count` is the length of the context of `search_words`."""

    def __init__(self, model: ModelTables, token_count: int, search_words: SearchFunction) -> None:
        self._model, self._table = model, model.characters
        self._token_count, self._search_words = token_count, search_words

    def learn_word(self, text: tf.Tensor, buffer: tf.Tensor) -> tf.Tensor:
        """Count the last word, alone and after the one and the two tokens before it."""
        model, original = self._model, Memory(buffer)
        last_word = extract_last_word(text, self._table, self._token_count)
        typed, context, code_points, is_emoji, _, is_learnable = last_word
        word = StoredWords(code_points[None], self._table)
        is_allowed = word.is_printable & (word.has_letter | is_emoji)
        is_learnable &= (is_allowed & ~model.blocklist.contains_words(word.values))[0]
        word_hash = word.hashes[0]
        search = self._search_words(context, typed)
        token_ids = model.tokens.find_token_ids(compute_hashes(word.values, model.tokens.hash_base))
        is_token = token_ids[0] != UNKNOWN_ID
        probability = search.query.prediction.get_token_probabilities(token_ids)[0]
        ratio = model.likelihood_ratios.compute_ratios(token_ids[0], probability)
        probability *= tf.where(is_token, 1.0, _UNKNOWN_WORD_FRACTION)

        slot, is_stored = self._find_slot(original, word)
        slot_mask = tf.range(WORD_CAPACITY) == slot
        memory = original.delete_words(slot_mask & ~is_stored)

        is_in_model, model_spelling = self._find_spelling(search.candidates, word_hash)
        observed, has_vote = self._observe_spelling(word, last_word, is_in_model, model_spelling)
        state = CasingState.read(memory.read_casing_states(slot))
        stored = memory.read_code_points(slot[None])[0]
        code_points, lead, is_observed = vote_on_spelling(
            observed, has_vote, stored, state, is_stored
        )
        is_capitalized = StoredWords(code_points[None], self._table).is_capitalized
        agrees_with_model = tf.where(
            is_token,
            (is_capitalized == model.capitals.look_up(token_ids))[0],
            is_in_model & tf.reduce_all(code_points == model_spelling),
        )
        follows_model = tf.cast(agrees_with_model | (lead == 0), tf.int32)
        state = CasingState(lead, tf.where(is_observed, follows_model, state.follows_model))

        def update_counts(name: str, divisor: int) -> tf.Tensor:
            counts = clip_integers(memory.read_part(name), 0, layout.MAX_WORD_COUNT)
            counts -= (counts + (divisor - 1)) // divisor
            return counts + tf.where(slot_mask, layout.COUNT_SCALE, 0)

        slow_decay_counts = update_counts("slow_decay_counts", _SLOW_DECAY_DIVISOR)
        use_count = (tf.gather(slow_decay_counts, slot) - 1) // layout.COUNT_SCALE + 1
        is_confirmed = use_count >= count_required_uses(search, word_hash, is_in_model | is_token)
        is_confirmed |= is_emoji | keys.is_confirmed(memory.read_elements("keys", slot))
        spelling, plane = pack_spelling(code_points)
        key_values = tf.where(is_emoji, 0, typed.values)
        key = keys.pack_key(key_values, plane, tf.cast(is_confirmed, tf.int32))
        is_learnable &= tf.reduce_all(unpack_spellings(spelling[None], key[None]) == code_points)

        spellings = tf.reshape(memory.read_part("spellings"), [WORD_CAPACITY, -1])
        mixture = MemoryMixture(memory, context)
        updated = memory.replace_parts(
            casing_states=memory.replace_casing_states(slot_mask, state.write()),
            hashes=tf.where(slot_mask, word_hash, memory.read_part("hashes")),
            keys=tf.where(slot_mask, key, memory.read_part("keys")),
            slow_decay_counts=slow_decay_counts,
            fast_decay_counts=update_counts("fast_decay_counts", _FAST_DECAY_DIVISOR),
            spellings=tf.where(slot_mask[:, None], spelling, spellings),
            log_mixture_weights=mixture.update_mixture_weights(slot, probability, ratio),
            phrases=_count_phrases(memory, context, slot),
        )
        return tf.where(is_learnable & original.is_readable(), updated.buffer, buffer)

    def _find_slot(self, memory: Memory, word: StoredWords) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the word's slot and True, or else the least used slot of its bucket and False."""
        slots, _ = memory.read_buckets(word.version1_hashes[0])
        # A stored hash may be of version 1, which several words share.
        match_mask = StoredWords(memory.read_code_points(slots), self._table).hashes == word.hashes
        counts = tf.maximum(memory.read_elements("slow_decay_counts", slots), 0)
        index = tf.argmin(tf.where(match_mask, -1, counts), output_type=tf.int32)
        return tf.gather(slots, index), tf.reduce_any(match_mask)

    def _observe_spelling(
        self,
        word: StoredWords,
        last_word: LastWord,
        is_in_model: tf.Tensor,
        model_spelling: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Return `word` without the capitals that its position explains, and whether it votes."""
        mode, follows_lowercase = last_word.typed.mode, last_word.follows_lowercase
        is_upper, has_capital = mode == CasingMode.UPPER, mode == CasingMode.CAPITAL
        spelling = lower_initials(word, (mode == CasingMode.SENTENCE_START)[None], self._table)[0]
        lowercase = (word.code_points + self._table.get_property("lower_offset", word.classes))[0]
        is_too_long = last_word.typed.length > _MAX_ACRONYM_LENGTH
        spelling = tf.where(is_upper & ~follows_lowercase & is_too_long, lowercase, spelling)
        is_acronym = is_upper & follows_lowercase & ~is_in_model
        has_vote = has_capital | is_acronym | (mode == CasingMode.LOWER)
        return tf.where(is_in_model & ~has_capital, model_spelling, spelling), has_vote

    def _find_spelling(
        self, candidates: Candidates, word_hash: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Return whether `candidates` include the word, and its likeliest spelling among them."""
        scores = tf.where(candidates.hashes == word_hash, candidates.probabilities, 0.0)
        best = tf.math.top_k(scores, 1)
        code_points = tf.gather(candidates.code_points, best.indices)
        code_points = code_points[:, :MAX_STORED_WORD_LENGTH]
        is_capitalized = tf.gather(candidates.is_capitalized, best.indices)
        classes, _ = self._table.look_up(code_points)
        mode = CasingMode.LOWER.value
        spelling = apply_casing(code_points, classes, is_capitalized, mode, self._table)
        return best.values[0] > 0, spelling[0]


def _count_phrases(memory: Memory, context: ContextTokens, slot: tf.Tensor) -> tf.Tensor:
    """Move the word's two phrases to the front of their buckets, and increment their counts."""
    table = tf.reshape(memory.read_part("phrases"), [-1, PHRASES_PER_BUCKET])
    positions = tf.range(PHRASES_PER_BUCKET)
    for bucket, tag in zip(*map(tf.unstack, memory.locate_contexts(context)), strict=True):
        row = tf.gather(table, bucket)
        phrases = Phrases.read(row)
        match_mask = (phrases.tags == tag) & (phrases.slots == slot)
        count = tf.reduce_max(tf.where(match_mask, phrases.counts, 0)) + 1
        priorities = _POSITIONS_PER_USE * tf.minimum(phrases.counts, _MAX_COUNTED_USES)
        priorities = tf.where(phrases.counts > 0, priorities + PHRASES_PER_BUCKET, 0)
        priorities = tf.where(match_mask, -PHRASES_PER_BUCKET, priorities) - positions
        evicted_position = tf.argmin(priorities, output_type=tf.int32)
        # A count that reaches the limit halves all of its context's, which keeps their ratios.
        halved_row = phrases._replace(counts=(phrases.counts + 1) // 2).write()
        is_saturated = count > layout.MAX_PHRASE_COUNT
        row = tf.where(is_saturated & (phrases.tags == tag), halved_row, row)
        first = Phrases(tag, slot, tf.where(is_saturated, count // 2, count)).write()
        row = tf.where(positions <= evicted_position, tf.concat([first[None], row[:-1]], 0), row)
        table = tf.where((tf.range(table.shape[0]) == bucket)[:, None], row, table)
    return table
