"""Decodes a file into chunks: strings that may end anywhere, with `\\n` as the line end."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

STANDARD_INPUT = "-"
DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
# About 1.5 billion English words, whose token ids alone take 7 GB of memory.
MAX_FILE_BYTES = 8 * 2**30
# Above the text8 benchmark, which is one line of 100 million characters.
MAX_LINE_LENGTH = 2**27
CHUNK_LENGTH = 2**20
# Real text compresses about 3 to 20 times. The ratio is checked only above the given size.
_MAX_COMPRESSION_RATIO = 100
_MAX_BYTES_AT_ANY_RATIO = 256 * 2**20

_INVALID_CHARACTER = re.compile("[\0\ud800-\udfff]")
_ENCODING_REMEDY = "If it is text, pass its encoding, as in --encoding {}."


def validate_encoding(encoding: str) -> None:
    """Raise `ValueError` unless `encoding` names a text encoding."""
    try:
        io.TextIOWrapper(io.BytesIO(), codecs.lookup(encoding).name)
    except (LookupError, TypeError, ValueError):
        raise ValueError(
            f"`encoding` is {encoding!r}, which is not an encoding of text. "
            "Pass one such as utf-8, cp1252 or utf-16."
        ) from None


def validate_characters(text: str, location: str) -> str:
    """Return `text`, or raise `ValueError` if it has a NUL or an unpaired surrogate."""
    if match := _INVALID_CHARACTER.search(text):
        cause = "a NUL character" if match[0] == "\0" else "an unpaired surrogate"
        raise ValueError(f"{location}: the text has {cause}. Remove it.")
    return text


def read_chunks(
    file: Path, encoding: str, max_bytes: int = MAX_FILE_BYTES, remedy: str = _ENCODING_REMEDY
) -> Iterator[str]:
    """Yield the decoded text of `file` in chunks of `CHUNK_LENGTH` characters.

    Args:
        file: A path, or `-` for standard input. Its suffix selects a decompressor.
        encoding: The text encoding. A UTF-8 byte-order mark is dropped.
        max_bytes: The limit on the decompressed size.
        remedy: The last sentence of a decoding error. `{}` stands for a likely encoding.
    """
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    line_number = 1
    try:
        # `surrogateescape` keeps an undecodable byte in place, so that its line can be reported.
        with io.TextIOWrapper(_open_binary(file), codec, "surrogateescape") as stream:
            _validate_size(file, stream.buffer, max_bytes)
            chunks = iter(lambda: stream.read(CHUNK_LENGTH), "")
            for chunk in enforce_limits(chunks, str(file), max_bytes):
                if "\0" in chunk:
                    raise ValueError(
                        f"{file} has NUL bytes, so it is binary or UTF-16. "
                        + remedy.format("utf-16")
                    )
                if match := _INVALID_CHARACTER.search(chunk):
                    line_number += chunk.count("\n", 0, match.start())
                    raise UnicodeError
                line_number += chunk.count("\n")
                yield chunk
    except UnicodeError:
        raise ValueError(
            f"{file} is not {encoding} at line {line_number}. {remedy.format('cp1252')}"
        ) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if getattr(error, "errno", None):  # From the operating system, not from a decompressor.
            raise
        raise ValueError(
            f"{file} is truncated, or is not a {file.suffix} file. Copy or compress it again."
        ) from None


def enforce_limits(
    chunks: Iterable[str], name: str, max_length: int = MAX_FILE_BYTES
) -> Iterator[str]:
    """Yield `chunks`, until a line passes `MAX_LINE_LENGTH` or the total passes `max_length`."""
    total_length, line_length, line_number = 0, 0, 1
    for chunk in chunks:
        total_length += len(chunk)
        if total_length > max_length:
            raise _build_size_error(name, max_length)
        line_length += chunk.find("\n") if "\n" in chunk else len(chunk)
        if line_length > MAX_LINE_LENGTH:
            raise ValueError(
                f"{name}, line {line_number}: the line is longer than the limit of "
                f"{MAX_LINE_LENGTH:,} characters. Split it into one passage per line."
            )
        if "\n" in chunk:
            line_length = len(chunk) - chunk.rfind("\n") - 1
            line_number += chunk.count("\n")
        yield chunk


def split_lines(chunks: Iterable[str]) -> Iterator[str]:
    """Yield the lines of `chunks`, without their line ends."""
    fragments: list[str] = []
    for chunk in chunks:
        *lines, remainder = chunk.split("\n")
        if lines:
            lines[0] = "".join([*fragments, lines[0]])
            fragments = []
            yield from lines
        fragments.append(remainder)
    if last_line := "".join(fragments):
        yield last_line


def _open_binary(file: Path) -> Any:
    if str(file) == STANDARD_INPUT:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    if decompressor := DECOMPRESSORS.get(file.suffix.lower()):
        return decompressor(file)
    return file.open("rb")


def _validate_size(file: Path, stream: Any, max_bytes: int) -> None:
    """Measure a regular file before it is parsed. Decompressing is much faster than tokenizing."""
    if str(file) == STANDARD_INPUT or not file.is_file():
        return
    byte_count = file.stat().st_size
    if file.suffix.lower() in DECOMPRESSORS:
        max_expanded_bytes = max(_MAX_BYTES_AT_ANY_RATIO, _MAX_COMPRESSION_RATIO * byte_count)
        byte_count = 0
        while byte_count <= max_bytes and (data := stream.read(CHUNK_LENGTH)):
            byte_count += len(data)
            if byte_count > max_expanded_bytes:
                raise ValueError(
                    f"{file} expands past the limit of {_MAX_COMPRESSION_RATIO} times its size. "
                    "If it is real text, decompress it first."
                )
        stream.seek(0)
    if byte_count > max_bytes:
        raise _build_size_error(str(file), max_bytes)


def _build_size_error(name: str, max_bytes: int) -> ValueError:
    return ValueError(
        f"{name} is larger than the limit of {max_bytes // 2**20:,} MiB of uncompressed text. "
        "Split or shorten it."
    )
