import json

import pytest

FORMATTED = ["it is ", {"type": "bold", "text": "very"}, " late", {"type": "pre", "text": "x = 1"}]
CHAT = {
    "name": "Ben",
    "type": "personal_chat",
    "messages": [
        {"type": "service", "actor": "Ana", "action": "phone_call", "text": ""},
        {"type": "message", "from": "Ana", "text": "see you\nthere"},
        {"type": "message", "from": "Ben", "photo": "photos/1.jpg", "text": ""},
        {"type": "message", "from": "Ben", "text": FORMATTED},
        {"type": "message", "from": "Ben", "forwarded_from": "News", "text": "forwarded"},
        {"type": "message", "from": None, "text": "deleted account"},
    ],
}
LINES = ["see you", "there", "it is very late", "forwarded", "deleted account"]


def test_one_chat_gives_its_messages(read_file):
    assert read_file("result.json", json.dumps(CHAT, indent=1)) == LINES


def test_an_account_gives_the_messages_of_every_chat(read_file):
    account = {"about": "Your data", "chats": {"list": [CHAT]}, "left_chats": {"list": [CHAT]}}
    assert read_file("result.json", json.dumps(account)) == LINES * 2


def test_sender_excludes_what_the_sender_forwarded(read_file):
    assert read_file("result.json", json.dumps(CHAT), sender="Ben") == ["it is very late"]


@pytest.mark.parametrize(
    "content", ["[1]", "3", '"chats"', '{"text": "a"}', '{"messages": [{"content": "a"}]}']
)
def test_other_json_is_rejected(content, read_file):
    with pytest.raises(ValueError, match="not a Telegram export"):
        read_file("a.json", content)


def test_a_truncated_export_is_reported_with_its_line(read_file):
    with pytest.raises(ValueError, match="line 3: invalid JSON"):
        read_file("result.json", '{\n"name": "Ben",\n"messages": [')
