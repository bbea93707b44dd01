"""Reads the `result.json` that Telegram Desktop exports, of one chat or of a whole account."""

from collections.abc import Iterator
from typing import Any

from keras_nplm.text.readers.json_lines import parse_json, validate_text
from keras_nplm.text.readers.records import Message

# The document is parsed whole, which takes several times its size in memory.
MAX_TELEGRAM_BYTES = 2**30
_CODE_ENTITY_TYPES = ("code", "pre", "bot_command")


def read_telegram(document: str, file_name: str) -> Iterator[Message]:
    """Yield the text messages. A forwarded message has its original author as the sender."""
    export = parse_json(document, file_name)
    try:
        messages = (message for chat in _list_chats(export) for message in chat["messages"])
        for message_number, message in enumerate(messages, 1):
            if message["type"] == "service":
                continue
            location = f"{file_name}, message {message_number}"
            parts = message["text"] if isinstance(message["text"], list) else [message["text"]]
            text = "".join(validate_text(_get_text(part), location, "text") for part in parts)
            yield Message(str(message.get("forwarded_from", message.get("from")) or ""), text)
    except (KeyError, TypeError):
        raise ValueError(
            f"{file_name} is a .json file, but not a Telegram export. Save its records as JSON "
            "Lines (.jsonl), or its text as .txt."
        ) from None


def _list_chats(export: Any) -> list[Any]:
    if "chats" not in export:
        return [export]
    sections = [export[name] for name in ("chats", "left_chats") if name in export]
    return [chat for section in sections for chat in section["list"]]


def _get_text(part: Any) -> Any:
    """Formatted text is a list of strings and of entities, which have a `type` and a `text`."""
    if not isinstance(part, dict):
        return part
    return "" if part["type"] in _CODE_ENTITY_TYPES else part["text"]
