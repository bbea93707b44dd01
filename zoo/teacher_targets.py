"""Converts a teacher's predictions of subwords into samples of a network's words."""

import itertools
from collections.abc import Iterable

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from teacher import Shard, Teacher

from keras_nplm import LanguageModel, Vocabulary

type TokenIds = NDArray[np.int32]

_UNKNOWN_ID = 1  # As documented by `Vocabulary`.
_BATCH_SIZE = 512
# The share of a word's occurrences that is assumed to start a sentence. It is an estimate.
_CAPITALIZED_FRACTION = 0.1


def sample_teacher_targets(
    model: LanguageModel, teacher: Teacher, shards: Iterable[Shard], sample_count: int
) -> tuple[TokenIds, TokenIds]:
    """Return the context of each token of `shards`, and `sample_count` targets for it.

    The targets of a word are drawn. The teacher gives the probability of their first subword, and
    `model` divides it among the words that start with it, such as "I", "I'm" and "I'll". Any other
    token is its own target, so that the text determines how often a word follows at all.
    """
    subword_ids, shares = _build_subword_shares(model.vocabulary, teacher)
    columns = np.full(teacher.subword_count, len(subword_ids))
    columns[subword_ids] = np.arange(len(subword_ids))
    generator, context_size = np.random.default_rng(0), model.network.input.shape[1]
    all_contexts, all_targets = [], []
    for shard in shards:
        contexts, tokens = model.vocabulary.windows(lines=shard.lines, context_size=context_size)
        positions = _find_word_positions(model.vocabulary, teacher, shard.lines, len(tokens))
        targets = np.repeat(tokens[:, None], sample_count, axis=1)
        for start in range(0, len(positions), _BATCH_SIZE):
            rows = slice(start, start + _BATCH_SIZE)
            student = np.asarray(model.network.predict_on_batch(contexts[positions[rows]]))
            ratios = _compute_ratios(
                student @ shares, columns[shard.subword_ids[rows]], shard.probabilities[rows]
            )
            cumulative = np.cumsum(student * (ratios @ shares.T), axis=1)
            for position, row in zip(positions[rows], cumulative, strict=True):
                # Stratified, so that the draws represent the distribution closely.
                strata = generator.permutation(sample_count) + generator.random()
                values = (row[-1] * strata / sample_count).astype(row.dtype)
                targets[position] = np.searchsorted(row, values)
        all_contexts.append(contexts)
        all_targets.append(targets)
    return np.concatenate(all_contexts), np.concatenate(all_targets)


def _build_subword_shares(
    vocabulary: Vocabulary, teacher: Teacher
) -> tuple[NDArray[np.intp], scipy.sparse.csr_array]:
    """Return the first subwords, and the share of each among the spellings of each token id."""
    weights = [(index, word, 1.0) for index, word in enumerate(vocabulary.words)]
    total = sum(vocabulary.lexicon.values())
    weights += [(_UNKNOWN_ID, word, count / total) for word, count in vocabulary.lexicon.items()]
    token_ids, spellings, shares = zip(
        *(
            (token_id, spelling, weight * fraction)
            for token_id, word, weight in weights
            if word[0].isalpha()
            for spelling, fraction in [
                (word, 1 - _CAPITALIZED_FRACTION),
                (word[0].upper() + word[1:], _CAPITALIZED_FRACTION),
            ]
        ),
        strict=True,
    )
    first_ids = [ids[0] for ids in teacher.encode_chunks(spellings)]
    subword_ids, columns = np.unique(first_ids, return_inverse=True)
    shape = len(vocabulary), len(subword_ids)
    return subword_ids, scipy.sparse.csr_array((shares, (token_ids, columns)), shape, np.float32)


def _find_word_positions(
    vocabulary: Vocabulary, teacher: Teacher, lines: list[str], token_count: int
) -> NDArray[np.integer]:
    """Return the index among the tokens of `lines` of each row of their shard."""
    chunks = [line.split() for line in lines]
    all_chunks = list(itertools.chain.from_iterable(chunks))
    # Tokenized alone, a chunk has an end-of-line token, which only a line's last chunk keeps.
    token_counts = np.array(vocabulary.tokenizer.split_lines(all_chunks)[1])
    token_counts = np.maximum(token_counts - 1, 0)
    token_counts[np.cumsum(list(map(len, chunks))) - 1] += 1
    if token_counts.sum() != token_count:
        raise ValueError(f"The lines have {token_count} tokens, their chunks {token_counts.sum()}.")
    is_word = list(map(teacher.is_word, teacher.encode_chunks(all_chunks)))
    return (np.cumsum(token_counts) - token_counts)[is_word]


def _compute_ratios(
    student: NDArray[np.float32], top_columns: NDArray[np.intp], top: NDArray[np.float16]
) -> NDArray[np.float32]:
    """Return the teacher's probability of each subword, divided by the student's.

    The subwords outside the teacher's top share one ratio. A column one past the last stands for a
    subword that starts no word of the student's.
    """
    student = np.pad(student, [(0, 0), (0, 1)])
    student_top = np.take_along_axis(student, top_columns, axis=1)
    remainders = np.maximum(1 - top.sum(axis=1, dtype=np.float32), 0)
    student_remainders = np.maximum(student.sum(axis=1) - student_top.sum(axis=1), 1e-6)
    ratios = np.repeat((remainders / student_remainders)[:, None], student.shape[1], axis=1)
    np.put_along_axis(ratios, top_columns, top / np.maximum(student_top, 1e-12), axis=1)
    return ratios[:, :-1]
