"""Extends a model's lexicon to its preset's `total_word_count` words.

Misspellings and debris are removed, the other words keep their weights, and the block list is
recomputed. A second run changes no word or weight.
"""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import word_sources
from debris import is_debris, respell_speaker_labels
from language_rules import load_language_rules
from lexicons import estimate_word_probabilities
from misspellings import MisspellingDetector
from model_editing import count_corpus_words, estimate_source_counts
from offensive import list_blocked_words, list_harmful_entries
from proper_names import list_proper_names
from recasing import recase_words
from spelling import is_well_formed, load_dictionary, remove_elided_word

from keras_nplm import LanguageModel, Vocabulary

# These are estimates, chosen by reading samples. None is tuned on a metric.
# The minimum probability of a new word, about that of the rarest words in the web counts.
_MIN_WORD_PROBABILITY = 4e-9
# The minimum probability of a listed forename, surname or place name.
_MIN_NAME_PROBABILITY = 5e-8
# A rare short word absorbs the typos of a common word that is one edit away.
_MAX_SHORT_WORD_LENGTH = 4
_MIN_SHORT_WORD_PROBABILITY = 2.5e-7
_MIN_COMMON_WORD_PROBABILITY = 2e-5
# The count to which a misspelling in the network is downweighted. It is stored as 0, so a second
# run leaves the word's bias unchanged.
_MISSPELLING_COUNT = 0.25


def list_core_text_paths(preset: dict[str, Any], data_directory: Path) -> list[Path]:
    """Return the `train.txt` of each of `lexicon_corpora` that is also in `core_corpora`."""
    corpora = [corpus for corpus in preset["lexicon_corpora"] if corpus in preset["core_corpora"]]
    return [data_directory / corpus / "train.txt" for corpus in corpora]


def estimate_candidate_weights(
    vocabulary: Vocabulary, preset: dict[str, Any], data_directory: Path
) -> dict[str, float]:
    """Return the expected count in the training text of each word that the network lacks.

    It is the mean of the estimate from the word sources and the corpus count. Only `core_corpora`
    can attest a word that no source or dictionary has, since chat has typos and user names.
    """
    language = preset["language"]
    weights = {w: count / 2 for w, count in estimate_source_counts(vocabulary, language).items()}
    spellings = {word.lower(): word for word in weights}

    token_count = int(vocabulary.counts.sum())
    for name in list_proper_names(language, data_directory / "names"):
        word = spellings.setdefault(name.lower(), name)
        weights[word] = max(weights.get(word, 0), _MIN_NAME_PROBABILITY * token_count)

    dictionary = load_dictionary(language)
    attested_counts: Counter[str] = Counter()
    weighted_counts: Counter[str] = Counter()
    for corpus in sorted(preset["lexicon_corpora"], key=lambda c: c not in preset["core_corpora"]):
        is_core = corpus in preset["core_corpora"]
        for word, count in count_corpus_words(data_directory / corpus, vocabulary).items():
            key = word.lower()
            spelling = spellings.setdefault(key, word)
            is_listed = word in dictionary or remove_elided_word(key, language) in dictionary
            # Chat often has a name's possessive in lower case.
            if is_core or (is_listed and not key.endswith("'s")):
                attested_counts[spelling] += count
            # The "ur" of chat is not an occurrence of the city "Ur".
            if is_core or spelling in (word, key):
                weighted_counts[spelling] += count * preset["corpus_repeats"].get(corpus, 1)
    for word, count in weighted_counts.items():
        if word in weights or attested_counts[word] >= preset["min_corpus_count"]:
            weights[word] = weights.get(word, 0) + count / 2

    network_keys = set(map(str.lower, vocabulary.words))
    return {
        word: weight
        for word, weight in weights.items()
        if word.lower() not in network_keys and is_well_formed(word, language)
    }


def extend_vocabulary(
    vocabulary: Vocabulary, preset: dict[str, Any], data_directory: Path
) -> tuple[Vocabulary, list[str]]:
    """Return `vocabulary` with the extended lexicon, and the misspellings in its network."""
    language = preset["language"]
    network_counts = vocabulary.get_word_counts()
    candidate_weights = estimate_candidate_weights(vocabulary, preset, data_directory)
    paths = list_core_text_paths(preset, data_directory)
    corpus_text = "\n".join(path.read_text("utf-8") for path in paths)
    all_weights = candidate_weights | vocabulary.lexicon | network_counts
    detector = MisspellingDetector(language, corpus_text, all_weights)

    searched_words = [*all_weights, *estimate_word_probabilities(language)]
    blocked_words = list_blocked_words(language, data_directory / "offensive", searched_words)
    vocabulary = vocabulary.replace(blocked=[*blocked_words, *list_harmful_entries(language)])

    def is_misspelled(word: str) -> bool:
        if is_debris(word, language):
            return True
        return not vocabulary.is_blocked(word) and detector.find_reason(word) is not None

    token_count = sum(network_counts.values())
    added_words = word_sources.read_added_words(language)
    source_words = estimate_word_probabilities(language)

    def is_confusable(word: str, weight: float) -> bool:
        """Return whether `word` is short, poorly attested and one edit from a common word."""
        if len(word) > _MAX_SHORT_WORD_LENGTH or word in added_words:
            return False
        is_attested = (
            len(word) > 2
            and (word in source_words or word.istitle())
            and weight >= _MIN_SHORT_WORD_PROBABILITY * token_count
        )
        common_weight = _MIN_COMMON_WORD_PROBABILITY * token_count
        return not is_attested and detector.find_neighbor_weight(word) > common_weight

    network_words = [word for word in network_counts if is_well_formed(word, language)]
    misspellings = list(filter(is_misspelled, network_words))
    lexicon = {w: weight for w, weight in vocabulary.lexicon.items() if not is_misspelled(w)}

    known_words = [*(word for word in network_words if word not in misspellings), *lexicon]
    known_keys = {word.lower() for word in known_words if not vocabulary.is_blocked(word)}
    lexicon_keys = set(map(str.lower, lexicon))
    for word in _sort_by_weight(candidate_weights):
        if len(known_keys) >= preset["total_word_count"]:
            break
        weight = max(candidate_weights[word], _MIN_WORD_PROBABILITY * token_count)
        if word.lower() in lexicon_keys or vocabulary.is_blocked(word) or is_misspelled(word):
            continue
        if is_confusable(word, weight):
            continue
        lexicon[word] = float(f"{weight:.3g}")
        known_keys.add(word.lower())
    if len(known_keys) < preset["total_word_count"]:
        raise ValueError(
            f"`total_word_count` is {preset['total_word_count']:,}, but the sources provide only "
            f"{len(known_keys):,} words. Lower it in presets.toml."
        )
    vocabulary = vocabulary.replace(lexicon=lexicon)
    if load_language_rules(language).hunspell_dictionaries:
        vocabulary = recase_words(vocabulary, corpus_text, language)
    return vocabulary, misspellings


def _sort_by_weight(weights: Mapping[str, float]) -> list[str]:
    # Among words without counts, a shorter word is more likely to be in use.
    return sorted(weights, key=lambda word: (-weights[word], len(word), word))


def extend_lexicon(model: LanguageModel, preset: dict[str, Any], data_directory: Path) -> None:
    """Replace the lexicon and the block list of `model`, and suppress its misspellings."""
    respell_speaker_labels(model, preset["language"])
    model.vocabulary, misspellings = extend_vocabulary(model.vocabulary, preset, data_directory)
    # A misspelling keeps its id, so that it still works as context.
    counts = model.vocabulary.get_word_counts()
    factors = {word: _MISSPELLING_COUNT / counts[word] for word in misspellings if counts.get(word)}
    model.edit(downweight=factors)
    model.vocabulary = model.vocabulary.replace(counts=counts | dict.fromkeys(factors, 0))
    print(f"Misspellings in the network: {' '.join(misspellings)}")
