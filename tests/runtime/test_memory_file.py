"""The memory file: sharing, erasure and damage."""

import pickle
import shutil
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from isolated import run_python
from numpy.testing import assert_array_equal

from keras_nplm import Flag, Keyboard


@pytest.fixture
def memory_path(tmp_path):
    return tmp_path / "user.memory"


@pytest.fixture
def keyboard(model_path, memory_path):
    keyboard = Keyboard(model_path, memory_path)
    keyboard.learn("for Zuri and Zola")
    return keyboard


def get_learned_words(keyboard):
    return {row.word for row in keyboard.suggest("for Z", 8) if row.flags & Flag.FROM_MEMORY}


def test_the_file_is_private_and_follows_every_change(keyboard, model_path, memory_path):
    assert stat.S_IMODE(memory_path.stat().st_mode) == 0o600
    keyboard.forget("Zola")
    assert get_learned_words(Keyboard(model_path, memory_path)) == {"Zuri"}
    keyboard.clear_memory()
    assert get_learned_words(Keyboard(model_path, memory_path)) == set()
    assert list(memory_path.parent.iterdir()) == [memory_path]


def test_keyboards_on_one_file_keep_erasures_and_words(keyboard, model_path, memory_path):
    other = Keyboard(model_path, memory_path)
    assert get_learned_words(other) == {"Zuri", "Zola"}
    keyboard.clear_memory()
    assert get_learned_words(other) == set()
    other.learn("for Zane")
    keyboard.learn("for Zeno and Ziggy")
    other.forget("Ziggy")
    keyboard.save_memory(memory_path)
    assert get_learned_words(keyboard) == get_learned_words(other) == {"Zane", "Zeno"}


def test_concurrent_keyboards_lose_no_words(keyboard):
    names = ["Zane", "Zeno", "Ziggy", "Zubin"]
    keyboards = [pickle.loads(pickle.dumps(keyboard)) for _ in names]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(Keyboard.learn, keyboards, [f"for {name}\n" * 20 for name in names]))
    assert get_learned_words(keyboard) == {"Zuri", "Zola", *names}


@pytest.mark.parametrize("erase", [Keyboard.clear_memory, lambda k: k.forget("Zuri")])
def test_no_copy_from_a_killed_writer_outlasts_an_erasure(keyboard, model_path, memory_path, erase):
    code = f"""
import os, signal
from keras_nplm import Keyboard
os.fsync = lambda descriptor: signal.raise_signal(signal.SIGKILL)
Keyboard({str(model_path)!r}, {str(memory_path)!r}).learn("Zuri")
"""
    assert run_python(code, check=False).returncode == -signal.SIGKILL
    assert len(list(memory_path.parent.rglob("*.memory"))) == 2
    erase(keyboard)
    assert list(memory_path.parent.iterdir()) == [memory_path]


def test_a_copy_left_by_an_earlier_release_is_removed(keyboard, model_path, memory_path, tmp_path):
    for name in (".nplm-k2_x9a0q", ".nplm-settings"):
        (tmp_path / name).mkdir()
    shutil.copy(memory_path, tmp_path / ".nplm-k2_x9a0q/new.memory")
    Keyboard(model_path, memory_path).clear_memory()
    assert {path.name for path in tmp_path.iterdir()} == {".nplm-settings", "user.memory"}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-4], "not a keyboard memory: it has 131,068 bytes"),
        (lambda data: data[:999] + b"\1" + data[1000:], "damaged keyboard memory"),
        (lambda data: bytes(4096) + data[4096:], "damaged keyboard memory"),
        (lambda data: b"\2" + bytes(7) + data[8:], "newer format 2"),
    ],
    ids=["truncated", "changed byte", "zeroed header", "unknown version"],
)
def test_a_bad_file_is_reported_and_unchanged(keyboard, model_path, memory_path, damage, message):
    memory_path.write_bytes(damaged_bytes := damage(memory_path.read_bytes()))
    for operation in (
        lambda: Keyboard(model_path, memory_path),
        lambda: keyboard.learn("Zane"),
        lambda: keyboard.forget("Zuri"),
        lambda: Keyboard(model_path).save_memory(memory_path),
    ):
        with pytest.raises(ValueError, match=rf"user\.memory .*{message}"):
            operation()
    assert memory_path.read_bytes() == damaged_bytes


def test_save_memory_does_not_overwrite_a_model(model_path, tmp_path):
    path = shutil.copy(model_path, tmp_path / "own.tflite")
    with pytest.raises(ValueError, match=r"own\.tflite is not a keyboard memory"):
        Keyboard(path).save_memory(path)
    assert path.read_bytes() == model_path.read_bytes()


def test_saved_and_app_written_files_open(keyboard, model_path, tmp_path):
    keyboard.save_memory(tmp_path / "saved")
    keyboard.memory.astype("<i4").tofile(tmp_path / "app")
    for name in ("saved", "app"):
        assert_array_equal(Keyboard(model_path, tmp_path / name).memory, keyboard.memory)
