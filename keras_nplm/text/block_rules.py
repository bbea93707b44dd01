"""Classifies the entries of a block list."""

from collections.abc import Iterable, Sequence

import regex

from keras_nplm.text.characters import Casing

PREFIX_MARKER = "*"
UNCOMPLETED_MARKER = "="
# A word or a sentence's end. Other punctuation does not interrupt a phrase.
_PHRASE_TOKEN = regex.compile(r"\w+(?:'\w+)*|(?<!\.)\p{Sentence_Terminal}(?!\.)")


class BlockRules:
    """The entries of `Vocabulary.blocked` by kind. All strings but `phrases` are case-folded.

    Attributes:
        words: Words that are never suggested, from entries such as `darn`.
        prefixes: Prefixes of such words, from entries such as `idiot*`.
        uncompleted_words: Words that are suggested only when they are typed whole, from entries
            such as `=Hitler`.
        phrases: The words of each entry such as `kill yourself`, whose last word is never
            suggested after the others.

    >>> from keras_nplm import Tokenizer
    >>> rules = BlockRules(["Darn", "idiot*", "=Hitler", "kill yourself"], Tokenizer().casing)
    >>> rules.words, rules.prefixes, rules.uncompleted_words, rules.phrases
    ({'darn'}, {'idiot'}, {'hitler'}, [('kill', 'yourself')])
    """

    def __init__(self, entries: Iterable[str], casing: Casing) -> None:
        self._fold = casing.fold
        self.words: set[str] = set()
        self.prefixes: set[str] = set()
        self.uncompleted_words: set[str] = set()
        self.phrases: list[tuple[str, ...]] = []
        for entry in entries:
            key = casing.fold(entry)
            if len(words := entry.split()) > 1:
                self.phrases.append(tuple(words))
            elif key[1:].endswith(PREFIX_MARKER):
                self.prefixes.add(key[:-1])
            elif key[:-1].startswith(UNCOMPLETED_MARKER):
                self.uncompleted_words.add(key[1:])
            else:
                self.words.add(key)
        self._prefix_lengths = set(map(len, self.prefixes))
        self._last_words: dict[tuple[str, ...], set[str]] = {}
        ngrams = [self._split_tokens([word]) for word in self.words if "-" in word]
        for phrase in self.phrases:
            ngrams.append(self._split_tokens(phrase))
            ngrams.append((*self._split_tokens(phrase[:-1]), casing.fold(phrase[-1])))
        for ngram in filter(None, ngrams):
            self._last_words.setdefault(ngram[:-1], set()).add(ngram[-1])

    def is_blocked(self, word: str) -> bool:
        """Return whether `word`, or one of its parts, matches `words` or `prefixes`."""
        parts = self._list_parts(word)
        prefixes = (part[:length] for length in self._prefix_lengths for part in parts)
        return not (self.words.isdisjoint(parts) and self.prefixes.isdisjoint(prefixes))

    def is_uncompleted(self, word: str) -> bool:
        """Return whether `word`, or one of its parts, is in `uncompleted_words`."""
        return not self.uncompleted_words.isdisjoint(self._list_parts(word))

    def list_blocked_after(self, words: Sequence[str]) -> set[str]:
        """Return the case-folded words that are blocked after `words`."""
        keys = self._split_tokens(words)
        return {word for i in range(len(keys)) for word in self._last_words.get(keys[i:], ())}

    def _split_tokens(self, words: Sequence[str]) -> tuple[str, ...]:
        return tuple(_PHRASE_TOKEN.findall(self._fold(" ".join(words))))

    def _list_parts(self, word: str) -> list[str]:
        key = self._fold(word)
        if key.isalpha():
            return [key]
        return [key, *key.split("'"), *key.replace("-", "'").split("'")]
