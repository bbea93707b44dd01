"""The reference shape, corpus reading and table output of the benchmarks."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from keras_nplm import Tokenizer, Vocabulary
from keras_nplm.text.windows import TokenIds, build_contexts

# The reference shape.
CONTEXT_SIZE, EMBEDDING_DIM, HIDDEN_DIM = 4, 64, 128


def create_argument_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser that has the positional argument `corpus`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "corpus", type=Path, help="a directory with train.txt, valid.txt and test.txt"
    )
    return parser


def read_pretokenized_corpus(corpus: Path) -> tuple[Vocabulary, TokenIds, TokenIds]:
    """Return the vocabulary, the training ids and the validation ids."""
    tokenizer = Tokenizer(pretokenized=True)
    vocabulary = Vocabulary.from_text(
        corpus / "train.txt", min_count=1, tokenizer=tokenizer, public_corpus=True
    )
    train_ids, valid_ids = (
        np.concatenate(list(vocabulary.stream(corpus / name)))
        for name in ("train.txt", "valid.txt")
    )
    return vocabulary, train_ids, valid_ids


def build_windows(ids: TokenIds) -> tuple[TokenIds, TokenIds]:
    """Return `(contexts, targets)` for `ids` at the reference context size."""
    return build_contexts(ids, np.arange(len(ids)), CONTEXT_SIZE), ids


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table. Each row is flushed as soon as `rows` yields it."""
    print(f"| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
