"""The size limit that a fine-tuned model inherits, with a converter of known sizes."""

import math

import pytest
from keyboards import build_unigram_network

from keras_nplm import Vocabulary, export
from keras_nplm.exporting import budget, tflite
from keras_nplm.models.bundle import ModelBundle

WORDS = ["".join(chr(97 + int(digit)) for digit in f"{index:04}") for index in range(5200)]
VOCABULARY = Vocabulary(
    {"<unk>": 5000} | {word: 10_000 - rank for rank, word in enumerate(WORDS[:200])},
    lexicon={word: rank + 1 for rank, word in enumerate(WORDS[200:])},
)


def fit_with_card(max_megabytes, max_bytes=None):
    """Return the vocabulary, the metrics and the conversion count. The full size is 75,600."""
    vocabularies = {}

    def convert(bundle):
        size = 10_000 + 100 * len(bundle.vocabulary) + 9 * len(bundle.vocabulary.lexicon)
        vocabularies[size] = bundle.vocabulary
        return bytes(size)

    card = {"max_megabytes": max_megabytes}
    bundle = ModelBundle(build_unigram_network(VOCABULARY), VOCABULARY, card=card)
    content, metrics = budget.fit_to_size(bundle, max_bytes, 1, convert)
    assert len(content) <= (max_bytes or 1e6 * max_megabytes)
    return vocabularies[len(content)], metrics, len(vocabularies)


def test_only_as_many_of_the_rarest_lexicon_words_are_dropped_as_needed():
    vocabulary, metrics, conversion_count = fit_with_card(0.033)
    assert vocabulary.words == VOCABULARY.words
    assert 250 <= len(vocabulary.lexicon) <= (33_000 - 30_600) // 9
    assert set(vocabulary.lexicon) == set(WORDS[-len(vocabulary.lexicon) :])
    assert metrics["words_dropped"] == 5000 - len(vocabulary.lexicon)
    assert conversion_count <= 4


def test_the_network_is_pruned_only_if_an_empty_lexicon_is_too_large():
    vocabulary, metrics, _ = fit_with_card(0.028)
    assert metrics["words_moved_to_lexicon"] == 206 - len(vocabulary) > 0


@pytest.mark.parametrize(("max_megabytes", "max_bytes"), [(0.08, None), (0.033, math.inf)])
def test_a_model_within_the_limit_is_converted_once(max_megabytes, max_bytes):
    assert fit_with_card(max_megabytes, max_bytes) == (VOCABULARY, {}, 1)


def test_an_impossible_limit_is_refused():
    with pytest.raises(ValueError, match=r"needs 0\.02 MB with only 100 words"):
        fit_with_card(0.001)


@pytest.mark.parametrize("is_dropped", [False, True])
def test_the_loss_is_estimated_on_the_validation_text(is_dropped, tmp_path, monkeypatch):
    vocabulary = VOCABULARY.replace(VOCABULARY.lexicon | {"zucchini": 0.5})
    monkeypatch.setattr(
        tflite, "convert_to_tflite", lambda bundle, **_: bytes(len(bundle.vocabulary.lexicon))
    )
    (valid_path := tmp_path / "valid.txt").write_text("zucchini" if is_dropped else WORDS[0])
    network = build_unigram_network(vocabulary)
    result = export(network, tmp_path / "m.tflite", vocabulary, max_size=0.004, valid=valid_path)
    # The letter z and a selection take 2 of the 8 keystrokes.
    assert result["keystroke_savings_lost"] == (75 if is_dropped else 0)
