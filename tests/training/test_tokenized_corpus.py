"""Prepared corpora: their format, their permissions, and damage to them."""

import stat
from pathlib import Path

import numpy as np
import pytest

from keras_nplm import train
from keras_nplm.trainer import prepare
from keras_nplm.training.tokenized_corpus import TokenizedCorpus

# Release 0.3.0's `nplm prepare` of `RELEASED_LINES`.
RELEASED_DIRECTORY = Path(__file__).with_name("prepared-0.3.0")
RELEASED_LINES = ["see you soon"] * 6 + ["see you in Zorvath"] + ["see you later"] * 6


@pytest.fixture
def prepared_directory(tmp_path):
    prepare(lines=RELEASED_LINES, pretokenized=True, verbose=False).save(tmp_path / "prepared")
    return tmp_path / "prepared"


def decode_lines(corpus):
    ids = np.concatenate([corpus.train_ids, corpus.valid_ids])
    text = " ".join(corpus.vocabulary.words[index] for index in ids)
    return sorted(text.removesuffix(" </s>").split(" </s> "))


def test_a_released_corpus_opens_whole():
    corpus = TokenizedCorpus.load(RELEASED_DIRECTORY)
    assert sorted(" ".join(decode_lines(corpus)).split()) == sorted(
        " ".join(RELEASED_LINES).split()
    )
    assert not corpus.public_corpus


def test_a_released_public_corpus_opens_whole():
    corpus = TokenizedCorpus.load(RELEASED_DIRECTORY.with_name("prepared-0.4.0"))
    assert decode_lines(corpus) == sorted(RELEASED_LINES)
    assert corpus.public_corpus


def test_training_removes_the_private_words_of_a_released_corpus():
    model = train(RELEASED_DIRECTORY, "mlp7", epochs=4, verbose=False)
    assert sorted(model.vocabulary.words[6:]) == ["later", "see", "soon", "you"]
    assert (model.card["withheld_words"], model.card["public_corpus"]) == (2, False)
    assert model.generate("see", 1, temperature=0) == "see you"


def test_a_saved_corpus_keeps_its_settings_and_is_private_to_its_owner(prepared_directory):
    assert TokenizedCorpus.load(prepared_directory).public_corpus
    assert stat.S_IMODE(prepared_directory.stat().st_mode) == 0o700


@pytest.mark.parametrize("name", ["nplm-vocabulary.json", "nplm-ids.npz"])
@pytest.mark.parametrize("fraction", [None, 0, 0.01, 0.5, 0.99])
def test_a_missing_or_truncated_file_is_named(prepared_directory, name, fraction):
    path = prepared_directory / name
    content = path.read_bytes()
    path.unlink()
    if fraction is not None:
        path.write_bytes(content[: int(fraction * len(content))])
    cause = "missing" if fraction is None else "truncated"
    with pytest.raises(ValueError, match=f"{name} is {cause}"):
        train(prepared_directory, verbose=False)


def test_text_options_are_refused_for_a_prepared_corpus(prepared_directory):
    with pytest.raises(ValueError, match="is already prepared"):
        train(prepared_directory, language="fr")
