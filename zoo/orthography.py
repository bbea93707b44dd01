"""Gives a model its hyphenated words and abbreviations.

Both are learned from the preset's core corpora. Those have one sentence a line and so few
abbreviations, which CLDR's sentence-break suppressions supplement. They are the npm package
`cldr-segments-full`, whose `segments` directory belongs in `DATA/cldr`.
"""

import dataclasses
import json
from pathlib import Path
from typing import Any

from debris import is_debris
from extend_lexicon import list_core_text_paths
from language_rules import load_language_rules

from keras_nplm import LanguageModel, Vocabulary

_UNKNOWN_ID = 1  # As documented by `Vocabulary`.


def read_cldr_abbreviations(vocabulary: Vocabulary, cldr_directory: Path) -> list[str]:
    """Return CLDR's abbreviations, except those that are also frequent words, such as "So."."""
    directory = cldr_directory / "segments"
    if vocabulary.tokenizer.language not in (path.name for path in directory.iterdir()):
        return []  # CLDR has no suppressions for some languages, such as Dutch.
    path = directory / vocabulary.tokenizer.language / "suppressions.json"
    rules = json.loads(path.read_text("utf-8"))["segments"]["segmentations"]["SentenceBreak"]
    words = (rule["suppression"].removesuffix(".") for rule in rules["standard"])
    return sorted(w for w in words if w.isalpha() and vocabulary.get_id(w) == _UNKNOWN_ID)


def add_orthography(model: LanguageModel, preset: dict[str, Any], data_directory: Path) -> None:
    """Add hyphenated words to the lexicon of `model`, and abbreviations to its tokenizer."""
    rules = load_language_rules(preset["language"])
    paths = list_core_text_paths(preset, data_directory)
    vocabulary = model.vocabulary.learn_orthography(
        paths, public_corpus=preset["min_corpus_count"] == 1
    )
    abbreviations = [
        *vocabulary.tokenizer.abbreviations,
        *rules.abbreviations.split(),
        *read_cldr_abbreviations(vocabulary, data_directory / "cldr"),
    ]
    ordinary_words = rules.non_abbreviations.split()
    unique = {word.lower(): word for word in abbreviations if word not in ordinary_words}
    tokenizer = dataclasses.replace(vocabulary.tokenizer, abbreviations=[*unique.values()])
    lexicon = {
        word: weight
        for word, weight in vocabulary.lexicon.items()
        if not is_debris(word, preset["language"])
    }
    model.vocabulary = vocabulary.replace(lexicon, tokenizer=tokenizer)
