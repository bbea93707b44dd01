"""The checksum of a `.tflite` file."""

import binascii
import struct
from pathlib import Path

import pytest

from keras_nplm import Keyboard
from keras_nplm.runtime.checksum import add_checksum

RELEASED_BYTES = (Path(__file__).parents[1] / "fixtures/version1-learning.tflite").read_bytes()
MODEL_BYTES = add_checksum(RELEASED_BYTES)


def test_the_layout_is_the_documented_one():
    assert MODEL_BYTES[8:12] == b"NPLM"
    expected = binascii.crc32(MODEL_BYTES[:12] + MODEL_BYTES[16:])
    assert struct.unpack_from("<I", MODEL_BYTES, 12) == (expected,)


def test_files_with_and_without_a_checksum_suggest_the_same():
    expected = Keyboard(RELEASED_BYTES).suggest("I would ", 8)
    assert expected
    assert Keyboard(MODEL_BYTES).suggest("I would ", 8) == expected


def test_any_zeroed_block_is_refused():
    for start in [*range(80), *range(0, len(MODEL_BYTES), 4096)]:
        damaged_bytes = bytearray(MODEL_BYTES)
        damaged_bytes[start : start + 4096] = bytes(len(MODEL_BYTES[start : start + 4096]))
        if damaged_bytes != MODEL_BYTES:
            with pytest.raises(ValueError, match=r"\AThe model is damaged[^\n]*\Z"):
                Keyboard(bytes(damaged_bytes))


def test_any_flipped_header_bit_is_refused():
    for bit_index in range(8 * 72):
        damaged_bytes = bytearray(MODEL_BYTES)
        damaged_bytes[bit_index // 8] ^= 1 << bit_index % 8
        with pytest.raises(ValueError, match="is damaged"):
            Keyboard(bytes(damaged_bytes))


@pytest.mark.parametrize("length", [0, 8, 14, 16, 4096, len(MODEL_BYTES) - 1])
def test_a_truncated_file_is_refused_by_name(tmp_path, length):
    (path := tmp_path / "truncated.tflite").write_bytes(MODEL_BYTES[:length])
    with pytest.raises(ValueError, match=r"truncated\.tflite is damaged"):
        Keyboard(path)
