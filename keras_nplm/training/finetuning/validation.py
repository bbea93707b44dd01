"""Scores a parent and its fine-tuned copy on the same validation texts."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from keras_nplm.evaluation.scoring import mix_log_probabilities
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.nplm import split_network
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import UNKNOWN_ID, TokenIds, build_contexts

# The fraction of P(`<unk>`) that the parent is assumed to give a word outside its lexicon.
_UNLISTED_WORD_FRACTION = 1e-6
_LOGITS_PER_BATCH = 2**23  # 32 MB of float32.
_MAX_BATCH_SIZE = 1024


class Validator:
    """Computes the mean loss per token of each of several texts.

    Args:
        parent: The model before fine-tuning.
        tuned: The extended model. Each call uses its present weights.
        base_ids: For each id of `tuned`, the id that `parent` reads its word as.
        context_ids: For each id of `tuned`, the id that stands for it in a context.
        texts: Ids of `tuned`. The first text is the one whose perplexity is reported.

    Attributes:
        parent_losses: The losses of `parent`, which also pays for the spelling of a new word.
    """

    def __init__(
        self,
        parent: ModelBundle,
        tuned: ModelBundle,
        base_ids: TokenIds,
        context_ids: TokenIds,
        texts: Sequence[TokenIds],
    ) -> None:
        self._tuned, self._context_ids, self._texts = tuned, context_ids, texts
        spelling_losses = _compute_spelling_losses(parent.vocabulary, tuned.vocabulary)
        self.parent_losses = [
            _compute_loss(parent, parent.vocabulary.context_ids, base_ids[ids])
            + float(spelling_losses[ids].mean())
            for ids in texts
        ]

    def compute_losses(self) -> list[float]:
        """Return the losses of the fine-tuned model."""
        return [_compute_loss(self._tuned, self._context_ids, ids) for ids in self._texts]


class ValidationCallback(keras.callbacks.Callback):
    """Adds `val_perplexity` to the logs of each epoch, for the callbacks that follow it."""

    def __init__(self, compute_losses: Callable[[], list[float]]) -> None:
        super().__init__()
        self._compute_losses = compute_losses

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs["val_perplexity"] = float(np.exp(self._compute_losses()[0]))


def score_ids(bundle: ModelBundle, context_ids: TokenIds, ids: TokenIds) -> NDArray[np.float64]:
    """Return the network's log-probability of each of `ids`.

    It runs eagerly, since compiling a `Scorer` takes longer than most of these texts do.
    """
    trunk, softmax = split_network(bundle.network)
    batch_count = len(ids) // max(1, min(_MAX_BATCH_SIZE, _LOGITS_PER_BATCH // len(context_ids)))
    inputs, losses = context_ids[ids], []
    for positions in filter(len, np.array_split(np.arange(len(ids)), batch_count + 1)):
        contexts = build_contexts(inputs, positions, bundle.context_size, bundle.across_lines)
        batch_losses = softmax.exact_loss(trunk(contexts, training=False), ids[positions])
        losses.append(keras.ops.convert_to_numpy(batch_losses))
    return -np.concatenate(losses, dtype=np.float64)


def _compute_loss(bundle: ModelBundle, context_ids: TokenIds, ids: TokenIds) -> float:
    scores = score_ids(bundle, context_ids, ids)
    if bundle.mixture:
        scores = mix_log_probabilities(bundle.mixture, ids, scores)
    return float(-scores.mean())


def _compute_spelling_losses(base: Vocabulary, extended: Vocabulary) -> NDArray[np.float64]:
    """Return, for each id of `extended`, -log P(word | `<unk>`) under `base`."""
    key = base.tokenizer.get_key
    total = max(sum(base.lexicon.values()), int(base.counts[UNKNOWN_ID]), 1)
    fractions = {key(word): weight / total for word, weight in base.lexicon.items()}
    losses = [
        -math.log(fractions.get(key(word)) or _UNLISTED_WORD_FRACTION)
        if base.get_id(word) == UNKNOWN_ID
        else 0.0
        for word in extended.words[len(base) :]
    ]
    return np.concatenate([np.zeros(len(base)), losses])
