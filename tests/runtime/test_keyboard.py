"""`Keyboard`: arguments, threads, forks and pickling."""

import copy
import itertools
import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from isolated import run_python
from numpy.testing import assert_array_equal

from keras_nplm import Flag, Keyboard
from keras_nplm.runtime.interpreter import ModelRunner


@pytest.fixture
def keyboard(model_path):
    return Keyboard(model_path)


def get_learned_words(keyboard, text):
    return [row.word for row in keyboard.suggest(text, 8) if row.flags & Flag.FROM_MEMORY]


def test_suggestions_equal_those_of_the_public_litert_runner(keyboard, model_path):
    runner = Interpreter(str(model_path)).get_signature_runner("suggest")
    outputs = runner(text=np.array([0] * 120 + [*map(ord, "I would ")], np.int32))
    words = ["".join(map(chr, row[row > 0])) for row in outputs["words"]]
    columns = [outputs[name] for name in ("scores", "replace", "flags")]
    assert [row[:4] for row in keyboard.suggest("I would ", 8)] == list(
        zip(words, *columns, strict=True)
    )


@pytest.mark.parametrize(
    ("method", "parameter"),
    [("learn", "text"), ("learn_last_word", "text"), ("suggest", "text"), ("forget", "word")],
)
def test_a_list_is_refused_and_not_modified(keyboard, method, parameter):
    argument = ["secret"]
    with pytest.raises(TypeError, match=f"^{parameter} must be a str, but has the type list.$"):
        getattr(keyboard, method)(argument)
    assert argument == ["secret"]


@pytest.mark.parametrize("k", [0, 9, 1.5])
def test_k_is_validated(keyboard, k):
    with pytest.raises(ValueError, match="k must be"):
        keyboard.suggest("I ", k)


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("@Zorvath", ["Zquilby"]),
        ("#zorvath!", ["Zquilby"]),
        ("Zorvath99", ["Zquilby"]),
        ("Zor\xadvath", ["Zquilby"]),
        ("Zorvath/Zquilby", []),
        ("Zorvath-Zquilby", []),
        ("zorvath.zquilby@example.com", []),
        ("Zorvath, Zquilby", []),
    ],
)
def test_forget_erases_each_name_in_its_argument(keyboard, argument, expected):
    keyboard.learn("for Zorvath\nfor Zquilby\n" * 2)
    assert sorted(get_learned_words(keyboard, "for Z")) == ["Zorvath", "Zquilby"]
    keyboard.forget(argument)
    assert get_learned_words(keyboard, "for Z") == expected


@pytest.mark.parametrize("address", ["田中@example.com", "https://例子.com/秘密路径", "例子.com"])
def test_no_character_of_an_address_is_learned(keyboard, address):
    keyboard.learn(address)
    assert not keyboard.memory.any()
    keyboard.learn(f"你好，{address}\n" * 2)
    assert get_learned_words(keyboard, "你")[0] == "好"


@pytest.mark.parametrize("copy_keyboard", [lambda k: pickle.loads(pickle.dumps(k)), copy.deepcopy])
def test_a_copy_has_an_independent_memory(keyboard, copy_keyboard):
    keyboard.learn("for Zuri")
    duplicate = copy_keyboard(keyboard)
    assert duplicate.suggest("for Z") == keyboard.suggest("for Z")
    duplicate.forget("Zuri")
    assert get_learned_words(duplicate, "for Z") == []
    assert get_learned_words(keyboard, "for Z") == ["Zuri"]


@pytest.mark.parametrize("memory_name", [None, "memory"])
def test_concurrent_threads_lose_no_words(model_path, tmp_path, memory_name):
    keyboard = Keyboard(model_path, memory_name and tmp_path / memory_name)
    names = ["q" + "".join(letters) for letters in itertools.product("bcd", repeat=3)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(keyboard.learn, names))
    assert all(name in get_learned_words(keyboard, f"for {name}") for name in names)


@pytest.mark.parametrize("memory_name", [None, "memory"])
def test_suggest_does_not_wait_for_learn(model_path, tmp_path, monkeypatch, memory_name):
    keyboard = Keyboard(model_path, memory_name and tmp_path / memory_name)
    expected = keyboard.suggest("for Z")
    is_learning, may_continue = threading.Event(), threading.Event()
    invoke = ModelRunner.invoke

    def pause_after_learning_a_word(runner, signature_name, **inputs):
        outputs = invoke(runner, signature_name, **inputs)
        if signature_name == "learn":
            is_learning.set()
            may_continue.wait()
        return outputs

    monkeypatch.setattr(ModelRunner, "invoke", pause_after_learning_a_word)
    with ThreadPoolExecutor(2) as pool:
        pool.submit(keyboard.learn, "Zuri and Zola")
        try:
            assert is_learning.wait(60)
            assert pool.submit(keyboard.suggest, "for Z").result(60) == expected
        finally:
            may_continue.set()
    assert sorted(get_learned_words(keyboard, "for Z")) == ["Zola", "Zuri"]


def test_a_forked_child_suggests_and_learns_while_parent_threads_do(model_path):
    code = f"""
import os, signal, threading
from keras_nplm import Keyboard
keyboard = Keyboard({str(model_path)!r})
is_finished = threading.Event()
def repeat_call(method):
    while not is_finished.is_set():
        method("I would like ")
for method in (keyboard.suggest, keyboard.learn):
    threading.Thread(target=repeat_call, args=[method]).start()
for _ in range(5):
    if not (pid := os.fork()):
        signal.alarm(60)
        keyboard.learn("for Zuri")
        os.write(1, keyboard.suggest("for Zur")[0].word.encode() + b" ")
        os._exit(0)
    os.waitpid(pid, 0)
is_finished.set()
"""
    assert run_python(code).stdout.split() == ["Zuri"] * 5


def test_can_learn(keyboard, model_path):
    assert keyboard.can_learn
    assert not Keyboard(model_path.with_name("version1.tflite")).can_learn

    model, builder = schema.ModelT.InitFromPackedBuf(model_path.read_bytes()), flatbuffers.Builder()
    [entry] = [entry for entry in model.metadata if entry.name == b"keras_nplm"]
    card = json.dumps({"pretokenized": True}).encode()
    model.buffers[entry.buffer].data = np.frombuffer(card, np.uint8)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    assert not Keyboard(bytes(builder.Output())).can_learn


def test_the_memory_property_is_a_copy(keyboard):
    keyboard.learn("for Zuri")
    expected = keyboard.memory.copy()
    keyboard.memory[:] = 0
    assert expected.any()
    assert_array_equal(keyboard.memory, expected)
