"""Converts a trained model into a preset: its lexicon, word lists, emoji keywords and card."""

import heapq
import re
from collections import Counter, defaultdict
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from emoji_keywords import select_emoji_keywords
from extend_lexicon import extend_lexicon
from model_editing import (
    count_corpus_words,
    downweight_network_words,
    estimate_source_counts,
    upweight_added_words,
)
from orthography import add_orthography
from settings import CREDITS
from spelling import is_well_formed

from keras_nplm import LanguageModel, Vocabulary


def select_lexicon_words(
    vocabulary: Vocabulary, preset: dict[str, Any], data_directory: Path
) -> dict[str, float]:
    """Return the `initial_lexicon_size` most frequent words that the network lacks, with weights.

    A weight is the mean of the estimate from the word sources and the count in the training text.
    A word that no source has must occur in a core corpus, which excludes the supplements' typos.
    """
    core_counts: Counter[str] = Counter()
    for corpus in preset["core_corpora"]:
        for word, count in count_corpus_words(data_directory / corpus, vocabulary).items():
            core_counts[word.lower()] += count
    source_counts = estimate_source_counts(vocabulary, preset["language"])
    source_spellings = {word.lower(): word for word in source_counts}
    weights = defaultdict(float, {word: count / 2 for word, count in source_counts.items()})
    network_keys = set(map(str.lower, vocabulary.words))
    for word, training_count in vocabulary.lexicon.items():
        key = word.lower()
        is_attested = key in source_spellings or core_counts[key] >= preset["min_corpus_count"]
        # `add_orthography` adds words of several tokens, such as "week-end", with other weights.
        if is_attested and key not in network_keys and is_well_formed(word, preset["language"]):
            weights[source_spellings.get(key, word)] += training_count / 2
    words = heapq.nlargest(preset["initial_lexicon_size"], weights, key=weights.__getitem__)
    return {word: float(f"{weights[word]:.3g}") for word in words}


def list_credits(preset: dict[str, Any]) -> list[str]:
    """Return the credit of each source of `preset`, once."""
    distillation = preset.get("distillation", {})
    sources = [
        *preset["corpus_repeats"],
        *preset.get("initial_corpora", []),
        *distillation.get("line_counts", {}),
        *preset["lexicon_corpora"],
        *filter(None, [distillation.get("teacher")]),
        preset["pretrained_embeddings"],
        f"lexicon-{preset['language']}",
        "names",
        "blocked",
        "cldr",
    ]
    keys = (next(key for key in CREDITS if fnmatchcase(source, key)) for source in sources)
    return list(dict.fromkeys(CREDITS[key] for key in keys))


def finish_model(
    model: LanguageModel, name: str, preset: dict[str, Any], data_directory: Path
) -> None:
    """Edit the trained `model` in place into the preset `name`."""
    lexicon = select_lexicon_words(model.vocabulary, preset, data_directory)
    model.vocabulary = model.vocabulary.replace(lexicon=lexicon)
    upweight_added_words(model, preset["language"])
    for pattern, factor in preset["downweighted_words"].items():
        words = filter(re.compile(pattern).fullmatch, model.vocabulary.words)
        downweight_network_words(model, dict.fromkeys(words, factor))
    extend_lexicon(model, preset, data_directory)
    keywords = select_emoji_keywords(model.vocabulary, preset, data_directory / "cldr")
    model.vocabulary = model.vocabulary.replace(emoji_keywords=keywords)
    add_orthography(model, preset, data_directory)
    model.card = {
        "recipe": f"preset {name}",
        **{key: model.card[key] for key in ("training_tokens", "epochs", "seed")},
        "biases": preset["biases"],
    }
    model.edit(licence=CREDITS["licence"], credit=list_credits(preset))
