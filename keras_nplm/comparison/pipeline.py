"""`compare`: from two models and a text to their figures side by side."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from tqdm import tqdm

from keras_nplm.comparison.bootstrap import compute_paired_interval
from keras_nplm.comparison.measurement import METRICS, Metric, Typist
from keras_nplm.comparison.plot import plot_comparison
from keras_nplm.evaluation.words import WORD_PATTERN, normalize_text
from keras_nplm.explain.plots import validate_plot_path
from keras_nplm.presets import resolve_model_path
from keras_nplm.runtime.keyboard import Keyboard
from keras_nplm.runtime.layouts import Layout, load_layout, select_default_layout
from keras_nplm.text.readers import Paths, open_text
from keras_nplm.utils.cleanup import create_temporary_directory
from keras_nplm.utils.hub import is_hub_handle
from keras_nplm.utils.paths import PathLike
from keras_nplm.utils.validation import validate_integer

_LISTED_WORD_COUNT = 10
_LOG_FILE_UPDATE_SECONDS = 10


class _HasBundle(Protocol):
    """A `LanguageModel`, which this module cannot import without Keras."""

    @property
    def bundle(self) -> Any: ...


type Model = PathLike | Keyboard | _HasBundle


def compare(
    first: Model,
    second: Model,
    source: Paths | None = None,
    *,
    lines: Iterable[str] | None = None,
    layout: Layout | PathLike | None = None,
    plot: PathLike | None = None,
    encoding: str = "utf-8",
    column: str | None = None,
    sender: str | None = None,
    seed: int = 0,
    verbose: bool = True,
) -> dict[str, Any]:
    """Type one text on two models, and return which is better and by how much.

    The figures count the text's own words, so the models' vocabularies may differ.

    Args:
        first: The baseline: a preset's name, a `.tflite` or `.keras` file, an `hf://` handle, a
            `Keyboard` or a `LanguageModel`. A Keras model is measured as its default export.
        second: The model to judge, in any of those forms.
        source: Text files, directories, or `"-"`. Neither model should have trained on it.
        lines: The text as an iterable of strings, instead of `source`.
        layout: The keys that both models are touched on, as for `Keyboard`. By default, the usual
            layout of the language of `first`.
        plot: A `.png`, `.svg` or `.pdf` file for the differences and their intervals.
        encoding: The encoding of the files.
        column: The text's column or field, in CSV, TSV and JSON Lines files.
        sender: In a chat export, the person whose messages are kept.
        seed: Determines the touches and the bootstrap's resamples.
        verbose: Whether to write progress to standard error.

    Returns:
        `metrics` maps `keystroke_savings`, `top1`, `top3`, `word_error_rate`, `microseconds` and
        `bytes` to `first`, `second`, their `difference`, its 95% paired bootstrap `interval` over
        lines, and `better`: `"first"`, `"second"`, or `None` if the interval includes 0. Under 20
        lines there is no interval. `gained_words` and `lost_words` list the words on which
        `second` saves the most keystrokes more, and fewer. `lines` and `words` count the text.

    Example:
        >>> result = compare("de", "en", lines=["Thank you very much."] * 20, verbose=False)
        >>> result["metrics"]["keystroke_savings"]["better"]
        'second'
    """
    validate_integer("seed", seed, 0, 2**32 - 1)
    text = open_text(source, encoding, column, sender=sender, lines=lines)
    # Every argument is checked before a slow conversion.
    model_paths = [path for model in (first, second) for path in _list_model_files(model)]
    if plot is not None:
        validate_plot_path(plot, [*model_paths, *text.list_files()])
    key_centers = None if layout is None else load_layout(layout)
    lines = [normalize_text(line).strip() for line in text.read_lines()]
    word_counts = Counter(word.lower() for line in lines for word in WORD_PATTERN.findall(line))
    if not word_counts:
        raise ValueError(f"{text.name} has no words to type. Pass lines that contain letters.")

    keyboards = [_load_keyboard(model, verbose) for model in (first, second)]
    key_centers = key_centers or select_default_layout(keyboards[0].language, word_counts)
    typists = [Typist(keyboard, key_centers, seed) for keyboard in keyboards]
    seconds = 0.1 if sys.stderr.isatty() else _LOG_FILE_UPDATE_SECONDS
    progress = tqdm(lines, "Typing", unit=" lines", disable=not verbose, mininterval=seconds)
    # The models alternate line by line, so that a change in the machine's load affects both.
    counts = [[typist.type_line(line) for typist in typists] for line in progress]

    metrics = {
        name: row for name in METRICS if (row := _compare_metric(METRICS[name], counts, seed))
    }
    sizes = [keyboard.info()["bytes"] for keyboard in keyboards]
    metrics["bytes"] = _build_row(sizes, (sizes[1] - sizes[0],) * 2, is_higher_better=False)
    gains = typists[1].word_savings.copy()
    gains.subtract(typists[0].word_savings)
    result = {"metrics": metrics, "lines": len(lines), "words": word_counts.total()}
    for name, changes in (("gained_words", +gains), ("lost_words", -gains)):
        result[name] = [
            {"word": word, "count": word_counts[word], "keystrokes": gains[word]}
            for word, _ in changes.most_common(_LISTED_WORD_COUNT)
        ]
    if plot is not None:
        plot_comparison(result, plot)
    return result


def _list_model_files(model: Model) -> list[Path]:
    """Return the local file of `model`, which must exist, if it has one."""
    if isinstance(model, str | os.PathLike):
        return [] if is_hub_handle(model) else [resolve_model_path(model, ".tflite")]
    if not (isinstance(model, Keyboard) or hasattr(model, "bundle")):
        raise TypeError(
            "A model must be a preset's name, a path, a Keyboard or a LanguageModel, but has the "
            f"type {type(model).__name__}."
        )
    return []


def _load_keyboard(model: Model, verbose: bool) -> Keyboard:
    if isinstance(model, Keyboard):
        return model
    if isinstance(model, str | os.PathLike) and not (
        is_hub_handle(model) or Path(model).suffix == ".keras"
    ):
        return Keyboard(model)
    from keras_nplm.exporting.formats import export_bundle
    from keras_nplm.models.serialization import load_bundle
    from keras_nplm.training.progress import log_progress

    log_progress("Exporting a Keras model, to measure it as it would ship.", verbose)
    with create_temporary_directory() as directory:
        bundle = load_bundle(model) if isinstance(model, str | os.PathLike) else model.bundle
        export_bundle(bundle, path := directory / "model.tflite")
        return Keyboard(path)


def _compare_metric(
    metric: Metric, counts: Sequence[Sequence[Counter[str]]], seed: int
) -> dict[str, Any] | None:
    """Return the row of `metric`, if it counted anything. `counts` is by line and model."""
    numerators = metric.scale * np.array([[c[metric.numerator] for c in row] for row in counts])
    denominators = np.array([row[0][metric.denominator] for row in counts], np.float64)
    if not denominators.any():
        return None
    interval = compute_paired_interval(numerators[:, 1] - numerators[:, 0], denominators, seed)
    values = numerators.sum(axis=0) / denominators.sum()
    return _build_row(values.tolist(), interval, metric.is_higher_better)


def _build_row(
    values: Sequence[float], interval: tuple[float, float] | None, is_higher_better: bool
) -> dict[str, Any]:
    better = None
    if interval and (interval[0] > 0 or interval[1] < 0):
        better = "second" if (interval[0] > 0) == is_higher_better else "first"
    first, second = values
    return {
        "first": first,
        "second": second,
        "difference": second - first,
        "interval": interval and list(interval),
        "better": better,
    }
