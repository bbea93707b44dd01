import gzip
import re

import pytest

from keras_nplm.text.readers import open_text


def write_files(directory, contents):
    for name, content in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def read_lines(source):
    return list(open_text(source).read_lines())


def test_directories_are_read_in_name_order(tmp_path):
    write_files(tmp_path, {"b.txt": b"three", "b/c.txt.gz": gzip.compress(b"two"), "a": b"one"})
    assert read_lines([tmp_path, tmp_path / "a"]) == ["one", "two", "three", "one"]


@pytest.mark.parametrize(
    "name",
    [
        *(".DS_Store", ".git/config", "Thumbs.db", "photos/IMG-1.JPG", "PTT-1.opus", "Ana.vcf"),
        *("m.keras", "m.keras.checkpoint", "m.tflite", "logs/events.out.tfevents.1.host"),
        *("prepared/nplm-vocabulary.json", "served/saved_model.pb"),
    ],
)
def test_files_without_prose_are_skipped_in_a_directory(name, tmp_path):
    write_files(tmp_path, {"a.txt": b"one", name: b"not prose"})
    assert read_lines(tmp_path) == ["one"]


@pytest.mark.parametrize(
    ("name", "cause"), [("a.png", "an image"), ("a.vcf", "a contact"), ("a.keras", "a model")]
)
def test_a_file_without_prose_is_rejected_if_named(name, cause, read_file):
    with pytest.raises(ValueError, match=f"{name} is {cause}"):
        read_file(name, "not prose")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((name, "a backup") for name in ["chat.csv~", "a.csv.bak", "a.ORIG", "#a.txt#"]),
        *((name, "an archive") for name in ["a.zip", "a.tar.gz", "a.tgz", "a.7z", "a.txt.zst"]),
        ("a.xml.bz2", "a .xml file"),
        ("a.PDF", "a .pdf file"),
    ],
)
def test_unsupported_files_are_rejected_by_name(name, cause, tmp_path):
    write_files(tmp_path, {"a.txt": b"one", name: b"two"})
    with pytest.raises(ValueError, match=re.escape(f"{name} is {cause}")):
        open_text(tmp_path).list_files()


def test_linked_directories_are_read_once_even_with_cycles(tmp_path):
    write_files(tmp_path, {"corpus/a.txt": b"one", "other/b.txt": b"two", "outside.txt": b"no"})
    links = {"corpus/b": "other", "corpus/c": "other", "other/back": "corpus", "corpus/up": "."}
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert read_lines(tmp_path / "corpus") == ["one", "two"]


def test_a_broken_link_is_an_error(tmp_path):
    (tmp_path / "a.txt").symlink_to(tmp_path / "missing.txt")
    with pytest.raises(FileNotFoundError, match=r"a\.txt is a broken symbolic link"):
        read_lines(tmp_path)


@pytest.mark.parametrize(
    "sentences",
    [["my hunter2 is here", "ok"], ["hunter2"], "hunter2 and/or more", ["hunter2 " * 999], ["\0"]],
)
def test_sentences_passed_as_paths_are_not_quoted(sentences):
    with pytest.raises(FileNotFoundError, match=r"Path 1 of `source`.*`lines=`") as error:
        open_text(sentences)
    assert "hunter2" not in str(error.value)


def test_an_empty_string_is_not_the_working_directory():
    with pytest.raises(FileNotFoundError):
        open_text("")


def test_a_missing_path_is_named(tmp_path):
    for path in "my notes.txt", str(tmp_path / "corpus"), tmp_path / "a" / "b":
        with pytest.raises(FileNotFoundError, match=re.escape(f"{path} does not exist")):
            open_text(path)
