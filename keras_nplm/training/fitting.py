"""Trains the network and the mixture of a recipe on token ids."""

import math
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np

from keras_nplm.evaluation.scoring import Scorer, mix_log_probabilities
from keras_nplm.models.builder import build_model
from keras_nplm.models.nplm import NPLM
from keras_nplm.ngram import Mixture
from keras_nplm.training import distribution
from keras_nplm.training.batches import BatchSampler
from keras_nplm.training.checkpoint import Checkpoint
from keras_nplm.training.devices import select_dtype_policy
from keras_nplm.training.driver import fit_batches
from keras_nplm.training.optimization import build_optimizer
from keras_nplm.training.privacy import (
    TargetPools,
    find_countable_context_lengths,
    limits_memorization,
)
from keras_nplm.training.progress import log_progress
from keras_nplm.training.recipes import Recipe
from keras_nplm.training.tokenized_corpus import TokenizedCorpus
from keras_nplm.utils.paths import PathLike

# Longer runs share more lookups, but leave a batch fewer independent rows.
_MAX_RUN_LENGTH, _MIN_ROW_COUNT = 32, 16
_MAX_EPOCHS_WITHOUT_IMPROVEMENT = 3
# Training omits the context-free pool if it is at most this fraction of the text. At a tenth,
# omitting it saved 0.5 points more keystrokes. At nearly half, the network overfitted the rest.
_MAX_OMITTED_FRACTION = 0.2


class TrainingResult(NamedTuple):
    """A trained network and mixture, with the entries that they add to the model's card."""

    network: NPLM
    mixture: Mixture | None
    card: dict[str, Any]


def fit_recipe(
    recipe: Recipe,
    corpus: TokenizedCorpus,
    seed: int,
    verbose: bool,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    checkpoint_path: PathLike | None = None,
) -> TrainingResult:
    """Train a float32 network, keep its best weights, and fit the recipe's mixture to it."""
    vocabulary, train_ids, valid_ids = corpus.vocabulary, corpus.train_ids, corpus.valid_ids
    keras.utils.set_random_seed(seed)
    run_checksum = _compute_run_checksum(recipe, corpus, seed)
    # Processes that differ would deadlock, or average the gradients of different models.
    if len(set(checksums := distribution.gather_values(run_checksum))) > 1:
        raise ValueError(
            f"The training processes have different configuration checksums: {checksums}. "
            "Pass the same prepared directory and the same options to every process."
        )
    early_stopping = keras.callbacks.EarlyStopping(
        "val_perplexity",
        patience=_MAX_EPOCHS_WITHOUT_IMPROVEMENT,
        mode="min",
        restore_best_weights=True,
    )
    initial_step = 0
    if checkpoint_path is not None:
        checkpoint = Checkpoint(checkpoint_path, run_checksum, early_stopping)
        callbacks, initial_step = [*callbacks, checkpoint], checkpoint.step
    if initial_step:
        log_progress(f"Resuming from step {initial_step:,} of {checkpoint_path}.", verbose)

    # In chunks, because `bincount` copies its argument to 64 bits.
    counts = sum(np.bincount(ids, None, len(vocabulary)) for ids in np.array_split(train_ids, 64))
    arguments = {"vocabulary_size": len(vocabulary), "word_counts": counts, **recipe.network}
    network = build_model(**arguments, dtype="float32")
    pools = None
    if not corpus.public_corpus:
        is_limited = limits_memorization(len(train_ids), network.count_params(), recipe.epochs)
        pools = TargetPools(train_ids, vocabulary, recipe.across_lines, is_limited)
        log_progress(pools.describe(), verbose)
    scorer = Scorer(network, vocabulary.context_ids)
    run_length = 1
    if recipe.across_lines and arguments.get("window_size") is not None:
        max_run_length = min(_MAX_RUN_LENGTH, recipe.batch_size // _MIN_ROW_COUNT, len(train_ids))
        run_length = max(1, max_run_length)
    positions = None
    if pools and run_length == 1:  # A longer run cannot omit positions.
        positions = pools.list_positions_with_context()
        if len(positions) < (1 - _MAX_OMITTED_FRACTION) * len(train_ids):
            positions = None
    sampler = BatchSampler(
        train_ids,
        vocabulary.context_ids,
        scorer.context_size,
        recipe.across_lines,
        recipe.batch_size,
        seed,
        run_length=run_length,
        replica_count=len(distribution.list_replica_devices()),
        pools=pools,
        positions=positions,
        subsample=recipe.subsample and not recipe.across_lines,
    )

    def build_training_model() -> NPLM:
        """Return a model with the same weight shapes as `network`, in its fastest form."""
        model = build_model(**arguments, run_length=run_length, dtype=select_dtype_policy())
        model.compile(build_optimizer(recipe, recipe.epochs * sampler.steps_per_epoch))
        model.optimizer.build(model.trainable_variables)
        return model

    def score_validation_ids() -> Any:
        return scorer.compute_log_probabilities(valid_ids, recipe.across_lines)

    process = distribution.get_process_index_and_count()
    with distribution.replicate_model(build_training_model) as training_model:
        fit_batches(
            training_model,
            lambda step: sampler.get_batch(step, *process),
            recipe.epochs,
            sampler.steps_per_epoch,
            verbose=verbose,
            callbacks=[_Validation(network, score_validation_ids), early_stopping, *callbacks],
            initial_step=initial_step,
        )
    if not math.isfinite(early_stopping.best):
        raise ValueError(
            "The loss became NaN or infinite in the first epoch. "
            f"Use a learning_rate below {recipe.learning_rate}."
        )
    network.set_weights(early_stopping.best_weights)
    card = {
        "epochs": early_stopping.best_epoch + 1,
        "withheld_tokens": pools.withheld_count if pools else 0,
        "validation_perplexity": round(early_stopping.best, 2),
    }
    if recipe.mixture is None:
        return TrainingResult(network, None, card)

    scores = score_validation_ids()
    lengths = None
    if not corpus.public_corpus:
        lengths = find_countable_context_lengths(train_ids, vocabulary, recipe.mixture)
    mixture = Mixture.fit(
        recipe.mixture,
        len(vocabulary),
        train_ids,
        valid_ids,
        np.exp(scores),
        context_lengths=lengths,
    )
    mixture_perplexity = math.exp(-mix_log_probabilities(mixture, valid_ids, scores).mean())
    card["network_validation_perplexity"] = card["validation_perplexity"]
    card["mixture_validation_perplexity"] = round(mixture_perplexity, 2)
    card["validation_perplexity"] = card["mixture_validation_perplexity"]  # As `evaluate` gives.
    return TrainingResult(network, mixture, card)


class _Validation(keras.callbacks.Callback):
    """Copies the weights to `network` after each epoch, and logs its exact `val_perplexity`."""

    def __init__(self, network: keras.Model, score_validation_ids: Callable[[], Any]) -> None:
        super().__init__()
        self._network, self._score_validation_ids = network, score_validation_ids

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._network.set_weights(self.model.get_weights())
        with distribution.suspend_distribution():
            perplexity = float(np.exp(-self._score_validation_ids().mean()))
        # All processes use the first one's value, so that they stop after the same epoch.
        logs["val_perplexity"] = distribution.gather_values(perplexity)[0]
        if not math.isfinite(logs["val_perplexity"]):
            self.model.stop_training = True


def _compute_run_checksum(recipe: Recipe, corpus: TokenizedCorpus, seed: int) -> int:
    """Return a checksum of everything that affects the weights. It fits an int32."""
    settings = (
        recipe,
        seed,
        corpus.public_corpus,
        keras.backend.backend(),
        len(distribution.list_replica_devices()),
        corpus.vocabulary.words,
    )
    checksum = zlib.crc32(corpus.valid_ids.tobytes(), zlib.crc32(ascii(settings).encode()))
    return zlib.crc32(np.ascontiguousarray(corpus.train_ids).data, checksum) // 2
