import json

import pytest

CONVERSATION = json.dumps(
    {
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "image_url"}]},
            {"role": "assistant", "tool_calls": []},
            {"role": "tool", "content": "{}"},
            {"role": "assistant", "content": "Hello.\nWhat now?"},
        ]
    }
)


def test_only_the_field_is_read_and_nulls_are_skipped(read_file):
    content = (
        '{"id": 1, "text": "She said \\"hi\\"."}\n\n{"text": null}\n{}\n{"text": NaN}\nnull\n'
        '\ufeff{"Text": "Caf\\u00e9\u2028olé"}'
    )
    assert read_file("a.jsonl", content, column="text") == ['She said "hi".', "Café", "olé"]


@pytest.mark.parametrize("column", [None, "messages", "content"])
def test_a_conversation_gives_its_messages(column, read_file):
    assert read_file("a.jsonl", CONVERSATION, column=column) == ["Hi", "Hello.", "What now?"]


def test_sender_selects_a_role_or_a_field(read_file):
    assert read_file("a.jsonl", CONVERSATION, sender="user") == ["Hi"]
    content = '{"author": "Ana", "text": "one"}\n{"author": "Ben", "text": "two"}'
    assert read_file("a.ndjson", content, column="text", sender="Ben") == ["two"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": 12345}', "'text' is a number"),
        ('{"text": true}', "'text' is a boolean"),
        ('{"text": ["hunter"]}', "'text' is an array"),
        ('"hunter"', "the line is a string"),
        ('{"text": "hunter', r"invalid JSON \(Unterminated string"),
        ('{"text": "hunter\\ud800"}', "unpaired surrogate"),
        ('{"text": "hunter\\u0000"}', "NUL"),
        ('{"messages": ["hunter"]}', "'role' and 'content'"),
        pytest.param("[" * 500_000, "invalid JSON", id="deep nesting"),
    ],
)
def test_an_invalid_record_is_reported_with_line_and_cause(line, cause, read_file):
    with pytest.raises(ValueError, match=rf"a\.jsonl, line 2: .*{cause}") as error:
        read_file("a.jsonl", '{"text": "hi"}\n' + line, column="text")
    assert "hunter" not in str(error.value)


@pytest.mark.parametrize(
    ("column", "message"), [(None, "--column.* 'body'"), ("text", "has no columns named 'text'")]
)
def test_the_field_must_be_named(column, message, read_file):
    with pytest.raises(ValueError, match=message):
        read_file("a.jsonl", '{"body": "hi"}\n', column=column)
