"""Measures what a fine-tuning changed for someone who types."""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from keras_nplm.evaluation.network_keyboard import NetworkKeyboard
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.generation import append_tokens, sample_lines
from keras_nplm.models.resizing import resize_network
from keras_nplm.text.privacy import passes_privacy_filter
from keras_nplm.text.tokenizer import Tokens
from keras_nplm.text.vocabulary import Vocabulary, get_special_tokens
from keras_nplm.text.windows import END_OF_LINE_ID, TokenIds
from keras_nplm.training.finetuning.general_weights import extend_weights, load_general_weights
from keras_nplm.training.privacy import SUFFIX_LENGTH

# With these lengths a change has a standard error of about 0.1 points, and takes a few seconds.
_SAMPLED_TOKEN_COUNT = 16_000
_MAX_CHARACTER_COUNT = 100_000
_SAMPLING_SEED = 2**32  # Outside the range of `seed`, so that training never saw this text.
_EXAMPLE_COUNT = 5
_MAX_TRIED_CONTEXT_COUNT = 200
_MIN_CONTEXT_COUNT = 2  # Training keeps a phrase of `SUFFIX_LENGTH` tokens from this count on.


def measure_changes(
    parent: ModelBundle,
    tuned: ModelBundle,
    train_ids: TokenIds,
    held_out_lines: Sequence[str],
    valid_lines: Mapping[str, Sequence[str]],
) -> dict[str, Any]:
    """Return the report's `keystroke_savings` and `changed_suggestions`.

    Args:
        parent: The model before fine-tuning.
        tuned: The model after it, or `parent` itself if it did not improve.
        train_ids: The training text, as ids of `tuned`.
        held_out_lines: The part of the domain's text that was not trained on.
        valid_lines: The lines of each validation file, by its path.
    """
    before = NetworkKeyboard(parent)
    after = before if tuned is parent else NetworkKeyboard(tuned)

    def compare_savings(lines: Sequence[str], baseline: NetworkKeyboard = before) -> Any:
        lines = lines[:: sum(map(len, lines)) // _MAX_CHARACTER_COUNT + 1]
        if (old := baseline.estimate_keystroke_savings(lines)) is None:
            return None
        new = old if after is baseline else after.estimate_keystroke_savings(lines) or 0.0
        characters = sum(map(len, lines))
        return {"before": old, "after": new, "change": new - old, "characters": characters}

    parent_lines = sample_lines(parent, _SAMPLED_TOKEN_COUNT, _SAMPLING_SEED)
    savings = {
        "held_out": compare_savings(held_out_lines),
        "valid": {path: row for path in valid_lines if (row := compare_savings(valid_lines[path]))},
        "parent_sample": compare_savings(parent_lines),
    }
    if original := _build_original_model(parent):
        lines = sample_lines(original, _SAMPLED_TOKEN_COUNT, _SAMPLING_SEED)
        savings["original_sample"] = compare_savings(lines, NetworkKeyboard(original))
    contexts = [] if tuned is parent else list_recurring_line_starts(train_ids, tuned.vocabulary)
    return {
        "keystroke_savings": {name: row for name, row in savings.items() if row},
        "changed_suggestions": _list_changed_suggestions(before, after, contexts),
    }


def count_added_words(base: Vocabulary, extended: Vocabulary, corpus: Tokens) -> dict[str, int]:
    """Return each unblocked word that `extended` adds to the network or the lexicon, by count."""
    key = base.tokenizer.get_key
    counts: Counter[str] = Counter()
    token_counts = zip(corpus.spellings, np.bincount(corpus.indices).tolist(), strict=False)
    for word, count in (*token_counts, *corpus.multi_token_words.items()):
        counts[key(word)] += count
    words = [*extended.words[len(base) :], *(w for w in extended.lexicon if w not in base.lexicon)]
    added = Counter({word: counts[key(word)] for word in words if not base.is_blocked(word)})
    return dict(added.most_common())


def list_recurring_line_starts(ids: TokenIds, vocabulary: Vocabulary) -> list[str]:
    """Return the first words of lines that the report may quote, frequent and long ones first.

    Each occurs at least twice, and consists of words that the model stores, that are not blocked
    and that pass the privacy filter. This holds for a public corpus too.
    """
    tokenizer, special_count = vocabulary.tokenizer, len(get_special_tokens(vocabulary.tokenizer))
    line_starts = np.append(0, np.flatnonzero(ids[:-1] == END_OF_LINE_ID) + 1)
    rows = np.pad(ids, (0, SUFFIX_LENGTH))[line_starts[:, None] + np.arange(SUFFIX_LENGTH)]
    scores: Counter[tuple[int, ...]] = Counter()
    for length in range(1, SUFFIX_LENGTH + 1):
        prefixes, counts = np.unique(rows[:, :length], axis=0, return_counts=True)
        is_kept = (counts >= _MIN_CONTEXT_COUNT) & (prefixes >= special_count).all(axis=1)
        for prefix, count in zip(prefixes[is_kept].tolist(), counts[is_kept].tolist(), strict=True):
            scores[tuple(prefix)] = count * length**2

    def is_quotable(words: list[str]) -> bool:
        return words[-1][0].isalpha() and all(
            passes_privacy_filter(word, tokenizer)
            and not vocabulary.is_blocked(word)
            and tokenizer.casing.fold(word)
            not in vocabulary.block_rules.list_blocked_after(words[:index])
            for index, word in enumerate(words)
        )

    phrases = (
        [vocabulary.words[token_id] for token_id in prefix]
        for prefix, _ in scores.most_common(_MAX_TRIED_CONTEXT_COUNT)
    )
    return [append_tokens("", words, tokenizer) + " " for words in phrases if is_quotable(words)]


def _list_changed_suggestions(
    before: NetworkKeyboard, after: NetworkKeyboard, contexts: Sequence[str]
) -> list[dict[str, Any]]:
    """Return the first of `contexts` whose best suggestion changed, one for each first word."""
    examples: dict[str, dict[str, Any]] = {}
    suggestions = (keyboard.suggest_next_words(contexts) for keyboard in (before, after))
    for context, old, new in zip(contexts, *suggestions, strict=True):
        if old[:1] != new[:1]:
            example = {"context": context, "before": old, "after": new}
            examples.setdefault(context.split()[0], example)
    return list(examples.values())[:_EXAMPLE_COUNT]


def _build_original_model(parent: ModelBundle) -> ModelBundle | None:
    """Return `parent` with the weights from before its first fine-tuning, if it has had one."""
    if (weights := load_general_weights(parent.network)) is None:
        return None
    network = resize_network(parent.network, parent.vocabulary, lambda weight: weight)
    network.set_weights(extend_weights(weights, network))
    return dataclasses.replace(parent, network=network)
