"""The `update_dictionary` signature: adds, removes or protects one word."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from keras_nplm.engine.hashing import compute_hashes
from keras_nplm.engine.memory import keys
from keras_nplm.engine.memory.dictionary import (
    MARKS_PER_BUCKET,
    SLOT_COUNT,
    Entries,
    Mark,
    UserDictionary,
    compute_suffix_key,
)
from keras_nplm.engine.memory.model_tables import ModelTables
from keras_nplm.engine.memory.spellings import (
    MAX_STORED_WORD_LENGTH,
    pack_spelling,
    unpack_spellings,
)
from keras_nplm.engine.memory.stored_words import StoredWords
from keras_nplm.engine.memory.typed_chunk import INITIAL_KINDS, SEPARATOR_KINDS
from keras_nplm.engine.tables import clip_integers
from keras_nplm.runtime.contract import TEXT_LENGTH, DictionaryAction, DictionaryStatus
from keras_nplm.text.characters import CODE_POINT_COUNT, Kind
from keras_nplm.utils.limits import MAX_WORD_LENGTH

# Maps `text` to the `words` that the model suggests for it, given a memory and a dictionary.
type SuggestFunction = Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tf.Tensor]

_FIRST_SURROGATE, _SURROGATE_COUNT = 0xD800, 0x800
_SPACE = ord(" ")


def update_dictionary(
    text: tf.Tensor,
    buffer: tf.Tensor,
    action: tf.Tensor,
    model: ModelTables,
    suggest_words: SuggestFunction,
) -> dict[str, tf.Tensor]:
    """Return the signature's outputs. Unless the status is `DONE`, `buffer` is unchanged."""
    adds, removes, protects = (action[0] == member.value for member in DictionaryAction)
    length = tf.reduce_max(tf.where(text != 0, tf.range(TEXT_LENGTH, 0, -1), 0))
    indices = TEXT_LENGTH - length + tf.range(MAX_WORD_LENGTH)
    raw_code_points = tf.gather(tf.pad(text, [[0, MAX_WORD_LENGTH]]), indices)
    code_points = clip_integers(raw_code_points, 0, CODE_POINT_COUNT - 1)
    word = StoredWords(code_points[None], model.characters)
    word_hash, values = word.hashes[0], word.values[0]
    kinds = model.characters.get_property("kind", word.classes[0])

    def mask_kinds(*selected_kinds: Kind) -> tf.Tensor:
        return tf.gather(np.isin(list(Kind), selected_kinds), kinds) & (indices < TEXT_LENGTH)

    is_invalid = (code_points != raw_code_points) | (
        code_points // _SURROGATE_COUNT == _FIRST_SURROGATE // _SURROGATE_COUNT
    )
    is_valid = (length <= MAX_WORD_LENGTH) & (word_hash != 0) & ~tf.reduce_any(is_invalid)
    has_letter = tf.reduce_any(mask_kinds(Kind.LETTER, Kind.UNSPACED_LETTER))
    is_word = has_letter & word.is_printable[0] & ~tf.reduce_any(mask_kinds(*SEPARATOR_KINDS))
    is_emoji = mask_kinds(Kind.EMOJI, Kind.FLAG)[0] & ~has_letter
    spelling, plane = pack_spelling(code_points[:MAX_STORED_WORD_LENGTH])
    key = keys.pack_key(values, plane, 1)
    unpacked = unpack_spellings(spelling[None], key[None])[0]
    is_storable = (length <= MAX_STORED_WORD_LENGTH) & mask_kinds(*INITIAL_KINDS)[0]
    is_storable &= tf.reduce_all(unpacked == code_points[:MAX_STORED_WORD_LENGTH])
    # Any suggestion can be removed, also an emoji or a row of two words.
    is_valid &= is_word & (protects | (adds & is_storable)) | removes & (has_letter | is_emoji)

    dictionary = UserDictionary(buffer)
    entries, is_slot = dictionary.read_entries(), tf.range(SLOT_COUNT) > 0
    match_mask = (entries.hashes == word_hash) & is_slot
    priorities = 2 * tf.cast(match_mask, tf.int32) + tf.cast(
        (entries.hashes == 0) & is_slot, tf.int32
    )
    slot = tf.argmax(priorities, output_type=tf.int32)
    slot_mask = (adds & (tf.range(SLOT_COUNT) == slot)) | (removes & match_mask)
    factor = tf.cast(adds, tf.int32)
    entries = Entries(
        tf.where(slot_mask, word_hash * factor, entries.hashes),
        tf.where(slot_mask, key * factor, entries.keys),
        tf.where(slot_mask, compute_suffix_key(values) * factor, entries.suffix_keys),
        tf.where(slot_mask[:, None], spelling * factor, entries.spellings),
    )

    # Only the model's words are hidden, so that removing any other word leaves no trace of it.
    token_ids = model.tokens.find_token_ids(compute_hashes(word.values, model.tokens.hash_base))
    is_in_model = model.is_counted.look_up(token_ids)[0] > 0
    is_in_model |= is_emoji | (length > MAX_STORED_WORD_LENGTH)
    is_in_model |= tf.cond(
        removes & is_valid & ~is_in_model,
        lambda: _is_suggested(text, word_hash, buffer, model, suggest_words),
        lambda: tf.constant(False),
    )
    was_hidden = dictionary.read_marks(word_hash[None])[0] == Mark.HIDDEN
    is_hidden = ~adds & (was_hidden | (removes & is_in_model))
    mark = tf.where(is_hidden, Mark.HIDDEN.value, tf.where(protects, Mark.PROTECTED.value, 0))
    bucket = _update_bucket(dictionary.read_buckets(word_hash[None])[0], word_hash, mark)

    status = tf.where(adds & (slot == 0), DictionaryStatus.FULL.value, DictionaryStatus.DONE.value)
    status = tf.where(is_valid, status, DictionaryStatus.NOT_A_WORD.value)
    is_readable = dictionary.has_contents() | (buffer[0] == 0)
    status = tf.where(is_readable, status, DictionaryStatus.UNKNOWN_VERSION.value)
    updated = dictionary.write(entries, word_hash, bucket)
    return {
        "user_dictionary": tf.where(status == DictionaryStatus.DONE, updated, buffer),
        "status": status[None],
    }


def _is_suggested(
    text: tf.Tensor,
    word_hash: tf.Tensor,
    buffer: tf.Tensor,
    model: ModelTables,
    suggest_words: SuggestFunction,
) -> tf.Tensor:
    """Return whether the model suggests `text` when it is typed without its spaces."""
    is_kept = tf.cast(text != _SPACE, tf.int32)
    indices = TEXT_LENGTH - 1 - tf.cumsum(is_kept, exclusive=True, reverse=True)
    text = tf.math.unsorted_segment_sum(text * is_kept, indices, TEXT_LENGTH)
    # The zeros are computed, because a constant would take 128 KB of the file.
    empty_buffers = tf.split(clip_integers(tf.tile(buffer, [2]), 0, 0), 2)
    rows = StoredWords(suggest_words(text, *empty_buffers), model.characters)
    return tf.reduce_any(rows.hashes == word_hash)


def _update_bucket(bucket: tf.Tensor, word_hash: tf.Tensor, mark: tf.Tensor) -> tf.Tensor:
    """Delete the word's mark, and put `mark` first unless it is 0. The oldest may be evicted."""
    is_other = (bucket != word_hash + Mark.HIDDEN.value) & (
        bucket != word_hash + Mark.PROTECTED.value
    )
    has_mark = tf.minimum(mark, 1)
    is_kept = tf.concat([has_mark[None], tf.cast(is_other, tf.int32)], 0)
    elements = tf.concat([(word_hash + mark)[None], bucket], 0) * is_kept
    indices = tf.cumsum(is_kept, exclusive=True)
    return tf.math.unsorted_segment_sum(elements, indices, MARKS_PER_BUCKET + 1)[:-1]
