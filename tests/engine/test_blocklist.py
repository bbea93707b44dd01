"""Blocked words, blocked phrases and uncompleted words, as steps of the engine."""

import numpy as np
import pytest
import tensorflow as tf

from keras_nplm import Vocabulary
from keras_nplm.engine.blocklist import Blocklist
from keras_nplm.engine.candidates import Candidates
from keras_nplm.engine.clusters import get_character_table
from keras_nplm.engine.parsing import parse_input
from keras_nplm.engine.restrictions import Restrictions
from keras_nplm.lexicon.entries import list_entries
from keras_nplm.lexicon.hashing import MEMORY_HASH_BASE, hash_words
from keras_nplm.runtime.contract import TEXT_LENGTH
from keras_nplm.text.characters import encode_code_points

BLOCKED = ["darn", "idiot*", "Jean-Luc", "=Hitler", "kill yourself", "you should die"]
WORDS = ["yourself", "die", "Hitler", "Hitler's", "Hitlertime", "kill yourself", "Luc", "time"]
VOCABULARY = Vocabulary(
    {}, lexicon=dict.fromkeys(["time", "Hitler's", "Hitlertime"], 1), blocked=BLOCKED
)
UNCOMPLETED = {"Hitler", "Hitler's", "Hitlertime"}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("darn darn's l'darn darn-it oh-so-darn-good idiots l'idiote half-idiots jean-luc", True),
        ("darning undarn d'arn dar-n rock'n'roll mother-in-law's unidiotic id-iot jean", False),
    ],
)
def test_a_word_is_blocked_whole_or_by_a_part(words, expected):
    words = words.split()
    values = np.array([encode_code_points(word.ljust(24, "\0")) for word in words])
    is_blocked = Blocklist(VOCABULARY).contains_words(tf.constant(values)).numpy().tolist()
    assert is_blocked == list(map(VOCABULARY.is_blocked, words)) == [expected] * len(words)


@pytest.fixture(scope="module")
def restrictions():
    return Restrictions(VOCABULARY, list_entries(VOCABULARY), 3)


@pytest.mark.parametrize(
    ("text", "expected_removed", "expected_protection"),
    [
        ("go KILL ", {"yourself", *UNCOMPLETED}, False),
        ("go kill yours", {"yourself", *UNCOMPLETED}, False),
        ("go kill yourself", {"yourself", *UNCOMPLETED}, True),
        ('kill, "yours', {"yourself", *UNCOMPLETED}, False),
        ("kill... yourself", {"yourself", *UNCOMPLETED}, True),
        ("kill-yourself", {"yourself", *UNCOMPLETED}, True),
        ("you, should d", {"die", *UNCOMPLETED}, False),
        ("Jean-L", {"Luc", *UNCOMPLETED}, False),
        ("time to kill. Yours", UNCOMPLETED, False),
        ("kill\nyourself", UNCOMPLETED, False),
        ("You should d", {"die", *UNCOMPLETED}, False),
        ("plants should d", UNCOMPLETED, False),
        ("hitler", UNCOMPLETED - {"Hitler"}, True),
    ],
)
def test_restricted_candidates_are_removed(
    restrictions, text, expected_removed, expected_protection
):
    tokenizer = VOCABULARY.tokenizer
    code_points = tf.constant(encode_code_points(text.rjust(TEXT_LENGTH, "\0")))
    context, typed = parse_input(code_points, get_character_table(tokenizer), 3)
    candidates = Candidates(*[tf.ones(len(WORDS))] * len(Candidates._fields))
    candidates = candidates._replace(hashes=hash_words(WORDS, tokenizer, MEMORY_HASH_BASE))
    candidates, is_protected = restrictions.filter_candidates(candidates, context, typed)
    removed = {word for word, p in zip(WORDS, candidates.probabilities, strict=True) if p == 0}
    assert removed == {"kill yourself", *expected_removed}
    assert bool(is_protected) == expected_protection


def test_rules_list_the_words_that_a_context_blocks():
    rules = VOCABULARY.block_rules
    assert rules.list_blocked_after(["So", "YOU", "should"]) == {"die"}
    assert rules.list_blocked_after(["you", ",", "should", "..."]) == {"die"}
    assert rules.list_blocked_after(["Jean", "-"]) == {"luc"}
    assert rules.list_blocked_after(["kill", "time"]) == set()
    assert rules.list_blocked_after(["kill", "."]) == set()
    assert not any(map(VOCABULARY.is_blocked, ["kill", "yourself", "Hitler"]))
