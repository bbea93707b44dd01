"""Attributes each suggestion's log-probability to the tokens of its context."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from keras_nplm.explain.features import escape_word, find_lookup
from keras_nplm.explain.plots import create_plot
from keras_nplm.lexicon.entries import Entry, list_entries
from keras_nplm.lexicon.suffix_classes import build_suffix_classes
from keras_nplm.models.nplm import split_network
from keras_nplm.text.rules import CLASS_TOKENS, NEEDS_SPACE_AFTER
from keras_nplm.text.tokenizer import UNKNOWN_TOKEN
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import END_OF_LINE_ID, UNKNOWN_ID, TokenIds, build_contexts
from keras_nplm.utils.paths import PathLike
from keras_nplm.utils.validation import validate_integer

_LINE_START_LABEL = "<s>"
_MAX_SMOOTH_SAMPLES = 1000  # Bounds the run time, since each sample is one gradient computation.
# The heat map's dimensions in inches, which fit matplotlib's default font size.
_ROW_HEIGHT, _MIN_COLUMN_WIDTH, _CHARACTER_WIDTH = 0.42, 1.3, 0.143
_DARK_CELL_FRACTION = 0.6  # Of the largest effect. A darker cell gets white text.


class ExplainedSuggestion(NamedTuple):
    """A suggestion, with the estimated effect of each context token on its log-probability."""

    word: str
    probability: float
    effects: list[float]


class Explanation(NamedTuple):
    """The network's context tokens, oldest first, the unfinished word, and the suggestions."""

    context: list[str]
    prefix: str
    suggestions: list[ExplainedSuggestion]

    def save_plot(self, path: PathLike) -> None:
        """Save a heat map of the effects at `path`, a `.png`, `.svg` or `.pdf` file."""
        effects = np.array([suggestion.effects for suggestion in self.suggestions]).T
        row_count, column_count = effects.shape
        max_effect = float(abs(effects).max()) or 1.0
        words = [escape_word(suggestion.word) for suggestion in self.suggestions]
        row_labels = [escape_word(token) for token in self.context]
        column_labels = [
            f"{word}\n{100 * suggestion.probability:.3g}%"
            for word, suggestion in zip(words, self.suggestions, strict=True)
        ]
        width = column_count * max(_MIN_COLUMN_WIDTH, _CHARACTER_WIDTH * max(map(len, words)))
        with create_plot(path, width, row_count * _ROW_HEIGHT, "".join(words + row_labels)) as axes:
            axes.imshow(effects, "RdBu_r", vmin=-max_effect, vmax=max_effect, aspect="auto")
            axes.set_xticks(range(column_count), column_labels)
            axes.set_yticks(range(row_count), row_labels)
            axes.tick_params(length=0, labeltop=True, labelbottom=False)
            axes.set_xlabel("Effect on the log-probability")
            for (row, column), effect in np.ndenumerate(effects):
                color = "white" if abs(effect) > _DARK_CELL_FRACTION * max_effect else "black"
                axes.text(column, row, f"{effect:+z.2f}", ha="center", va="center", color=color)


def explain(
    network: keras.Model,
    vocabulary: Vocabulary,
    text: str,
    word: str | None = None,
    *,
    k: int = 3,
    smooth_samples: int = 32,
    across_lines: bool = False,
) -> Explanation:
    """Compute each context token's effect: the dot product of its features and their gradient.

    Args:
        network: A model from a `WordFeatureLookup` to a final `SampledOrFullSoftmax`.
        vocabulary: The vocabulary that `network` was trained with.
        text: The text before the cursor. Suggestions start with its last word, if unfinished.
        word: The suggestion to explain, in place of the `k` most probable ones.
        k: The maximum number of suggestions.
        smooth_samples: The number of noisy gradients that SmoothGrad averages. 0 disables it.
        across_lines: Whether the network's contexts extend into earlier lines.
    """
    validate_integer("k", k, 1)
    validate_integer("smooth_samples", smooth_samples, 0, _MAX_SMOOTH_SAMPLES)
    if (backend := keras.backend.backend()) != "tensorflow":
        raise ValueError(
            f"explain uses tf-keras-vis, which does not support the {backend} backend. "
            "Set KERAS_BACKEND=tensorflow."
        )
    trunk, softmax = split_network(network)
    lookup = find_lookup(network, vocabulary)
    ids, labels, prefix = _parse_text(text, vocabulary, trunk.inputs[0].shape[1], across_lines)
    all_entries = list_entries(vocabulary)
    entries = _filter_entries(all_entries, vocabulary, prefix, word)

    compute_scores = _build_score_function(softmax, all_entries)
    entry_ids = np.array([entry.entry_id for entry in entries])
    scores = compute_scores(trunk(ids[None]), np.zeros_like(entry_ids), entry_ids)
    probabilities = np.exp(ops.convert_to_numpy(scores)) * [entry.fraction for entry in entries]
    top_indices = np.argsort(-probabilities, kind="stable")[:k]

    # Ids have no gradient, so the model starts at their features. Each suggestion has a row.
    features = np.asarray(lookup(np.tile(ids, (len(top_indices), 1))), np.float32)
    gradients = _compute_gradients(
        keras.Model([lookup.output], trunk.outputs[0]),
        lambda states: compute_scores(states, np.arange(len(features)), entry_ids[top_indices]),
        features,
        smooth_samples,
    )
    # All padding positions share the first label, so their effects are summed.
    label_starts = [0, *range(len(ids) - len(labels) + 1, len(ids))]
    effects = np.add.reduceat((gradients * features).sum(axis=-1), label_starts, axis=1)
    suggestions = [
        ExplainedSuggestion(entries[i].word, float(probabilities[i]), row)
        for i, row in zip(top_indices, effects.tolist(), strict=True)
    ]
    return Explanation(labels, prefix, suggestions)


def _build_score_function(softmax: Any, entries: list[Entry]) -> Callable[[Any, Any, Any], Any]:
    """Return a function of `(states, rows, entry_ids)` that scores entry i in state `rows[i]`.

    The score is the log-probability before `Entry.fraction` is applied. As in a keyboard, a
    lexicon entry gets P(`<unk>`) times the likelihood ratio of its suffix class.
    """
    kernel, bias = ops.convert_to_numpy(softmax.kernel), ops.convert_to_numpy(softmax.bias)
    suffix_classes = build_suffix_classes(entries, kernel, bias)

    def gather_cells(matrix: Any, rows: Any, columns: Any) -> Any:
        return ops.take(ops.reshape(matrix, [-1]), rows * matrix.shape[1] + columns)

    def compute_scores(states: Any, rows: Any, entry_ids: Any) -> Any:
        token_ids = np.where(entry_ids < len(bias), entry_ids, UNKNOWN_ID)
        scores = gather_cells(ops.log_softmax(softmax.logits(states)), rows, token_ids)
        if suffix_classes is None:
            return scores
        entry_classes, class_kernel, class_bias, class_fractions = suffix_classes
        logits = ops.matmul(ops.cast(states, "float32"), class_kernel.T) + class_bias
        # Class 0, that of the network's words, has the ratio 1.
        log_ratios = ops.pad(ops.log_softmax(logits) - np.log(class_fractions), [[0, 0], [1, 0]])
        return scores + gather_cells(log_ratios, rows, entry_classes[entry_ids])

    return compute_scores


def _parse_text(
    text: str, vocabulary: Vocabulary, context_size: int, across_lines: bool
) -> tuple[TokenIds, list[str], str]:
    """Return the context ids, a label for the padding and for each token, and the typed prefix."""
    if text.encode(errors="replace").decode() != text:
        raise ValueError("text contains undecodable bytes. Pass it as UTF-8.")
    tokenizer = vocabulary.tokenizer
    if text and NEEDS_SPACE_AFTER[tokenizer.kinds[ord(text[-1])]]:
        text += " "
    # A placeholder letter at the cursor joins the unfinished word, if there is one.
    tokens, _ = tokenizer.split_lines(f"{text}q".splitlines())
    *words, last_token, _ = (tokens.spellings[index] for index in tokens.indices)
    if last_token in CLASS_TOKENS:
        raise ValueError(f"text ends inside a {last_token}, which has no suggestions. Add a space.")
    text_ids = vocabulary.context_ids[vocabulary.encode(tokens)]
    [ids] = build_contexts(text_ids, np.array([len(words)]), context_size, across_lines)
    unpadded_ids = np.trim_zeros(ids, "f").tolist()
    special_labels = {END_OF_LINE_ID: _LINE_START_LABEL, UNKNOWN_ID: UNKNOWN_TOKEN}
    context_words = words[len(words) - len(unpadded_ids) :]
    labels = [
        special_labels.get(i, word) for i, word in zip(unpadded_ids, context_words, strict=True)
    ]
    return ids, [_LINE_START_LABEL] * (len(labels) < context_size) + labels, last_token[:-1]


def _filter_entries(
    entries: list[Entry], vocabulary: Vocabulary, prefix: str, word: str | None
) -> list[Entry]:
    """Return the entries that start with `prefix`, or only the entry of `word` if it is given."""
    fold = vocabulary.tokenizer.casing.fold
    if word is not None:
        variants = [entry for entry in entries if fold(entry.word) == fold(word)]
        entries = [entry for entry in variants if entry.word == word] or variants[:1]
        if not entries:
            raise ValueError(f"word={word!r} is unknown, blocked or not a word. Pass another one.")
    entries = [entry for entry in entries if fold(entry.word).startswith(fold(prefix))]
    if not entries:
        subject = "No suggestion starts" if word is None else f"word={word!r} does not start"
        raise ValueError(
            f"{subject} with the last word of text. If that word is complete, add a space."
        )
    return entries


def _compute_gradients(
    model: keras.Model,
    compute_scores: Callable[[Any], Any],
    features: NDArray[np.float32],
    smooth_samples: int,
) -> NDArray[np.float32]:
    """Return the gradient of `compute_scores(model(features))`, with the shape of `features`."""
    from tf_keras_vis.saliency import Saliency

    # SmoothGrad samples its noise from NumPy's global generator.
    random_state = np.random.get_state()
    np.random.seed(0)
    try:
        gradients = Saliency(model)(
            compute_scores,
            features,
            smooth_samples,
            keepdims=True,
            gradient_modifier=None,
            normalize_map=False,
        )
    finally:
        np.random.set_state(random_state)
    return np.asarray(gradients)
