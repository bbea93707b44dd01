"""Stores one user's buffers, and updates them with the signatures of an exported file."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import regex

from keras_nplm.runtime.contract import TEXT_LENGTH, DictionaryAction, DictionaryStatus
from keras_nplm.runtime.interpreter import ModelRunner, encode_text
from keras_nplm.runtime.memory_file import (
    MemoryBuffer,
    StackedBuffers,
    create_empty_buffers,
    update_memory_file,
)
from keras_nplm.runtime.memory_store import FileMemoryStore, RamMemoryStore
from keras_nplm.runtime.word_boundaries import find_word_ends, list_words, strip_punctuation
from keras_nplm.utils.validation import validate_string

type RunnerSelector = Callable[[str], ModelRunner]

_INPUT_NAMES = ("memory", "user_dictionary")
# The inputs for a user who has stored nothing.
EMPTY_BUFFERS = dict(zip(_INPUT_NAMES, create_empty_buffers(), strict=True))
_WORD_RULE = "a word has a letter, at most 24 code points, and no white space or control character"


class UserData:
    """The buffers, in the file `path` or in RAM.

    `select_runner` maps a text to the model of its language. An update that raises an error
    changes nothing.
    """

    def __init__(self, path: Path | None) -> None:
        self._store = RamMemoryStore() if path is None else FileMemoryStore(path)

    def get_buffers(self) -> dict[str, MemoryBuffer]:
        """Return the buffers by input name: `EMPTY_BUFFERS` itself if all are empty."""
        buffers = self._store.get_buffers()
        if buffers is None:
            return EMPTY_BUFFERS
        return {"memory": buffers[0], "user_dictionary": buffers[1]}

    def learn_message(self, select_runner: RunnerSelector, text: str) -> None:
        """Learn each word of `text`."""
        text += "\n"
        prefixes = (text[max(0, end - TEXT_LENGTH) : end] for end in find_word_ends(text))
        self._update_buffers(lambda m: _update_memory(select_runner, "learn", prefixes, m), None)

    def learn_last_word(self, select_runner: RunnerSelector, text: str) -> None:
        """Learn the last word of `text`."""
        self._update_buffers(lambda m: _update_memory(select_runner, "learn", [text], m), None)

    def forget_words(
        self, select_runner: RunnerSelector, runners: Sequence[ModelRunner], text: str
    ) -> None:
        """Erase each word of `text`, and hide it if it is a word of one of `runners`."""
        runners = [runner for runner in runners if "update_dictionary" in runner.signature_names]

        def remove_words(words: Iterable[str], dictionary: MemoryBuffer) -> MemoryBuffer:
            for word in dict.fromkeys(words):
                for runner in runners:
                    dictionary, _ = _apply_action(runner, DictionaryAction.REMOVE, word, dictionary)
            return dictionary

        # A suggestion of two words, such as "thank you", is hidden without hiding either word.
        chunks = text.split()
        row = " ".join(chunks)
        is_suggestion = remove_words([row], EMPTY_BUFFERS["user_dictionary"]).any()
        words = [row] if is_suggestion else [*chunks, *map(strip_punctuation, chunks)]
        self._update_buffers(
            lambda memory: _update_memory(select_runner, "forget", list_words(text), memory),
            lambda dictionary: remove_words(words, dictionary),
        )

    def add_words(self, runner: ModelRunner, words: Iterable[str]) -> None:
        """Add each word of each of `words` to the dictionary."""
        if isinstance(words, str | bytes) or not isinstance(words, Iterable):
            raise TypeError(
                f"words must be an iterable of str, but has the type {type(words).__name__}. "
                "Put a single word in a list."
            )
        entries = list(words)  # It may read this keyboard, so it is consumed outside the lock.

        def add_entries(dictionary: MemoryBuffer) -> MemoryBuffer:
            for index, entry in enumerate(entries):
                validate_string(f"words[{index}]", entry)
                chunks = [chunk for chunk in entry.split() if regex.search(r"\p{L}", chunk)]
                for word in map(strip_punctuation, chunks or [""]):
                    dictionary, status = _apply_action(
                        runner, DictionaryAction.ADD, word, dictionary
                    )
                    _validate_status(status, f"words[{index}]")
            return dictionary

        self._update_buffers(None, add_entries)

    def protect_word(self, runner: ModelRunner, word: str) -> None:
        """Stop correcting `word`."""

        def protect(dictionary: MemoryBuffer) -> MemoryBuffer:
            dictionary, status = _apply_action(runner, DictionaryAction.PROTECT, word, dictionary)
            _validate_status(status, "word")
            return dictionary

        self._update_buffers(None, protect)

    def clear_buffers(self) -> None:
        """Erase everything."""
        self._store.update_buffers(lambda _: create_empty_buffers())

    def save_buffers(self, path: Path) -> None:
        """Write the buffers to `path`, which must not hold anything else."""
        update_memory_file(path, lambda _: np.stack(list(self.get_buffers().values())))

    def _update_buffers(self, *updates: Callable[[MemoryBuffer], MemoryBuffer] | None) -> None:
        """Apply a function to the memory and one to the dictionary. None keeps that buffer."""

        def apply_updates(buffers: StackedBuffers) -> StackedBuffers:
            pairs = zip(updates, buffers, strict=True)
            return np.stack([update(buffer) if update else buffer for update, buffer in pairs])

        self._store.update_buffers(apply_updates)


def _update_memory(
    select_runner: RunnerSelector, signature_name: str, texts: Iterable[str], memory: MemoryBuffer
) -> MemoryBuffer:
    for text in texts:
        outputs = select_runner(text).invoke(signature_name, text=encode_text(text), memory=memory)
        memory = outputs["memory"]
    return memory


def _apply_action(
    runner: ModelRunner, action: DictionaryAction, word: str, dictionary: MemoryBuffer
) -> tuple[MemoryBuffer, int]:
    outputs = runner.invoke(
        "update_dictionary",
        text=encode_text(word),
        user_dictionary=dictionary,
        action=np.array([action], np.int32),
    )
    return outputs["user_dictionary"], outputs["status"].item()


def _validate_status(status: int, name: str) -> None:
    if status == DictionaryStatus.FULL:
        raise ValueError(
            f"The user dictionary is full at {name}, so nothing was added. Add fewer words, or "
            "remove some with forget."
        )
    if status != DictionaryStatus.DONE:
        raise ValueError(f"{name} is not a word, so nothing was changed: {_WORD_RULE}.")
