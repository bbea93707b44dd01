"""Sets the licence, credit and description of a model's card."""

from collections.abc import Iterable, Mapping
from typing import Any

import regex

from keras_nplm.utils.validation import validate_string

# Every export stores the card. The presets' longest field has about 200 characters.
MAX_FIELD_LENGTH = 10_000


def edit_card(
    card: Mapping[str, Any],
    licence: str | None,
    credit: str | Iterable[str],
    description: str | None,
) -> dict[str, Any]:
    """Return a copy of `card` with `licence` and `description` replaced, and `credit` appended.

    An empty `licence` or `description` removes that field.
    """
    card = dict(card)
    if licence is not None:
        card.pop("license", None)
    for name, text in {"licence": licence, "description": description}.items():
        if text is not None:
            card[name] = _validate_field(name, text)
            if not card[name]:
                del card[name]
    lines = [credit] if isinstance(credit, str) else credit
    if new_credits := list(filter(None, (_validate_field("credit", line) for line in lines))):
        card["credit"] = list(dict.fromkeys([*list_credits(card), *new_credits]))
    return card


def list_credits(card: Mapping[str, Any]) -> list[str]:
    """Return the lines of the `credit` of `card`, which may be a list, one value or missing."""
    credit = card.get("credit") or []
    return list(map(str, credit if isinstance(credit, list | tuple) else [credit]))


def _validate_field(name: str, text: str) -> str:
    """Return `text` without white space at its ends, if a card can store it."""
    validate_string(name, text)
    if len(text) > MAX_FIELD_LENGTH:
        raise ValueError(
            f"{name} has {len(text):,} characters, but the limit is {MAX_FIELD_LENGTH:,}. "
            "Shorten it."
        )
    if regex.search(r"\p{Cs}", text):
        raise ValueError(f"{name} is not valid Unicode. Pass it as UTF-8.")
    return text.strip()
