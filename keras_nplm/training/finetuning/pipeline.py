"""`finetune_bundle`: the steps of fine-tuning, from a domain's text to a new model bundle."""

import dataclasses
import math
import time
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import keras
import numpy as np

from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.float_conversion import convert_to_float32
from keras_nplm.text.corpus import read_corpus
from keras_nplm.text.orthography import learn_orthography
from keras_nplm.text.readers import TextSource
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import UNKNOWN_ID, TokenIds, build_contexts
from keras_nplm.text.word_lists import read_word_list, update_blocked_words
from keras_nplm.training.finetuning.card import record_fine_tuning
from keras_nplm.training.finetuning.distillation_training import train_with_distillation
from keras_nplm.training.finetuning.domain_text import DomainText
from keras_nplm.training.finetuning.general_weights import (
    load_general_weights,
    store_general_weights,
)
from keras_nplm.training.finetuning.new_words import extend_vocabulary
from keras_nplm.training.finetuning.report import count_added_words, measure_changes
from keras_nplm.training.finetuning.text_split import split_text
from keras_nplm.training.finetuning.validation import ValidationCallback, Validator
from keras_nplm.training.finetuning.vocabulary_extension import extend_network
from keras_nplm.training.finetuning.weight_interpolation import interpolate_weights
from keras_nplm.training.privacy import find_countable_context_lengths
from keras_nplm.training.progress import log_progress
from keras_nplm.utils.limits import DEFAULT_DOMAIN_WEIGHT
from keras_nplm.utils.paths import PathLike
from keras_nplm.utils.validation import validate_integer


def finetune_bundle(
    bundle: ModelBundle,
    text: TextSource,
    *,
    valid: TextSource | None = None,
    domain_weight: float = DEFAULT_DOMAIN_WEIGHT,
    allow: PathLike | Iterable[str] | None = None,
    block: PathLike | Iterable[str] | None = None,
    epochs: int | None = None,
    public_corpus: bool = False,
    seed: int = 0,
    verbose: bool = True,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> tuple[ModelBundle, dict[str, Any]]:
    """Return a fine-tuned copy of `bundle`, and a report.

    `LanguageModel.finetune` documents the arguments and the report.
    """
    if not (isinstance(domain_weight, Real) and 0 < domain_weight <= 1):
        raise ValueError(f"domain_weight must be above 0 and at most 1, not {domain_weight!r}.")
    if epochs is not None:
        validate_integer("epochs", epochs, 1)
    validate_integer("seed", seed, 0, 2**32 - 1)
    start_time = time.monotonic()
    keras.utils.set_random_seed(seed)
    tokenizer = bundle.vocabulary.tokenizer
    public_corpus = bool(public_corpus or tokenizer.pretokenized)
    allowed = read_word_list(allow, tokenizer)
    base = update_blocked_words(bundle.vocabulary, read_word_list(block, tokenizer), allowed)
    parent = dataclasses.replace(bundle, vocabulary=base)

    corpus = read_corpus(text, tokenizer, allowed)
    vocabulary, withheld_word_count = extend_vocabulary(base, corpus, allowed, public_corpus)
    vocabulary = learn_orthography(vocabulary, corpus)  # A new word needs two occurrences.
    split = split_text(corpus, valid, vocabulary, allowed)
    domain = DomainText.from_ids(split.train_ids, vocabulary, parent.across_lines, public_corpus)
    base_ids = _map_to_base_ids(base, vocabulary.words[len(base) :])
    # An allowed word that resembles a secret is still read as its class token in a context.
    base_context_ids = base.context_ids[base_ids]
    context_ids = np.where(base_ids == UNKNOWN_ID, vocabulary.context_ids, base_context_ids)
    tuned = _extend_model(parent, vocabulary, domain, base_context_ids, seed)
    validator = Validator(parent, tuned, base_ids, context_ids, split.validation_texts)

    initial_weights = tuned.network.get_weights()
    parent_weights = convert_to_float32(parent.network).get_weights()
    general_weights = load_general_weights(parent.network)
    store_general_weights(tuned.network, general_weights or parent_weights)
    epoch_count = 0
    if len(domain.positions):
        epoch_count = train_with_distillation(
            tuned,
            domain,
            context_ids,
            parent_weights=parent_weights,
            general_weights=general_weights,
            domain_weight=domain_weight,
            epochs=epochs,
            seed=seed,
            verbose=verbose,
            callbacks=callbacks and [ValidationCallback(validator.compute_losses), *callbacks],
        )
    factor, losses = interpolate_weights(
        tuned.network,
        initial_weights,
        validator.compute_losses,
        validator.parent_losses,
        sum(map(len, split.validation_texts)),
    )
    seconds = time.monotonic() - start_time
    log_progress(f"Trained in {seconds:.0f} s. Measuring keystroke savings.", verbose)

    if not factor:
        tuned = parent
    added_counts = count_added_words(base, tuned.vocabulary, corpus)
    known_keys = set(map(tokenizer.get_key, [*base.words, *base.lexicon]))
    report = {
        **measure_changes(parent, tuned, split.train_ids, split.held_out_lines, split.valid_lines),
        "added_words": list(added_counts),
        "added_word_counts": added_counts,
        "unknown_words": [w for w in added_counts if tokenizer.get_key(w) not in known_keys],
        "improved": bool(factor),
        "held_out_tokens": len(split.validation_texts[0]),
        "perplexity_before": math.exp(validator.parent_losses[0]),
        "perplexity_after": math.exp(losses[0]),
        "public_corpus": public_corpus,
        "withheld_words": withheld_word_count,
        "withheld_tokens": domain.pools.withheld_count if domain.pools else 0,
    }
    if not factor:
        return parent, report
    settings = {
        "tokens": len(split.train_ids),
        "domain_weight": float(domain_weight),
        "epochs": epoch_count,
        "seed": int(seed),
        "interpolation_factor": factor,
    }
    card = record_fine_tuning(parent.card, settings, report)
    return dataclasses.replace(tuned, card=card), report


def _extend_model(
    parent: ModelBundle,
    vocabulary: Vocabulary,
    domain: DomainText,
    base_context_ids: TokenIds,
    seed: int,
) -> ModelBundle:
    """Return `parent` with weights for all of `vocabulary`, and a mixture that counts `domain`."""

    def get_base_contexts(indices: TokenIds) -> TokenIds:
        layout = (parent.context_size, parent.across_lines)
        return base_context_ids[build_contexts(domain.ids, domain.positions[indices], *layout)]

    targets = domain.draw_targets(domain.positions, np.random.default_rng(seed))
    network = extend_network(parent.network, vocabulary, targets, get_base_contexts)
    mixture = parent.mixture
    if mixture:
        lengths = None
        if domain.pools:
            lengths = find_countable_context_lengths(domain.ids, vocabulary, mixture.settings)
        mixture = mixture.add_text(domain.ids, len(vocabulary), context_lengths=lengths)
    return ModelBundle(network, vocabulary, parent.across_lines, mixture)


def _map_to_base_ids(base: Vocabulary, new_words: list[str]) -> TokenIds:
    """Return, for each id of the extended vocabulary, the id that `base` reads its word as."""
    tokens, lengths = base.tokenizer.split_lines(new_words)
    first_token_ids = base.encode(tokens)[np.cumsum([0, *lengths])[:-1]]
    return np.concatenate([np.arange(len(base)), first_token_ids], dtype=np.int32)
