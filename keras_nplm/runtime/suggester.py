"""Runs the suggestion signatures of one exported file, and decodes their outputs."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from keras_nplm.runtime.contract import VISIBLE_ROW_COUNT, Flag
from keras_nplm.runtime.interpreter import ModelRunner, encode_text
from keras_nplm.runtime.language_mixture import ModelResult
from keras_nplm.runtime.layouts import Layout, encode_layout
from keras_nplm.runtime.suggestion import Suggestion
from keras_nplm.runtime.user_data import EMPTY_BUFFERS
from keras_nplm.text.characters import UNSPACED

type Buffers = Mapping[str, NDArray[np.int32]]

_UNSPACED_END = rf"(?V1){UNSPACED}\p{{M}}*$"


class Suggester:
    """One model with the keys that it corrects from. `layout` is None for the file's own."""

    def __init__(self, runner: ModelRunner, layout: Layout | None) -> None:
        self.runner = runner
        self._key_code_points, self._key_centers = encode_layout(layout or {})
        self._accepts_touches = "suggest_with_touches" in runner.signature_names

    def suggest_words(
        self, text: str, buffers: Buffers, touch_points: NDArray[np.float32], row_count: int
    ) -> list[Suggestion]:
        """Return the first `row_count` rows, from the fastest signature that uses all inputs."""
        # `suggest` is the fastest signature without a prefix, and the slowest with one. It has no
        # emoji, which follow the visible rows.
        prefers_touches = text[-1:].strip() or row_count > VISIBLE_ROW_COUNT
        if buffers is EMPTY_BUFFERS and not (self._accepts_touches and prefers_touches):
            outputs = self.runner.invoke("suggest", text=encode_text(text))
        elif self._accepts_touches:
            outputs = self._invoke_with_touches(text, buffers, touch_points)
        else:
            outputs = self.runner.invoke("suggest_personal", text=encode_text(text), **buffers)
        return _decode_rows(outputs, row_count)

    def compute_result(
        self, text: str, buffers: Buffers, touch_points: NDArray[np.float32]
    ) -> ModelResult:
        """Return all rows, with the likelihoods that mixing them needs."""
        outputs = self._invoke_with_touches(text, buffers, touch_points)
        return ModelResult(_decode_rows(outputs, None), outputs["log_likelihoods"].tolist())

    def complete_phrase(
        self, text: str, buffers: Buffers, min_confidence: float
    ) -> Suggestion | None:
        """Return the output of the `complete_phrase` signature, or None if it is empty."""
        outputs = self.runner.invoke(
            "complete_phrase",
            text=encode_text(text),
            min_confidence=np.array([min_confidence], np.float32),
            **buffers,
        )
        [phrase], [confidence] = (
            _decode_words(outputs["text"][None]),
            outputs["confidence"].tolist(),
        )
        if not phrase:
            return None
        flags = 0 if regex.search(_UNSPACED_END, phrase) else Flag.SPACE_FOLLOWS.value
        return Suggestion(
            phrase, math.log(confidence), outputs["replace"].item(), flags, confidence
        )

    def _invoke_with_touches(
        self, text: str, buffers: Buffers, touch_points: NDArray[np.float32]
    ) -> dict[str, Any]:
        return self.runner.invoke(
            "suggest_with_touches",
            text=encode_text(text),
            touch_points=touch_points,
            key_code_points=self._key_code_points,
            key_centers=self._key_centers,
            **buffers,
        )


def _decode_words(code_points: NDArray[np.int32]) -> list[str]:
    return code_points.view(f"<U{code_points.shape[1]}")[:, 0].tolist()


def _decode_rows(outputs: dict[str, Any], row_count: int | None) -> list[Suggestion]:
    scores, replace = outputs["scores"].tolist(), outputs["replace"].tolist()
    rows = zip(
        _decode_words(outputs["words"][:row_count]),
        scores,
        replace,
        outputs["flags"].tolist(),
        outputs["confidences"].tolist()
        if "confidences" in outputs
        else _estimate_confidences(scores, has_prefix=replace[0] > 0),
        strict=False,
    )
    return [Suggestion(*row) for row in rows if row[0]]


def _estimate_confidences(scores: list[float], has_prefix: bool) -> Iterable[float]:
    """Return confidences for a signature that has no such output.

    A prefix excludes most words, so the probabilities are then normalized over the rows.
    """
    if not has_prefix:
        return map(math.exp, scores)
    weights = [math.exp(score - scores[0]) for score in scores]
    total_weight = sum(weights)
    return (weight / total_weight for weight in weights)
