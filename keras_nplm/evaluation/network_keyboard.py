"""Estimates a keyboard's suggestions and keystroke savings from a network's scores, in NumPy.

It takes no `.tflite` conversion. It omits corrections, derived forms and suffix classes, so it
suits a comparison of two related models better than an absolute figure.
"""

import bisect
import itertools
from collections.abc import Iterable, Iterator, Sequence

import keras
import numpy as np
from numpy.typing import NDArray

from keras_nplm.evaluation.words import WORD_PATTERN, normalize_text
from keras_nplm.lexicon.entries import list_entries
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.nplm import split_network
from keras_nplm.runtime.contract import TEXT_LENGTH, VISIBLE_ROW_COUNT
from keras_nplm.text.spelling import is_capitalized
from keras_nplm.text.windows import END_OF_LINE_ID, UNKNOWN_ID, build_contexts

_LOGITS_PER_BATCH = 2**23  # 32 MB of float32.
_MAX_BATCH_SIZE = 1024
# The factor on a word whose first letter has the other case than the typed one, inside a sentence.
# It lies between the engine's factors for an omitted capital and for an added one.
_CASE_MISMATCH_FACTOR = 0.1
_PLACEHOLDER_WORD = "x"  # Stands for the next word, so that the tokenizer marks a sentence start.
_MAX_CHARACTER = chr(0x10FFFF)


class NetworkKeyboard:
    """Ranks the words of a model as its exported file does, from the network's present weights.

    >>> from keras_nplm import LanguageModel
    >>> keyboard = NetworkKeyboard(LanguageModel.from_preset("en_tiny").bundle)
    >>> keyboard.suggest_next_words(["Thank you very "])[0][0]
    'much'
    """

    def __init__(self, bundle: ModelBundle) -> None:
        self._bundle, vocabulary = bundle, bundle.vocabulary
        self._trunk, self._softmax = split_network(bundle.network)
        self._fold = vocabulary.tokenizer.casing.fold
        # In alphabetical order, the words with a prefix are one range.
        entries = sorted((self._fold(entry.word), entry) for entry in list_entries(vocabulary))
        self._keys = [key for key, _ in entries]
        entry_ids = np.array([entry.entry_id for _, entry in entries], np.intp)
        self._token_ids = np.where(entry_ids < len(vocabulary), entry_ids, UNKNOWN_ID)
        self._network_ids = np.sort(entry_ids[entry_ids < len(vocabulary)])
        self._fractions = np.array([entry.fraction for _, entry in entries], np.float32)
        has_capital = np.array([is_capitalized(entry.word) for _, entry in entries], np.bool_)
        self._fractions_by_case = [
            self._fractions * np.where(has_capital == is_capital, 1, _CASE_MISMATCH_FACTOR)
            for is_capital in (False, True)
        ]

    def suggest_next_words(self, texts: Sequence[str]) -> list[list[str]]:
        """Return the visible suggestions after each of `texts`, before a letter is typed."""
        vocabulary, ids = self._bundle.vocabulary, self._network_ids
        rules, rows = vocabulary.block_rules, []
        for text, (scores, _) in zip(texts, self._predict_next_tokens(texts), strict=True):
            blocked = rules.list_blocked_after(WORD_PATTERN.findall(text))
            ranked = (vocabulary.words[token_id] for token_id in ids[np.argsort(-scores[ids])])
            words = (w for w in ranked if not (self._fold(w) in blocked or rules.is_uncompleted(w)))
            rows.append(list(itertools.islice(words, VISIBLE_ROW_COUNT)))
        return rows

    def estimate_keystroke_savings(self, lines: Iterable[str]) -> float | None:
        """Estimate the figure of `measure_keystroke_savings`. Without a word, return `None`."""
        lines = [normalize_text(line).strip() for line in lines]
        matches = [match for line in lines for match in WORD_PATTERN.finditer(line)]
        if not matches:
            return None
        texts = (m.string[max(0, m.start() - TEXT_LENGTH) : m.start()] for m in matches)
        saved_count = 0
        for match, prediction in zip(matches, self._predict_next_tokens(texts), strict=True):
            if (typed_count := self._count_typed_letters(match[0], *prediction)) is not None:
                has_space = match.string.startswith(" ", match.end())
                saved_count += len(match[0]) - typed_count - 1 + has_space
        return 100 * saved_count / sum(map(len, lines))

    def _count_typed_letters(
        self, word: str, scores: NDArray[np.float32], starts_sentence: bool
    ) -> int | None:
        """Return the length of the shortest prefix after which `word` is visible, if any."""
        keys, key = self._keys, self._fold(word)
        spellings = slice(bisect.bisect_left(keys, key), bisect.bisect_right(keys, key))
        spelling_ids = self._token_ids[spellings]
        if not len(spelling_ids):
            return None
        network_score = scores[spelling_ids[spelling_ids != UNKNOWN_ID]].max(initial=-1)
        if np.count_nonzero(scores[self._network_ids] > network_score) < VISIBLE_ROW_COUNT:
            return 0
        fractions = self._fractions
        if not starts_sentence:
            fractions = self._fractions_by_case[is_capitalized(word)]
        word_score = (scores[spelling_ids] * fractions[spellings]).max()
        for length in range(1, min(len(word), len(key))):
            # The range excludes the typed letters themselves, which yield their visible row.
            start = bisect.bisect_right(keys, key[:length])
            end = bisect.bisect_right(keys, key[:length] + _MAX_CHARACTER, start)
            rival_scores = scores[self._token_ids[start:end]] * fractions[start:end]
            if np.count_nonzero(rival_scores > word_score) < VISIBLE_ROW_COUNT:
                return length
        return None

    def _predict_next_tokens(
        self, texts: Iterable[str]
    ) -> Iterator[tuple[NDArray[np.float32], bool]]:
        """Yield the distribution after each text, and whether a sentence starts there."""
        vocabulary = self._bundle.vocabulary
        batch_size = min(_MAX_BATCH_SIZE, _LOGITS_PER_BATCH // len(vocabulary))
        for batch in itertools.batched(texts, batch_size):
            lines = [f"{text} {_PLACEHOLDER_WORD}" for text in batch]
            tokens, _ = vocabulary.tokenizer.split_lines(lines)
            ids = vocabulary.context_ids[vocabulary.encode(tokens)]
            positions = np.flatnonzero(tokens.indices == END_OF_LINE_ID) - 1
            contexts = build_contexts(ids, positions, self._bundle.context_size)
            logits = self._softmax.logits(self._trunk(contexts, training=False))
            probabilities = keras.ops.convert_to_numpy(keras.ops.softmax(logits))
            yield from zip(probabilities, tokens.is_sentence_initial[positions], strict=True)
