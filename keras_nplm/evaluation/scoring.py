"""Exact log-probabilities of token ids, in memory that is independent of the text length."""

from collections.abc import Iterable

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from keras_nplm.layers.tensors import Tensor
from keras_nplm.models.network_step import NetworkStep
from keras_nplm.ngram import Mixture
from keras_nplm.text.windows import UNKNOWN_ID, TokenIds, build_contexts

_LOGITS_PER_BATCH = 2**23  # 32 MB of float32.
_MIN_BATCH_SIZE, _MAX_BATCH_SIZE = 64, 512
_MIN_PROBABILITY = 1e-300  # Near the smallest normal float64. It keeps the logarithm finite.


class _TokenLossStep(NetworkStep):
    """Returns one loss per token, so that no full distribution leaves the compiled step."""

    def call(self, inputs: tuple[Tensor, Tensor]) -> Tensor:
        contexts, targets = inputs
        states = ops.cast(self.trunk(contexts, training=False), "float32")
        kernel, bias = self.softmax.kernel, self.softmax.bias
        target_rows = ops.take(kernel, targets, axis=0)
        target_logits = ops.sum(states * target_rows, -1) + ops.take(bias, targets)
        # Shifting by the target's logit saves the pass that finds the maximum. The sum then
        # overflows only for a loss above 88. XLA is fastest with a row for each word.
        margins = ops.matmul(kernel, ops.transpose(states)) + bias[:, None] - target_logits
        losses = ops.relu(ops.log(ops.sum(ops.exp(margins), axis=0)))
        return ops.cond(
            ops.all(ops.isfinite(losses)),
            lambda: losses,
            lambda: self.softmax.exact_loss(states, targets),
        )


class Scorer:
    """Scores sequences of ids with the weights that `network` has at the time of each call.

    Args:
        network: A model that ends in a `SampledOrFullSoftmax`.
        context_ids: The id that represents each id in a context, as in `Vocabulary`.
    """

    def __init__(self, network: keras.Model, context_ids: TokenIds) -> None:
        self.context_size: int = network.inputs[0].shape[1]
        self._context_ids = context_ids
        batch_size = _LOGITS_PER_BATCH // len(context_ids)
        self._batch_size = int(np.clip(batch_size, _MIN_BATCH_SIZE, _MAX_BATCH_SIZE))
        self._loss_step = _TokenLossStep(network)

    def compute_log_probabilities(
        self, ids: TokenIds, across_lines: bool, start: int = 0
    ) -> NDArray[np.float64]:
        """Return the natural log-probability of each of `ids[start:]`."""
        # Pads to full batches, so that the step is compiled once.
        targets = np.pad(ids, (0, (start - len(ids)) % self._batch_size))
        context_ids = self._context_ids[targets]
        losses = []
        for batch_start in range(start, len(ids), self._batch_size):
            positions = np.arange(batch_start, batch_start + self._batch_size)
            contexts = build_contexts(context_ids, positions, self.context_size, across_lines)
            losses.append(self._loss_step.predict_on_batch((contexts, targets[positions])))
        return -np.concatenate([np.zeros(0), *losses])[: len(ids) - start]


def mix_log_probabilities(
    mixture: Mixture, ids: TokenIds, network_scores: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Convert the network's log-probabilities of a suffix of `ids` to the mixture's."""
    start = len(ids) - len(network_scores)
    network_probabilities = np.pad(np.exp(network_scores), (start, 0), constant_values=1)
    mixed = mixture.probabilities(ids, network_probabilities)
    return np.log(np.maximum(mixed[start:], _MIN_PROBABILITY))


def measure_perplexity(
    scorer: Scorer, blocks: Iterable[TokenIds], across_lines: bool, mixture: Mixture | None
) -> dict[str, float]:
    """Return the `perplexity`, `tokens` and `oov_rate` of a text, scoring line ends and `<unk>`."""
    history_length = max(scorer.context_size, mixture.history_length if mixture else 0)
    history = np.zeros(0, np.int32)
    log_likelihood, token_count, unknown_count = 0.0, 0, 0
    for block in filter(len, blocks):
        ids = np.concatenate([history, block])
        scores = scorer.compute_log_probabilities(ids, across_lines, len(history))
        if mixture:
            scores = mix_log_probabilities(mixture, ids, scores)
        log_likelihood += scores.sum()
        token_count += len(block)
        unknown_count += int(np.count_nonzero(block == UNKNOWN_ID))
        history = ids[-history_length:]
    if not token_count:
        raise ValueError("The text has no words to score. Pass at least one non-blank line.")
    perplexity = float(np.exp(-log_likelihood / token_count))
    return {
        "perplexity": perplexity,
        "tokens": token_count,
        "oov_rate": unknown_count / token_count,
    }
