"""Initializes a network from a pretrained model's embeddings, and from an earlier release."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import keras
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open
from settings import PRESET_DIRECTORY
from tokenizers import Tokenizer

from keras_nplm import LanguageModel, Vocabulary

type Weight = NDArray[np.float32]

# The repository of each model, and the name of its embedding matrix.
_MODELS = {
    "gpt2": ("openai-community/gpt2", "wte.weight"),
    "xlm-roberta": ("FacebookAI/xlm-roberta-base", "roberta.embeddings.word_embeddings.weight"),
}
_STANDARD_DEVIATION = 0.08  # The value with which the presets were trained.


def create_initializer(
    name: str, preset: dict[str, Any], vocabulary: Vocabulary
) -> keras.callbacks.Callback:
    """Return a callback that assigns the initial weights of the preset `name` to its network."""
    vectors = _compute_word_vectors(preset["pretrained_embeddings"], vocabulary)

    def assign_weights(_: object) -> None:
        if "initial_commit" in preset:
            released = _load_released_model(name, preset["initial_commit"])
            callback.model.set_weights(_transfer_weights(released, vocabulary, vectors))
        else:
            features = callback.model.get_layer("features").embeddings
            features.assign(_project_vectors(vectors, vocabulary, features.shape[1]))

    callback: Any = keras.callbacks.LambdaCallback(on_train_begin=assign_weights)
    return callback


def _compute_word_vectors(model_name: str, vocabulary: Vocabulary) -> Weight:
    """Return, for each word, the mean of the embeddings of its subwords after a space."""
    repository, tensor_name = _MODELS[model_name]
    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    texts = [f" {word}" for word in vocabulary.words]
    encodings = tokenizer.encode_batch(texts, add_special_tokens=False)
    with safe_open(hf_hub_download(repository, "model.safetensors"), "numpy") as weights:
        embeddings = weights.get_tensor(tensor_name)
    return np.array([embeddings[encoding.ids].mean(axis=0) for encoding in encodings])


def _project_vectors(vectors: Weight, vocabulary: Vocabulary, embedding_dim: int) -> Weight:
    """Return the first `embedding_dim` principal components of `vectors`."""
    word_weights = (vocabulary.counts + 1.0) ** 0.5
    vectors = vectors - np.average(vectors, axis=0, weights=word_weights)
    _, eigenvectors = np.linalg.eigh(vectors.T @ (vectors * word_weights[:, None]))
    vectors = vectors @ eigenvectors[:, -embedding_dim:]
    return (_STANDARD_DEVIATION * vectors / vectors.std()).astype(np.float32)


def _load_released_model(name: str, commit: str) -> LanguageModel:
    command = ["git", "show", f"{commit}:./{name}.keras"]
    content = subprocess.run(command, cwd=PRESET_DIRECTORY, stdout=subprocess.PIPE, check=True)
    with tempfile.TemporaryDirectory() as temporary_directory:
        (path := Path(temporary_directory, "model.keras")).write_bytes(content.stdout)
        return LanguageModel.from_preset(path)


def _transfer_weights(
    model: LanguageModel, vocabulary: Vocabulary, vectors: Weight
) -> list[Weight]:
    """Return the weights of `model` for the ids of `vocabulary`.

    The row of a new word is a linear function of its pretrained vector and its log count, which is
    fitted to the words that `model` has.
    """
    old_ids = np.array([model.vocabulary.get_id(word) for word in vocabulary.words])
    is_known = (old_ids != 1) | (np.arange(len(old_ids)) == 1)  # Id 1 is the unknown word.
    inputs = np.c_[vectors, np.log1p(vocabulary.counts), np.ones(len(vectors))]

    def resize_weight(weight: Weight) -> Weight:
        rows = weight[old_ids]
        coefficients, *_ = np.linalg.lstsq(inputs[is_known], rows[is_known])
        rows[~is_known] = inputs[~is_known] @ coefficients
        return rows

    old_size = len(model.vocabulary)
    return [resize_weight(w) if len(w) == old_size else w for w in model.network.get_weights()]
