"""Runs a `.tflite` on tflite-runtime, under that package's older Python.

Usage: python run_signatures.py MODEL < TEXTS, where TEXTS is a JSON list of strings. Prints, as
JSON, the runtime's version, the signatures that ran, and the first suggestion for each text.
"""

import json
import sys

import numpy as np

# Only `suggest` is compared on every text. The other signatures must run without an error.
SAMPLING_INTERVAL = 10


def invoke_signature(runner, text):
    """Call `runner` with `text`, and with zeros for all its other inputs."""
    inputs = {
        name: np.zeros(details["shape"], details["dtype"])
        for name, details in runner.get_input_details().items()
    }
    if "text" in inputs:
        length = len(inputs["text"])
        inputs["text"][:] = [ord(character) for character in text[-length:].rjust(length, "\0")]
    return runner(**inputs)


def main():
    # Not at the top: pytest imports this module for doctests, without tflite-runtime.
    import tflite_runtime
    from tflite_runtime.interpreter import Interpreter

    interpreter, texts = Interpreter(sys.argv[1]), json.load(sys.stdin)
    names = list(interpreter.get_signature_list())
    runners = {name: interpreter.get_signature_runner(name) for name in names}
    for runner in runners.values():
        for text in texts[::SAMPLING_INTERVAL]:
            invoke_signature(runner, text)
    rows = [invoke_signature(runners["suggest"], text)["words"][0] for text in texts]
    first_words = ["".join(map(chr, row)).rstrip("\0") for row in rows]
    report = {"version": tflite_runtime.__version__, "signatures": names, "words": first_words}
    json.dump(report, sys.stdout)


if __name__ == "__main__":
    main()
