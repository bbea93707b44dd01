"""Learning on the device, through the exported file."""

import itertools
import random

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from keyboards import build_unigram_network, get_suggested_words
from personal_model import NETWORK_WORDS, decode_words, invoke_signature

from keras_nplm import Keyboard, Tokenizer, Vocabulary
from keras_nplm.engine.keyboard_engine import KeyboardEngine
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE, hash_words
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.runtime.contract import MEMORY_SIZE, Flag
from keras_nplm.runtime.interpreter import encode_text


def test_an_empty_memory_gives_exactly_the_results_of_suggest(model_bytes):
    for text in ["", "the ", "t", "TE", "so Mo", "whtie", "quo", "zzqx", "a,", "a@b"]:
        plain = invoke_signature(model_bytes, "suggest", text)
        personal = invoke_signature(
            model_bytes, "suggest_personal", text, memory=np.zeros(MEMORY_SIZE, np.int32)
        )
        assert {k: v.tolist() for k, v in plain.items()} == {
            k: v.tolist() for k, v in personal.items()
        }


def test_phrases_and_new_words_are_learned_with_their_casing(keyboard):
    for _ in range(3):
        keyboard.learn("A flat white for Zuri, with my eBike. Tell Ærø and Дима")
    first = keyboard.suggest("a flat white for ")[0]
    assert (first.word, first.replace, first.flags) == (
        "Zuri",
        0,
        Flag.FROM_MEMORY | Flag.SPACE_FOLLOWS,
    )
    expected = {"a flat ": "white", "so zu": "Zuri", "ZU": "ZURI", "Eb": "eBike", "to ди": "Дима"}
    expected |= {"ДИ": "ДИМА", "to ær": "Ærø", "so wit": "with", "Wit": "With"}
    assert {text: get_suggested_words(keyboard, text)[0] for text in expected} == expected
    assert get_suggested_words(keyboard, "for Zurx") + get_suggested_words(
        keyboard, "with my eBikx"
    ) == ["Zuri", "eBike"]
    assert keyboard.suggest("for Zuri")[0].flags & Flag.EQUALS_TYPED
    assert len(set(suggestions := get_suggested_words(keyboard, "a flat ", 8))) == len(suggestions)


def test_two_words_of_context_count_for_more_than_one(keyboard):
    for _ in range(4):
        keyboard.learn("flat white tea\ndark white Monday")
    assert (
        get_suggested_words(keyboard, "flat white ")[0],
        get_suggested_words(keyboard, "dark white ")[0],
    ) == (
        "tea",
        "Monday",
    )


def test_a_known_word_keeps_the_models_casing_unless_it_is_capitalised_inside(keyboard):
    for _ in range(5):
        keyboard.learn("Tea for monday")
        keyboard.learn("to TELL a White")
    assert get_suggested_words(keyboard, "tea for ")[0] == "Monday"
    assert get_suggested_words(keyboard, "so to ")[0] == "tell"
    assert "tea" in get_suggested_words(keyboard, "so te")
    assert get_suggested_words(keyboard, "tell a ")[0] == "White"


@pytest.mark.parametrize(
    "word", ["𞤀𞤣𞤤𞤢𞤥", "मुझे", "l'écluse", "Donaudampfschifffahrt", "cafe\u0301s"]
)
def test_words_of_any_script_come_back_whole(keyboard, word):
    for _ in range(3):
        keyboard.learn(f"tell “{word}”!")
    assert get_suggested_words(keyboard, f"tell {word[0]}")[0] == word


def test_scripts_without_spaces_are_learned_a_character_at_a_time(keyboard):
    for _ in range(3):
        keyboard.learn("我喜欢茶。")
    assert keyboard.suggest("我喜")[0][::3] == ("欢", Flag.FROM_MEMORY)
    before = keyboard.memory
    for text in ("我喜欢茶。 ", "我喜欢 ", "hi Zuri你"):
        keyboard.learn_last_word(text)
    assert (keyboard.memory == before).all()


def test_the_memory_is_trusted_as_far_as_it_has_been_right(model_bytes):
    scores = []
    pairs = [" ".join(random.Random(i).choices(NETWORK_WORDS[:8], k=9)) for i in range(40)]
    for history in (pairs, pairs[:2] * 20):
        keyboard = Keyboard(model_bytes)
        keyboard.learn("\n".join([*history, "dark quokka", "dark quokka"]))
        scores += [s.score for s in keyboard.suggest("dark quo", 1)]
    assert scores[0] + 0.5 < scores[1]


def test_a_typo_made_once_displaces_nothing(keyboard):
    keyboard.learn("tell teh")
    keyboard.learn("for whtie")
    assert set(get_suggested_words(keyboard, "tell te")) == {"tea", "ten", "tell"}
    assert "teh" not in get_suggested_words(keyboard, "tell ", 8)
    assert get_suggested_words(keyboard, "for whti") == ["white", "whtie"]


SECRETS = [
    *("Tr0ub4dor", "alice@example.com", "555-0100", "https://intranet/payroll", "example.org"),
    *(
        "pa$$word",
        "Secret!Pass",
        "P&ssword",
        "xKqPzRw",
        "EZNVJAPG",
        "#hashtag",
        "(alice@example.com),",
    ),
    *("correct-h0rse", "/home/alice", "bell\x07ring", "x" * 25, "-" * 130 + "tail"),
]


@pytest.mark.parametrize("secret", SECRETS)
def test_nothing_of_a_private_chunk_is_kept(keyboard, secret):
    text = f"{secret} {secret}\n"
    for end in range(1, len(text) + 1):
        if text[end - 1].isspace():
            keyboard.learn_last_word(text[:end])
    keyboard.learn_last_word(secret)
    assert not keyboard.memory.any()


def test_an_address_in_a_script_without_spaces_is_not_learned(keyboard):
    keyboard.learn("田中@example.com\nhttps://例子.com/秘密路径")
    assert not keyboard.memory.any()


def test_a_pretokenized_model_returns_the_memory_unchanged(keyboard):
    keyboard.learn("for Zuri")
    vocabulary = Vocabulary({"a": 2, "b": 1}, Tokenizer(pretokenized=True))
    engine = KeyboardEngine(ModelBundle(build_unigram_network(vocabulary), vocabulary), True)
    memory = engine.learn(tf.constant(encode_text("a secret ")), tf.constant(keyboard.memory))
    assert (memory["memory"].numpy() == keyboard.memory).all()


def test_a_private_chunk_leaves_no_trace_as_context(model_bytes):
    first_keyboard, second_keyboard = Keyboard(model_bytes), Keyboard(model_bytes)
    first_keyboard.learn("tell alice@example.com the tea")
    second_keyboard.learn("tell 555 the tea")
    assert first_keyboard.memory.any()
    assert (first_keyboard.memory == second_keyboard.memory).all()


def test_a_word_counts_once_however_many_spaces_follow(model_bytes):
    first_keyboard, second_keyboard = Keyboard(model_bytes), Keyboard(model_bytes)
    first_keyboard.learn("flat white")
    for text in ["flat ", "flat  ", "flat  white ", "flat  white ! ", "flat  white ! \n"]:
        second_keyboard.learn_last_word(text)
    assert (first_keyboard.memory == second_keyboard.memory).all()


def test_blocked_words_are_not_learned(keyboard):
    keyboard.learn("darn DARN darn's l'darn darn-it oh-my-darn Zorblat hecking l'heckler")
    assert not keyboard.memory.any()


def test_a_memory_moves_to_another_model_which_blocks_its_own_words(
    model_bytes, tflite_path, tmp_path
):
    old = Keyboard(tflite_path, memory=tmp_path / "memory")
    for _ in range(4):
        old.learn("Restart the zorblat. Check the zorblat's lid. The beautiful garden for Zuri")
    assert get_suggested_words(old, "check the ")[0] == "zorblat's"
    new = Keyboard(model_bytes, memory=tmp_path / "memory")
    assert (
        get_suggested_words(new, "the beautiful ")[0],
        get_suggested_words(new, "garden for ")[0],
    ) == ("garden", "Zuri")
    assert get_suggested_words(new, "check the zorb") == []


def test_forgetting_leaves_no_trace(model_bytes):
    buffers = []
    for name in ("Zuri", "Okonkwo"):
        keyboard = Keyboard(model_bytes)
        for _ in range(2):
            keyboard.learn(f"a flat white for {name} to tell {name}'s ten")
        keyboard.forget(name.upper())
        assert get_suggested_words(keyboard, f"for {name[:4]}") == []
        assert get_suggested_words(keyboard, "a flat ")[0] == "white"
        buffers.append(np.sort(keyboard.memory))
    assert (buffers[0] == buffers[1]).all()


def test_a_full_bucket_evicts_its_least_used_word(keyboard):
    words = ["Q" + "".join(letters) for letters in itertools.product("aeiou", "lmnrst", repeat=2)]
    words += [word + suffix for word in words for suffix in "ae"]
    buckets = hash_words(words, Tokenizer(), MEMORY_HASH_BASE) % 95
    frequent, oldest, *others = itertools.compress(words, buckets == np.bincount(buckets).argmax())
    keyboard.learn(" ".join(["for", *[frequent] * 3, oldest, *others[:15]]))
    offered = [w for w in (frequent, oldest, *others[:15]) if w in get_suggested_words(keyboard, w)]
    assert offered == [frequent, *others[:15]]


def test_a_count_at_its_limit_keeps_the_order(keyboard):
    keyboard.learn("flat tea\nflat tea\nflat tea\nflat dark\n" * 60)
    assert get_suggested_words(keyboard, "flat ", 2) == ["tea", "dark"]


def test_an_unknown_version_is_ignored_and_returned_unchanged(keyboard, model_bytes):
    keyboard.learn("for Zuri for Zuri")
    memory = keyboard.memory
    memory[0] = 2
    assert (
        decode_words(invoke_signature(model_bytes, "suggest_personal", "for Zu", memory=memory))
        == []
    )
    for signature in ("learn", "forget"):
        assert (
            invoke_signature(model_bytes, signature, "for Zuri ", memory=memory)["memory"] == memory
        ).all()


def test_any_text_and_any_damage_are_safe(keyboard, model_bytes):
    learned_text = "darm darm dark tell tea Zuri Zuri unk unk"
    keyboard.learn(learned_text)
    valid_memory, integers = keyboard.memory, st.integers(-(2**31), 2**31 - 1)
    pieces = st.one_of(integers, st.sampled_from([*map(ord, "dar Z'<"), 0xD800, 0x301, 0]))

    possible = {*map(str.lower, [*NETWORK_WORDS, *learned_text.split(), "quokka"])} - {"darn"}

    @settings(max_examples=45)
    @given(st.lists(pieces, max_size=128), st.integers(0, 2**32), st.sampled_from(range(3)))
    def check_inputs(code_points, seed, damage):
        rng, memory = np.random.default_rng(seed), valid_memory.copy()
        if damage == 0:
            memory[1:] = rng.integers(-(2**31), 2**31, MEMORY_SIZE - 1)
        elif damage == 1:
            memory[1:] = rng.choice([-(2**31), -1, 0, 1, 2**31 - 1], MEMORY_SIZE - 1)
        else:
            memory[rng.choice(np.flatnonzero(valid_memory)[1:], 9)] ^= 1 << rng.integers(
                0, 18, 9, np.int32
            )
        text = np.array([0] * (128 - len(code_points)) + code_points, np.int32)
        for typed in (text, "so dar", "so "):
            outputs = invoke_signature(model_bytes, "suggest_personal", typed, memory=memory)
            assert np.isfinite(outputs["scores"]).all()
            assert (outputs["scores"] <= 0).all()
            assert set(" ".join(decode_words(outputs)).lower().split()) <= possible
        for signature in ("learn", "forget"):
            assert invoke_signature(model_bytes, signature, text, memory=memory)["memory"][0] == 1

    check_inputs()


def test_one_odd_casing_does_not_displace_the_usual_one(keyboard):
    keyboard.learn("a flat white for Zuri\n" * 10 + "tell Flat White for zuri")
    assert get_suggested_words(keyboard, "a flat ", 1) == ["white"]
    assert get_suggested_words(keyboard, "white for ", 1) == ["Zuri"]
    assert "White" not in get_suggested_words(keyboard, "a flat ", 8)


def test_a_capital_typed_once_leaves_the_models_spelling(keyboard):
    keyboard.learn("for Tea")
    assert [w for w in get_suggested_words(keyboard, "for te", 8) if "ea" in w] == ["tea"]


@pytest.mark.parametrize("repetitions", [1, 5])
def test_a_word_with_two_spellings_keeps_both(keyboard, repetitions):
    keyboard.learn("a Polish tea\n" * repetitions)
    assert "polish" in get_suggested_words(keyboard, "to pol")
    assert get_suggested_words(keyboard, "a Pol", 8).count("Polish") == 1


def test_a_capital_that_starts_a_sentence_is_not_learned(keyboard):
    keyboard.learn("Kombucha for tea. Ærø for tea. McZorb for tea. Zuri for Zuri. Zuri\n" * 2)
    expected = {"a kombuc": "kombucha", "a ær": "ærø", "a mcz": "McZorb", "a zu": "Zuri"}
    assert {text: get_suggested_words(keyboard, text)[0] for text in expected} == expected


def test_a_line_in_capitals_teaches_lower_case_but_an_acronym_keeps_its_capitals(keyboard):
    keyboard.learn("BLORPING FOR UNHCR\n" * 2 + "for UNHCR")
    assert [get_suggested_words(keyboard, t)[0] for t in ("a blor", "a unh")] == [
        "blorping",
        "UNHCR",
    ]


def test_a_typo_of_a_rare_word_is_still_corrected_after_it_was_committed(keyboard):
    keyboard.learn("a qoukka\n" * 2)
    assert keyboard.get_autocorrection("a qoukka").word == "quokka"


def test_another_models_capitals_do_not_override_this_ones(keyboard):
    keyboard.learn("see you on Monday\n" * 3)
    memory = keyboard.memory
    vocabulary = Vocabulary({"<unk>": 9, "on": 9, "monday": 1, "money": 5})
    engine = KeyboardEngine(ModelBundle(build_unigram_network(vocabulary), vocabulary), True)
    outputs = engine.suggest_personal(tf.constant(encode_text("you on ")), tf.constant(memory))
    words = decode_words({"words": outputs["words"].numpy()})
    assert words[0] == "monday"
    assert "Monday" not in words


@pytest.mark.parametrize("repetitions", [1, 2, 6])
def test_a_repeated_typo_displaces_nothing(keyboard, repetitions):
    keyboard.learn("tell thr tea\nI dont\n" * repetitions)
    assert get_suggested_words(keyboard, "tell th", 1) == ["the"]
    assert "thr" not in get_suggested_words(keyboard, "tell ")
    assert keyboard.get_autocorrection("I dont").word == "don't"
    assert get_suggested_words(keyboard, "I dont", 1) == ["don't"]


def test_a_typo_in_a_learned_word_is_corrected(keyboard):
    keyboard.learn("for Zuriel\n" * 2)
    for typo in ("Zureil", "Xuriel", "Zriel"):
        assert keyboard.get_autocorrection(f"for {typo}").word == "Zuriel"


def test_a_hyphenated_word_is_learned_and_offered_whole(keyboard):
    keyboard.learn("to Saint-Malo, to l'arc-en-ciel\n" * 5)
    for text in ("a Sai", "a Saint-", "a (Saint-Ma", "a saint-m", "a Saintmalo"):
        first = keyboard.suggest(text)[0]
        assert (first.word, text[: -first.replace].strip("(")) == ("Saint-Malo", "a ")
    assert keyboard.suggest("L'arc-en-c")[0].apply("L'arc-en-c") == "L'arc-en-ciel "
    assert keyboard.suggest("a Saint-Malo")[0].flags & Flag.EQUALS_TYPED
    assert "tea" in get_suggested_words(keyboard, "a Saint-te")
    assert "Malo" not in get_suggested_words(keyboard, "a Ma", 8)


@pytest.mark.parametrize(
    "emoji", ["🙏", "❤️", "👍🏽", "🏃‍♂️", "👩‍💻", "🇫🇷", "🏴\U000e0067\U000e0062\U000e007f"], ids=ascii
)
def test_an_emoji_is_learned_and_offered_whole(keyboard, emoji):
    keyboard.learn(f"tea 🎉{emoji}\n" * 2 + f"for {emoji}!\n" * 5)
    assert get_suggested_words(keyboard, "for ", 1) == [emoji]
    assert emoji not in get_suggested_words(keyboard, "for t", 8)
    assert emoji not in get_suggested_words(keyboard, "for ten-", 8)
    keyboard.forget(emoji)
    assert emoji not in get_suggested_words(keyboard, "for ", 8)


def test_forgetting_a_form_erases_its_parts_but_no_other_word(keyboard):
    keyboard.learn("for Zorvath Zorvath's d'Zorvath Zuri's Anne Anne-Sophie Anne-Marie\n" * 3)
    keyboard.forget("Zorvath's")
    assert get_suggested_words(keyboard, "for Z") == ["Zuri's"]
    assert "d'Zorvath" not in get_suggested_words(keyboard, "for d'Z")
    keyboard.forget("Anne-Sophie")
    assert get_suggested_words(keyboard, "for Ann") == ["Anne-Marie"]


def test_a_rare_word_is_found_among_frequent_ones_with_its_first_letters(keyboard):
    endings = map("".join, itertools.product("lmnrs", "aeiou"))
    keyboard.learn("for Interzorb\n" * 2 + (" ".join(f"Inter{e}" for e in endings) + "\n") * 3)
    assert get_suggested_words(keyboard, "a Interzo", 1) == ["Interzorb"]
    assert get_suggested_words(keyboard, "A INTERZ", 1) == ["INTERZORB"]


def test_words_that_differ_only_in_stacked_marks_are_learned_apart(keyboard):
    keyboard.learn("tea ที่\nten ทิ้\n" * 3)
    assert [get_suggested_words(keyboard, text)[0] for text in ("tea ", "ten ")] == ["ที่", "ทิ้"]
    keyboard.forget("ที่")
    assert "ที่" not in get_suggested_words(keyboard, "tea ", 8)
    assert get_suggested_words(keyboard, "ten ", 1) == ["ทิ้"]


def test_a_word_after_a_hyphenated_one_is_not_offered_after_every_unknown_word(keyboard):
    keyboard.learn("a non-fat quokka\n" * 5 + "the to a tea ten tell for white flat\n" * 20)
    assert get_suggested_words(keyboard, "a non-fat ", 1) == ["quokka"]
    assert "quokka" not in get_suggested_words(keyboard, "a zzz ")
