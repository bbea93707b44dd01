"""Formats a model's card as the README.md of a Hugging Face Hub repository."""

import json
from collections.abc import Mapping
from typing import Any

import regex

from keras_nplm.models.bundle import ModelBundle
from keras_nplm.presets import get_primary_language, load_cards, read_default_blocklist
from keras_nplm.publishing.card_editing import list_credits

# The Hub refuses a `license` that is not on its list. These are common ones; the rest is `other`.
_HUB_LICENCE_IDS = (
    *("agpl-3.0", "apache-2.0", "bsd-2-clause", "bsd-3-clause", "cc-by-2.0"),
    *("cc-by-3.0", "cc-by-4.0", "cc-by-nc-4.0", "cc-by-nc-nd-4.0", "cc-by-nc-sa-4.0"),
    *("cc-by-nd-4.0", "cc-by-sa-3.0", "cc-by-sa-4.0", "cc0-1.0", "cdla-permissive-2.0"),
    *("cdla-sharing-1.0", "gpl-2.0", "gpl-3.0", "isc", "lgpl-2.1"),
    *("lgpl-3.0", "mit", "mpl-2.0", "odbl", "odc-by"),
    *("unlicense"),
)
_BLOCKLIST_CREDIT_PREFIX = "Blocked words from"
# The label and the format of each figure.
_FIGURE_ROWS = {
    "keystroke_savings": ("Keystrokes saved with three suggestions", "{:.1f}%"),
    "top1": ("Next word is the first suggestion", "{:.1f}%"),
    "top3": ("Next word is among three suggestions", "{:.1f}%"),
    "valid_characters": ("Characters of the text on which those were measured", "{:,}"),
    "validation_perplexity": ("Validation perplexity in training", "{:.1f}"),
    "training_tokens": ("Training tokens", "{:,}"),
    "bytes": ("Bytes of `model.tflite`", "{:,}"),
    "vocabulary_size": ("Tokens in the network of `model.keras`", "{:,}"),
    "lexicon_size": ("Words in its lexicon", "{:,}"),
    "words_dropped": ("Words left out of `model.tflite` to meet its size limit", "{:,}"),
    "blocked_entries": ("Blocked words and phrases", "{:,}"),
}
_WHITE_SPACE_AND_CONTROLS = regex.compile(r"[\s\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]+")
# Inline syntax, with that of formulas, emoji codes and automatic links; then list markers.
_MARKDOWN_SYNTAX = regex.compile(r"(?i)[\\`*_\[\]<>|~&$#@]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]")
_USAGE = """\
```python
from keras_nplm import Keyboard, LanguageModel

keyboard = Keyboard({location!r})  # Reads model.tflite, without Keras.
print(keyboard.suggest(""))
model = LanguageModel.from_preset({location!r})  # Reads model.keras, to fine-tune or export.
```"""


def format_hub_card(bundle: ModelBundle, figures: Mapping[str, Any], handle: str | None) -> str:
    """Return YAML metadata and Markdown, in which the strings of `bundle.card` are plain text.

    Args:
        bundle: The model.
        figures: The export's result, and any typing measurements.
        handle: The model's `hf://` handle, or `None` if it is published to a directory.
    """
    card, vocabulary = bundle.card, bundle.vocabulary
    language, licence = vocabulary.tokenizer.language.replace("_", "-"), get_licence(card)
    metadata: dict[str, Any] = {"library_name": "keras-nplm"}
    if (primary_language := get_primary_language(language)) != "und":
        metadata["language"] = [primary_language]
        if language != primary_language:
            metadata["language_bcp47"] = [language]
    if licence:
        metadata["license"] = _find_licence_id(licence)
    metadata["tags"] = ["keras", "tflite", "keyboard", "next-word-prediction", "autocorrection"]

    values = {
        **{key: card.get(key) for key in ("validation_perplexity", "training_tokens")},
        "vocabulary_size": len(vocabulary),
        "lexicon_size": len(vocabulary.lexicon),
        "blocked_entries": len(vocabulary.blocked),
        **figures,
    }
    rows = [
        f"| {label} | {template.format(values[key])} |"
        for key, (label, template) in _FIGURE_ROWS.items()
        if isinstance(values.get(key), int | float)
    ]
    biases = card.get("biases")
    sections = {
        "Usage": _USAGE.format(location=handle or "path/to/this/directory"),
        "Figures": "\n".join(["| Figure | Value |", "| --- | --- |", *rows]),
        "Known biases": _format_list(biases) if isinstance(biases, list) else "",
        "Licence": escape_markdown(licence) or "Not stated.",
        "Credit": _format_list([*list_credits(card), *_list_blocklist_credits(bundle)]),
    }
    blocks = [
        # JSON is a subset of YAML, and its quotes keep the language `no` from becoming a boolean.
        "\n".join(["---", *(f"{k}: {json.dumps(v)}" for k, v in metadata.items()), "---"]),
        "# Keyboard language model" + ("" if language == "und" else f" ({language})"),
        escape_markdown(str(card.get("description") or "")),
        "A keras_nplm model that predicts, completes and corrects words on the device.",
        *(f"## {heading}\n\n{body}" for heading, body in sections.items() if body),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def get_licence(card: Mapping[str, Any]) -> str:
    """Return the licence of `card`, in either spelling of the key, or an empty string."""
    return str(card.get("license") or card.get("licence") or "")


def escape_markdown(text: str) -> str:
    r"""Return one line of Markdown that renders as `text`, with its white space collapsed.

    >>> print(escape_markdown("1. <b>Tea</b>\n# time"))
    1\. \<b\>Tea\</b\> \# time
    """
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", _WHITE_SPACE_AND_CONTROLS.sub(" ", text).strip())


def _find_licence_id(licence: str) -> str:
    if any(licence == card["licence"] for card in load_cards().values()):
        licence = licence.partition(". ")[0]  # The other sentence restates that licence.
    licence_id = "-".join(licence.lower().split())
    return licence_id if licence_id in _HUB_LICENCE_IDS else "other"


def _list_blocklist_credits(bundle: ModelBundle) -> list[str]:
    """Return the credit that the licence of the default blocklist requires, if that is in use."""
    language = get_primary_language(bundle.vocabulary.tokenizer.language)
    if read_default_blocklist(language).isdisjoint(bundle.vocabulary.blocked):
        return []
    lines = list_credits(load_cards()[language])
    return [line for line in lines if line.startswith(_BLOCKLIST_CREDIT_PREFIX)]


def _format_list(items: list[Any]) -> str:
    return "\n".join(f"- {escape_markdown(item)}" for item in dict.fromkeys(map(str, items)))
