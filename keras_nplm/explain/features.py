"""Word feature vectors: nearest neighbors, and export to other programs."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
import regex
from numpy.typing import NDArray

from keras_nplm.layers.word_feature_lookup import WordFeatureLookup
from keras_nplm.text.vocabulary import Vocabulary, get_special_tokens
from keras_nplm.utils.atomic_write import write_atomically
from keras_nplm.utils.paths import PathLike
from keras_nplm.utils.validation import validate_integer

_MIN_NORM = 1e-12  # Gives a zero vector the cosine 0.
_PROJECTOR_CONFIG = """\
embeddings {
  tensor_name: "features"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


class Neighbor(NamedTuple):
    """A word, and the cosine similarity of its feature vector to the query word's."""

    word: str
    similarity: float


def neighbors(
    network: keras.Model, vocabulary: Vocabulary, word: str, k: int = 10
) -> list[Neighbor]:
    """Return the `k` unblocked words with the highest cosine similarity to `word`, highest first.

    Args:
        network: A model with one `WordFeatureLookup`.
        vocabulary: The vocabulary that `network` was trained with.
        word: A word that has an id, in any casing.
        k: The maximum number of neighbors.
    """
    validate_integer("k", k, 1)
    table = _get_feature_table(network, vocabulary)
    query_id = vocabulary.get_id(word, initial=True)
    if query_id < len(get_special_tokens(vocabulary.tokenizer)):
        raise ValueError(
            f"word={word!r} has no features, because it is not in the network's vocabulary. "
            "Pass a more frequent word."
        )
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), _MIN_NORM)
    similarities = table @ table[query_id]
    ids = [i for i in _list_visible_ids(vocabulary) if i != query_id]
    ids.sort(key=lambda i: -similarities[i])
    return [Neighbor(vocabulary.words[i], float(similarities[i])) for i in ids[:k]]


def write_word2vec(network: keras.Model, vocabulary: Vocabulary, path: PathLike) -> None:
    """Write the feature vectors of the unblocked words in word2vec's text format, in id order.

    Args:
        network: A model with one `WordFeatureLookup`.
        vocabulary: The vocabulary that `network` was trained with.
        path: The output file.
    """
    if Path(path).is_dir():
        raise ValueError(f"path={path} is a directory, but word2vec is one file. Pass a file path.")
    words, vectors = _get_visible_features(network, vocabulary)
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="\n") as file,
    ):
        file.write(f"{len(words)} {vectors.shape[1]}\n")
        for word, row in zip(words, _format_rows(vectors, " "), strict=True):
            file.write(f"{escape_word(word)} {row}")


def write_projector(network: keras.Model, vocabulary: Vocabulary, directory: PathLike) -> None:
    """Write the feature vectors of the unblocked words for TensorBoard's embedding projector.

    Args:
        network: A model with one `WordFeatureLookup`.
        vocabulary: The vocabulary that `network` was trained with.
        directory: The output directory, to pass to `tensorboard --logdir`.
    """
    if Path(directory).is_file():
        raise ValueError(f"directory={directory} is a file. Pass a directory path.")
    words, vectors = _get_visible_features(network, vocabulary)
    files = {
        "vectors.tsv": _format_rows(vectors, "\t"),
        "metadata.tsv": (f"{escape_word(word)}\n" for word in words),
        "projector_config.pbtxt": [_PROJECTOR_CONFIG],
    }
    with write_atomically(directory) as temporary_path:
        temporary_path.mkdir()
        for name, lines in files.items():
            with (temporary_path / name).open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(lines)


def find_lookup(network: keras.Model, vocabulary: Vocabulary) -> WordFeatureLookup:
    """Return the layer of `network` that holds the feature vectors of `vocabulary`."""
    lookups = [layer for layer in network.layers if isinstance(layer, WordFeatureLookup)]
    sizes = [lookup.vocabulary_size for lookup in lookups]
    if sizes != [len(vocabulary)]:
        raise ValueError(
            f"network must have one WordFeatureLookup of size {len(vocabulary)}, but the sizes of "
            f"its lookups are {sizes}. Pass the vocabulary that it was trained with."
        )
    return lookups[0]


def escape_word(word: str) -> str:
    """Replace white space, control and bidirectional characters with `\\uXXXX` escapes."""
    return regex.sub(r"[\s\p{Cc}\p{Bidi_Control}]", lambda match: f"\\u{ord(match[0]):04x}", word)


def _get_feature_table(network: keras.Model, vocabulary: Vocabulary) -> NDArray[np.float32]:
    """Return a copy of the table, with shape `(len(vocabulary), embedding_dim)`."""
    table = keras.ops.convert_to_numpy(find_lookup(network, vocabulary).embeddings)
    return table.astype(np.float32)


def _list_visible_ids(vocabulary: Vocabulary) -> list[int]:
    """Exclude special tokens, blocked words, and case variants, whose rows are never read."""
    ids = np.unique(vocabulary.context_ids)[len(get_special_tokens(vocabulary.tokenizer)) :]
    return [i for i in ids.tolist() if not vocabulary.is_blocked(vocabulary.words[i])]


def _get_visible_features(
    network: keras.Model, vocabulary: Vocabulary
) -> tuple[list[str], NDArray[np.float32]]:
    ids = _list_visible_ids(vocabulary)
    return [vocabulary.words[i] for i in ids], _get_feature_table(network, vocabulary)[ids]


def _format_rows(vectors: NDArray[np.float32], separator: str) -> Iterator[str]:
    return (separator.join(map(str, vector)) + "\n" for vector in vectors)
