"""Properties of the exported signatures, against a search of every word."""

import math
import random

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from keyboards import build_unigram_network
from reference_decoder import KEY_CENTERS, compute_channel_probability
from text_strategies import TEXTS

from keras_nplm import Flag, Keyboard, Tokenizer, Vocabulary
from keras_nplm.engine.touch_model import TOUCH_DEVIATIONS
from keras_nplm.exporting.tflite import convert_to_tflite
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.runtime.interpreter import encode_text
from keras_nplm.runtime.layouts import encode_layout

INT32 = st.integers(-(2**31), 2**31 - 1)
# Thousands of words over five letters, of which "a", "s", "d" and "e" are neighbors.
RANDOM = random.Random(0)
WORDS = list(
    dict.fromkeys("".join(RANDOM.choices("asdeb", k=RANDOM.randint(1, 9))) for _ in range(9000))
)
BLOCKED_WORDS = WORDS[:3]
COUNTS = {"<unk>": 2000} | {word: 3000 - index for index, word in enumerate(WORDS[:2500])}
LEXICON = {word: 3.0 ** -(index // 400) * 500 for index, word in enumerate(WORDS[2500:])}
VOCABULARY = Vocabulary(COUNTS, lexicon=LEXICON, blocked=BLOCKED_WORDS)
TOTAL_COUNT = VOCABULARY.counts.sum() + len(VOCABULARY)
LEXICON_SCALE = 2001 / TOTAL_COUNT / sum(LEXICON.values())
PROBABILITIES = {word: (COUNTS[word] + 1) / TOTAL_COUNT for word in WORDS[3:2500]}
PROBABILITIES |= {word: weight * LEXICON_SCALE for word, weight in LEXICON.items()}
LEVEL_TOLERANCE = 0.14  # A lexicon's weights are stored to a quarter of a nat.


@pytest.fixture(scope="module")
def interpreter():
    bundle = ModelBundle(build_unigram_network(VOCABULARY), VOCABULARY)
    model_bytes = convert_to_tflite(bundle, signature_names=["suggest_with_touches"])
    return Interpreter(model_content=model_bytes)


@pytest.fixture(scope="module")
def invoke_signature(interpreter):
    """Call `suggest_with_touches`, with zeros for the inputs that are not given."""
    runner = interpreter.get_signature_runner("suggest_with_touches")
    details = runner.get_input_details()
    defaults = {name: np.zeros(d["shape"], d["dtype"]) for name, d in details.items()}
    defaults["touch_points"] -= 1

    def invoke(text, points=(), **inputs):
        touch_points = np.array([(-1, -1)] * (24 - len(points)) + list(points), np.float32)
        text = encode_text(text) if isinstance(text, str) else text
        outputs = runner(**{**defaults, "text": text, "touch_points": touch_points, **inputs})
        return outputs | {"words": [w for w in outputs["words"].view("<U40")[:, 0].tolist() if w]}

    return invoke


def test_completions_equal_a_search_of_every_word(invoke_signature):
    @given(st.sampled_from(list(PROBABILITIES)), st.integers(0, 9))
    def check_prefix(word, length):
        prefix = word[:length]

        def extends_prefix(word):
            return word.startswith(prefix) and word != prefix

        expected = sorted((p for w, p in PROBABILITIES.items() if extends_prefix(w)))[::-1]
        outputs = invoke_signature(f"so {prefix}")
        words = outputs["words"]
        assert len(set(words)) == len(words)
        is_completion = (outputs["flags"] & Flag.CORRECTS == 0)[: len(words)]
        assert is_completion.tolist() == [word.startswith(prefix) for word in words]
        completions = list(filter(extends_prefix, words))
        actual = [PROBABILITIES[word] for word in completions]
        scores = outputs["scores"][: len(words)][list(map(extends_prefix, words))]
        assert scores == pytest.approx(np.log(actual), abs=LEVEL_TOLERANCE)
        # Among lexicon words, the search guarantees only the two likeliest completions.
        rank_count = max(len(actual[:2]), sum(word in COUNTS for word in completions))
        assert actual or prefix in words or not expected
        assert actual[:rank_count] == pytest.approx(expected[:rank_count])

    check_prefix()


def simulate_typing(word, generator):
    """Return `word` with one random edit, and a touch point on the key of each letter."""
    i, letter = generator.randrange(len(word) - 1), generator.choice("asdebw")
    edits = [letter, "", letter + word[i], word[i]]
    typed = word[:i] + generator.choice(edits) + word[i + 1 :]
    typed = generator.choice([typed, typed, word[:i] + word[i + 1] + word[i] + word[i + 2 :]])
    centers = [KEY_CENTERS[letter] for letter in typed]
    return typed, [[value + generator.uniform(-0.45, 0.45) for value in c] for c in centers]


def test_corrections_agree_with_the_reference_decoder(invoke_signature):
    generator, agreements = random.Random(1), []
    for word in generator.sample([word for word in WORDS[3:2500] if len(word) > 4], 30):
        typed, points = simulate_typing(word, generator)
        outputs = invoke_signature(f"so {typed}", points)
        rows = zip(outputs["words"], outputs["scores"], outputs["flags"], strict=False)
        single_words = [row for row in rows if " " not in row[0]]
        for suggestion, score, flags in single_words:
            if not flags & (Flag.AUTOCORRECT | Flag.EQUALS_TYPED):  # Those rows are moved.
                likelihood = compute_channel_probability(suggestion, typed, points, as_prefix=True)
                expected = math.log(PROBABILITIES[suggestion] * min(likelihood, 1))
                assert score == pytest.approx(expected, abs=LEVEL_TOLERANCE + 0.02)
        for suggestion in [word for word, _, flags in single_words if flags & Flag.AUTOCORRECT]:
            scores = {
                other: probability * compute_channel_probability(other, typed, points, False)
                for other, probability in PROBABILITIES.items()
                if other == suggestion or (abs(len(other) - len(typed)) < 2 and other in COUNTS)
            }
            agreements.append(scores[suggestion] > 0.99 * max(scores.values()))
    assert len(agreements) > 20
    assert np.mean(agreements) >= 0.9  # The beam search is not exhaustive.


def test_a_known_word_is_found_however_rare_it_is(invoke_signature):
    for word in [word for word in WORDS[-500:] if len(word) > 7]:
        outputs = invoke_signature(f"so {word}", [KEY_CENTERS[letter] for letter in word])
        assert word in outputs["words"]


def test_a_touch_point_decides_between_two_neighbors(invoke_signature):
    first, second = next(
        (word, other)
        for word in WORDS[3:2500]
        if word[-1] == "a" and (other := word[:-1] + "d") in COUNTS
        if word[:-1] + "s" not in PROBABILITIES and len(word) > 4
    )
    centers = [KEY_CENTERS[letter] for letter in first[:-1]]
    for x, expected in [(1.55, first), (2.45, second)]:
        outputs = invoke_signature(f"so {first[:-1]}s", [*centers, (x, 1.5)])
        assert outputs["words"][np.argmax(outputs["flags"] & Flag.AUTOCORRECT)] == expected


def test_a_layout_input_replaces_the_layout_of_the_file(invoke_signature):
    word = next(word for word in WORDS[3:2500] if len(word) > 6 and word[-1] == "b")
    key_code_points, key_centers = encode_layout({"p": (0.5, 0.5), "b": (1.5, 0.5)})
    scores = []
    for layout in ({}, {"key_code_points": key_code_points, "key_centers": key_centers}):
        outputs = invoke_signature(f"so {word[:-1]}p", [(0.9, 0.5)] if layout else (), **layout)
        scores.append(outputs["scores"][outputs["words"].index(word)])
    log_ratio = (0.4**2 - 0.6**2) / (2 * TOUCH_DEVIATIONS[0] ** 2)
    assert scores[1] == pytest.approx(math.log(PROBABILITIES[word]) + log_ratio, abs=0.05)
    assert scores[0] < scores[1] - 5


def test_any_input_is_safe(invoke_signature):
    special = st.sampled_from([*map(ord, "asdAB' ."), 0, 0x301, 0xD800, 0x110000, -1])
    code_points = st.one_of(special, special, INT32)
    coordinates = st.one_of(st.floats(width=32), st.floats(0, 10, width=32))
    blocked_texts = st.sampled_from([[*map(ord, f" {word}")] for word in BLOCKED_WORDS])

    @given(
        st.one_of(st.lists(code_points, min_size=1, max_size=12), blocked_texts),
        st.integers(0, 128),
        arrays(np.float32, (24, 2), elements=coordinates),
        arrays(np.int32, 64, elements=code_points),
        arrays(np.float32, (64, 2), elements=coordinates),
        INT32,
    )
    def check_inputs(pattern, length, touch_points, key_code_points, key_centers, seed):
        text = np.pad(np.resize(pattern[::-1], length)[::-1], (128 - length, 0)).astype(np.int32)
        buffer = np.random.default_rng(seed % 2**32).integers(-(2**31), 2**31, 32768, np.int32)
        buffer[0] = seed % 3
        outputs = invoke_signature(
            text,
            touch_points=touch_points,
            key_code_points=key_code_points,
            key_centers=key_centers,
            memory=buffer,
            user_dictionary=buffer,
        )
        assert all(part in PROBABILITIES for w in outputs["words"] for part in w.lower().split())
        assert all(0 <= count <= length for count in outputs["replace"])
        assert np.isfinite(outputs["scores"]).all()
        assert (np.diff(outputs["scores"]) <= 0).all()
        assert (outputs["confidences"] >= 0).all()
        assert outputs["confidences"].sum() <= 1.001
        autocorrections = np.flatnonzero(outputs["flags"] & Flag.AUTOCORRECT).tolist()
        assert autocorrections in ([], [0], [1], [2])

    check_inputs()


def test_suggest_equals_suggest_with_unknown_touches(interpreter, invoke_signature):
    suggest = interpreter.get_signature_runner("suggest")
    for text in ["", "so ", "so a", "So Se", "so BEAD", "so adwb", "a,"]:
        actual, expected = suggest(text=encode_text(text)), invoke_signature(text)
        assert [w for w in actual["words"].view("<U40")[:, 0] if w] == expected["words"]
        assert actual["flags"].tolist() == expected["flags"].tolist()
        assert actual["scores"] == pytest.approx(expected["scores"], abs=1e-3)


def test_applying_a_suggestion_replaces_only_the_typed_word(tflite_path):
    keyboard, tokenizer = Keyboard(tflite_path), Tokenizer()
    prefixes = st.sampled_from(["", "w", "Ca", "CAFE\u0301", "can’", "don", "zo\xadr", "beuat"])

    @given(TEXTS, st.sampled_from([" ", "\n", " (", " 好"]), prefixes)
    def check_text(start, separator, prefix):
        context = start + separator
        suggestions = keyboard.suggest(context + prefix, 8)
        assert suggestions
        scores = [suggestion.score for suggestion in suggestions]
        assert scores == sorted(scores, reverse=True)
        for suggestion in suggestions:
            assert suggestion.apply(context + prefix) == f"{context}{suggestion.word} "
        assert tokenizer.split(suggestions[0].apply(context + prefix))[-2] == suggestions[0].word

    check_text()
