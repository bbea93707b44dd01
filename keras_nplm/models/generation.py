"""Generates text from a model."""

import itertools
import random
from collections.abc import Iterable

import numpy as np

from keras_nplm.models.batch_sampling import TokenSampler, sample_token_ids
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.text.characters import Kind
from keras_nplm.text.rules import AFFECTS_SENTENCE_START, ENDS_SENTENCE, NEEDS_SPACE_AFTER
from keras_nplm.text.tokenizer import END_TOKEN, Tokenizer
from keras_nplm.text.vocabulary import get_special_tokens
from keras_nplm.text.windows import END_OF_LINE_ID, UNKNOWN_ID, build_contexts

_UNSPACED_KINDS = (Kind.UNSPACED_LETTER, Kind.WIDE_SENTENCE_TERMINAL)
# Written for a class token or `<unk>`. It is not a word, so no keystroke of it is counted.
_SPECIAL_TOKEN_PLACEHOLDER = "0"


class TextGenerator:
    """Continues a prompt to the end of its line, without special tokens or blocked words."""

    def __init__(self, bundle: ModelBundle) -> None:
        self._bundle, vocabulary = bundle, bundle.vocabulary
        allowed_mask = np.array([not vocabulary.is_blocked(word) for word in vocabulary.words])
        allowed_mask[: len(get_special_tokens(vocabulary.tokenizer))] = False
        allowed_mask[END_OF_LINE_ID] = True
        self._sampler = TokenSampler(bundle.network, allowed_mask)

    def generate(self, prompt: str, max_tokens: int, temperature: float, seed: int | None) -> str:
        """Return `prompt` followed by at most `max_tokens` sampled tokens."""
        vocabulary, context_size = self._bundle.vocabulary, self._bundle.context_size
        generator = np.random.default_rng(seed)
        prompt_tokens, _ = vocabulary.tokenizer.split_lines([prompt])
        ids = [END_OF_LINE_ID, *vocabulary.encode(prompt_tokens)[:-1]]
        tokens: list[str] = []
        prompt_words = [prompt_tokens.spellings[index] for index in prompt_tokens.indices[:-1]]
        for _ in range(max_tokens):
            recent_ids = vocabulary.context_ids[ids[-context_size:]]
            contexts = build_contexts(recent_ids, np.array([len(recent_ids)]), context_size)
            [token_id] = self._sampler.sample(contexts, generator, temperature)
            # Rounding in a cumulative sum can select an id whose probability is 0.
            if token_id == END_OF_LINE_ID or not self._sampler.allowed_mask[token_id]:
                break
            blocked_keys = vocabulary.block_rules.list_blocked_after([*prompt_words, *tokens])
            if vocabulary.tokenizer.casing.fold(vocabulary.words[token_id]) in blocked_keys:
                break  # The line ends before the last word of a blocked phrase.
            ids.append(token_id)
            tokens.append(vocabulary.words[token_id])
        return append_tokens(prompt, tokens, vocabulary.tokenizer)


def sample_lines(bundle: ModelBundle, token_count: int, seed: int = 0) -> list[str]:
    """Return about `token_count` tokens of text, with a lexicon word for each unknown token."""
    vocabulary = bundle.vocabulary
    ids = sample_token_ids(bundle.network, vocabulary.context_ids, token_count, False, seed)
    tokens = [vocabulary.words[token_id] for token_id in ids]
    if lexicon := {word: weight for word, weight in vocabulary.lexicon.items() if weight > 0}:
        words = random.Random(seed).choices(list(lexicon), list(lexicon.values()), k=len(ids))
        for index in np.flatnonzero(ids == UNKNOWN_ID):
            tokens[index] = words[index]
    return join_tokens(tokens, vocabulary.tokenizer)


def join_tokens(tokens: Iterable[str], tokenizer: Tokenizer) -> list[str]:
    """Return the non-blank lines that `tokens` make, for simulated typing.

    >>> join_tokens(["see", "you", ".", "</s>", "at", "<unk>"], Tokenizer())
    ['See you.', 'At 0']
    """
    placeholders = dict.fromkeys(get_special_tokens(tokenizer), _SPECIAL_TOKEN_PLACEHOLDER)
    return [
        append_tokens("", [placeholders.get(token, token) for token in line], tokenizer)
        for is_line_end, line in itertools.groupby(tokens, END_TOKEN.__eq__)
        if not is_line_end
    ]


def append_tokens(text: str, tokens: list[str], tokenizer: Tokenizer) -> str:
    """Return `text` followed by `tokens`, with the spaces and capitals that tokenizing removes."""
    if tokenizer.pretokenized:
        return " ".join([*text.split(), *tokens])
    kinds, previous_kind, starts_sentence = tokenizer.kinds, Kind.LINE, True
    existing_pieces = list(text.rstrip())
    pieces = []
    for index, piece in enumerate([*existing_pieces, *tokens]):
        kind = kinds[ord(piece[0])]
        if index >= len(existing_pieces):
            if starts_sentence and piece.islower():
                piece = tokenizer.casing.title(piece[0]) + piece[1:]
            is_attached = NEEDS_SPACE_AFTER[kind] or kind in _UNSPACED_KINDS
            if not (is_attached or previous_kind in (Kind.LINE, *_UNSPACED_KINDS)):
                piece = f" {piece}"
        pieces.append(piece)
        previous_kind = kind
        if AFFECTS_SENTENCE_START[kind]:
            starts_sentence = ENDS_SENTENCE[kind]
    return "".join(pieces)
