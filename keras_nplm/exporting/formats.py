"""`export`: validates a model, and writes it in one of the formats."""

import dataclasses
import functools
import math
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import keras

from keras_nplm.exporting.budget import fit_to_size
from keras_nplm.exporting.external_vocabulary import adapt_vocabulary
from keras_nplm.exporting.preparation import prepare_for_tracing
from keras_nplm.exporting.validation_text import read_validation_lines
from keras_nplm.exporting.word_lists import write_aosp, write_keyman
from keras_nplm.models.archive import MIXTURE_ASSET
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.pruning import prune_bundle
from keras_nplm.models.serialization import read_settings
from keras_nplm.models.word_editing import EMPTY_BLOCKLIST_WARNING, edit_words
from keras_nplm.runtime.layouts import Layout, load_layout
from keras_nplm.text.readers import Paths, TextSource, open_text
from keras_nplm.text.readers.emoji_keywords import EmojiSource
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.utils.atomic_write import validate_output_path, write_atomically
from keras_nplm.utils.paths import PathLike

type WordList = PathLike | Iterable[str]

FORMATS = {".tflite": "tflite", "": "savedmodel", ".combined": "aosp", ".tsv": "keyman"}
_WORD_LIST_WRITERS = {"aosp": write_aosp, "keyman": write_keyman}


def export(
    network: keras.Model,
    path: PathLike,
    vocabulary: Vocabulary | keras.layers.TextVectorization | Iterable[str],
    format: str | None = None,
    *,
    float32: bool = False,
    int4: bool = False,
    vocabulary_size: int | None = None,
    max_size: float | None = None,
    valid: Paths | TextSource | None = None,
    lexicon: WordList | Mapping[str, float] | None = None,
    block: WordList | None = None,
    allow: WordList | None = None,
    emoji: EmojiSource | None = None,
    language: str | None = None,
    layout: Layout | PathLike | None = None,
    first_signature: str | None = None,
    across_lines: bool | None = None,
    card: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Write a file that turns the text before the cursor into finished suggestions.

    Args:
        network: From `build_model`, or any model that maps `(batch, context_size)` ids to a final
            `SampledOrFullSoftmax` and converts to TFLite's built-in operators. Of a sequence
            model, the last step is used.
        path: The output file or directory.
        vocabulary: What the network was trained with: a `Vocabulary`, a `TextVectorization`
            layer, or the words in the order of their ids, starting with the padding token and the
            unknown token. The layer's `standardize` must be the default or `None`. Under the
            default, the file reads a typed word with an apostrophe or a digit as unknown.
        format: `"tflite"`, `"savedmodel"`, or the word lists `"aosp"` and `"keyman"`. By default,
            the extension of `path` selects it: `.tflite`, none, `.combined` or `.tsv`.
        float32: Keep a `.tflite`'s matrices in float32, at about three times the size, and score
            every word however many there are.
        int4: Store in 4 bits the matrices that were trained on 15 values, as `en_tiny`'s were.
            The `.tflite` then needs TensorFlow Lite 2.18 instead of 2.14.
        vocabulary_size: Keep only this many words in the network, for a smaller and faster file.
            The others move to the lexicon, and still complete a prefix.
        max_size: The maximum size of a `.tflite`, in units of 10^6 bytes. The rarest words are
            removed until it fits. By default, a fine-tuned preset keeps the preset's limit, unless
            `float32` or `lexicon` is set. `math.inf` removes that limit.
        valid: Text files on which the cost of `max_size` is estimated, from their first 500,000
            characters. By default, the text is sampled from the model, which can overstate it.
        lexicon: More words to complete: a file, words, or a mapping from words to frequencies.
        block: More words never to suggest: a file, or words. In the language of a preset, that
            preset's offensive words are blocked by default.
        allow: Blocked words to suggest again: a file, or words.
        emoji: More keywords for emoji suggestions: a file, lines such as `pizza 🍕`, or a mapping
            from keywords to emoji.
        language: A BCP 47 tag that replaces the vocabulary's. The `"aosp"` format needs one.
        layout: The keys that autocorrection assumes if an app passes none: `"qwerty"`, `"qwertz"`,
            `"azerty"`, `"jcuken"`, a mapping from letters to key centers, or a JSON file of one.
            By default, the usual layout of the language.
        first_signature: The signature of a `.tflite` that becomes subgraph 0, in place of
            `"suggest"`. React Native and Flutter can call only that one.
        across_lines: Whether a context extends into earlier lines. By default, what the network
            was trained with by `train`, and otherwise `False`.
        card: JSON metadata about the model, which the file stores.

    Returns:
        `bytes`, the size of the output. Where they apply, also `dropped_mixture`;
        `related_words`, which resemble those of `block` but are still suggested; and the cost of
        `max_size`: `words_moved_to_lexicon`, `words_dropped` and `keystroke_savings_lost`, in
        percentage points.

    Example:
        >>> from keras_nplm import build_model
        >>> words = ["", "[UNK]", "tea", "coffee"]
        >>> path = getfixture("tmp_path") / "words.tsv"
        >>> export(build_model(len(words)), path, words)
        {'bytes': 26}
    """
    if across_lines is None:
        across_lines = read_settings(network).get("across_lines", False)
    has_mixture = MIXTURE_ASSET in getattr(network, "assets", {})
    if not isinstance(vocabulary, Vocabulary):
        network, vocabulary = adapt_vocabulary(network, vocabulary)
    result = export_bundle(
        ModelBundle(network, vocabulary, across_lines, card=dict(card or {})),
        path,
        format,
        float32=float32,
        int4=int4,
        vocabulary_size=vocabulary_size,
        max_size=max_size,
        valid=valid,
        lexicon=lexicon,
        block=block,
        allow=allow,
        emoji=emoji,
        language=language,
        layout=layout,
        first_signature=first_signature,
    )
    return result | ({"dropped_mixture": True} if has_mixture else {})


def export_bundle(
    bundle: ModelBundle,
    path: PathLike,
    format: str | None = None,
    *,
    float32: bool = False,
    int4: bool = False,
    vocabulary_size: int | None = None,
    max_size: float | None = None,
    valid: Paths | TextSource | None = None,
    lexicon: WordList | Mapping[str, float] | None = None,
    block: WordList | None = None,
    allow: WordList | None = None,
    emoji: EmojiSource | None = None,
    language: str | None = None,
    layout: Layout | PathLike | None = None,
    first_signature: str | None = None,
    report_warning: Callable[[str], object] | None = None,
) -> dict[str, Any]:
    """Write `bundle` as `export` does. Call `report_warning` if the output blocks nothing."""
    format = _select_format(path, format)
    _validate_tflite_options(format, float32, int4, max_size, valid, first_signature)
    sources = (lexicon, block, allow, emoji, layout, *(open_text(valid).paths if valid else ()))
    validate_output_path(path, [Path(s) for s in sources if isinstance(s, str | os.PathLike)])
    if layout is not None and format in _WORD_LIST_WRITERS:
        raise ValueError(f"layout does not apply to a word list, but format is {format!r}.")
    key_centers = None if layout is None else load_layout(layout)
    lines = None if valid is None else read_validation_lines(valid)

    result: dict[str, Any] = {"dropped_mixture": True} if bundle.mixture else {}
    bundle, related_words = edit_words(
        dataclasses.replace(bundle, mixture=None),
        language=language,
        lexicon=lexicon,
        block=block,
        allow=allow,
        emoji=emoji,
    )
    if related_words:
        result["related_words"] = related_words
    if report_warning and not bundle.vocabulary.blocked:
        report_warning(EMPTY_BLOCKLIST_WARNING)
    if vocabulary_size is not None:
        bundle = prune_bundle(bundle, vocabulary_size)
    if format not in _WORD_LIST_WRITERS:
        bundle = prepare_for_tracing(bundle)

    # The writers that need TensorFlow are imported here, since training does not need it.
    with write_atomically(path) as temporary_path:
        if format == "tflite":
            from keras_nplm.exporting.tflite import convert_to_tflite

            convert = functools.partial(
                convert_to_tflite,
                float32=float32,
                int4=int4,
                layout=key_centers,
                first_signature="suggest" if first_signature is None else first_signature,
            )
            default_max_bytes = math.inf if float32 or lexicon is not None else None
            max_bytes = default_max_bytes if max_size is None else 1e6 * max_size
            bytes_per_weight = 4 if float32 else 0.5 if int4 else 1
            model_bytes, pruning_metrics = fit_to_size(
                bundle, max_bytes, bytes_per_weight, convert, lines
            )
            temporary_path.write_bytes(model_bytes)
            result |= pruning_metrics
        elif format == "savedmodel":
            from keras_nplm.exporting.saved_model import write_saved_model

            write_saved_model(bundle, temporary_path, key_centers)
        else:
            _WORD_LIST_WRITERS[format](bundle, temporary_path)
        files = filter(Path.is_file, [temporary_path, *temporary_path.rglob("*")])
        return {"bytes": sum(file.stat().st_size for file in files), **result}


def _select_format(path: PathLike, format: str | None) -> str:
    choices = ", ".join(FORMATS.values())
    if format is None and (format := FORMATS.get(Path(path).suffix.lower())) is None:
        raise ValueError(f"End {path} in .tflite, or name a format with --format: {choices}.")
    if format not in FORMATS.values():
        raise ValueError(f"format must be one of {choices}, but is {format!r}.")
    return format


def _validate_tflite_options(
    format: str,
    float32: bool,
    int4: bool,
    max_size: float | None,
    valid: object,
    first_signature: str | None,
) -> None:
    if max_size is not None and not max_size > 0:
        raise ValueError(f"max_size must be a positive number of megabytes, but is {max_size!r}.")
    options = {
        "int4": int4 or None,
        "max_size": max_size,
        "valid": valid,
        "first_signature": first_signature,
    }
    for name, value in options.items():
        if format != "tflite" and value is not None:
            raise ValueError(f"{name} applies only to a .tflite file, but format is {format!r}.")
    if float32 and int4:
        raise ValueError("float32 and int4 are both set. Choose one.")
