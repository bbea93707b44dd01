"""Subgraph 0, called by position as React Native's and Flutter's bindings call it."""

import re
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from keras_nplm import Keyboard
from keras_nplm.cli.export import run_export
from keras_nplm.runtime.interpreter import encode_text

DOCUMENT_PATH = Path(__file__).parents[2] / "export/other-hosts.md"


def test_each_signature_has_the_documented_tensor_order(tflite_path):
    rows = re.findall(r"(?m)^\| `(\w+)` \| (`.*`) \| (`.*`) \|$", DOCUMENT_PATH.read_text("utf-8"))
    expected = {name: [re.findall(r"\w+", cell) for cell in cells] for name, *cells in rows}
    model, orders = schema.ModelT.InitFromPackedBuf(tflite_path.read_bytes()), {}
    for signature in model.signatureDefs:
        subgraph = model.subgraphs[signature.subgraphIndex]
        orders[signature.signatureKey.decode()] = [
            [{entry.tensorIndex: entry.name.decode() for entry in entries}[i] for i in indices]
            for entries, indices in [
                (signature.inputs, subgraph.inputs),
                (signature.outputs, subgraph.outputs),
            ]
        ]
    assert orders == expected


def test_the_first_signature_runs_by_position(keras_path, tmp_path, suggest_only):
    path = tmp_path / "m.tflite"
    arguments = [str(keras_path), "-o", str(path), "--first-signature", "suggest_personal"]
    run_export.main(arguments, standalone_mode=False)
    keyboard = Keyboard(path)
    assert keyboard.suggest("Please restart the ")[0].word == "zorblat"

    learning_keyboard = Keyboard("en")
    learning_keyboard.learn("Hello Zuriel\n" * 3)
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    inputs = [encode_text("Hello Zuri"), learning_keyboard.memory]
    for details, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], value)
    interpreter.invoke()
    outputs = [interpreter.get_tensor(item["index"]) for item in interpreter.get_output_details()]
    words, scores, replace, flags = outputs
    assert "".join(map(chr, np.trim_zeros(words[0]))) == "Zuriel"
    assert (scores.dtype, replace[0], flags[0]) == (np.float32, 4, 5)
