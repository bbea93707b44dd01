"""The CRC-32 in a `.tflite` file, which a host verifies before LiteRT parses the file.

A flatbuffer starts with the offset of its root table and the identifier `TFL3`. All its other
offsets are relative, so a block can be inserted after those 8 bytes, where LiteRT never reads:

    bytes 8 to 11     the marker `NPLM`
    bytes 12 to 15    the CRC-32 of all other bytes of the file, little-endian
    bytes 16 to 71    zeros
"""

import zlib

_IDENTIFIER, _MARKER = b"TFL3", b"NPLM"
# A multiple of the tensors' alignment. Files without a checksum have their root table at offset
# 28 or 32, so a root offset above this size identifies the block even if its marker is damaged.
_BLOCK_SIZE = 64


def add_checksum(model_bytes: bytes) -> bytes:
    r"""Return the flatbuffer `model_bytes` with a checksum block inserted.

    >>> add_checksum(b"\x1c\0\0\0TFL3...")[4:12]
    b'TFL3NPLM'
    """
    root_offset = _read_uint32(model_bytes, 0) + _BLOCK_SIZE
    header = root_offset.to_bytes(4, "little") + _IDENTIFIER + _MARKER
    body = bytes(_BLOCK_SIZE - 8) + model_bytes[8:]
    return header + zlib.crc32(body, zlib.crc32(header)).to_bytes(4, "little") + body


def verify_checksum(model_bytes: bytes, name: str) -> None:
    """Raise a `ValueError` about the file `name` unless `model_bytes` is an intact `.tflite`.

    A file without a checksum block, as release 0.3.0 wrote them, passes.
    """
    advice = "Copy it again, or write it again with nplm export."
    if model_bytes[4:8] != _IDENTIFIER:
        raise ValueError(f"{name} is damaged or is not a .tflite file. {advice}")
    if model_bytes[8:12] != _MARKER and 0 < _read_uint32(model_bytes, 0) < _BLOCK_SIZE:
        return
    view = memoryview(model_bytes)
    if zlib.crc32(view[16:], zlib.crc32(view[:12])) != _read_uint32(model_bytes, 12):
        raise ValueError(f"{name} is damaged: its checksum does not match. {advice}")


def _read_uint32(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset : offset + 4], "little")
