"""Compares an exported file's suggestions with the exact distribution of its network."""

from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from keras_nplm.engine.keyboard_engine import KeyboardEngine
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.nplm import split_network
from keras_nplm.runtime.contract import NUM_SUGGESTIONS, TEXT_LENGTH
from keras_nplm.runtime.interpreter import ModelRunner, encode_text
from keras_nplm.runtime.keyboard import Keyboard
from keras_nplm.text.characters import decode_code_points
from keras_nplm.text.multi_token_words import get_first_token
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import UNKNOWN_ID, TokenIds, build_contexts

_TEXT_COUNT = 48
_EXAMPLE_COUNT = 4
# The bounds on the mean and on the maximum error of a score, in nats. They separate rounding
# from a wrong table or operator, which gives errors of several nats.
_FLOAT32_TOLERANCES = (0.001, 0.01)
_QUANTIZED_TOLERANCES = (0.15, 1.0)


class ScoreMismatchError(ValueError):
    """An exported file does not reproduce its network's scores."""


def verify_scores(
    runner: ModelRunner, engine: KeyboardEngine, bundle: ModelBundle, is_quantized: bool
) -> list[str]:
    """Raise a `ScoreMismatchError` unless the `suggest` signature scores as the network does.

    Returns:
        The random texts that were compared. Each ends in a space.
    """
    vocabulary = bundle.vocabulary
    texts, contexts = _sample_texts(engine, bundle)
    trunk, softmax = split_network(bundle.network)
    logits = softmax.logits(trunk(contexts, training=False))
    exact_scores = keras.ops.convert_to_numpy(keras.ops.log_softmax(logits))
    entry_ids = np.array([entry.entry_id for entry in engine.entries])
    word_ids = entry_ids[entry_ids < len(vocabulary)]
    rules = vocabulary.block_rules
    word_ids = word_ids[[not rules.is_uncompleted(vocabulary.words[i]) for i in word_ids]]
    head_word_ids = np.intersect1d(word_ids, engine.head_ids)

    # Without a prefix, a large vocabulary offers only its head. A tail word that it misses
    # therefore counts toward the mean error, but not toward the maximum.
    errors, errors_with_tail = [0.0], [0.0]
    for text, expected in zip(texts, exact_scores, strict=True):
        if rules.list_blocked_after(text.split()):
            continue
        outputs = runner.invoke("suggest", text=encode_text(text))
        words = [decode_code_points(row[row > 0]) for row in outputs["words"] if row[0]]
        top_head_scores = _select_top_scores(expected[head_word_ids])
        if len(words) != len(top_head_scores):
            errors.append(np.inf)
            continue
        scores = outputs["scores"][: len(words)]
        word_scores = expected[[_get_scored_id(word, vocabulary) for word in words]]
        top_scores = _select_top_scores(expected[word_ids])[: len(scores)]
        text_errors = np.maximum(abs(scores - word_scores), abs(scores - top_head_scores))
        errors += text_errors.tolist()
        errors_with_tail += np.maximum(text_errors, abs(scores - top_scores)).tolist()

    mean_tolerance, max_tolerance = _QUANTIZED_TOLERANCES if is_quantized else _FLOAT32_TOLERANCES
    if not (np.mean(errors_with_tail) <= mean_tolerance and np.max(errors) <= max_tolerance):
        advice = (
            "Export it with --float32." if is_quantized else "Check that its logits are finite."
        )
        raise ScoreMismatchError(
            f"The exported scores differ from the network's by up to {np.max(errors):.2f} nats, "
            f"so nothing was written. {advice}"
        )
    return texts


def list_examples(keyboard: Keyboard, texts: list[str]) -> list[dict[str, Any]]:
    """Return a few inputs with their suggestions, against which an app can test itself."""
    # Every second text gains a prefix of one character.
    inputs = ["", *(text + text[: index % 2] for index, text in enumerate(texts))]
    return [
        {"text": text, "suggestions": [row._asdict() for row in keyboard.suggest(text)]}
        for text in inputs[:_EXAMPLE_COUNT]
    ]


def _get_scored_id(word: str, vocabulary: Vocabulary) -> int:
    """Return the id of `word`, or for a word such as "week-end" that of its first token."""
    if (token_id := vocabulary.get_id(word)) != UNKNOWN_ID:
        return token_id
    return vocabulary.get_id(get_first_token(word, vocabulary.tokenizer))


def _select_top_scores(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.sort(scores)[::-1][:NUM_SUGGESTIONS]


def _sample_texts(engine: KeyboardEngine, bundle: ModelBundle) -> tuple[list[str], TokenIds]:
    """Return random word sequences, and their contexts of shape `(texts, context_size)`."""
    vocabulary = bundle.vocabulary
    # Only alphabetic words: after an emoji the sentence has not started, so suggestions are
    # capitalized, and a private word that `allow` admitted is a class token as context. After
    # words in capitals, suggestions are in capitals too.
    entries = [
        entry
        for entry in engine.entries
        if entry.entry_id < len(vocabulary) and entry.word.isalpha() and not entry.word.isupper()
    ] or list(engine.entries)
    weights = np.sqrt([entry.frequency + 1 for entry in entries])
    generator = np.random.default_rng(0)
    texts, contexts = [], []
    for word_count in generator.integers(1, min(bundle.context_size, 8) + 2, _TEXT_COUNT):
        indices = generator.choice(len(entries), word_count, p=weights / weights.sum())
        words = [entries[index].word for index in indices]
        while len(text := "".join(f"{word} " for word in words)) >= TEXT_LENGTH:
            del words[0]
        ids = np.array([vocabulary.get_id(word, initial=True) for word in words], np.int32)
        texts.append(text)
        contexts.append(build_contexts(ids, np.array([len(ids)]), bundle.context_size))
    return texts, np.concatenate(contexts)
