"""`Keyboard`: runs an exported `.tflite` file as an app does."""

import functools
import math
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from keras_nplm import presets
from keras_nplm.runtime.contract import NUM_SUGGESTIONS, VISIBLE_ROW_COUNT, Flag, Likelihood
from keras_nplm.runtime.interpreter import ModelRunner
from keras_nplm.runtime.language_mixture import ModelResult, mix_suggestions, select_language
from keras_nplm.runtime.layouts import Layout, load_layout
from keras_nplm.runtime.memory_file import MemoryBuffer
from keras_nplm.runtime.suggester import Suggester
from keras_nplm.runtime.suggestion import Suggestion
from keras_nplm.runtime.touch_points import UNKNOWN_TOUCH_POINTS, TouchPoints, encode_touch_points
from keras_nplm.runtime.user_data import UserData
from keras_nplm.utils.paths import PathLike
from keras_nplm.utils.validation import validate_integer, validate_string

MAX_MODEL_COUNT = 3  # Each model adds its own time to a keystroke.


class Keyboard:
    """Suggests and corrects words, and learns the user's words, with LiteRT and NumPy alone.

    A keyboard can be shared between threads, used after `os.fork`, and pickled.

    Args:
        model: A preset's name, the path of a `.tflite` file from `export`, or that file's bytes.
            Or a directory or a handle `hf://USER/MODEL[@REVISION][/FILE.tflite]` from `publish`.
            A list of two or three types their languages at once, with one memory.
        memory: The path of a file that stores what is learned. It is replaced atomically after
            each change, and several keyboards may share it. With None, nothing is written.
        layout: The letter keys: `"qwerty"`, `"qwertz"`, `"azerty"` or `"jcuken"`; a mapping from
            each letter to its key's `(x, y)` center, in key widths and row heights; or the path
            of a JSON file with such an object. By default, the layout in the (first) model's file.

    Attributes:
        language: The (first) model's language tag, such as `"en"`.
        languages: The language tag of each model.

    Example:
        >>> keyboard = Keyboard("en")
        >>> keyboard.suggest("Thank you very ")[0].word
        'much'
        >>> keyboard.get_autocorrection("I saw teh").word
        'the'
        >>> keyboard.learn("A flat white for Zuriel. Thanks, Zuriel!")
        >>> keyboard.suggest("Is that for Zurie")[0].word
        'Zuriel'
        >>> Keyboard(["en", "de"]).suggest("Vielen D")[0].word
        'Dank'
    """

    def __init__(
        self,
        model: PathLike | bytes | Sequence[PathLike | bytes],
        memory: PathLike | None = None,
        *,
        layout: Layout | PathLike | None = None,
    ) -> None:
        models: Any = model if isinstance(model, list | tuple) else [model]
        validate_integer("The number of models", len(models), 1, MAX_MODEL_COUNT)
        self._runners = list(map(_load_model, models))
        self.languages = tuple(runner.language for runner in self._runners)
        self.language = self.languages[0]
        if len(models) > 1:
            self._require_signature("suggest_with_touches", "be mixed with another model")
        self.layout = layout
        if memory is not None:
            self._require_signature("learn", "learn")
        self._user_data = UserData(None if memory is None else Path(memory))

    @functools.cached_property
    def can_learn(self) -> bool:
        """False for a model of pretokenized text, and for a file without `learn`."""
        return any(
            "learn" in runner.signature_names and not runner.read_card().get("pretokenized")
            for runner in self._runners
        )

    @property
    def layout(self) -> Layout | None:
        """The center of each key, or None for the file's own layout. Assign it to switch."""
        return self._layout and dict(self._layout)

    @layout.setter
    def layout(self, layout: Layout | PathLike | None) -> None:
        if layout is not None:
            self._require_signature("suggest_with_touches", "use `layout`")
        self._layout = None if layout is None else load_layout(layout)
        layouts = [self._layout] * len(self._runners)
        if layout is None and len(layouts) > 1:
            # The user has one set of keys, so a letter that the first model has is on its key.
            first, *others = (runner.read_card()["layout"] for runner in self._runners)
            layouts[1:] = [{key: first.get(key, own[key]) for key in own} for own in others]
        self._suggesters = list(map(Suggester, self._runners, layouts))

    @property
    def memory(self) -> MemoryBuffer:
        """A copy of the buffer that an app would store: int32, of shape `(32768,)`."""
        return self._user_data.get_buffers()["memory"].copy()

    @property
    def user_dictionary(self) -> MemoryBuffer:
        """A copy of an app's other buffer, with the words that were added, hidden or protected."""
        return self._user_data.get_buffers()["user_dictionary"].copy()

    def suggest(
        self, text: str, k: int = 3, *, touch_points: TouchPoints | None = None
    ) -> list[Suggestion]:
        """Return suggestions in descending order of rank.

        Args:
            text: The text before the cursor. Its last 128 code points are used.
            k: The maximum number of suggestions, from 1 to 8. With 8, the last two may be emoji.
            touch_points: The `(x, y)` touch of each of the last code points of `text`, in the
                layout's coordinates, or None for one that is unknown. The last 24 are used.
        """
        validate_string("text", text)
        if type(k) is not int or not 0 < k <= NUM_SUGGESTIONS:  # Skips a slow `isinstance`.
            validate_integer("k", k, 1, NUM_SUGGESTIONS)
        points = UNKNOWN_TOUCH_POINTS
        if touch_points is not None:
            self._require_signature("suggest_with_touches", "use `touch_points`")
            points = encode_touch_points(touch_points)
        if len(self._suggesters) > 1:
            rows = mix_suggestions(self._compute_results(text, points))[:k]
            return [row for row in rows if k > VISIBLE_ROW_COUNT or not row.flags & Flag.EMOJI]
        return self._suggesters[0].suggest_words(text, self._user_data.get_buffers(), points, k)

    def get_autocorrection(
        self, text: str, touch_points: TouchPoints | None = None
    ) -> Suggestion | None:
        """Return the suggestion that a space or punctuation should commit, or None.

        Args:
            text: The text before the cursor, without that space or punctuation.
            touch_points: As for `suggest`.
        """
        suggestions = self.suggest(text, touch_points=touch_points)
        return next((row for row in suggestions if row.flags & Flag.AUTOCORRECT), None)

    def complete_phrase(self, text: str, min_confidence: float = 0.5) -> Suggestion | None:
        """Return the longest continuation of up to 6 words that reaches `min_confidence`, or None.

        It completes a word in progress, corrects nothing, and stops where the sentence ends.

        Args:
            text: The text before the cursor.
            min_confidence: The least probability, from 0 to 1, that the whole phrase is right.
        """
        validate_string("text", text)
        if not (isinstance(min_confidence, Real) and 0 <= float(min_confidence) <= 1):
            raise ValueError(f"min_confidence must be from 0 to 1, but is {min_confidence!r}.")
        self._require_signature("complete_phrase", "complete phrases")
        index, weight = self._select_language(text, Likelihood.PREFIX)
        buffers = self._user_data.get_buffers()
        phrase = self._suggesters[index].complete_phrase(text, buffers, min_confidence / weight)
        return phrase and phrase._replace(
            score=phrase.score + math.log(weight), confidence=phrase.confidence * weight
        )

    def learn(self, text: str) -> None:
        """Learn the words and phrases of `text`, a finished message."""
        validate_string("text", text)
        self._user_data.learn_message(self._select_runner, text)

    def learn_last_word(self, text: str) -> None:
        """Learn the last word of `text`, the text before the cursor after typing white space."""
        validate_string("text", text)
        self._user_data.learn_last_word(self._select_runner, text)

    def add_words(self, words: Iterable[str]) -> None:
        """Add `words` to the user dictionary, which offers them as spelled and never corrects them.

        Args:
            words: Contacts or terms. An element with spaces adds each of its words.

        Raises:
            ValueError: If an element has no word, or the dictionary is full. Nothing is added.

        Example:
            >>> keyboard = Keyboard("en")
            >>> keyboard.add_words(["Zuriel Okoye", "HbA1c"])
            >>> keyboard.suggest("my HbA1")[0].word
            'HbA1c'
        """
        self._require_signature("update_dictionary", "add words")
        self._user_data.add_words(self._runners[0], words)

    def protect_word(self, word: str) -> None:
        """Never correct `word` again, as after the user has undone its correction."""
        validate_string("word", word)
        self._require_signature("update_dictionary", "protect words")
        self._user_data.protect_word(self._runners[0], word)

    def forget(self, word: str) -> None:
        """Stop offering each word in the string `word`, in any casing, and erase its phrases.

        One of the model's own suggestions stays hidden until `add_words` or `clear_memory`.
        """
        validate_string("word", word)
        self._user_data.forget_words(self._select_runner, self._runners, word)

    def clear_memory(self) -> None:
        """Erase everything that was learned, and the user dictionary."""
        self._user_data.clear_buffers()

    def save_memory(self, path: PathLike) -> None:
        """Write both buffers to `path`, for `Keyboard(model, memory=path)`.

        Raises:
            ValueError: If `path` exists and is not a memory file.
        """
        self._user_data.save_buffers(Path(path))

    def info(self) -> dict[str, Any]:
        """Return the (first) model's card, with the file's size as `bytes`."""
        return {**self._runners[0].read_card(), "bytes": len(self._runners[0].model_bytes)}

    def _require_signature(self, signature_name: str, action: str) -> None:
        for runner in self._runners:
            if signature_name not in runner.signature_names:
                raise ValueError(
                    f"{runner.name} lacks `{signature_name}`, so it cannot {action}. "
                    "Export it again."
                )

    def _compute_results(self, text: str, touch_points: NDArray[np.float32]) -> list[ModelResult]:
        buffers = self._user_data.get_buffers()
        return [model.compute_result(text, buffers, touch_points) for model in self._suggesters]

    def _select_language(self, text: str, evidence: Likelihood) -> tuple[int, float]:
        if len(self._runners) == 1:
            return 0, 1.0
        return select_language(self._compute_results(text, UNKNOWN_TOUCH_POINTS), evidence)

    def _select_runner(self, text: str) -> ModelRunner:
        """Return the model that learns the last word of `text`."""
        self._require_signature("learn", "learn")
        last_letter = regex.search(r"(?r)[\p{L}\p{M}]", text)
        word_end = last_letter.end() if last_letter else 0
        return self._runners[self._select_language(text[:word_end], Likelihood.WHOLE_WORD)[0]]


def _load_model(model: PathLike | bytes) -> ModelRunner:
    if isinstance(model, bytes):
        return ModelRunner(model, "The model")
    return ModelRunner(presets.resolve_model_path(model, ".tflite").read_bytes(), str(model))
