"""Expands paths into the files to read, and rejects unsupported formats by their name."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from keras_nplm.text.readers.streams import DECOMPRESSORS, STANDARD_INPUT
from keras_nplm.utils.paths import PathLike

type Paths = PathLike | Iterable[PathLike]

# Each pattern matches a whole file name, in lower case and without its compression suffix.
# These files hold no prose. They are skipped in a directory, and rejected if named directly.
_NON_TEXT_FILES = {
    "an image": r".*\.(jpe?g|png|gif|webp|heic|avif|bmp|tiff?|svg|ico|tgs)",
    "an audio or video file": r".*\.(opus|ogg|mp3|m4a|aac|amr|wav|flac|mp4|mov|webm|3gp|mkv|avi)",
    "a contact card or a calendar": r".*\.(vcf|vcard|ics)",
    "a model or a training log": r".*\.(checkpoint|keras|tflite|combined)|events\.out\.tfevents.*",
    "a system file": r"thumbs\.db|desktop\.ini",
}
# These files may hold prose, so skipping one would lose text. They are always rejected.
_UNSUPPORTED_FILES = {
    "is a backup copy. Move it out of the corpus, or rename it": (
        r".*(~|\.(bak|backup|orig|old|swp))|#.*#|~\$.*"
    ),
    "is an archive. Extract it first: only .gz, .bz2 and .xz of a single file are read": (
        r".*\.(zip|tar|tgz|tbz2?|txz|7z|rar|zst|lz4|lzma|gz|bz2|xz)"
    ),
    "is a {suffix} file, whose syntax would be learned as language. Save its text as .txt": (
        r".*\.(xml|x?html?|rtf|ya?ml|srt|vtt|eml|mbox|pdf|docx?|pptx?|od[pst]|epub|xlsx?|parquet"
        r"|arrow|db|sqlite3?)"
    ),
}
_NON_TEXT_PATTERN = re.compile("|".join(_NON_TEXT_FILES.values()))
# A subdirectory with one of these files is a prepared corpus or a SavedModel.
_OUTPUT_DIRECTORY_MARKERS = ("nplm-vocabulary.json", "saved_model.pb")
_TEXT_FILE_NAME = re.compile(r".{1,255}\.(txt|csv|tsv|jsonl?|ndjson|md|gz|bz2|xz)", re.IGNORECASE)


def validate_paths(source: Paths) -> tuple[Path, ...]:
    """Return `source` as existing paths.

    An item that does not exist may be a sentence, so an error quotes it only if it resembles a
    path.
    """
    is_sequence = isinstance(source, Iterable) and not isinstance(source, str | bytes)
    items = source if is_sequence else [source]
    remedy = "Pass paths as `source`, or the text itself as `lines=`."
    paths = []
    for item_number, item in enumerate(items, 1):  # type: ignore[arg-type]
        if not isinstance(item, str | os.PathLike):
            raise TypeError(f"`source` holds a {type(item).__name__}, not a path. {remedy}")
        if os.fspath(item) != STANDARD_INPUT and not os.path.exists(item):
            name = item if resembles_path(item) else f"Path {item_number} of `source`"
            raise FileNotFoundError(f"{name} does not exist. {remedy}")
        paths.append(Path(item))
    if not paths:
        raise ValueError(f"`source` is empty. {remedy}")
    return tuple(paths)


def resembles_path(item: PathLike) -> bool:
    """Return whether `item` is recognizably a path, and so safe to quote in an error."""
    if not isinstance(item, str):
        return True
    return bool(_TEXT_FILE_NAME.fullmatch(item)) or os.path.isdir(os.path.dirname(item))


def expand_paths(paths: Iterable[Path]) -> list[Path]:
    """Return the text files of `paths`, with each directory expanded in name order."""
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            # A symbolic link to an ancestor is a cycle, so the ancestors count as visited.
            files += _walk_directory(path, set(path.resolve().parents))
            continue
        for description, pattern in _NON_TEXT_FILES.items():
            if re.fullmatch(pattern, _normalize_file_name(path)):
                raise ValueError(f"{path} is {description}, not text. Pass a text file.")
        files.append(path)
    for file in files:
        for problem, pattern in _UNSUPPORTED_FILES.items():
            if re.fullmatch(pattern, _normalize_file_name(file)):
                raise ValueError(f"{file} {problem.format(suffix=get_format_suffix(file))}.")
    return files


def get_format_suffix(file: Path) -> str:
    """Return the suffix that selects the reader of `file`, such as `".csv"` for `A.CSV.gz`."""
    return os.path.splitext(_normalize_file_name(file))[1]


def _normalize_file_name(file: Path) -> str:
    stem, suffix = os.path.splitext(file.name.lower())
    return stem if suffix in DECOMPRESSORS else stem + suffix


def _walk_directory(directory: Path, visited_directories: set[Path]) -> Iterator[Path]:
    if (resolved_directory := directory.resolve()) in visited_directories:
        return
    visited_directories.add(resolved_directory)
    for path in sorted(directory.iterdir(), key=lambda path: path.name):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            if not any((path / marker).exists() for marker in _OUTPUT_DIRECTORY_MARKERS):
                yield from _walk_directory(path, visited_directories)
        elif _NON_TEXT_PATTERN.fullmatch(_normalize_file_name(path)):
            continue
        elif path.is_file():
            yield path
        elif not path.exists():
            raise FileNotFoundError(f"{path} is a broken symbolic link. Repair or remove it.")
