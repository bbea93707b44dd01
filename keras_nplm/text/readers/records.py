"""The record that the chat and table readers yield, and the matching of names."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

# The first of these that a table has is the column that `sender` is compared with.
SENDER_COLUMN_NAMES = ("sender", "sender_name", "from", "author", "speaker", "user", "role")
# A first row may be data and not a header, so an error quotes only cells that are among these.
COMMON_COLUMN_NAMES = frozenset(
    (
        *SENDER_COLUMN_NAMES,
        *("text", "body", "message", "content", "contents", "sentence", "utterance", "comment"),
        *("review", "title", "subject", "description", "summary", "tweet", "full_text", "sms"),
        *("question", "answer", "prompt", "response", "completion", "instruction", "input"),
        *("output", "source", "target", "id", "index", "date", "time", "timestamp", "type"),
        *("label", "name", "language", "url"),
    )
)
# Bounds the work for a long cell that is compared with a name.
_MAX_NAME_LENGTH = 256


class Message(NamedTuple):
    """One chat message or table cell. `sender` is `None` if the file has no senders."""

    sender: str | None
    text: str


def normalize_name(name: str) -> str:
    """Return the key by which column and sender names are compared.

    It ignores case, Unicode form, invisible characters, extra white space, and the `~` that
    WhatsApp puts before the name of a sender who is not a contact.
    """
    if not name.isascii():
        characters = unicodedata.normalize("NFKC", name[:_MAX_NAME_LENGTH])
        name = "".join(c for c in characters if unicodedata.category(c) != "Cf")
    return " ".join(name[:_MAX_NAME_LENGTH].casefold().split()).removeprefix("~ ")


def find_sender_column(names: Sequence[str]) -> int | None:
    """Return the index of the sender's column among the normalized `names`, if there is one."""
    return next((names.index(name) for name in SENDER_COLUMN_NAMES if name in names), None)


def build_column_error(file_name: str, names: Sequence[str], column: str | None) -> ValueError:
    """Return the error for normalized `names` that do not include `column` exactly once."""
    if not names:
        return ValueError(f"There is no text in {file_name}.")
    if column is None:
        problem = "is a table"
    else:
        problem = f"has {names.count(normalize_name(column)) or 'no'} columns named {column!r}"
    examples = ", ".join(repr(name) for name in dict.fromkeys(names) if name in COMMON_COLUMN_NAMES)
    hint = f"Its columns include {examples}." if examples else "A table needs a header row."
    return ValueError(f"{file_name} {problem}. Pass the text column's name as --column. {hint}")
