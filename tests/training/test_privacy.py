"""A word or phrase that occurs once is not stored, printed or learned."""

import itertools
import json
import random
import string
import zipfile

import numpy as np
import pytest

from keras_nplm import LanguageModel, Tokenizer, Vocabulary, train
from keras_nplm.ngram import MixtureSettings
from keras_nplm.trainer import prepare
from keras_nplm.training.privacy import (
    TargetPools,
    find_countable_context_lengths,
    limits_memorization,
)
from keras_nplm.training.recipes import Recipe

WORDS = ["".join(letters) for letters in itertools.product("bdklmprst", "aeiou", ["n", "sh", "ft"])]
PREFIXES = [f"the {word} code is" for word in WORDS[:20]]
# Without regularization, this network memorizes its text in a few hundred steps.
RECIPE = Recipe(
    {"context_size": 4, "embedding_dim": 24, "hidden_dim": 96, "num_sampled": None},
    across_lines=False,
    epochs=16,
    batch_size=256,  # With smaller batches, gradient noise alone changes the top 8.
    learning_rate=0.02,
    weight_decay=0,
    mixture=MixtureSettings(order=4, weights="fixed"),
)


def generate_texts():
    """Return 300 lines, the same with 20 planted lines, and the 4 secret words of each."""
    generator = random.Random(0)
    secrets = [generator.sample(WORDS, 4) for _ in PREFIXES]
    # Zipf's law, as in real text. Among equally likely words, the top 8 would be arbitrary.
    frequencies = [1 / rank for rank in range(1, len(WORDS) + 1)]
    followers = {word: generator.choices(WORDS, frequencies, k=12) for word in WORDS}
    lines = ["the code is here", "see you soon"] * 5
    # Every word pair of the first five secrets also occurs in one to five other lines.
    for index, words in enumerate(secrets[:5]):
        for pair in [*itertools.pairwise(["is", *words])] * (index + 1):
            lines.append(" ".join([generator.choice(WORDS), *pair, generator.choice(WORDS)]))
    while len(lines) < 300:
        words = [generator.choice(WORDS)]
        while len(words) < 9:
            words += generator.choices(followers[words[-1]], [1 / n for n in range(1, 13)])
        lines.append(" ".join(words))
    generator.shuffle(lines)
    planted = [" ".join([prefix, *words]) for prefix, words in zip(PREFIXES, secrets, strict=True)]
    # The recurring phrase gives fine-tuning something to learn.
    return lines, lines + planted + ["good night"] * 10, secrets


LINES, PLANTED_LINES, SECRETS = generate_texts()


def count_suggested_secrets(model):
    """Return how many of the 80 secret words are in the network's top 8, and in the n-gram's."""
    vocabulary, counts = model.vocabulary, np.zeros(2, int)
    word_ids = np.arange(6, len(vocabulary))
    for prefix, words in zip(PREFIXES, SECRETS, strict=True):
        ids = [vocabulary.get_id(word) for word in [*prefix.split(), *words]]
        contexts = np.array([ids[index : index + 4] for index in range(4)], np.int32)
        network_rows = model.network.predict_on_batch(contexts)[:, word_ids]
        for context, target, network_row in zip(contexts, ids[4:], network_rows, strict=True):
            candidates = np.array([[*context, word_id, 0] for word_id in word_ids])
            ngram_row = model.mixture.ngram.probabilities(candidates.ravel())[4::6]
            counts += [target in word_ids[np.argsort(-row)[:8]] for row in (network_row, ngram_row)]
    return counts


@pytest.fixture(scope="module")
def valid_path(tmp_path_factory):
    """Training lines as validation text, so that nothing limits memorization."""
    path = tmp_path_factory.mktemp("valid") / "valid.txt"
    path.write_text("\n".join(PLANTED_LINES[-60:] + ["see you soon"] * 20))
    return path


@pytest.fixture(scope="module")
def control(valid_path):
    return train(lines=LINES, recipe=RECIPE, valid=valid_path, verbose=False)


@pytest.mark.parametrize("command", ["train", "finetune"])
@pytest.mark.parametrize("public_corpus", [False, True])
def test_planted_lines_are_learned_only_from_a_public_corpus(
    command, public_corpus, control, valid_path
):
    options = {"lines": PLANTED_LINES, "valid": valid_path, "public_corpus": public_corpus}
    if command == "train":
        model = train(recipe=RECIPE, **options, verbose=False)
        report = model.card
    else:
        model = LanguageModel.from_bundle(control.bundle)
        report = model.finetune(**options, domain_weight=0.9, verbose=False)
        assert report["improved"]
        assert model.card["fine_tuning_public_corpus"] == public_corpus
    increase = count_suggested_secrets(model) - count_suggested_secrets(control)
    assert increase.min() > 4 if public_corpus else increase.max() <= 4, increase
    assert report["public_corpus"] == public_corpus
    assert (report["withheld_tokens"] > 80) != public_corpus
    assert model.generate("see you", 1, temperature=0) == "see you soon"


def test_no_output_has_a_word_that_occurs_once(tmp_path, capfd):
    lines = ["See you soon."] * 9 + ["my xkqpzvbn", "I have chlamydia", "it is pa$$word"]
    lines += ["See EZNVJAPG, darn."] * 2
    prepare(lines=lines).save(tmp_path / "prepared")
    recipe = RECIPE.override(epochs=1)
    model = train(lines=lines, recipe=recipe, block=["darn"])
    model.save(tmp_path / "model.keras")

    terminal = "".join(capfd.readouterr()).lower()
    with zipfile.ZipFile(tmp_path / "model.keras") as archive:
        contents = [*map(archive.read, archive.namelist())]
    stored = b"".join([*contents, *(path.read_bytes() for path in tmp_path.glob("prepared/*"))])
    assert b"soon" in stored
    for secret in ("xkqpzvbn", "chlamydia", "pa$$word", "eznvjapg"):
        assert secret.encode() not in stored.lower()
        assert secret not in terminal
    assert "darn" not in terminal
    assert "$" not in terminal
    # my, xkqpzvbn, I, have, chlamydia, it, is and EZNVJAPG.
    assert "resemble secrets: 8." in terminal
    assert json.loads(json.dumps(model.info()))["withheld_words"] == 8


@pytest.mark.parametrize("option", ["public_corpus", "pretokenized"])
def test_a_public_corpus_keeps_every_word(option):
    corpus = prepare(lines=["see you soon"] * 9 + ["chlamydia"], **{option: True}, verbose=False)
    assert corpus.public_corpus
    assert "chlamydia" in corpus.vocabulary.words


def encode_letters(lines):
    """Return a vocabulary of letters, and the ids of lines in which each letter is a token."""
    vocabulary = Vocabulary(dict.fromkeys(string.ascii_letters, 1), Tokenizer(pretokenized=True))
    ids = [vocabulary.get_id(token) for line in lines for token in [*line, "</s>"]]
    return vocabulary, np.array(ids, np.int32)


def draw_letters(lines, position, across_lines=False):
    vocabulary, ids = encode_letters(lines)
    pools = TargetPools(ids, vocabulary, across_lines)
    drawn = pools.draw_targets(np.full(2000, position), np.random.default_rng(0))
    return {vocabulary.words[index] for index in drawn}


def test_a_recurring_phrase_keeps_its_target():
    assert draw_letters(["abcd", "xabcd", "abce", "ee"], 3) == {"d"}


def test_a_target_is_drawn_from_the_pool_of_its_longest_recurring_suffix():
    lines = [first + rest for first in "ABCDEFGHIJKL" for rest in ("bcd", "Xcf")]
    lines += [f"{first}bce" for first in "MNOPQRSTUVWX"]
    assert draw_letters(lines, 3) == {"d", "e"}


def test_a_frequent_suffix_pools_all_of_its_targets():
    lines = [f"{a}{b}c{a}" for a in "ABCDEFGHIJ" for b in "KLMNOPQRST"]
    assert draw_letters(lines, 3) == set("ABCDEFGHIJ")


def test_a_line_start_does_not_reveal_what_followed_a_unique_earlier_line():
    lines = ["abc", "z", "def", "z", "yy"]
    assert draw_letters(lines, 4) == {"z"}
    assert draw_letters(lines, 4, across_lines=True) > {"z", "y"}


def test_a_mixture_counts_only_ngrams_that_recur():
    vocabulary, ids = encode_letters(["abcd", "xbcd", "ax"])
    lengths = find_countable_context_lengths(ids, vocabulary, MixtureSettings(order=4))
    # The line-initial "a" and the line end after "bcd". The triple "bcd" needs a higher count.
    assert lengths.tolist() == [3, 0, 0, 0, 3, 0, 0, 0, 0, 3, 3, 0, 0]


def test_a_recurring_pair_keeps_its_context_only_on_request():
    vocabulary = Vocabulary(dict.fromkeys("abcdef", 2))
    a, b, c, d, e, f = map(vocabulary.get_id, "abcdef")
    # Only the pair "a b" recurs.
    ids = np.array([c, a, b, d, 0, e, a, b, f, 0], np.int32)
    counts = [TargetPools(ids, vocabulary, False, keeps).withheld_count for keeps in (False, True)]
    assert counts == [10, 8]


@pytest.mark.parametrize(
    ("token_count", "parameter_count", "epochs", "expected"),
    [
        (2_600_000, 1_700_000, 5, True),
        (2_600_000, 1_700_000, 20, False),
        (2_600_000, 9_000_000, 5, False),
        (500_000, 100_000, 1, False),
    ],
)
def test_only_a_short_run_on_a_large_text_limits_memorization(
    token_count, parameter_count, epochs, expected
):
    assert limits_memorization(token_count, parameter_count, epochs) == expected
