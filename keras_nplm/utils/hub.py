"""Downloads and uploads models at `hf://` handles of the Hugging Face Hub."""

import contextlib
import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from keras_nplm.utils.paths import PathLike

# The name, without its extension, of the `.keras` and the `.tflite` file that `publish` writes.
PUBLISHED_STEM = "model"

_HANDLE_PATTERN = re.compile(r"hf://([^/@]+/[^/@]+)(?:@([^/]+))?(?:/(.+\.(?:keras|tflite))|/)?")
_WEIGHTS_NAME = "model.weights.h5"
# The files that Keras writes with `zipped=False`.
_UNZIPPED_PATTERNS = ["config.json", "metadata.json", _WEIGHTS_NAME, "assets/*"]


class _Handle(NamedTuple):
    repository: str
    revision: str | None
    file_name: str | None


def is_hub_handle(path: PathLike) -> bool:
    """Return whether `path` names a repository of the Hub instead of a local file."""
    return str(path).startswith("hf://")


def download_model(handle: str, suffix: str) -> Path:
    """Return the cached copy of the model file that ends in `suffix`, and download no other.

    Unless `handle` names a file, that is the published one, or else the repository's only one.
    A `.keras` model may also be an unzipped directory.
    """
    repository, revision, file_name = _parse_handle(handle, suffix)

    def download_files(*patterns: str) -> Path:
        with _call_hub(f"{handle} does not open") as hub:
            return Path(
                hub.snapshot_download(repository, revision=revision, allow_patterns=list(patterns))
            )

    may_be_unzipped = not file_name and suffix == ".keras"
    if may_be_unzipped and (download_files(_WEIGHTS_NAME) / _WEIGHTS_NAME).is_file():
        return download_files(*_UNZIPPED_PATTERNS)
    name = file_name or PUBLISHED_STEM + suffix
    if (path := download_files(glob.escape(name)) / name).is_file():
        return path
    if not file_name:
        directory = download_files(f"*{suffix}")
        candidates = sorted(directory.rglob(f"*{suffix}"))
        if len(candidates) > 1:
            names = ", ".join(path.relative_to(directory).as_posix() for path in candidates)
            raise ValueError(f"{handle} has several models: {names}. Append one to the handle.")
        if candidates:
            return candidates[0]
    raise FileNotFoundError(f"{handle}: the repository has no {file_name or suffix} file.")


def get_upload_path(handle: str, directory: Path) -> Path:
    """Return where to write the `.keras` model of `handle`, before `directory` is uploaded."""
    if not (file_name := _parse_handle(handle, ".keras").file_name):
        return directory
    (directory / file_name).parent.mkdir(parents=True, exist_ok=True)
    return directory / file_name


def validate_repository_handle(handle: str) -> None:
    """Raise a `ValueError` unless `handle` is well-formed and names no file."""
    _parse_handle(handle, None)


def upload_directory(handle: str, directory: Path, public: bool) -> bool:
    """Upload `directory` as one commit, and return whether the repository is private.

    Unless `public`, the repository must be private or not yet exist.
    """
    repository, revision, _ = _parse_handle(handle, ".keras")
    with _call_hub(f"{handle} was not uploaded") as hub:
        api = hub.HfApi()
        api.create_repo(repository, private=not public, exist_ok=True)
        # `create_repo` leaves the visibility of an existing repository as it is.
        is_private = bool(api.repo_info(repository).private)
        if not (public or is_private):
            raise ValueError(
                "the repository is public. Pass --public, or public=True, to upload to it, or "
                "name a private repository."
            )
        is_published = (directory / f"{PUBLISHED_STEM}.tflite").exists()
        if is_published and api.file_exists(repository, _WEIGHTS_NAME, revision=revision):
            raise ValueError(
                f"the repository has an unzipped model, which from_preset would open instead. "
                f"Delete its {_WEIGHTS_NAME}, or name another repository."
            )
        api.upload_folder(repo_id=repository, folder_path=directory, revision=revision)
    return is_private


def _parse_handle(handle: str, suffix: str | None) -> _Handle:
    """Split `handle`, whose file name must end in `suffix`. With `None`, it must have none."""
    if match := _HANDLE_PATTERN.fullmatch(handle):
        file_name = match[3]
        if not file_name or (
            suffix and file_name.endswith(suffix) and not {"", ".."} & set(file_name.split("/"))
        ):
            return _Handle(*match.groups())
    file_part = f"[/FILE{suffix}]" if suffix else ""
    raise ValueError(f"{handle} must have the form hf://USER/MODEL[@REVISION]{file_part}.")


@contextlib.contextmanager
def _call_hub(failure_message: str) -> Iterator[Any]:
    """Yield `huggingface_hub`, and raise each of its errors as a one-line `ValueError`."""
    try:
        import huggingface_hub

        yield huggingface_hub
    except ImportError as error:
        raise ValueError(f"{failure_message}: install keras-nplm[hub] first.") from error
    except Exception as error:  # The Hub's client and its HTTP library share no base class.
        cause = " ".join(str(error).split())
        raise ValueError(f"{failure_message}: {cause}") from error
