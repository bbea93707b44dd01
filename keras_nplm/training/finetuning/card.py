"""Records fine-tunings in a model's card, without any of their text or file names."""

from collections.abc import Mapping
from typing import Any

import keras

# The size limit of each preset's `.tflite`, by its card's `recipe`. A fine-tuned copy inherits it.
PRESET_MAX_MEGABYTES = {
    **{"preset en": 5, "preset de": 4, "preset fr": 4, "preset en_tiny": 1.5},
    **{f"preset {name}": 3 for name in ("es", "pt", "it", "nl", "ru")},
}
_REPORT_KEYS = (
    *("public_corpus", "withheld_words", "withheld_tokens"),
    *("held_out_tokens", "perplexity_before", "perplexity_after"),
)


def record_fine_tuning(
    card: Mapping[str, Any], settings: Mapping[str, Any], report: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the card of a fine-tuned model.

    Args:
        card: The parent's card.
        settings: The run's settings, with its number of `tokens`.
        report: The run's report.

    Returns:
        `card` with one more element in `fine_tunings`. The keys that start with `fine_tuning_`
        cover all runs together. `max_megabytes` is the default `max_size` of an export.
    """
    savings = dict(report["keystroke_savings"])
    if "valid" in savings:
        savings["valid"] = list(savings["valid"].values())
    run = {
        **settings,
        **{key: report[key] for key in _REPORT_KEYS},
        "added_word_count": len(report["added_words"]),
        "keystroke_savings": savings,
    }
    run = keras.tree.map_structure(lambda x: round(x, 4) if isinstance(x, float) else x, run)
    card = {name: value for name, value in card.items() if "validation_perplexity" not in name}
    if max_megabytes := PRESET_MAX_MEGABYTES.get(str(card.get("recipe"))):
        card.setdefault("max_megabytes", max_megabytes)
    # Release 0.3.0 withheld nothing, and recorded only `fine_tuning_tokens`.
    was_public = card.get("fine_tuning_public_corpus", "fine_tuning_tokens" in card)
    card["fine_tuning_public_corpus"] = run["public_corpus"] or was_public
    for name in ("tokens", "withheld_words", "withheld_tokens"):
        card[f"fine_tuning_{name}"] = card.get(f"fine_tuning_{name}", 0) + run[name]
    return card | {"fine_tunings": [*card.get("fine_tunings", []), run]}
