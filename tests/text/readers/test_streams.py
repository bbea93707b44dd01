import bz2
import gzip
import itertools
import lzma

import pytest

from keras_nplm.text.readers import open_text
from keras_nplm.text.readers.streams import CHUNK_LENGTH, enforce_limits, read_chunks

LINES = ["Un café", "très bon"]
TEXT = "Un café\ntrès bon\n"
COMPRESSORS = {".gz": gzip.compress, ".bz2": bz2.compress, ".XZ": lzma.compress}


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.encode("utf-8-sig"),
        TEXT.rstrip(),
        *(TEXT.replace("\n", end) for end in ["\r\n", "\r", "\u2028", " \n\n\t"]),
    ],
)
def test_line_ends_and_byte_order_marks_make_no_difference(content, read_file):
    assert read_file("a [1] é.txt", content) == LINES


@pytest.mark.parametrize("offset", range(0, 12))
def test_a_chunk_boundary_makes_no_difference(offset, read_file):
    assert read_file("a.txt", " " * (CHUNK_LENGTH - offset) + TEXT.replace("\n", "\r\n")) == LINES


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_are_read(suffix, read_file):
    assert read_file(f"a.txt{suffix}", COMPRESSORS[suffix](TEXT.encode())) == LINES


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_damaged_compressed_files_are_rejected(suffix, read_file):
    for content in COMPRESSORS[suffix](TEXT.encode())[:-6], TEXT:
        with pytest.raises(ValueError, match=f"is truncated, or is not a {suffix} file"):
            read_file(f"a.txt{suffix}", content)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_must_be_named(encoding, read_file):
    with pytest.raises(ValueError, match=r"a\.txt .*--encoding"):
        read_file("a.txt", TEXT.encode(encoding))
    assert read_file("a.txt", TEXT.encode(encoding), encoding=encoding) == LINES


def test_a_decoding_error_gives_the_line(read_file):
    with pytest.raises(ValueError, match="is not utf-8 at line 400001"):
        read_file("a.txt", b"text\n" * 400_000 + b"caf\xe9\n")


def test_a_binary_file_is_not_taken_for_cp1252(read_file):
    with pytest.raises(ValueError, match="NUL bytes, so it is binary") as error:
        read_file("picture", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    assert "cp1252" not in str(error.value)


def test_a_file_past_the_size_limit_is_rejected_before_it_is_read(tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(8 * 2**30 + 1)  # A sparse file, which takes no disk space.
    with pytest.raises(ValueError, match="limit of 8,192 MiB"):
        next(open_text(tmp_path / "a.txt").read_blocks())


def test_the_size_limit_applies_to_the_decompressed_text(tmp_path):
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(b"a\n" * 2**20))
    assert sum(map(len, read_chunks(path, "utf-8", max_bytes=2**21))) == 2**21
    with pytest.raises(ValueError, match="limit of 1 MiB"):
        next(read_chunks(path, "utf-8", max_bytes=2**21 - 1))


def test_an_extreme_compression_ratio_is_rejected(read_file):
    with pytest.raises(ValueError, match="limit of 100 times its size"):
        read_file("a.txt.gz", gzip.compress(b"a\n" * 2**19) * 257)


def test_a_line_past_the_length_limit_is_rejected():
    longest_line = ["a" * 2**20] * 2**7
    assert len(list(enforce_limits(["one\n", *longest_line, "\ntwo"], "a.txt"))) == 130
    with pytest.raises(ValueError, match=r"a\.txt, line 2: .* 134,217,728 characters"):
        list(enforce_limits(itertools.chain(["one\n"], longest_line, ["a\n"]), "a.txt"))
