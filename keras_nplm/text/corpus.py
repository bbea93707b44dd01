"""Loads a tokenized corpus into memory, at five bytes per token."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from keras_nplm.text.multi_token_words import count_multi_token_words
from keras_nplm.text.readers import TextSource
from keras_nplm.text.spelling import lowercase_uppercase_lines, mark_further_sentence_starts
from keras_nplm.text.tokenizer import END_TOKEN, Tokenizer, Tokens


def read_corpus(text: TextSource, tokenizer: Tokenizer, allowed: Collection[str] = ()) -> Tokens:
    """Tokenize `text` in one pass, so that it may be a pipe, and lowercase its uppercase lines.

    No class token replaces a word in `allowed`.
    """
    spelling_indices = {END_TOKEN: 0}
    # A bytearray grows in place. Concatenating the blocks would double the peak memory.
    indices, initial = bytearray(), bytearray()
    dropped: Counter[str] = Counter()
    multi_token_words: Counter[str] = Counter()

    def count_block(block: str) -> str:
        if not tokenizer.pretokenized:
            multi_token_words.update(count_multi_token_words(block))
        return block

    for block in tokenizer.stream(map(count_block, text.read_blocks()), allowed):
        corpus_indices = [
            spelling_indices.setdefault(word, len(spelling_indices)) for word in block.spellings
        ]
        indices += np.array(corpus_indices, np.int32)[block.indices].tobytes()
        initial += block.is_sentence_initial.tobytes()
        dropped.update(block.non_letter_counts)
    if len(spelling_indices) == 1:
        raise ValueError(f"There is no text in {text.name}. Pass at least one non-blank line.")
    corpus = Tokens(
        list(spelling_indices),
        np.frombuffer(indices, np.int32),
        np.frombuffer(initial, np.bool_),
        dropped,
        multi_token_words,
    )
    if not tokenizer.pretokenized:
        lowercase_uppercase_lines(corpus, tokenizer)
        mark_further_sentence_starts(corpus)
    return corpus
