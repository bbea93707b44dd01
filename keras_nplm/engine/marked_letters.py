"""Suggests the last character with further marks, in scripts without spaces such as Thai.

There a character with its marks is one token, so the last token may be unfinished: after `ขอบค`
the user may continue with the next token, or turn `ค` into `คุ`.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from keras_nplm.engine.candidates import resize_rows
from keras_nplm.engine.clusters import get_character_table
from keras_nplm.engine.prediction import Prediction
from keras_nplm.engine.tables import HashTable
from keras_nplm.lexicon.character_values import compute_character_values
from keras_nplm.lexicon.entries import Entry
from keras_nplm.lexicon.letter_forms import list_unfinished_forms
from keras_nplm.runtime.contract import NUM_SUGGESTIONS, Flag
from keras_nplm.text.characters import Kind, encode_code_points
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.utils.limits import MAX_WORD_LENGTH

type Outputs = dict[str, tf.Tensor]

_MIN_PROBABILITY = 1e-37  # That of an empty row.


class MarkedLetterCompleter:
    """The network's tokens that each unfinished character can become."""

    def __init__(self, entries: Sequence[Entry], vocabulary: Vocabulary) -> None:
        tokenizer = vocabulary.tokenizer
        self._table, values = get_character_table(tokenizer), compute_character_values(tokenizer)
        extensions = defaultdict(list)
        for entry in entries:
            is_unspaced = tokenizer.kinds[ord(entry.word[0])] == Kind.UNSPACED_LETTER
            if is_unspaced and entry.entry_id < len(vocabulary):
                for form in list_unfinished_forms(entry.word):
                    extensions[form].append(entry)
        self._is_needed = bool(extensions)
        if not self._is_needed:
            return
        # Row 0 is that of any other character. Column 0 holds the unfinished character itself.
        shape = (len(extensions) + 1, max(map(len, extensions.values())) + 1)
        max_length = max(len(entry.word) for row in extensions.values() for entry in row)
        self._token_ids, self._weights = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        self._code_points = np.zeros((shape[0], shape[1] - 1, max_length), np.int32)
        rows = {}
        for row, (form, row_entries) in enumerate(extensions.items(), 1):
            rows[int(values[encode_code_points(form)].sum(dtype=np.int32))] = row
            token_ids = [vocabulary.get_id(form), *(entry.entry_id for entry in row_entries)]
            self._token_ids[row, : len(token_ids)] = token_ids
            self._weights[row, : len(token_ids)] = 1
            for column, entry in enumerate(row_entries):
                self._code_points[row, column, : len(entry.word)] = encode_code_points(entry.word)
        self._rows = HashTable(rows)

    def extend_outputs(
        self, outputs: Outputs, text: tf.Tensor, predict_last_token: Callable[[], Prediction]
    ) -> Outputs:
        """Merge the forms of the last character of `text` into the rows of `outputs`.

        `predict_last_token` returns the prediction from the context before the last token.
        """
        if not self._is_needed:
            return outputs
        clusters = self._table.split_clusters(text)
        row = self._rows.look_up(clusters.value[1], 0)
        probabilities = predict_last_token().get_token_probabilities(
            tf.gather(self._token_ids, row)
        )
        probabilities *= tf.gather(self._weights, row)
        finished, unfinished = probabilities[0] + _MIN_PROBABILITY, probabilities[1:]
        total = finished + tf.reduce_sum(unfinished)
        finished, unfinished = finished / total, unfinished / total

        is_present = tf.cast(unfinished > 0, tf.int32)
        added_rows = {
            "words": resize_rows(tf.gather(self._code_points, row), MAX_WORD_LENGTH)
            * is_present[:, None],
            "scores": tf.math.log(unfinished + _MIN_PROBABILITY),
            "replace": clusters.width[1] * is_present,
            # As for an omitted accent. The flag also keeps the row out of a phrase.
            "flags": Flag.CORRECTS.value * is_present,
            "confidences": unfinished,
        }
        scores = tf.maximum(outputs["scores"] + tf.math.log(finished), math.log(_MIN_PROBABILITY))
        outputs = {**outputs, "scores": scores}
        if "confidences" in outputs:
            outputs["confidences"] *= finished
        rows = {n: tf.concat([outputs[n], added_rows[n]], 0) for n in outputs if n in added_rows}
        indices = tf.math.top_k(rows["scores"], NUM_SUGGESTIONS).indices
        return outputs | {name: tf.gather(column, indices) for name, column in rows.items()}
