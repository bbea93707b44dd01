"""`nplm type`."""

import contextlib
import sys

import click

from keras_nplm.cli.arguments import load_keyboard
from keras_nplm.cli.output import escape_control_characters


@click.command("type")
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option(
    "--memory",
    metavar="FILE",
    help="Store what is learned in this file. Default: nothing is stored.",
)
def run_type(models: tuple[str, ...], memory: str | None) -> None:
    """Type with live suggestions from MODEL, which corrects and learns as a phone keyboard does.

    Two or three models, as in nplm type en de, are mixed with no switch between them.

    \b
    Space          Commit the suggestion marked [Space], as punctuation does too
    Backspace      Directly after a correction, restore what was typed
    Tab            Accept the selected suggestion; Up and Down select another
    F1 to F5       Accept one of the three words, or an emoji after them
    Right          Accept the grey phrase
    Enter          Send the line to standard output
    Ctrl-F         Forget the selected word
    Ctrl-X twice   Clear the memory
    Ctrl-C, Ctrl-D Quit
    """
    if not (sys.stdin and sys.stdin.isatty()):
        raise ValueError("nplm type needs a terminal. For piped text, use nplm suggest MODEL -")
    from prompt_toolkit.application import create_app_session
    from prompt_toolkit.output import create_output

    from keras_nplm.cli.line_editor import LineEditor

    keyboard = load_keyboard(models, learns=True, memory=memory)
    terminal = create_output(always_prefer_tty=True)
    with create_app_session(output=terminal), contextlib.suppress(EOFError, KeyboardInterrupt):
        editor = LineEditor(keyboard)
        while True:
            click.echo(escape_control_characters(editor.read_line()))
