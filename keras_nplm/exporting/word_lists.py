"""Writes word lists, for keyboards that cannot run a network."""

import json
import math
import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import regex

from keras_nplm.lexicon.entries import list_entries
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.nplm import split_network
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import build_word_contexts

# As many as an exported file suggests.
_BIGRAMS_PER_WORD = 8
# Bounds the memory of one batch, at 16 MB of float32.
_LOGITS_PER_BATCH = 2**22
# Some keyboards ignore a dictionary with a lower version.
_AOSP_VERSION = 18
# AOSP's level for a word's probability, interpolated in its logarithm. The middle points pair the
# levels of AOSP's English dictionary at ranks 15,000, 1,000, 100 and 1 with the presets' mean
# probabilities at those ranks. The first point extends the slope of the next two.
_AOSP_LEVELS = {2e-10: 1, 1.3e-6: 96, 7.3e-5: 140, 1.07e-3: 165, 2.8e-2: 222, 1.0: 255}
# A rarer single letter is an initial or a fragment. In the presets, the most frequent fragment is
# the "t" of "a-t-il" at 0.10% of tokens, and the rarest common word is the French "y" at 0.21%.
_MIN_SINGLE_LETTER_PROBABILITY = 0.0015
# A header has no escapes for its delimiters or for line ends.
_AOSP_HEADER_DELIMITERS = r"[\s,:=\p{C}]+"
_MAX_KEYMAN_DECIMALS = 3


def write_aosp(bundle: ModelBundle, path: Path) -> None:
    """Write a `.combined` list for AOSP's dicttool, with the network's next words as bigrams."""
    vocabulary = bundle.vocabulary
    locale = vocabulary.tokenizer.language.replace("-", "_")
    if locale == "und":
        raise ValueError(
            "An AOSP word list needs a locale, but the model's language is 'und'. "
            'Pass --language, or language=, with a tag such as "en" or "pt-BR".'
        )
    counts, word_ids = _list_words(vocabulary, excluded_pattern=r"[\s,]")
    total = max(int(vocabulary.counts.sum()), sum(counts.values()), 1)
    rules, fold_case = vocabulary.block_rules, vocabulary.tokenizer.casing.fold
    # Level 0 marks a word that is valid, but is never suggested.
    levels = {
        word: 0 if rules.is_uncompleted(word) else _compute_aosp_level(count / total)
        for word, count in counts.items()
        if count / total >= _MIN_SINGLE_LETTER_PROBABILITY or not regex.fullmatch(r"\p{LC}", word)
    }
    word_ids = {word: word_id for word, word_id in word_ids.items() if levels.get(word)}
    bigrams = _predict_bigrams(bundle, word_ids)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"{_format_aosp_header(locale, bundle.card)}\n{_format_card(bundle.card)}")
        for word, level in levels.items():
            file.write(f" word={word},f={level}\n")
            blocked_words = rules.list_blocked_after([word]) if word in word_ids else ()
            for next_word, probability in next(bigrams) if word in word_ids else []:
                if fold_case(next_word) not in blocked_words:
                    # A compiled bigram can only raise the level of its second word.
                    bigram_level = max(_compute_aosp_level(probability), levels[next_word])
                    file.write(f"  bigram={next_word},f={bigram_level}\n")


def write_keyman(bundle: ModelBundle, path: Path) -> None:
    """Write a TSV list of words and counts, for Keyman's lexical model compiler."""
    counts, _ = _list_words(bundle.vocabulary, excluded_pattern=r"\s|^#")
    # Keyman's counts are integers, but a lexicon's frequencies can be fractions.
    min_count = min([1, *filter(None, counts.values())])
    scale = 10 ** min(math.ceil(-math.log10(min_count)), _MAX_KEYMAN_DECIMALS)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(_format_card(bundle.card))
        for word, count in counts.items():
            if not bundle.vocabulary.block_rules.is_uncompleted(word):
                file.write(f"{word}\t{max(1, round(count * scale))}\n")


def _list_words(
    vocabulary: Vocabulary, excluded_pattern: str
) -> tuple[dict[str, float], dict[str, int]]:
    """Return each word's count, and each network word's id, in NFC and by descending count.

    Neither format has escapes, so words that match `excluded_pattern` are omitted.
    """
    counts: defaultdict[str, float] = defaultdict(float)
    entry_ids: dict[str, int] = {}
    for entry in list_entries(vocabulary):
        if not regex.search(excluded_pattern, word := unicodedata.normalize("NFC", entry.word)):
            counts[word] += entry.frequency
            entry_ids.setdefault(word, entry.entry_id)
    if not counts:
        raise ValueError("The model has no word to suggest. Block fewer, or train on more text.")
    words = sorted(counts, key=lambda word: -counts[word])
    word_ids = {word: entry_ids[word] for word in words if entry_ids[word] < len(vocabulary)}
    return {word: counts[word] for word in words}, word_ids


def _predict_bigrams(
    bundle: ModelBundle, word_ids: Mapping[str, int]
) -> Iterator[list[tuple[str, float]]]:
    """For each word of `word_ids`, yield the most probable of them to follow it."""
    trunk, softmax = split_network(bundle.network)
    words, ids = list(word_ids), np.array(list(word_ids.values()), np.int32)
    batch_size = max(1, _LOGITS_PER_BATCH // len(bundle.vocabulary))
    for start in range(0, len(words), batch_size):
        last_ids = bundle.vocabulary.context_ids[ids[start : start + batch_size]]
        contexts = build_word_contexts(last_ids, bundle.context_size)
        distributions = keras.ops.softmax(softmax.logits(trunk(contexts, training=False)))
        candidates = keras.ops.take(distributions, ids, axis=1)
        top_k = keras.ops.top_k(candidates, min(_BIGRAMS_PER_WORD, len(words)))
        probabilities, indices = map(keras.ops.convert_to_numpy, top_k)
        if not np.isfinite(probabilities).all():
            raise ValueError("The network's probabilities are NaN. Train it again.")
        for row_indices, row in zip(indices.tolist(), probabilities.tolist(), strict=True):
            yield list(zip(map(words.__getitem__, row_indices), row, strict=True))


def _compute_aosp_level(probability: float) -> int:
    log_probability = math.log(max(probability, min(_AOSP_LEVELS)))
    return round(np.interp(log_probability, np.log([*_AOSP_LEVELS]), [*_AOSP_LEVELS.values()]))


def _format_aosp_header(locale: str, card: Mapping[str, Any]) -> str:
    """Return the first line. A compiled dictionary keeps its attributes, but no comment."""
    name = f"keras_nplm {card.get('recipe') or 'model'}"
    attributes = {
        "locale": locale,
        "description": card.get("description") or name,
        "date": card["date"] if type(card.get("date")) is int else int(time.time()),
        "version": card["version"] if type(card.get("version")) is int else _AOSP_VERSION,
        "license": card.get("license") or card.get("licence"),
        "REQUIRES_GERMAN_UMLAUT_PROCESSING": 1 if locale.split("_")[0] == "de" else None,
    }
    return f"dictionary=main:{locale.lower()}" + "".join(
        f",{key}={regex.sub(_AOSP_HEADER_DELIMITERS, ' ', str(value)).strip()}"
        for key, value in attributes.items()
        if value is not None
    )


def _format_card(card: Mapping[str, Any]) -> str:
    return f"# {json.dumps(card, default=str)}\n" if card else ""
