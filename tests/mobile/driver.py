"""A client of the Kotlin and Swift drivers, so that each test is written once for both.

A request is a line of tab-separated, percent-encoded fields: a command and its arguments. The
response is `ok` and the values, or `error` and a message. Before it responds, a driver finishes its
background work and delivers the results, unless it is paused.

Commands on a `Suggester`, which `open MODEL MEMORY TIMEOUT_MS` creates:
    suggest TEXT [X Y]..., complete_phrase TEXT, set_keys [LETTER X Y]..., learn TEXT, forget WORD,
    add_words WORD..., clear_memory
Commands on an `Editor`, which `focus FIELD_KIND BEFORE AFTER LANGUAGE` creates:
    type TEXT, backspace COUNT, accept WORD, accept_row WORD REPLACE FLAGS, finish_message, reset
Commands on the keyboard, which `start_keyboard DIRECTORY LANGUAGE` creates and `stop` destroys:
    touch_key LABEL X Y, get_bar, tap_suggestion LABEL, forget_suggestion LABEL, notify
Others:
    set_text BEFORE SELECTION AFTER, get_text, get_errors, pause, resume,
    get_results (the text of each result that `type` has received),
    get_statistics (counts of model calls, of those on the main thread, and of live buffers)
"""

import functools
from urllib.parse import quote, unquote_plus

from keras_nplm import Suggestion


class DriverError(Exception):
    """An exception in the Kotlin or Swift code."""


class Driver:
    """Has a method for each command."""

    def __init__(self, process):
        self._process = process

    def __getattr__(self, command):
        return functools.partial(self.run_command, command)

    def run_command(self, *fields):
        request = "\t".join(quote(str(field)) for field in fields)
        print(request, file=self._process.stdin, flush=True)
        response = self._process.stdout.readline()
        assert response, f"The driver exited with {self._process.wait()}."
        status, *values = map(unquote_plus, response.removesuffix("\n").split("\t"))
        if status == "error":
            raise DriverError(*values)
        return values


def decode_rows(values):
    """Return the response of `suggest` or `complete_phrase` as a list of `Suggestion`."""
    return [
        Suggestion(word, float(score), int(replace), int(flags), float(confidence))
        for word, score, replace, flags, confidence in zip(*[iter(values)] * 5, strict=True)
    ]
