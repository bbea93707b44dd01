"""Divides the input of a fine-tuning into training text and validation texts."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from keras_nplm.models.generation import join_tokens
from keras_nplm.text.corpus import read_corpus
from keras_nplm.text.readers import TextSource, open_text
from keras_nplm.text.tokenizer import Tokens
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import TokenIds
from keras_nplm.training.batches import split_validation_ids

# Beside validation files, a shorter text is trained on whole: its held-out part, of under 300
# tokens, would be too noisy to be worth a figure.
_MIN_TOKEN_COUNT_WITH_VALID = 10_000


class TextSplit(NamedTuple):
    """The parts of the input.

    Attributes:
        train_ids: The text to train on.
        validation_texts: The validation files together, then the held-out part. One may be absent.
        held_out_lines: The held-out part as text.
        valid_lines: The lines of each validation file, by its path.
    """

    train_ids: TokenIds
    validation_texts: list[TokenIds]
    held_out_lines: list[str]
    valid_lines: dict[str, list[str]]


def split_text(
    corpus: Tokens, valid: TextSource | None, vocabulary: Vocabulary, allowed: Collection[str]
) -> TextSplit:
    """Hold out part of `corpus`, and read each path of `valid` once, so that it may be a pipe."""
    tokenizer = vocabulary.tokenizer
    valid_lines, valid_ids = {}, []
    for source in [valid.with_paths(path) for path in valid.paths] if valid else []:
        valid_lines[source.name] = lines = list(source.read_lines())
        if not lines:
            raise ValueError(f"There is no text in {source.name}. Pass a file that has some.")
        valid_ids.append(vocabulary.encode(read_corpus(open_text(lines=lines), tokenizer, allowed)))
    texts = [np.concatenate(valid_ids)] if valid_ids else []
    ids = vocabulary.encode(corpus)
    if texts and len(ids) < _MIN_TOKEN_COUNT_WITH_VALID:
        return TextSplit(ids, texts, [], valid_lines)
    train_ids, held_out_ids = split_validation_ids(ids)
    # The split depends only on the line ends, which have index 0 in both arrays.
    _, held_out_indices = split_validation_ids(corpus.indices)
    held_out_lines = join_tokens([corpus.spellings[i] for i in held_out_indices], tokenizer)
    return TextSplit(train_ids, [*texts, held_out_ids], held_out_lines, valid_lines)
