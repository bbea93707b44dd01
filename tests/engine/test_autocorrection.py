"""What a space commits and what is offered, with the presets."""

import functools

import pytest

from keras_nplm import Flag, Keyboard

load_keyboard = functools.cache(Keyboard)


def get_committed_word(keyboard, text):
    return next((s.word for s in keyboard.suggest(text) if s.flags & Flag.AUTOCORRECT), None)


@pytest.mark.parametrize(
    ("preset", "text", "expected"),
    [
        ("en", "you adn", "and"),
        ("en", "thanks fpr", "for"),
        ("de", "du udn", "und"),
        ("en", "I saw teh", "the"),
        ("en", "I will recieve", "receive"),
        ("en", "see you tommorow", "tomorrow"),
        ("en", "at the resturaunt", "restaurant"),
        ("en", "ok thankyou", "thank you"),
        ("en", "I wantbto", "want to"),
        ("de", "es garnicht", "gar nicht"),
        ("en_tiny", "thankyou", "Thank you"),
        ("en_tiny", "thanks alot", "a lot"),
        ("de", "vielendank", "Vielen Dank"),
        ("de", "so wie jedentag", "jeden Tag"),
        ("de", "ZUMBEISPIEL", "ZUM BEISPIEL"),
        ("fr", "le weekend", "week-end"),
        ("en", "I dont", "don't"),
        ("en", "and i", "I"),
        ("en", "I SAW TEH", "THE"),
        ("fr", "à lecole", "l'école"),
        ("de", "auf der Strasse", "Straße"),
    ],
)
def test_a_space_commits_the_intended_word(preset, text, expected):
    assert get_committed_word(load_keyboard(preset), text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("ask Priya", "ask Omar", "meet Zorvath", "ok thx", "I saw the", "I saw ", "oh shit"),
        *(
            "#mondya",
            "she said 'hello'",
            "the dogs’",
            "@jhon",
            "kidding :P",
            "B2B",
            "see /usr/teh",
            "love u",
            "Yeaaaa",
            "a french fry",
        ),
    ],
)
def test_a_space_leaves_intentional_input(text):
    assert get_committed_word(load_keyboard("en"), text) is None


@pytest.mark.parametrize("text", ["GROSS", "die STRASSE", "FUSSBALL"])
def test_a_space_leaves_double_s_in_uppercase(text):
    assert get_committed_word(load_keyboard("de"), text) is None


def test_an_unknown_compound_is_not_split():
    assert get_committed_word(load_keyboard("de"), "meine Katzenjacke") is None


@pytest.mark.parametrize(
    ("preset", "text", "expected"),
    [
        ("en", "see you tomir", "tomorrow"),
        ("en", "thank you very mich", "much"),
        ("en", "call me latr", "later"),
        ("de", "Danke fue", "für"),
        ("de", "Welche Groesse", "Größe"),
        ("de", "zu Fuss", "Fuß"),
        ("fr", "ma soeur", "sœur"),
        ("fr", "Il est a", "à"),
        ("fr", "Tu es ou", "où"),
        ("de", "Ich weiss", "weiß"),
    ],
)
def test_the_intended_word_is_offered(preset, text, expected):
    assert expected in [suggestion.word for suggestion in load_keyboard(preset).suggest(text)]


@pytest.mark.parametrize("text", ["it is becu", "that is defina", "please don"])
def test_misspellings_are_not_offered(text):
    words = {suggestion.word for suggestion in load_keyboard("en").suggest(text, 8)}
    assert words
    assert words.isdisjoint({"becuase", "definately", "dont"})


def test_a_blocked_word_gets_no_similar_words():
    assert load_keyboard("en").suggest("oh fuck", 8) == []


def test_a_learned_word_is_a_correction():
    keyboard = Keyboard("en")
    keyboard.learn("ask Zuriel\nask Zuriel")
    assert get_committed_word(keyboard, "ask Zureil") == "Zuriel"
    assert get_committed_word(keyboard, "ask Xuriel") == "Zuriel"


def test_a_typo_that_was_learned_once_is_still_corrected():
    keyboard = Keyboard("en")
    keyboard.learn("I saw teh")
    assert get_committed_word(keyboard, "I saw teh") == "the"


def test_an_unfinished_word_is_not_replaced_by_a_distant_one():
    assert get_committed_word(load_keyboard("en"), "my iph") is None


def test_confidence_is_high_only_for_an_unambiguous_word():
    keyboard = load_keyboard("en")
    assert keyboard.get_autocorrection("I saw teh").confidence > 0.5
    assert keyboard.suggest("Thank you very mu")[0].confidence > 0.95
    assert keyboard.suggest("I saw a b")[0].confidence < 0.5
