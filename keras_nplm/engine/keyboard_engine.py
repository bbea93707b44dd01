"""The signatures of the contract."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import tensorflow as tf

from keras_nplm.engine import phrases
from keras_nplm.engine.memory.personalization import UserBuffers
from keras_nplm.engine.pipeline import Outputs, SuggestionPipeline
from keras_nplm.engine.touch_model import TouchInput, build_unknown_touches
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.runtime import contract
from keras_nplm.runtime.layouts import Layout, encode_layout
from keras_nplm.text.characters import encode_code_points
from keras_nplm.text.tokenizer import MAX_LANGUAGE_LENGTH

_INPUTS = {
    "text": ([contract.TEXT_LENGTH], tf.int32),
    "memory": ([contract.MEMORY_SIZE], tf.int32),
    "user_dictionary": ([contract.USER_DICTIONARY_SIZE], tf.int32),
    "touch_points": ([contract.TOUCH_POINT_COUNT, 2], tf.float32),
    "key_code_points": ([contract.MAX_KEY_COUNT], tf.int32),
    "key_centers": ([contract.MAX_KEY_COUNT, 2], tf.float32),
    "min_confidence": ([1], tf.float32),
    "action": ([1], tf.int32),
    "ignored": ([1], tf.int32),
}
SIGNATURE_INPUTS = {
    "suggest": ["text"],
    "info": ["ignored"],
    "suggest_personal": ["text", "memory"],
    "suggest_with_touches": ["text", "memory", "user_dictionary", *TouchInput._fields],
    "learn": ["text", "memory"],
    "forget": ["text", "memory"],
    "complete_phrase": ["text", "memory", "user_dictionary", "min_confidence"],
    "update_dictionary": ["text", "user_dictionary", "action"],
}
ROW_OUTPUTS = ("words", "scores", "replace", "flags")
# Names the outputs of `suggest_with_touches` before emoji are added, if an exporter requests them.
WITHOUT_EMOJI_SUFFIX = "_without_emoji"
# `suggest_personal` equals `suggest_with_touches` with these inputs, and without emoji.
NO_TOUCH_INPUTS = {
    **build_unknown_touches(*encode_layout({}))._asdict(),
    "user_dictionary": np.zeros(contract.USER_DICTIONARY_SIZE, np.int32),
}


class KeyboardEngine:
    """A float32 network with all the text handling around it. Each signature is a method.

    Args:
        bundle: The model.
        exact_softmax: Whether to score every word of the network, however many there are.
        layout: The file's own layout. By default it is the usual one for the model's language.

    The attributes `entries`, `head_ids` and `layout` are those of its `SuggestionPipeline`.
    """

    def __init__(
        self, bundle: ModelBundle, exact_softmax: bool, layout: Layout | None = None
    ) -> None:
        self._tokenizer, self.network = bundle.vocabulary.tokenizer, bundle.network
        self._pipeline = pipeline = SuggestionPipeline(bundle, exact_softmax, layout)
        self._personalization = pipeline.personalization
        self.entries, self.head_ids, self.layout = (
            pipeline.entries,
            pipeline.head_ids,
            pipeline.layout,
        )

    def suggest(self, text: tf.Tensor) -> Outputs:
        """Return suggestions for `text`."""
        return self._pipeline.suggest_without_user_data(text)

    def suggest_personal(self, text: tf.Tensor, memory: tf.Tensor) -> Outputs:
        """As `suggest`, with the user's words and phrases."""
        buffers = UserBuffers(memory, tf.constant(NO_TOUCH_INPUTS["user_dictionary"]))
        outputs = self._pipeline.suggest_with_user_data(text, buffers, None)[0]
        return {name: outputs[name] for name in ROW_OUTPUTS}

    def suggest_with_touches(
        self,
        text: tf.Tensor,
        memory: tf.Tensor,
        user_dictionary: tf.Tensor,
        touch_points: tf.Tensor,
        key_code_points: tf.Tensor,
        key_centers: tf.Tensor,
        include_rows_without_emoji: bool = False,
    ) -> Outputs:
        """As `suggest_personal`, with the user's dictionary, touch points and a layout."""
        touches = TouchInput(touch_points, key_code_points, key_centers)
        buffers = UserBuffers(memory, user_dictionary)
        word_outputs, outputs = self._pipeline.suggest_with_user_data(text, buffers, touches)
        return outputs | {
            name + WITHOUT_EMOJI_SUFFIX: word_outputs[name]
            for name in ROW_OUTPUTS
            if include_rows_without_emoji and outputs[name] is not word_outputs[name]
        }

    def complete_phrase(
        self,
        text: tf.Tensor,
        memory: tf.Tensor,
        user_dictionary: tf.Tensor,
        min_confidence: tf.Tensor,
        suggest_with_touches: Callable[..., Outputs] | None = None,
    ) -> Outputs:
        """Return the longest confident continuation. An exporter passes its own last argument."""
        suggest = suggest_with_touches or self.suggest_with_touches
        inputs = {**NO_TOUCH_INPUTS, "memory": memory, "user_dictionary": user_dictionary}
        return phrases.complete_phrase(text, min_confidence, lambda t: suggest(text=t, **inputs))

    def learn(self, text: tf.Tensor, memory: tf.Tensor) -> Outputs:
        """Return `memory` with the last word of `text`."""
        # Pretokenized text has no rules that would keep private tokens out of a memory.
        if self._tokenizer.pretokenized:
            return {"memory": memory + _compute_zero(text[:1])}
        return {"memory": self._personalization.learn_word(text, memory)}

    def forget(self, text: tf.Tensor, memory: tf.Tensor) -> Outputs:
        """Return `memory` without the last word of `text`."""
        return {"memory": self._personalization.forget_word(text, memory)}

    def update_dictionary(
        self,
        text: tf.Tensor,
        user_dictionary: tf.Tensor,
        action: tf.Tensor,
        suggest_with_touches: Callable[..., Outputs] | None = None,
    ) -> Outputs:
        """Add, remove or protect the word `text`. An exporter passes its own last argument."""
        suggest = suggest_with_touches or self.suggest_with_touches

        def suggest_words(word: tf.Tensor, *buffers: tf.Tensor) -> tf.Tensor:
            return suggest(text=word, **NO_TOUCH_INPUTS | UserBuffers(*buffers)._asdict())["words"]

        return self._personalization.update_dictionary(text, user_dictionary, action, suggest_words)

    def info(self, ignored: tf.Tensor) -> Outputs:
        """Return the format's version and the language tag."""
        language = self._tokenizer.language.ljust(MAX_LANGUAGE_LENGTH, "\0")
        zero = _compute_zero(ignored)
        return {
            "version": zero + contract.FORMAT_VERSION,
            "language": zero + encode_code_points(language),
        }

    def trace_signatures(
        self, names: Iterable[str] | None = None, **options: Any
    ) -> dict[str, Any]:
        """Return a concrete function for each of `names`, by default for all signatures.

        `options` are further keyword arguments of those methods.
        """
        return {
            name: tf.function(
                functools.partial(getattr(self, name), **options), autograph=False
            ).get_concrete_function(
                *(tf.TensorSpec(*_INPUTS[tensor], name=tensor) for tensor in SIGNATURE_INPUTS[name])
            )
            for name in names or SIGNATURE_INPUTS
        }


def _compute_zero(values: tf.Tensor) -> tf.Tensor:
    """Return zeros that depend on `values`. Some runtimes cannot return a constant or an input."""
    return tf.minimum(tf.maximum(values, 0), 0)
