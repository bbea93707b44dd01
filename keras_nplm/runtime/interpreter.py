"""Invokes the signatures of a `.tflite` file. Every use of a private LiteRT name is here."""

import json
import os
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keras_nplm.runtime.checksum import verify_checksum
from keras_nplm.runtime.contract import FORMAT_VERSION, METADATA_NAME, TEXT_LENGTH


def encode_text(text: str) -> NDArray[np.int32]:
    """Return the `text` input: the last `TEXT_LENGTH` code points, left-padded with 0."""
    padded_text = text[-TEXT_LENGTH:].rjust(TEXT_LENGTH, "\0")
    return np.frombuffer(padded_text.encode("utf-32-le", "surrogatepass"), "<i4")


class ModelRunner:
    """A verified `.tflite` file that can be invoked from any thread, forked and pickled.

    Args:
        model_bytes: The content of the file.
        name: What error messages call the file.
    """

    def __init__(self, model_bytes: bytes, name: str) -> None:
        verify_checksum(model_bytes, name)
        self.model_bytes, self.name = model_bytes, name
        try:
            self._session = _Session(model_bytes)
            info = self.invoke("info", ignored=np.zeros(1, np.int32))
            [version], language = info["version"], info["language"]
        except (ValueError, RuntimeError, KeyError) as error:
            raise ValueError(
                f"{name} is damaged or is not a keras_nplm model. Write one with nplm export."
            ) from error
        if version > FORMAT_VERSION:
            raise ValueError(f"{name} has the newer format {version}. Upgrade keras_nplm.")
        self.language = "".join(map(chr, language)).rstrip("\0")
        self.signature_names = frozenset(self._session.interpreter.get_signature_list())

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelRunner, (self.model_bytes, self.name)

    def invoke(self, signature_name: str, **inputs: NDArray[Any]) -> dict[str, Any]:
        """Run a signature on all of its `inputs`, and return its outputs by name."""
        session = self._session
        if session.process_id != os.getpid():
            # After a fork, a thread that the child lacks may hold the lock and the interpreter.
            session = self._session = _Session(self.model_bytes)
        with session.lock:
            if signature_name not in session.signatures:
                runner = session.interpreter.get_signature_runner(signature_name)
                session.signatures[signature_name] = _Signature(runner)
            return session.signatures[signature_name].invoke(inputs)

    def read_card(self) -> dict[str, Any]:
        """Return the model card from the flatbuffer's metadata."""
        from ai_edge_litert import schema_py_generated as schema

        model = schema.Model.GetRootAs(self.model_bytes)
        for entry in map(model.Metadata, range(model.MetadataLength())):
            if entry.Name() == METADATA_NAME.encode():
                return json.loads(model.Buffers(entry.Buffer()).DataAsNumpy().tobytes())
        raise ValueError(f"{self.name} has no model card. Write it again with nplm export.")


class _Session:
    """An interpreter with its lock, valid in the process that created it."""

    def __init__(self, model_bytes: bytes) -> None:
        # Imported here, so that a host that only trains needs no LiteRT.
        from ai_edge_litert.interpreter import Interpreter

        self.interpreter = Interpreter(model_content=model_bytes, num_threads=1)
        self.signatures: dict[str, _Signature] = {}
        self.lock = threading.Lock()
        self.process_id = os.getpid()


class _Signature:
    """Does what LiteRT's `SignatureRunner` does, without resizing and allocating on each call."""

    def __init__(self, runner: Any) -> None:
        self._input_indices, self._output_indices = (
            {name: tensor["index"] for name, tensor in details.items()}
            for details in (runner.get_input_details(), runner.get_output_details())
        )
        self._wrapper, self._subgraph_index = runner._interpreter_wrapper, runner._subgraph_index
        self._wrapper.AllocateTensors(self._subgraph_index)

    def invoke(self, inputs: dict[str, NDArray[Any]]) -> dict[str, Any]:
        wrapper, subgraph_index = self._wrapper, self._subgraph_index
        for name, index in self._input_indices.items():
            wrapper.SetTensor(index, inputs[name], subgraph_index)
        wrapper.Invoke(subgraph_index)
        return {
            name: wrapper.GetTensor(index, subgraph_index)
            for name, index in self._output_indices.items()
        }
