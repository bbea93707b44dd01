"""Tests neighbors and feature files on a fixed feature table."""

import numpy as np
import pytest

from keras_nplm import Vocabulary, build_model
from keras_nplm.explain.features import neighbors, write_projector, write_word2vec

VECTORS = {"café": [3, 4], "far": [-3, -4], "a\tb c": [0, 0], "long": [40, 30], "Café": [3, 4]}
ESCAPED_WORDS = ["café", "far", r"a\u0009b\u0020c", "long"]


@pytest.fixture(scope="module")
def model():
    vocabulary = Vocabulary(dict.fromkeys(VECTORS, 1))
    network = build_model(len(vocabulary), 2, 2, 2)
    network.get_layer("features").set_weights([np.array([[3, 4]] * 6 + [*VECTORS.values()])])
    return network, vocabulary


def test_neighbors_are_other_words_by_cosine(model):
    words, cosines = zip(*neighbors(*model, "CAFÉ"), strict=True)
    assert words == ("long", "a\tb c", "far")
    assert cosines == pytest.approx([24 / 25, 0, -1])
    assert len(neighbors(*model, "café", k=2)) == 2


@pytest.mark.parametrize("word", ["absent", "<unk>", ""])
def test_a_word_without_features_is_rejected(model, word):
    with pytest.raises(ValueError, match="no features"):
        neighbors(*model, word)


def test_another_vocabulary_is_rejected(model):
    with pytest.raises(ValueError, match="trained with"):
        neighbors(model[0], Vocabulary({"café": 1}), "café")


def test_blocked_words_are_omitted(model, tmp_path):
    network, vocabulary = model[0], model[1].replace(blocked=["LONG", "a*"])
    assert [neighbor.word for neighbor in neighbors(network, vocabulary, "café")] == ["far"]
    write_word2vec(network, vocabulary, tmp_path / "out")
    assert (tmp_path / "out").read_text("utf-8") == "2 2\ncafé 3.0 4.0\nfar -3.0 -4.0\n"
    write_projector(network, vocabulary, tmp_path / "projector")
    assert (tmp_path / "projector" / "metadata.tsv").read_text("utf-8") == "café\nfar\n"


def test_word2vec_has_a_header_and_one_word_per_line(model, tmp_path):
    write_word2vec(*model, tmp_path / "out")
    lines = [
        "4 2",
        "café 3.0 4.0",
        "far -3.0 -4.0",
        f"{ESCAPED_WORDS[2]} 0.0 0.0",
        "long 40.0 30.0",
        "",
    ]
    assert (tmp_path / "out").read_bytes().decode().split("\n") == lines
    with pytest.raises(ValueError, match="Pass a directory"):
        write_projector(*model, tmp_path / "out")


def test_projector_files_have_matching_rows(model, tmp_path):
    write_projector(*model, tmp_path)
    assert (tmp_path / "metadata.tsv").read_text("utf-8").splitlines() == ESCAPED_WORDS
    assert np.loadtxt(tmp_path / "vectors.tsv", delimiter="\t").tolist() == [*VECTORS.values()][:4]
    assert 'tensor_path: "vectors.tsv"' in (tmp_path / "projector_config.pbtxt").read_text()
    with pytest.raises(ValueError, match="Pass a file"):
        write_word2vec(*model, tmp_path)
