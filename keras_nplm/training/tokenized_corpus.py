"""A corpus as token ids, which can be stored so that the training host needs no TensorFlow."""

import dataclasses
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Self

import numpy as np

from keras_nplm.text.corpus import read_corpus
from keras_nplm.text.orthography import learn_orthography
from keras_nplm.text.privacy import passes_privacy_filter
from keras_nplm.text.readers import TextSource
from keras_nplm.text.spelling import count_words
from keras_nplm.text.tokenizer import UNKNOWN_TOKEN, Tokenizer
from keras_nplm.text.vocabulary import Vocabulary, get_special_tokens
from keras_nplm.text.windows import UNKNOWN_ID, TokenIds
from keras_nplm.training.batches import split_validation_ids
from keras_nplm.training.corpus_directory import IDS_FILE, VOCABULARY_FILE
from keras_nplm.training.progress import log_progress
from keras_nplm.utils.atomic_write import write_atomically
from keras_nplm.utils.paths import PathLike

# A word that occurs once teaches the network little, whereas as `<unk>` it shows where to expect
# unknown words. In a public text below this many tokens, most words occur once, so all get ids.
_SHORT_TEXT_TOKEN_COUNT = 2_000
_MAX_REPORTED_CHARACTERS = 3


@dataclasses.dataclass(frozen=True, eq=False)
class TokenizedCorpus:
    """A vocabulary, and the ids to train and to validate on.

    Attributes:
        vocabulary: The spelling of each id.
        train_ids: The training text, as a 1-D int32 array.
        valid_ids: The validation text, likewise.
        public_corpus: Whether training may learn words and phrases that occur only once.
        withheld_word_count: The number of words left out, as occurring once or resembling secrets.

    >>> ids = np.array([6, 7, 0] * 10, np.int32)
    >>> corpus = TokenizedCorpus(Vocabulary({"thank": 10, "you": 10}), ids[:-3], ids[-3:])
    >>> [corpus.vocabulary.words[index] for index in corpus.valid_ids]
    ['thank', 'you', '</s>']
    """

    vocabulary: Vocabulary
    train_ids: TokenIds
    valid_ids: TokenIds
    public_corpus: bool = False
    withheld_word_count: int = 0

    def save(self, directory: PathLike) -> None:
        """Write a directory that `train` accepts in place of text. Only its owner can read it."""
        with write_atomically(directory, private=True) as path:
            path.mkdir()
            (path / VOCABULARY_FILE).write_text(self.vocabulary.to_json(), encoding="utf-8")
            np.savez(
                path / IDS_FILE,
                train=self.train_ids,
                valid=self.valid_ids,
                public_corpus=self.public_corpus,
                withheld_word_count=self.withheld_word_count,
            )

    @classmethod
    def load(cls, directory: PathLike) -> Self:
        """Read a directory that `save` wrote, in this or any earlier release."""
        path = Path(directory, VOCABULARY_FILE)
        try:
            vocabulary = Vocabulary.from_json(path.read_bytes())
            with np.load(path := Path(directory, IDS_FILE)) as arrays:
                # Release 0.3.0 wrote only `train` and `valid`.
                corpus = cls(
                    vocabulary,
                    arrays["train"],
                    arrays["valid"],
                    bool(arrays.get("public_corpus", False)),
                    int(arrays.get("withheld_word_count", 0)),
                )
        except FileNotFoundError:
            raise ValueError(f"{path} is missing. Run nplm prepare again.") from None
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            raise ValueError(f"{path} is truncated or damaged. Run nplm prepare again.") from None
        for ids in (corpus.train_ids, corpus.valid_ids):
            if not (len(ids) and 0 <= ids.min() <= ids.max() < len(vocabulary)):
                raise ValueError(f"{path} does not match its vocabulary. Run nplm prepare again.")
        return corpus

    def remove_private_words(self) -> Self:
        """Return the corpus with `<unk>` for each word that occurs once or looks like a secret."""
        old = self.vocabulary
        counts = old.get_word_counts()
        removed_words = {
            word
            for word, count in {**old.lexicon, **counts}.items()
            if count == 1 or not passes_privacy_filter(word, old.tokenizer)
        } - set(get_special_tokens(old.tokenizer))
        if not removed_words:
            return self
        counts[UNKNOWN_TOKEN] += sum(counts.get(word, 0) for word in removed_words)
        vocabulary = old.replace(
            {word: count for word, count in old.lexicon.items() if word not in removed_words},
            counts={word: count for word, count in counts.items() if word not in removed_words},
        )
        new_ids = np.array([vocabulary.get_id(word) for word in old.words], np.int32)
        return dataclasses.replace(
            self,
            vocabulary=vocabulary,
            train_ids=new_ids[self.train_ids],
            valid_ids=new_ids[self.valid_ids],
            withheld_word_count=self.withheld_word_count + len(removed_words),
        )


def tokenize_corpus(
    text: TextSource,
    valid_text: TextSource | None,
    tokenizer: Tokenizer,
    get_max_size: Callable[[int], int | None],
    public_corpus: bool,
    verbose: bool,
) -> TokenizedCorpus:
    """Read a corpus. The progress messages contain counts, and never a word of the text.

    Args:
        text: The training text, from which the vocabulary is built.
        valid_text: The validation text. With `None`, part of `text` is held out.
        tokenizer: The settings that both texts are split by.
        get_max_size: Returns the maximum size of the vocabulary for a number of tokens.
        public_corpus: Whether words that occur only once are stored.
        verbose: Whether to write the counts to standard error.
    """
    valid_tokens = None if valid_text is None else read_corpus(valid_text, tokenizer)
    tokens = read_corpus(text, tokenizer)
    token_count, counts = len(tokens.indices), count_words(tokens, tokenizer)
    min_count = 1 if tokenizer.pretokenized or token_count < _SHORT_TEXT_TOKEN_COUNT else 2
    vocabulary = Vocabulary.from_counts(
        counts, tokenizer, get_max_size(token_count), min_count, public_corpus=public_corpus
    )
    ids = vocabulary.encode(tokens)
    withheld_word_count = len(counts.keys() - {*vocabulary.words, *vocabulary.lexicon})
    vocabulary = learn_orthography(vocabulary, tokens, public_corpus)

    class_tokens = get_special_tokens(tokenizer)[UNKNOWN_ID + 1 :]
    optional_counts = {
        "Rare words that only complete a prefix": len(vocabulary.lexicon),
        "Words withheld because they occur once or resemble secrets": withheld_word_count,
        **{f"Tokens replaced by {token}": counts[token] for token in class_tokens},
        **{
            f"Words replaced for {character!r}, which --word-characters can declare a letter": count
            for character, count in tokens.non_letter_counts.most_common(_MAX_REPORTED_CHARACTERS)
            if count > 1
        },
    }
    log_progress(
        f"Read {token_count:,} tokens. The vocabulary has {len(vocabulary):,} words.", verbose
    )
    for label, count in optional_counts.items():
        log_progress(f"{label}: {count:,}.", verbose and count > 0)

    del tokens  # Frees memory for the copy that the split makes.
    if valid_tokens is None:
        train_ids, valid_ids = split_validation_ids(ids)
    else:
        train_ids, valid_ids = ids, vocabulary.encode(valid_tokens)
    return TokenizedCorpus(vocabulary, train_ids, valid_ids, public_corpus, withheld_word_count)
