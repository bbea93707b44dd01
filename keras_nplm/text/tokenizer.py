"""The tokenizer and its settings."""

import functools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from keras_nplm.text import characters
from keras_nplm.text.characters import Casing, Kind
from keras_nplm.text.rules import AFFECTS_SENTENCE_START, CLASS_TOKENS, ENDS_SENTENCE

END_TOKEN = "</s>"
UNKNOWN_TOKEN = "<unk>"
MAX_LANGUAGE_LENGTH = 35  # In characters. An exported file stores the tag in a fixed-size tensor.
_LINE_ENDS_TO_SPACES = dict.fromkeys(map(ord, "\0" + characters.LINE_ENDS), " ")
type _TokenizedBlock = tuple[list[str], NDArray[np.int32], Counter[str]]


class Tokens(NamedTuple):
    """A sequence of tokens.

    Attributes:
        spellings: The strings that `indices` refers to. Element 0 is `END_TOKEN`.
        indices: For each token, the index of its spelling.
        is_sentence_initial: For each token, whether its position determines its case: it starts a
            sentence or, in the result of `read_corpus`, it is in an uppercase line.
        non_letter_counts: For each non-letter, the number of word-like chunks that became class
            tokens because of it. These are the candidates for `Tokenizer.word_characters`.
        multi_token_words: In the result of `read_corpus`, the count of each word such as
            `rendez-vous`, by spelling.
    """

    spellings: list[str]
    indices: NDArray[np.int32]
    is_sentence_initial: NDArray[np.bool_]
    non_letter_counts: Counter[str]
    multi_token_words: Mapping[str, int] = MappingProxyType({})


@dataclass(frozen=True)
class Tokenizer:
    """Splits text into words, punctuation, emoji and class tokens.

    Args:
        language: A BCP 47 tag. Turkish and Azerbaijani have their own case mappings.
        word_characters: Additional characters that are letters in the language, such as `"7·-"`.
        pretokenized: Whether to split at spaces and tabs only, and leave each token unchanged.
        abbreviations: Words such as `"vs"`, after which a dot usually ends no sentence.
            `"<number>"` stands for ordinals such as `3.`. Training learns them from its text.
            They affect the case of suggestions, and not the tokens.

    >>> Tokenizer().split("Don’t mail a@example.com!")
    ["Don't", 'mail', '<email>', '!', '</s>']
    """

    language: str = "und"
    word_characters: str = ""
    pretokenized: bool = False
    # Not compared, so that tokenizers that split alike share their cached tables.
    abbreviations: Sequence[str] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.abbreviations, str) or not all(
            isinstance(word, str) and word for word in self.abbreviations
        ):
            raise ValueError('abbreviations must be a list of non-empty words, such as ["vs"].')
        object.__setattr__(self, "abbreviations", tuple(self.abbreviations))
        is_tag = regex.fullmatch(r"[a-z]{2,3}([-_][A-Za-z0-9]{1,8})*", self.language)
        if not is_tag or len(self.language) > MAX_LANGUAGE_LENGTH:
            raise ValueError(
                f"language must be a BCP 47 tag of at most {MAX_LANGUAGE_LENGTH} characters, "
                f"such as en or pt-BR, not {self.language!r}."
            )
        if match := regex.search(r"[\s\p{Cc}\u200b]", self.word_characters):
            raise ValueError(
                f"word_characters contains U+{ord(match[0]):04X}, which is white space or a "
                "control character. Remove it."
            )

    @property
    def kinds(self) -> NDArray[np.int8]:
        """The `Kind` of every code point."""
        return characters.build_kind_table(self.word_characters, self.pretokenized)

    @functools.cached_property
    def casing(self) -> Casing:
        """The case mappings of `language`."""
        return Casing(self.language)

    def get_key(self, word: str) -> str:
        """Return the lookup key of `word`, which all spellings of one word have in common."""
        return word if self.pretokenized else self.casing.fold(word)

    def split(self, text: str) -> list[str]:
        """Return the tokens of `text`, with `END_TOKEN` after each non-blank line."""
        tokens, _ = self.split_lines(text.splitlines())
        return [tokens.spellings[index] for index in tokens.indices]

    def split_lines(self, lines: Sequence[str]) -> tuple[Tokens, list[int]]:
        """Return the tokens of `lines`, and the token count of each line, `END_TOKEN` included.

        A line end inside an element of `lines` counts as a space. A blank line has no tokens.
        """
        block = "".join(f"{line.translate(_LINE_ENDS_TO_SPACES)}\n" for line in lines)
        spellings, indices, dropped = self._tokenize_block(block, is_corpus=False)
        token_counts = np.diff(np.flatnonzero(indices == 0), prepend=-1)
        [tokens] = self._mark_sentence_starts([(spellings, indices, dropped)])
        return tokens, np.where(token_counts > 1, token_counts, 0).tolist()

    def stream(self, blocks: Iterable[str], allowed: Collection[str] = ()) -> Iterator[Tokens]:
        """Yield the tokens of each block of one text. A blank line has no tokens.

        Args:
            blocks: As from `TextSource.read_blocks`. The end of a block ends a token.
            allowed: Words that no class token replaces, in any casing.
        """
        allowed_keys = set(map(self.get_key, allowed))
        return self._mark_sentence_starts(self._tokenize_block(b, allowed_keys) for b in blocks)

    def _mark_sentence_starts(self, blocks: Iterable[_TokenizedBlock]) -> Iterator[Tokens]:
        """Remove blank lines and compute `is_sentence_initial`, with state between blocks."""
        at_line_start = at_sentence_start = True
        for spellings, indices, dropped in blocks:
            kinds = np.array([self._get_token_kind(spelling) for spelling in spellings], np.int8)
            spellings[0] = END_TOKEN

            is_line_end = np.append(at_line_start, indices == 0)
            indices = indices[~(is_line_end[1:] & is_line_end[:-1])]
            changes_state = AFFECTS_SENTENCE_START[kinds][indices]
            states = np.append(at_sentence_start, ENDS_SENTENCE[kinds][indices[changes_state]])
            starts_sentence = states[np.cumsum(changes_state) - changes_state]
            yield Tokens(spellings, indices, starts_sentence, dropped)
            at_line_start, at_sentence_start = is_line_end[-1], states[-1]

    def _get_token_kind(self, token: str) -> int:
        return Kind.DIGIT if token in CLASS_TOKENS else int(self.kinds[ord(token[0])])

    def _tokenize_block(
        self, block: str, allowed_keys: Collection[str] = (), is_corpus: bool = True
    ) -> _TokenizedBlock:
        if self.pretokenized:
            spellings = {"\n": 0}
            words = filter(None, block.replace("\t", " ").replace("\n", " \n ").split(" "))
            indices = [spellings.setdefault(word, len(spellings)) for word in words]
            return list(spellings), np.array(indices, np.int32), Counter()
        from keras_nplm.text.pipeline import tokenize_block  # Imports TensorFlow.

        return tokenize_block(
            block,
            self.kinds,
            lambda word: bool(allowed_keys) and self.get_key(word) in allowed_keys,
            is_corpus,
        )
