"""The mapping between words and token ids."""

import dataclasses
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Self

import numpy as np

from keras_nplm.text.block_rules import BlockRules
from keras_nplm.text.corpus import read_corpus
from keras_nplm.text.orthography import learn_orthography
from keras_nplm.text.privacy import passes_privacy_filter
from keras_nplm.text.readers import Paths, TextSource, open_text
from keras_nplm.text.readers.emoji_keywords import split_emoji
from keras_nplm.text.rules import CLASS_TOKENS
from keras_nplm.text.spelling import count_words, is_capitalized
from keras_nplm.text.tokenizer import END_TOKEN, UNKNOWN_TOKEN, Tokenizer, Tokens
from keras_nplm.text.windows import UNKNOWN_ID, TokenIds, build_contexts
from keras_nplm.utils.limits import MAX_CONTEXT_SIZE, MAX_VOCABULARY_SIZE
from keras_nplm.utils.validation import validate_integer


class Vocabulary:
    """The spelling and count of each token id, with the tokenizer that produces the tokens.

    Id 0 is the end of a line, and id 1 any unknown word. Unless the tokenizer is pretokenized,
    ids 2 to 5 are the class tokens.

    Args:
        counts: The count of each word, in the order of the ids after the special tokens.
        tokenizer: Defaults to `Tokenizer()`.
        lexicon: The weight of each word that has no id, but that a keyboard completes.
        blocked: What a keyboard never suggests, in any casing: a word; every word with a prefix,
            as in `"idiot*"`; the last word of a phrase after the others, as in `"kill yourself"`;
            or a word until it is typed whole, as in `"=Hitler"`.
        emoji_keywords: The one or two emoji that a keyboard suggests after each keyword, as in
            `{"pizza": ["🍕"]}`.

    Attributes:
        words: The spelling of each id.
        counts: The count of each id, as an int64 array.
        context_ids: The id that represents each id in a context. Case variants share one.
        block_rules: The entries of `blocked`, by kind.

    >>> vocabulary = Vocabulary({"see": 2, "you": 2}, blocked=["idiot*"])
    >>> vocabulary.get_id("You"), vocabulary.get_id("soon"), vocabulary.is_blocked("Idiots")
    (7, 1, True)
    """

    def __init__(
        self,
        counts: Mapping[str, int],
        tokenizer: Tokenizer | None = None,
        lexicon: Mapping[str, float] | None = None,
        blocked: Iterable[str] = (),
        emoji_keywords: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.tokenizer = tokenizer or Tokenizer()
        self.words = list(dict.fromkeys([*get_special_tokens(self.tokenizer), *counts]))
        if len(self.words) > MAX_VOCABULARY_SIZE:
            raise ValueError(
                f"counts gives {len(self.words):,} ids, special tokens included, but the limit is "
                f"{MAX_VOCABULARY_SIZE:,}. Move the rarest words to lexicon."
            )
        self.counts = np.array([counts.get(word, 0) for word in self.words], np.int64)
        self.lexicon = dict(lexicon or {})
        self.blocked = sorted(set(blocked))
        self.block_rules = BlockRules(self.blocked, self.tokenizer.casing)
        self.emoji_keywords = {
            keyword: split_emoji(emoji) if isinstance(emoji, str) else list(emoji)
            for keyword, emoji in (emoji_keywords or {}).items()
        }

        keys = [self.tokenizer.get_key(word) for word in self.words]
        self._canonical_ids: dict[str, int] = {}
        self.context_ids = np.array(
            [self._canonical_ids.setdefault(key, i) for i, key in enumerate(keys)], np.int32
        )
        self._ids_by_key_and_case = {
            (key, is_capitalized(word)): i
            for i, (key, word) in enumerate(zip(keys, self.words, strict=True))
        }

    @classmethod
    def from_text(
        cls,
        source: Paths | TextSource | None = None,
        max_size: int | None = None,
        min_count: int = 2,
        tokenizer: Tokenizer | None = None,
        encoding: str = "utf-8",
        column: str | None = None,
        *,
        lines: Iterable[str] | None = None,
        sender: str | None = None,
        public_corpus: bool = False,
    ) -> Self:
        """Build a vocabulary from the word counts of a text.

        Args:
            source: One or more paths of files or directories, or `"-"` for standard input.
            max_size: The maximum number of ids, special tokens included.
            min_count: The count that a word needs for an id. Other words go to the lexicon.
            tokenizer: Defaults to `Tokenizer()`, which suits most languages.
            encoding: The encoding of the files.
            column: The column or field with the text, in CSV, TSV and JSON Lines files.
            lines: Lines of text, in place of `source`.
            sender: The only sender whose messages are read from a chat export.
            public_corpus: Whether to store words that occur once or that resemble a password.
                A pretokenized tokenizer implies it.

        >>> Vocabulary.from_text(lines=["see you soon", "see you later"]).words[6:]
        ['see', 'you']
        """
        tokenizer = tokenizer or Tokenizer()
        text = open_text(source, encoding, column, sender=sender, lines=lines)
        corpus = read_corpus(text, tokenizer)
        counts = count_words(corpus, tokenizer)
        vocabulary = cls.from_counts(
            counts, tokenizer, max_size, min_count, public_corpus=public_corpus
        )
        return learn_orthography(vocabulary, corpus, public_corpus)

    @classmethod
    def from_counts(
        cls,
        counts: Counter[str],
        tokenizer: Tokenizer,
        max_size: int | None,
        min_count: int,
        *,
        public_corpus: bool = False,
    ) -> Self:
        """Assign ids to the most frequent words of `counts`, and put the rest in the lexicon.

        The other arguments are those of `from_text`. Every word without an id adds its count to
        that of `<unk>`, whether it is stored or not.
        """
        id_counts = {token: counts[token] for token in get_special_tokens(tokenizer)}
        max_size = MAX_VOCABULARY_SIZE if max_size is None else max_size
        validate_integer("max_size", max_size, len(id_counts) + 1, MAX_VOCABULARY_SIZE)
        validate_integer("min_count", min_count, 1)
        lexicon: dict[str, float] = {}
        for word, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
            if word in id_counts:
                continue
            is_stored = tokenizer.pretokenized or (
                (public_corpus or count > 1)
                and passes_privacy_filter(word, tokenizer, public_corpus=public_corpus)
            )
            if is_stored and count >= min_count and len(id_counts) < max_size:
                id_counts[word] = count
                continue
            id_counts[UNKNOWN_TOKEN] += count
            if is_stored:
                lexicon[word] = count
        return cls(id_counts, tokenizer, lexicon)

    def replace(
        self,
        lexicon: Mapping[str, float] | None = None,
        blocked: Iterable[str] | None = None,
        *,
        counts: Mapping[str, int] | None = None,
        tokenizer: Tokenizer | None = None,
        emoji_keywords: Mapping[str, Sequence[str]] | None = None,
    ) -> Self:
        """Return a copy with some of the constructor's arguments replaced.

        Only `counts` can change the ids.

        >>> Vocabulary({"pizza": 2}).replace(emoji_keywords={"pizza": ["🍕"]}).emoji_keywords
        {'pizza': ['🍕']}
        """
        return type(self)(
            self.get_word_counts() if counts is None else counts,
            tokenizer or self.tokenizer,
            self.lexicon if lexicon is None else lexicon,
            self.blocked if blocked is None else blocked,
            self.emoji_keywords if emoji_keywords is None else emoji_keywords,
        )

    def learn_orthography(
        self,
        source: Paths | TextSource | None = None,
        *,
        lines: Iterable[str] | None = None,
        public_corpus: bool = False,
    ) -> Self:
        """Return a copy with the same ids, and the hyphenated words and abbreviations of a text.

        Training does this itself. `from_text` describes the arguments.

        >>> Vocabulary({"week": 2}).learn_orthography(lines=["le week-end"] * 2).lexicon
        {'week-end': 2}
        """
        corpus = read_corpus(open_text(source, lines=lines), self.tokenizer)
        return learn_orthography(self, corpus, public_corpus)

    def is_blocked(self, word: str) -> bool:
        """Return whether `word`, or a part between apostrophes or hyphens, is always blocked."""
        return self.block_rules.is_blocked(word)

    def get_word_counts(self) -> dict[str, int]:
        """Return the count of each word, in the order of the ids."""
        return dict(zip(self.words, self.counts.tolist(), strict=True))

    def __len__(self) -> int:
        return len(self.words)

    def get_id(self, word: str, initial: bool = False) -> int:
        """Return the id of `word` in any casing, or `UNKNOWN_ID`.

        The case of the first letter selects between two case variants. With `initial`, for a word
        that starts a sentence, the canonical variant is selected instead.
        """
        key = self.tokenizer.get_key(word)
        canonical_id = self._canonical_ids.get(key, UNKNOWN_ID)
        if initial:
            return canonical_id
        return self._ids_by_key_and_case.get((key, is_capitalized(word)), canonical_id)

    def encode(self, tokens: Tokens) -> TokenIds:
        """Return the id of each token, with the shape of `tokens.indices`."""
        spelling_ids = np.array([self.get_id(word) for word in tokens.spellings], np.int32)
        ids: TokenIds = spelling_ids[tokens.indices]
        ids[tokens.is_sentence_initial] = self.context_ids[ids[tokens.is_sentence_initial]]
        return ids

    def stream(
        self,
        source: Paths | TextSource | None = None,
        encoding: str = "utf-8",
        column: str | None = None,
        *,
        lines: Iterable[str] | None = None,
        sender: str | None = None,
    ) -> Iterator[TokenIds]:
        """Yield the ids of a text, one 1-D array per block. `from_text` describes the arguments."""
        text = open_text(source, encoding, column, sender=sender, lines=lines)
        return map(self.encode, self.tokenizer.stream(text.read_blocks()))

    def windows(
        self,
        source: Paths | TextSource | None = None,
        context_size: int = 0,
        encoding: str = "utf-8",
        column: str | None = None,
        *,
        lines: Iterable[str] | None = None,
        sender: str | None = None,
    ) -> tuple[TokenIds, TokenIds]:
        """Return `(contexts, targets)` for `Model.fit`, with one row per token of a text.

        `context_size` is required, and `from_text` describes the other arguments.

        Returns:
            The preceding ids in each token's line, with shape `(token_count, context_size)`, and
            the token's own id, with shape `(token_count,)`.

        >>> vocabulary = Vocabulary({"see": 2, "you": 2})
        >>> [array.tolist() for array in vocabulary.windows(lines=["see you"], context_size=2)]
        [[[0, 0], [0, 6], [6, 7]], [6, 7, 0]]
        """
        validate_integer("context_size", context_size, 1, MAX_CONTEXT_SIZE)
        text = open_text(source, encoding, column, sender=sender, lines=lines)
        targets = self.encode(read_corpus(text, self.tokenizer))
        positions = np.arange(len(targets))
        return build_contexts(self.context_ids[targets], positions, context_size), targets

    def to_json(self) -> str:
        """Serialize the vocabulary, in the format of `vocabulary.json` in a `.keras` file."""
        return json.dumps(
            {
                "counts": self.get_word_counts(),
                "tokenizer": dataclasses.asdict(self.tokenizer),
                "lexicon": self.lexicon,
                "blocked": self.blocked,
                **({"emoji_keywords": self.emoji_keywords} if self.emoji_keywords else {}),
            },
            ensure_ascii=False,
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Deserialize the result of `to_json`."""
        fields = json.loads(text)
        return cls(**{**fields, "tokenizer": Tokenizer(**fields["tokenizer"])})


def get_special_tokens(tokenizer: Tokenizer) -> tuple[str, ...]:
    """Return the end-of-line, unknown-word and class tokens, in the order of their ids."""
    return (END_TOKEN, UNKNOWN_TOKEN, *(() if tokenizer.pretokenized else CLASS_TOKENS))
