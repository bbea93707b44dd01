"""`nplm type`, fed the bytes that a terminal sends."""

import contextlib
import os
import re
import select
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from numpy.testing import assert_array_equal
from prompt_toolkit.application import create_app_session, get_app
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from keras_nplm import Flag, Keyboard, Suggestion
from keras_nplm.cli.line_editor import LineEditor

MODEL_WITHOUT_LEARNING = Path(__file__).parents[1] / "fixtures" / "version1.tflite"
UP, DOWN, LEFT, RIGHT, END = "\x1b[A", "\x1b[B", "\x1b[D", "\x1b[C", "\x1b[F"
HOME, CUT_WORD, YANK = "\x1b[H", "\x17", "\x19"
F1, F2, F3, F4 = "\x1bOP", "\x1bOQ", "\x1bOR", "\x1bOS"
BACKSPACE, QUIT, FORGET, CLEAR = "\x7f", "\x04", "\x06", "\x18\x18"


@pytest.fixture
def keyboard(released_tflite_path):
    return Keyboard(released_tflite_path)


@pytest.fixture
def reference(released_tflite_path):
    """A second keyboard, on which a test makes the calls that it expects of the editor."""
    return Keyboard(released_tflite_path)


def paste(text):
    return f"\x1b[200~{text}\x1b[201~"


def send_keys(keyboard, keys):
    """Return the lines that the editor sends for the input `keys`."""
    lines = []
    with create_pipe_input() as pipe, create_app_session(pipe, DummyOutput()):
        pipe.send_text(keys + QUIT)
        editor = LineEditor(keyboard)
        with contextlib.suppress(EOFError):
            while True:
                lines.append(editor.read_line())
    return lines


def render_screen(keyboard, keys):
    """Return the text on the screen after `keys`."""
    rows = []

    def record_screen_and_quit():
        application = get_app()
        application.render_counter += 1  # Controls cache their text by this counter.
        application.renderer.render(application, application.layout)
        for _, row in sorted(application.renderer.last_rendered_screen.data_buffer.items()):
            rows.append("".join(cell.char for _, cell in sorted(row.items())))
        application.exit(exception=EOFError)

    with mock.patch.object(keyboard, "clear_memory", record_screen_and_quit):
        send_keys(keyboard, keys + CLEAR)
    return "\n".join(rows)


@pytest.mark.parametrize(
    ("keys", "row"),
    [("\t", 0), (F1, 0), (F2, 1), (F3, 2), (DOWN + "\t", 1), (UP + "\t", 2)],
)
def test_each_suggestion_can_be_accepted_and_is_learned_once(keyboard, reference, keys, row):
    expected = reference.suggest("in t")[row].apply("in t")
    assert send_keys(keyboard, paste("in t") + keys + "\r") == [expected]
    reference.learn_last_word(expected)
    assert_array_equal(keyboard.memory, reference.memory)


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        (f"{BACKSPACE}a👩‍💻e\u0301{BACKSPACE * 2}好", "a好"),
        (f"I woul like{LEFT * 5}\tnot ", "I would not like"),
        (f"Hi,{DOWN}\t{F3}{FORGET}", "Hi,"),
        ("a\x1b[17~\x1b[1;6A\x1b[15;2~\x11\x07\x9b\u202eb", "ab"),
        (paste("a\r\nb\t\x1b]0;c\x07\x03"), "a b ]0;c"),
    ],
    ids=["backspace", "in the middle", "no suggestions", "other keys", "paste"],
)
def test_editing(keyboard, keys, line):
    assert send_keys(keyboard, keys + "\r") == [line]


def test_typed_lines_are_learned_as_whole_messages_are(keyboard, reference):
    lines = ["Hi Zuri,  write to zuri@home.org", "A coffee ", "你好 hello 你好", "Thanks, Okoye!"]
    assert send_keys(keyboard, "\r".join(lines) + "\r") == lines
    for line in lines:
        reference.learn(line)
    assert_array_equal(keyboard.memory, reference.memory)


def test_pasting_and_editing_an_address_learn_nothing(keyboard):
    send_keys(keyboard, paste("Hi Zuri ") + f"zuri@home.org{LEFT * 9} {BACKSPACE}{END}\rOko")
    assert not keyboard.memory.any()


@pytest.mark.parametrize(
    "keys",
    [
        paste("Correcthorsebattery"),
        paste("Correcthorsebattery") + " ",
        paste("Correcthorsebattery") + f"{BACKSPACE}ies! ",
        paste("Correcthorsebattery") + f"{HOME}C{END}",
        paste("Correcthorsebattery") + CUT_WORD + YANK,
        "Correct" + paste("horse") + "battery",
        paste("the frobnix") + "\t",
        paste("秘密"),
        "田中@example.com",
    ],
    ids=[
        "enter",
        "space",
        "edit",
        "prepend",
        "cut and yank",
        "inside",
        "accept",
        "unspaced",
        "address",
    ],
)
def test_pasted_text_and_addresses_are_never_learned(keyboard, keys):
    assert len(send_keys(keyboard, keys + "\r")) == 1
    assert not keyboard.memory.any()


def test_words_typed_around_a_paste_are_learned(keyboard, reference):
    keys = f"Zuri {paste('Secretword')} Okoye\r{paste('Zane')}{BACKSPACE * 4}Zane\r"
    send_keys(keyboard, keys)
    for text in ("Zuri ", "Zuri Secretword Okoye\n", "Zane\n"):
        reference.learn_last_word(text)
    assert_array_equal(keyboard.memory, reference.memory)


def test_forgetting_and_clearing(keyboard, reference):
    for target in (keyboard, reference):
        target.learn("Hi Zuri\n" * 4 + "Hi Okoye\n" * 3)
    assert [s.word for s in reference.suggest("Hi ", 2)] == ["Zuri", "Okoye"]
    send_keys(keyboard, paste("Hi ") + DOWN + FORGET + CLEAR[0] + "a")
    reference.forget("Okoye")
    assert_array_equal(keyboard.memory, reference.memory)
    send_keys(keyboard, CLEAR)
    assert not keyboard.memory.any()


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ("I saw teh cat", "I saw the cat"),
        ("I saw teh, cat", "I saw the, cat"),
        ("I saw (teh) cat", "I saw (the) cat"),
        ("I saw teh. So", "I saw the. So"),
        ("I saw teh ", "I saw the "),
        ("So thankyou all", "So thank you all"),
        ("So i can", "So I can"),
        ("I saw teh-", "I saw teh-"),
        ("I saw teh’", "I saw teh’"),
        ("I saw teh.com ", "I saw teh.com "),
        ("I saw teh://a ", "I saw teh://a "),
        (f"I saw teh {BACKSPACE}", "I saw teh"),
        (f"I saw teh {BACKSPACE} cat", "I saw teh cat"),
        (f"I saw teh!{BACKSPACE}? ", "I saw teh? "),
        (f"I saw teh {BACKSPACE * 2}a ", "I saw tea "),
        (f"I saw teh {BACKSPACE} cat adn ", "I saw teh cat and "),
        (f"So thankyou {BACKSPACE} all", "So thankyou all"),
        (f"I saw teh x{BACKSPACE}cat", "I saw the cat"),
    ],
)
def test_autocorrection_learns_only_the_final_words(keys, line):
    keyboard, reference = Keyboard("en"), Keyboard("en")
    assert send_keys(keyboard, keys + "\r") == [line]
    reference.learn(line)
    assert_array_equal(keyboard.memory, reference.memory)


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        (paste("I saw teh") + " ", "I saw teh "),
        (paste("I saw teh cat"), "I saw teh cat"),
        (f"I saw {paste('t')}eh ", "I saw teh "),
        (paste("I saw ") + "teh ", "I saw the "),
        (f"I saw tehran{LEFT * 3} ", "I saw teh ran"),
        (f"I saw teh {LEFT}{END}{BACKSPACE}", "I saw the"),
        (f"I saw teh {BACKSPACE}{CUT_WORD}cat\rI saw teh ", "I saw the "),
        (f"I saw teh {BACKSPACE} cat\rI saw teh ", "I saw teh "),
        (f"I saw teh{LEFT}{RIGHT} ", "I saw teh "),
    ],
)
def test_when_a_word_is_corrected_or_restored(keys, line):
    assert send_keys(Keyboard("en"), keys + "\r")[-1] == line


def test_a_correction_is_learned_before_quitting_and_before_clearing():
    keyboard, reference = Keyboard("en"), Keyboard("en")
    send_keys(keyboard, "I saw teh ")
    reference.learn("I saw the")
    assert_array_equal(keyboard.memory, reference.memory)
    send_keys(keyboard, "I saw teh " + CLEAR)
    assert not keyboard.memory.any()


@pytest.mark.parametrize(("keys", "expected"), [("teh", ["the"]), (paste("teh"), []), ("the", [])])
def test_the_row_that_a_space_commits_is_marked(keys, expected):
    screen = render_screen(Keyboard("en"), f"I saw {keys}")
    assert re.findall(r"(\w+) \[Space]", screen) == expected


def test_the_right_arrow_accepts_the_phrase_that_is_shown():
    assert render_screen(Keyboard("en"), "Thank you very mu").startswith("> Thank you very much")
    [line] = send_keys(Keyboard("en"), f"Thank you very mu{RIGHT}!\r")
    assert re.fullmatch(r"Thank you very much( \w+)*! ", line)


def test_the_right_arrow_moves_the_cursor_inside_a_line():
    keys = f"Thank you very mu.{LEFT}{RIGHT}x\r"
    assert send_keys(Keyboard("en"), keys) == ["Thank you very mu.x"]


def test_an_emoji_row_follows_three_words(keyboard):
    rows = [Suggestion(word, 0.0, 5, 1) for word in ("pizza", "pizzas", "pizzeria", "piazza")]
    keyboard.suggest = lambda *_, **__: [*rows, Suggestion("🍕", 0.0, 0, Flag.EMOJI)]
    assert "F3 pizzeria   F4 🍕" in render_screen(keyboard, "pizza")
    assert send_keys(keyboard, f"pizza{F4}\r") == ["pizza 🍕"]


def test_two_models_correct_both_languages():
    lines = send_keys(Keyboard(["en", "de"]), "I think you adn I\rIch glaube, du udn ich\r")
    assert lines == ["I think you and I", "Ich glaube, du und ich"]


def test_a_model_that_cannot_learn_still_suggests():
    keys = f"Please restart the z{FORGET}\t\r"
    assert send_keys(Keyboard(MODEL_WITHOUT_LEARNING), keys) == ["Please restart the zorblat "]


def test_a_memory_that_cannot_be_written_is_an_error(released_tflite_path, tmp_path):
    keyboard = Keyboard(released_tflite_path, tmp_path / "memory")
    tmp_path.rmdir()
    with pytest.raises(FileNotFoundError, match="does not exist"):
        send_keys(keyboard, "Zuri ")


def test_piped_input_is_refused(invoke_cli):
    result = invoke_cli("type", "en", stdin="Hello", expected_exit_code=1)
    assert "needs a terminal" in result.stderr


@pytest.mark.parametrize(("key", "memory_names"), [("\x03", []), (QUIT, ["memory"])])
def test_in_a_terminal_without_keras(released_tflite_path, tmp_path, reference, key, memory_names):
    termios = pytest.importorskip("termios")
    controller, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (12, 40))
    settings = termios.tcgetattr(terminal)
    code = (
        "import sys; sys.modules.update(keras=None, tensorflow=None)\n"
        "from keras_nplm.cli.type import run_type; run_type()"
    )
    line = "Hi Zuri, 你好 " * 5  # Wider than the terminal.

    def wait_for_output(text):
        screen = b""
        while text not in screen:
            assert select.select([controller], [], [], 30)[0], screen
            screen += os.read(controller, 4096)

    with contextlib.ExitStack() as stack:
        stack.callback(os.close, controller)
        stack.callback(os.close, terminal)
        process = subprocess.Popen(
            [
                sys.executable,
                "-c",
                code,
                released_tflite_path,
                *(f"--memory={name}" for name in memory_names),
            ],
            stdin=terminal,
            stdout=subprocess.PIPE,
            stderr=terminal,
            cwd=tmp_path,
            env={**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        wait_for_output(b"quit")
        assert termios.tcgetattr(terminal) != settings
        os.write(controller, f"{line}\r{paste('Hi Z')}".encode())
        wait_for_output(b"Zuri*")
        os.write(controller, key.encode())
        wait_for_output(b"\x1b[?2004l")  # Pastes are no longer bracketed.
        assert process.communicate(timeout=30)[0].decode() == line + "\n"
        assert process.returncode == 0
        assert termios.tcgetattr(terminal) == settings

    assert os.listdir(tmp_path) == memory_names
    reference.learn(line)
    for name in memory_names:
        assert_array_equal(Keyboard(released_tflite_path, tmp_path / name).memory, reference.memory)
