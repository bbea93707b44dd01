"""The terminal interface of `nplm type`: an input line with live suggestions under it."""

from collections.abc import Callable
from functools import partial

from prompt_toolkit import Application, layout
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout.processors import AfterInput, BeforeInput

from keras_nplm.cli.output import escape_control_characters
from keras_nplm.runtime.contract import VISIBLE_ROW_COUNT, Flag
from keras_nplm.runtime.editor import Editor
from keras_nplm.runtime.keyboard import Keyboard
from keras_nplm.runtime.suggestion import Suggestion

type _KeyHandler = Callable[[KeyPressEvent], object]

# Three words and two emoji fit a terminal of 80 columns.
_MAX_ROW_COUNT = VISIBLE_ROW_COUNT + 2
_KEY_HELP = "Tab or F1-F5 accept, Up/Down select, Right phrase, Enter send, Ctrl-D quit"
_MEMORY_HELP = "Ctrl-F forget the selected word, Ctrl-X twice forget all, * from the memory"
_PHRASE_STYLE = "fg:ansibrightblack"


class _BufferDocument:
    """A prompt_toolkit buffer as the `Document` of an `Editor`."""

    def __init__(self, buffer: Buffer) -> None:
        self._buffer = buffer

    def get_text_before_cursor(self) -> str:
        return self._buffer.document.text_before_cursor

    def get_text_after_cursor(self) -> str:
        return self._buffer.document.text_after_cursor

    def insert_text(self, text: str) -> None:
        self._buffer.insert_text(text)

    def delete_backward(self, text: str) -> None:
        self._buffer.delete_before_cursor(len(text))

    def move_cursor_forward(self, text: str) -> None:
        self._buffer.cursor_position += len(text)


class LineEditor:
    """Passes a terminal's keys to an `Editor`, and shows its suggestions."""

    def __init__(self, keyboard: Keyboard) -> None:
        self._keyboard = keyboard
        self._selected_index, self._status_message = 0, ""
        self._is_handling_key = False
        self._line = Buffer(
            on_text_changed=self._handle_change, on_cursor_position_changed=self._handle_change
        )
        self._editor = Editor(keyboard, _BufferDocument(self._line))
        self._can_complete_phrases = _can_complete_phrases(keyboard)
        processors = [BeforeInput("> "), AfterInput(self._render_phrase, _PHRASE_STYLE)]
        controls = (
            layout.BufferControl(self._line, processors),
            layout.FormattedTextControl(self._render_suggestions),
        )
        windows = [
            layout.Window(control, wrap_lines=True, dont_extend_height=True) for control in controls
        ]
        self._application: Application[str] = Application(
            layout.Layout(layout.HSplit(windows)),
            key_bindings=self._build_key_bindings(),
            erase_when_done=True,
        )

    def read_line(self) -> str:
        """Return the next line that is sent. Raise `EOFError` when the user quits."""
        self._line.reset()
        self._handle_change()
        return self._application.run()

    def _build_key_bindings(self) -> KeyBindings:
        """Return the bindings that are added to prompt_toolkit's own for moving and deleting."""
        handlers: dict[str, _KeyHandler] = {
            "<any>": self._type_character,
            "<bracketed-paste>": self._paste_text,
            "backspace": lambda _: self._editor.press_backspace(),
            "tab": lambda _: self._accept_suggestion(self._selected_index),
            **{
                f"f{index + 1}": lambda _, index=index: self._accept_suggestion(index)
                for index in range(_MAX_ROW_COUNT)
            },
            "up": lambda _: self._move_selection(-1),
            "down": lambda _: self._move_selection(1),
            "right": self._accept_phrase_or_move_cursor,
            "enter": self._send_line,
            **dict.fromkeys(["c-c", "c-d"], self._quit_editor),
            "c-z": lambda event: event.app.suspend_to_background(),
            "c-q": lambda _: None,  # The default binding inserts a control character.
        }
        if self._keyboard.can_learn:
            handlers |= {"c-f": self._forget_selected_word, "c-x c-x": self._clear_memory}
        bindings = KeyBindings()
        for keys, handler in handlers.items():
            bindings.add(*keys.split())(partial(self._handle_key, handler))
        return bindings

    def _handle_key(self, handler: _KeyHandler, event: KeyPressEvent) -> None:
        self._is_handling_key = True
        self._run_action(partial(handler, event))
        self._is_handling_key = False

    def _handle_change(self, _: object = None) -> None:
        """Reset the selection, and also the editor after one of prompt_toolkit's own bindings."""
        self._selected_index, self._status_message = 0, ""
        if not self._is_handling_key:
            self._run_action(self._editor.reset)

    def _run_action(self, action: Callable[[], object]) -> None:
        try:
            action()
        except (OSError, ValueError) as error:  # The memory file is unwritable or damaged.
            self._application.exit(exception=error)

    def _get_suggestions(self) -> list[Suggestion]:
        rows = self._editor.get_suggestions()
        word_rows = [row for row in rows if not row.flags & Flag.EMOJI]
        emoji_rows = [row for row in rows if row.flags & Flag.EMOJI]
        return (word_rows[:VISIBLE_ROW_COUNT] + emoji_rows)[:_MAX_ROW_COUNT]

    def _get_phrase(self) -> Suggestion | None:
        return self._editor.get_phrase() if self._can_complete_phrases else None

    def _render_phrase(self) -> str:
        phrase = self._get_phrase()
        return escape_control_characters(phrase.word[phrase.replace :]) if phrase else ""

    def _render_suggestions(self) -> StyleAndTextTuples:
        fragments: StyleAndTextTuples = []
        autocorrection = self._editor.get_autocorrection()
        for index, suggestion in enumerate(self._get_suggestions()):
            marker = "*" if suggestion.flags & Flag.FROM_MEMORY else ""
            marker += " [Space]" if suggestion == autocorrection else ""
            label = f" {escape_control_characters(suggestion.word)}{marker} "
            style = "reverse" if index == self._selected_index else ""
            fragments += [("dim", f"  F{index + 1}"), (style, label)]
        status = _MEMORY_HELP if self._keyboard.can_learn else "This model cannot learn."
        if correction := self._editor.correction:
            status = f"Backspace restores {correction.typed_word}."
        return [*fragments, ("dim", f"\n{_KEY_HELP}\n{self._status_message or status}")]

    def _move_selection(self, step: int) -> None:
        suggestion_count = max(1, len(self._get_suggestions()))
        self._selected_index = (self._selected_index + step) % suggestion_count

    def _type_character(self, event: KeyPressEvent) -> None:
        if len(event.key_sequence[0].key) == 1:  # Not the name of a key such as Shift-F5.
            for character in _remove_control_characters(event.data):
                self._editor.type_character(character)

    def _paste_text(self, event: KeyPressEvent) -> None:
        self._line.insert_text(_remove_control_characters(event.data.replace("\r\n", "\n")))
        self._editor.reset()

    def _accept_suggestion(self, index: int) -> None:
        for suggestion in self._get_suggestions()[index : index + 1]:
            self._editor.accept_suggestion(suggestion)

    def _accept_phrase_or_move_cursor(self, _: object) -> None:
        if phrase := self._get_phrase():
            self._editor.accept_suggestion(phrase)
        elif not self._line.document.is_cursor_at_the_end:
            self._line.cursor_right()
            self._editor.reset()

    def _send_line(self, event: KeyPressEvent) -> None:
        self._editor.finish_message()
        event.app.exit(result=self._line.text)

    def _quit_editor(self, event: KeyPressEvent) -> None:
        self._confirm_correction()
        event.app.exit(exception=EOFError)

    def _forget_selected_word(self, _: object) -> None:
        for suggestion in self._get_suggestions()[self._selected_index :][:1]:
            self._confirm_correction()
            self._keyboard.forget(suggestion.word)
            word = escape_control_characters(suggestion.word)
            self._selected_index, self._status_message = 0, f"Forgot {word}."

    def _clear_memory(self, _: object) -> None:
        self._confirm_correction()
        self._keyboard.clear_memory()
        self._selected_index, self._status_message = 0, "Cleared the memory."

    def _confirm_correction(self) -> None:
        """Learn the last correction now, instead of at the next key."""
        if self._editor.correction:
            self._editor.reset()


def _can_complete_phrases(keyboard: Keyboard) -> bool:
    try:
        keyboard.complete_phrase("")
    except ValueError:  # A file lacks the signature.
        return False
    return True


def _remove_control_characters(text: str) -> str:
    """Return `text` with spaces for line ends and tabs, and without other control characters."""
    return "".join(c if escape_control_characters(c) == c else " " * c.isspace() for c in text)
