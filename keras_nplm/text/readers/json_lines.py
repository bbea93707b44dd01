"""Reads JSON Lines: one field of each record, or its `messages` list of `role` and `content`."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from keras_nplm.text.readers.iterables import is_null
from keras_nplm.text.readers.records import (
    Message,
    build_column_error,
    find_sender_column,
    normalize_name,
)
from keras_nplm.text.readers.streams import validate_characters

SUFFIXES = (".jsonl", ".ndjson")
# Their messages are instructions or program output, like the system notices of a chat.
_NON_CONVERSATIONAL_ROLES = ("system", "developer", "tool", "function")
_JSON_TYPE_NAMES = {dict: "an object", list: "an array", bool: "a boolean", str: "a string"}


def read_json_lines(lines: Iterable[str], file_name: str, column: str | None) -> Iterator[Message]:
    """Yield the field `column` of each record, or else the record's `messages`."""
    column_name = None if column is None else normalize_name(column)
    other_names: dict[str, None] = {}
    has_text = False
    for line_number, line in enumerate(lines, 1):
        location = f"{file_name}, line {line_number}"
        record = parse_json(line, file_name, line_number) if line.strip() else None
        if record is None:
            continue
        if not isinstance(record, dict):
            raise ValueError(
                f"{location}: the line is {_describe_type(record)}. Write one object per line."
            )
        names, values = list(map(normalize_name, record)), list(record.values())
        has_column = column_name is not None and column_name in names
        if isinstance(record.get("messages"), list) and (
            not has_column or column_name == "messages"
        ):
            has_text = True
            yield from _read_messages(record["messages"], location)
        elif column_name is not None and has_column:
            if names.count(column_name) > 1:
                raise build_column_error(location, names, column)
            has_text = True
            sender_index = find_sender_column(names)
            sender = None if sender_index is None else str(values[sender_index])
            text = validate_text(values[names.index(column_name)], location, column_name)
            yield Message(sender, text)
        elif column is None and names and "messages" not in names:
            raise build_column_error(location if has_text else file_name, names, column)
        elif not has_text:
            other_names |= dict.fromkeys(names)
    if not has_text:
        raise build_column_error(file_name, list(other_names), column)


def parse_json(text: str, file_name: str, first_line_number: int = 1) -> Any:
    """Return the value of `text`, or raise a `ValueError` with the line and the cause."""
    line_number = first_line_number
    try:
        return json.loads(text.removeprefix("\ufeff"), strict=False)
    except json.JSONDecodeError as error:
        line_number += error.lineno - 1
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    except (RecursionError, ValueError):
        cause = "the nesting is too deep, or a number is too long"
    raise ValueError(
        f"{file_name}, line {line_number}: invalid JSON ({cause}). "
        "A .json file must be one value, and a .jsonl file one object per line."
    )


def validate_text(value: object, location: str, field_name: str) -> str:
    """Return a string field's value, or `""` for `null` and `NaN`. Other types are an error."""
    if isinstance(value, str):
        return validate_characters(value, location)
    if is_null(value):
        return ""
    raise ValueError(
        f"{location}: the field {field_name!r} is {_describe_type(value)}. "
        "It must be a string or null."
    )


def _read_messages(messages: list[Any], location: str) -> Iterator[Message]:
    for message in messages:
        role = message.get("role") if isinstance(message, dict) else None
        if not isinstance(role, str) or not message.keys() & {"content", "tool_calls"}:
            raise ValueError(
                f"{location}: each element of 'messages' must be an object with 'role' and "
                "'content'. For another field, pass its name as --column."
            )
        if role.lower() in _NON_CONVERSATIONAL_ROLES:
            continue
        content = message.get("content")
        for part in content if isinstance(content, list) else [content]:
            # In a list, a part is an object, which has no "text" if it is an image.
            is_typed_part = isinstance(part, dict) and ("type" in part or "text" in part)
            text = part.get("text") if is_typed_part else part
            yield Message(role, validate_text(text, location, "content"))


def _describe_type(value: object) -> str:
    return _JSON_TYPE_NAMES.get(type(value), "a number")
