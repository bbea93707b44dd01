"""Describes a stored model without importing Keras."""

import dataclasses
import io
import json
import math
from typing import Any

import numpy as np

from keras_nplm.models.archive import FORMAT_VERSION, MIXTURE_ASSET, VOCABULARY_ASSET, open_archive
from keras_nplm.ngram import Mixture
from keras_nplm.utils.paths import PathLike


def read_model_info(model: PathLike) -> dict[str, Any]:
    """Return what `LanguageModel.from_preset(model).info()` would.

    Args:
        model: A preset's name, a `.keras` file or an `hf://` handle.

    >>> read_model_info("en_tiny")["language"]
    'en'
    """
    with open_archive(model) as archive:
        vocabulary = json.loads(archive.read_asset(VOCABULARY_ASSET) or "")
        mixture_settings = None
        if mixture_bytes := archive.read_asset(MIXTURE_ASSET):
            mixture = Mixture.from_arrays(np.load(io.BytesIO(mixture_bytes)))
            mixture_settings = dataclasses.asdict(mixture.settings)
        input_layer = archive.config["config"]["layers"][0]
        return {
            "language": vocabulary["tokenizer"]["language"],
            "pretokenized": vocabulary["tokenizer"]["pretokenized"],
            "vocabulary_size": len(vocabulary["counts"]),
            "context_size": input_layer["config"]["batch_shape"][1],
            "parameters": sum(map(math.prod, archive.weight_shapes)),
            **archive.settings["card"],
            "format_version": FORMAT_VERSION,
            "lexicon_size": len(vocabulary["lexicon"]),
            "mixture": mixture_settings,
        }
