import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nplm import Tokenizer


def join_tokens(text, **options):
    return " ".join(Tokenizer(**options).split(text)[:-1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't, she can’t.", "I can't , she can't ."),
        ("she said 'hello' to l'école", "she said ' hello ' to l'école"),
        ("well-known... really?!", "well - known ... really ? !"),
        ("cafe\u0301 café", "café café"),
        ("मुझे किताब चाहिए।", "मुझे किताब चाहिए ।"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("hi 👩‍💻👍🏽❤️you 🇫🇷", "hi 👩‍💻 👍🏽 ❤️ you 🇫🇷"),
        ("我有3个。すごい", "我 有 <number> 个 。 す ご い"),
        ("สวัสดี", "ส วั ส ดี"),
        ("a\tb\xa0c\u2003d\u3000e\u200bf", "a b c d e f"),
        ("\ufeffso\xadft \u200eware\x1b", "soft ware"),
        ("<unk> </s>", "< unk > < / s >"),
        ("Tr0ub4dor&horse, 555-0100 (in 1990).", "<number> , <number> ( in <number> ) ."),
        ("mail a.b@example.com. or @bob", "mail <email> . or <email>"),
        ("see https://localhost/a?b=c, example.org", "see <url> , <url>"),
        ("田中@example.com https://例子.com/秘密路径", "<email> <url>"),
        ("例子.com example.com/秘密 @田中 สมชาย@example.com", "<url> <url> <email> <email>"),
        ("邮箱：田中@example.com，我有3个。好", "邮 箱 ： <email> ， 我 有 <number> 个 。 好"),
        ("我有3.5个.你呢.", "我 有 <number> 个 . 你 呢 ."),
        ("我用Node.js写 iOS/安卓", "我 用 <url> 写 iOS / 安 卓"),
        ("**bold** pa$$word and/or", "* * bold * * <code> and / or"),
    ],
)
def test_split(text, expected):
    assert join_tokens(text) == expected


def test_word_characters_are_letters():
    text = "sḵwx̱wú7mesh col·legi"
    assert join_tokens(text) == "<number> col · legi"
    assert join_tokens(text, word_characters="7·-") == text


def test_dropped_counts_characters_and_holds_no_words():
    [block] = Tokenizer().stream(["wú7mesh wú7mesh Tr0ub4dor hunter2 a@b.c 555\n"])
    assert block.non_letter_counts == {"7": 2}


def test_long_runs_of_combining_marks_are_truncated():
    # Alternating combining classes are the worst case of normalization.
    word = "x" + "\u0301\u0323" * 80_000
    token, following, _ = Tokenizer().split(f"{word} ok")
    assert (len(token), len(Tokenizer().get_key(word)), following) == (65, 65, "ok")


def test_pretokenized_text_is_only_split():
    text = "The  <unk> Can’t a@b.c\t1990 cafe\u0301 a\xa0b"
    expected = ["The", "<unk>", "Can’t", "a@b.c", "1990", "cafe\u0301", "a\xa0b", "</s>"]
    assert Tokenizer(pretokenized=True).split(text) == expected


def test_sentence_starts_and_blank_lines_across_blocks():
    blocks = list(Tokenizer().stream(["\n \nHi. ", '"Go, ', "Tom\n", "\n", "\nYes\n"]))
    rows = [
        (block.spellings[index], starts_sentence)
        for block in blocks
        for index, starts_sentence in zip(block.indices, block.is_sentence_initial, strict=True)
    ]
    assert " ".join(word for word, _ in rows) == 'Hi . " Go , Tom </s> Yes </s>'
    assert [word for word, starts_sentence in rows if starts_sentence] == ["Hi", '"', "Go", "Yes"]


TEXTS = st.text(st.characters(max_codepoint=0x1FAFF, exclude_categories=["Cs", "Cn"]), max_size=20)


# A call costs more than its text, so each example has several lines.
@settings(max_examples=20)
@given(st.lists(TEXTS, min_size=10, max_size=10).map("\n".join))
def test_composed_and_decomposed_text_give_the_same_tokens(text):
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
    assert join_tokens(forms[0]) == join_tokens(forms[1])


@pytest.mark.parametrize("options", [{"language": "English!"}, {"word_characters": "a b"}])
def test_invalid_settings_are_rejected(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Tokenizer(**options)
