"""`Editor`: the reference implementation of the edit rules in export/editing.md."""

import contextlib
from typing import Literal, NamedTuple, Protocol, get_args

import regex

from keras_nplm.runtime.contract import NUM_SUGGESTIONS, TOUCH_POINT_COUNT, Flag
from keras_nplm.runtime.keyboard import Keyboard
from keras_nplm.runtime.suggestion import Suggestion
from keras_nplm.runtime.word_boundaries import find_last_chunk_start, find_word_ends
from keras_nplm.text.characters import UNSPACED

type FieldType = Literal["text", "incognito", "password"]
type TouchPoint = tuple[float, float] | None

# Explicit sets, because the regular expressions of Java and JavaScript differ in their properties.
_ATTACHED_PUNCTUATION = frozenset(".,;:!?…)]}”،؛؟।॥")
_SEPARATORS = _ATTACHED_PUNCTUATION | frozenset('"“«»。，、！？；：）」』')
_FRENCH_SPACED_PUNCTUATION = frozenset("?!:;")
_WORD_CONNECTORS = frozenset("-'’/\u00a0\u202f")
_WORD_CHARACTER = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--{UNSPACED}]"
# A separator and the next character, if they show that the corrected word began an address.
_ADDRESS_CONTINUATION = regex.compile(r"[.:][\p{L}\p{N}/]")


class Document(Protocol):
    """A text field, with only the operations of iOS's `UITextDocumentProxy`.

    An edit takes the affected text, so that each host can measure it in its own units.
    """

    def get_text_before_cursor(self) -> str:
        """Return the text before the cursor, or at least its last 128 code points."""

    def get_text_after_cursor(self) -> str:
        """Return the text after the cursor, or at least its first word and the next character."""

    def insert_text(self, text: str) -> None:
        """Insert `text` before the cursor."""

    def delete_backward(self, text: str) -> None:
        """Delete `text`, which directly precedes the cursor."""

    def move_cursor_forward(self, text: str) -> None:
        """Move the cursor past `text`, which directly follows it."""


class StringDocument:
    """A `Document` that is stored in two strings.

    Args:
        before: The text before the cursor.
        after: The text after the cursor.
    """

    def __init__(self, before: str = "", after: str = "") -> None:
        self.before, self.after = before, after

    def get_text_before_cursor(self) -> str:
        """Return `before`."""
        return self.before

    def get_text_after_cursor(self) -> str:
        """Return `after`."""
        return self.after

    def insert_text(self, text: str) -> None:
        """Append `text` to `before`."""
        self.before += text

    def delete_backward(self, text: str) -> None:
        """Remove the suffix `text` from `before`."""
        self.before = self.before.removesuffix(text)

    def move_cursor_forward(self, text: str) -> None:
        """Move the prefix `text` from `after` to `before`."""
        self.before, self.after = self.before + text, self.after.removeprefix(text)


class Correction(NamedTuple):
    """An autocorrection that Backspace can still undo."""

    typed_word: str
    touch_points: list[TouchPoint]
    committed_word: str
    separator: str


class Editor:
    """Applies key presses and accepted suggestions to a text field, and learns from them.

    Args:
        keyboard: Provides the suggestions, and stores what is learned.
        document: The text field.
        field_type: `"incognito"` disables learning. `"password"` also disables suggestions.

    Attributes:
        correction: The autocorrection that the last action made, or None.

    Example:
        >>> document = StringDocument()
        >>> editor = Editor(Keyboard("en"), document)
        >>> for character in "I saw teh ":
        ...     editor.type_character(character)
        >>> document.before
        'I saw the '
        >>> editor.press_backspace()
        >>> document.before
        'I saw teh'
    """

    def __init__(
        self, keyboard: Keyboard, document: Document, field_type: FieldType = "text"
    ) -> None:
        if field_type not in (field_types := get_args(FieldType.__value__)):
            raise ValueError(f"field_type must be one of {field_types}, but is {field_type!r}.")
        self._keyboard, self._document = keyboard, document
        self._can_suggest = field_type != "password"
        self._can_learn = field_type == "text" and keyboard.can_learn
        self.correction: Correction | None = None
        self._restored_word = ""  # The word that the last action restored.
        self._has_automatic_space = False  # Whether the last action added the final space.
        # The text before the cursor after the last action. An app may clear the field on send.
        self._text = ""
        # One entry for each final code point of `_text` that was entered since the last `reset`.
        self._touch_points: list[TouchPoint] = []

    def get_suggestions(self, k: int = NUM_SUGGESTIONS) -> list[Suggestion]:
        """Return at most `k` rows for the text before the cursor."""
        self._synchronize()
        if not self._can_suggest:
            return []
        return self._keyboard.suggest(self._text, k, touch_points=self._get_touch_points())

    def get_phrase(self) -> Suggestion | None:
        """Return the phrase completion to show, if the cursor is at the end of a line."""
        self._synchronize()
        if not self._can_suggest or self._get_next_character() not in ("", "\r", "\n"):
            return None
        return self._keyboard.complete_phrase(self._text)

    def get_autocorrection(self) -> Suggestion | None:
        """Return the row that a separator would commit, or None."""
        self._synchronize()
        return None if self._restored_word else self._find_autocorrection()

    def type_character(self, character: str, touch_point: TouchPoint = None) -> None:
        """Handle the key of one code point, which was touched at `touch_point` if that is known."""
        if len(character) != 1:
            raise ValueError(f"character must be one code point, but has {len(character)}.")
        self._synchronize()
        correction = self.correction
        if correction and _ADDRESS_CONTINUATION.fullmatch(correction.separator + character):
            self._undo_correction(correction)
            self._insert_text(correction.separator)
        is_separator = character.isspace() or character in _SEPARATORS
        suggestion = self.get_autocorrection() if is_separator else None
        follows_automatic_space = self._has_automatic_space
        self._confirm_last_action(protect_restored_word=is_separator)

        if suggestion:
            self._apply_correction(suggestion, character)
        elif follows_automatic_space and character in _ATTACHED_PUNCTUATION:
            self._attach_punctuation(character)
        elif not (follows_automatic_space and character == " "):
            self._insert_text(character, [touch_point])
            self._learn_finished_words(self._text, 1)

    def press_backspace(self) -> None:
        """Undo the last action's correction, or else delete one grapheme cluster."""
        self._synchronize()
        if correction := self.correction:
            self._undo_correction(correction)
            self._restored_word = correction.typed_word
            return
        self._confirm_last_action()
        if graphemes := regex.findall(r"\X", self._text):
            self._delete_backward(len(graphemes[-1]))

    def accept_suggestion(self, suggestion: Suggestion) -> None:
        """Enter a word, a phrase or an emoji that was suggested for the current text."""
        self._synchronize()
        self._confirm_last_action()
        word, space_follows = suggestion.word, suggestion.flags & Flag.SPACE_FOLLOWS
        if suggestion.flags & Flag.EMOJI and self._text[-1:].strip():
            word = " " + word
        if suggestion.replace and space_follows:
            self._delete_word_remainder(include_hyphens="-" in word)
        if self._get_suffix(suggestion.replace) == word:
            word = ""  # A pasted word is not entered again, so it still counts as pasted.
        else:
            self._delete_backward(suggestion.replace)
            self._insert_text(word)
        self._has_automatic_space = bool(space_follows) and self._add_space()
        self._learn_finished_words(self._text, len(word) + self._has_automatic_space)

    def finish_message(self) -> None:
        """Learn the last word of a message that is sent, even if the field is already cleared."""
        is_typo = not self._restored_word and self._find_autocorrection()
        self._confirm_last_action(protect_restored_word=True)
        if not is_typo and not self._get_next_character().strip():
            self._learn_finished_words(self._text + "\n", 1)
        self.reset()

    def reset(self) -> None:
        """Handle a change that this editor did not make, such as a paste or a cursor movement."""
        self._confirm_last_action()
        self._text, self._touch_points = self._document.get_text_before_cursor(), []

    def _synchronize(self) -> None:
        """Read the text before the cursor, and reset if it changed. A host may truncate it."""
        text = self._document.get_text_before_cursor()
        if not (text and (text.endswith(self._text) or self._text.endswith(text))):
            self.reset()
        self._text = max(text, self._text, key=len)

    def _confirm_last_action(self, protect_restored_word: bool = False) -> None:
        """Store what was deferred while the last action could be undone, and clear its state."""
        correction, restored_word = self.correction, self._restored_word
        self.correction, self._restored_word, self._has_automatic_space = None, "", False
        if correction:
            inserted_text = correction.committed_word + correction.separator
            self._learn_finished_words(self._text, len(inserted_text))
        if restored_word and protect_restored_word and self._can_learn:
            # A full dictionary, or a word that it cannot store, must not interrupt typing.
            with contextlib.suppress(ValueError):
                self._keyboard.protect_word(restored_word)

    def _find_autocorrection(self) -> Suggestion | None:
        if not (self._can_suggest and self._text[-1:].strip() and self._is_typed(self._text)):
            return None
        return self._keyboard.get_autocorrection(self._text, self._get_touch_points())

    def _apply_correction(self, suggestion: Suggestion, separator: str) -> None:
        typed_word = self._get_suffix(suggestion.replace)
        touch_points = self._delete_backward(suggestion.replace)
        self._insert_text(suggestion.word + separator)
        self.correction = Correction(typed_word, touch_points, suggestion.word, separator)

    def _undo_correction(self, correction: Correction) -> None:
        self.correction = None
        self._delete_backward(len(correction.committed_word + correction.separator))
        self._insert_text(correction.typed_word, correction.touch_points)

    def _attach_punctuation(self, character: str) -> None:
        """Insert `character` before the automatic space, or in French between two spaces."""
        keeps_space = (
            regex.match(r"(?i)fr\b", self._keyboard.language)
            and character in _FRENCH_SPACED_PUNCTUATION
            and self._text[-2:-1] not in _FRENCH_SPACED_PUNCTUATION
        )
        self._delete_backward(0 if keeps_space else 1)
        self._insert_text(character)
        self._has_automatic_space = self._add_space()

    def _add_space(self) -> bool:
        """Insert or skip a space unless punctuation follows. Return whether the cursor moved."""
        next_character = self._get_next_character()
        if next_character in _SEPARATORS | _WORD_CONNECTORS:
            return False
        if next_character == " ":
            self._document.move_cursor_forward(" ")
            self._text, self._touch_points = self._text + " ", [*self._touch_points, None]
        else:
            self._insert_text(" ")
        return True

    def _delete_word_remainder(self, include_hyphens: bool) -> None:
        connectors = r"'’\-" if include_hyphens else "'’"
        pattern = rf"(?V1)(?:[{connectors}]?{_WORD_CHARACTER})+"
        if remainder := regex.match(pattern, self._document.get_text_after_cursor()):
            self._document.move_cursor_forward(remainder[0])
            self._document.delete_backward(remainder[0])

    def _learn_finished_words(self, text: str, inserted_length: int) -> None:
        """Learn each typed word that the last `inserted_length` code points of `text` finish."""
        for end in find_word_ends(text, len(text) - inserted_length) if self._can_learn else ():
            if self._is_typed(text[:end]):
                self._keyboard.learn_last_word(text[:end])

    def _is_typed(self, text: str) -> bool:
        """Return whether the last chunk of `text` was entered since the last `reset`."""
        return find_last_chunk_start(text) >= len(self._text) - len(self._touch_points)

    def _get_touch_points(self) -> list[TouchPoint] | None:
        touch_points = self._touch_points[-TOUCH_POINT_COUNT:]
        return touch_points if any(touch_points) else None

    def _get_suffix(self, length: int) -> str:
        return self._text[max(0, len(self._text) - length) :]

    def _get_next_character(self) -> str:
        return self._document.get_text_after_cursor()[:1]

    def _insert_text(self, text: str, touch_points: list[TouchPoint] | None = None) -> None:
        self._document.insert_text(text)
        self._text += text
        self._touch_points += touch_points or [None] * len(text)

    def _delete_backward(self, length: int) -> list[TouchPoint]:
        """Delete `length` code points before the cursor, and return their touch points."""
        deleted_text, start = self._get_suffix(length), max(0, len(self._touch_points) - length)
        self._document.delete_backward(deleted_text)
        self._text = self._text.removesuffix(deleted_text)
        deleted_points, self._touch_points = self._touch_points[start:], self._touch_points[:start]
        return deleted_points
