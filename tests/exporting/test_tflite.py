"""The contents of a `.tflite`: signatures, metadata, checksum and quantized weights."""

import itertools

import keras
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.interpreter import Interpreter
from networks import (
    LETTER_PAIRS,
    assert_suggests_top_words,
    predict_log_probabilities,
    randomize_weights,
)

from keras_nplm import Keyboard, SampledOrFullSoftmax, Vocabulary, build_model
from keras_nplm.exporting import quantization, tflite
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.runtime.interpreter import encode_text

SIZE = len(LETTER_PAIRS)
WORDS = LETTER_PAIRS.words[6:]
CONTEXT = [LETTER_PAIRS.get_id("ab"), LETTER_PAIRS.get_id("cd")]


def convert_network(network, vocabulary=LETTER_PAIRS, **options):
    bundle = ModelBundle(network, vocabulary)
    return tflite.convert_to_tflite(bundle, signature_names=(), **options)


def test_the_signatures_follow_the_contract(tflite_path):
    model = schema.ModelT.InitFromPackedBuf(tflite_path.read_bytes())
    assert not any(code.customCode for code in model.operatorCodes)
    assert all(t.shapeSignature is None for graph in model.subgraphs for t in graph.tensors)
    signatures = {signature.signatureKey.decode(): signature for signature in model.signatureDefs}
    assert signatures["suggest"].subgraphIndex == 0

    int32, float32 = schema.TensorType.INT32, schema.TensorType.FLOAT32
    text, memory = {"text": (int32, [128])}, {"memory": (int32, [32768])}
    outputs = {"words": (int32, [8, 40]), "scores": (float32, [8])}
    outputs |= {"replace": (int32, [8]), "flags": (int32, [8])}
    touch_tensors = {
        "user_dictionary": (int32, [32768]),
        "touch_points": (float32, [24, 2]),
        "key_code_points": (int32, [64]),
        "key_centers": (float32, [64, 2]),
        "confidences": (float32, [8]),
        "log_likelihoods": (float32, [3]),
    }
    for name, expected in {
        "suggest": text | outputs,
        "suggest_personal": text | memory | outputs,
        "suggest_with_touches": text | memory | outputs | touch_tensors,
        "learn": text | memory,
        "forget": text | memory,
        "info": {"ignored": (int32, [1]), "version": (int32, [1]), "language": (int32, [35])},
    }.items():
        tensors = model.subgraphs[signatures[name].subgraphIndex].tensors
        assert expected == {
            item.name.decode(): (tensor.type, list(tensor.shape))
            for item in signatures[name].inputs + signatures[name].outputs
            for tensor in [tensors[item.tensorIndex]]
        }


def test_signatures_store_their_equal_operators_once(tflite_path):
    model = schema.Model.GetRootAs(tflite_path.read_bytes())
    operator_offsets = {}
    for signature in map(model.SignatureDefs, range(model.SignatureDefsLength())):
        subgraph = model.Subgraphs(signature.SubgraphIndex())
        operators = map(subgraph.Operators, range(subgraph.OperatorsLength()))
        operator_offsets[signature.SignatureKey()] = {operator._tab.Pos for operator in operators}
    for name, min_fraction in {b"suggest_personal": 0.9, b"learn": 0.2}.items():
        shared_offsets = operator_offsets[name] & operator_offsets[b"suggest_with_touches"]
        assert len(shared_offsets) > min_fraction * len(operator_offsets[name])


def test_compiled_model_returns_the_outputs_of_the_interpreter(tflite_path):
    """LiteRT.js runs files through this API, which cannot return a dynamically allocated tensor."""
    model, interpreter = CompiledModel.from_file(str(tflite_path)), Interpreter(str(tflite_path))
    for name, tensor_names in model.get_signature_list().items():
        runner, index = interpreter.get_signature_runner(name), model.get_signature_index(name)
        inputs = {
            key: np.full(details["shape"], key == "action", details["dtype"])
            for key, details in runner.get_input_details().items()
        }
        if "text" in inputs:
            inputs["text"][:] = encode_text("zorb")
        input_buffers = model.create_input_buffers(index)
        output_buffers = model.create_output_buffers(index)
        for key, buffer in zip(tensor_names["inputs"], input_buffers, strict=True):
            buffer.write(inputs[key])
        model.run_by_index(index, input_buffers, output_buffers)
        expected = runner(**inputs)
        for key, buffer in zip(tensor_names["outputs"], output_buffers, strict=True):
            actual = buffer.read(expected[key].size, expected[key].dtype.type)
            np.testing.assert_allclose(
                actual.ravel(), expected[key].ravel(), atol=0.05, err_msg=name
            )


def test_the_file_holds_examples_that_it_reproduces(tflite_path):
    keyboard = Keyboard(tflite_path)
    card = keyboard.info()
    assert (card["language"], card["weights"], len(card["examples"])) == ("en", "int8", 4)
    for example in card["examples"]:
        assert [s._asdict() for s in keyboard.suggest(example["text"])] == example["suggestions"]


def test_the_checksum_detects_a_changed_byte(tflite_path):
    model_bytes = bytearray(tflite_path.read_bytes())
    model_bytes[len(model_bytes) // 2] ^= 1
    with pytest.raises(ValueError, match="checksum"):
        Keyboard(bytes(model_bytes))


@pytest.mark.parametrize("fraction", [0, 0.001, 0.5, 0.99])
def test_a_truncated_file_is_refused_by_name(tflite_path, tmp_path, fraction):
    model_bytes = tflite_path.read_bytes()
    (tmp_path / "cut.tflite").write_bytes(model_bytes[: int(fraction * len(model_bytes))])
    with pytest.raises(ValueError, match=r"cut\.tflite is damaged"):
        Keyboard(tmp_path / "cut.tflite")


def test_each_matrix_is_stored_once_and_mixed_precision_exports():
    network = build_model(SIZE, 2, 512, 256, tie_embeddings=True, dtype="mixed_bfloat16")
    bundle = ModelBundle(network, LETTER_PAIRS)
    int8_size, float32_size = (
        len(tflite.convert_to_tflite(bundle, float32=float32, signature_names=["learn"]))
        for float32 in (False, True)
    )
    weight_count = network.count_params()
    assert weight_count < int8_size < weight_count + 512 * SIZE  # Less than a second word table.
    assert float32_size - int8_size == pytest.approx(3 * weight_count, rel=0.02)
    assert network.layers[-1].compute_dtype == "bfloat16"


@pytest.mark.usefixtures("next_words_only")
def test_a_small_row_keeps_its_precision_beside_a_large_one():
    hidden = keras.layers.Dense(64, "relu")
    layers = [keras.layers.Embedding(SIZE, 32), keras.layers.Flatten(), hidden]
    softmax = SampledOrFullSoftmax(SIZE)
    network = keras.Sequential([keras.Input((2,), dtype="int32"), *layers, softmax])
    randomize_weights(network, 0.3)
    # With one scale for the matrix, unit 0 would round all other units' weights to 0.
    kernel, bias = hidden.get_weights()
    kernel[:, 0] *= 1000
    kernel[:, 1], bias[0] = 0, -1e6
    hidden.set_weights([kernel, bias])
    expected = predict_log_probabilities(network, CONTEXT)
    assert_suggests_top_words(Keyboard(convert_network(network)), "ab cd ", WORDS, expected, 0.05)


@pytest.mark.usefixtures("next_words_only")
def test_int4_halves_matrices_of_fifteen_values_without_loss():
    network = build_model(SIZE, 2, 64, 64, tie_embeddings=True)
    with pytest.raises(ValueError, match="int4=True"):
        convert_network(network, int4=True)

    generator = np.random.default_rng(0)
    levels = [generator.integers(-7, 8, weight.shape) for weight in network.weights]
    network.set_weights([(0.03 * level).astype(np.float16) for level in levels])
    int8_file, int4_file = (convert_network(network, int4=int4) for int4 in (False, True))
    matrix_size = sum(level.size for level in levels if level.ndim == 2)
    assert len(int8_file) - len(int4_file) == pytest.approx(matrix_size / 2, rel=0.01)
    assert b"2.14.0\0" in int8_file
    assert b"2.18.0\0" in int4_file
    expected = predict_log_probabilities(network, CONTEXT)
    for model_bytes in (int8_file, int4_file):
        assert_suggests_top_words(Keyboard(model_bytes), "ab cd ", WORDS, expected, 0.03)


@pytest.mark.usefixtures("next_words_only")
def test_an_integer_clip_to_six_converts():
    """TensorFlow fuses that clip into an operator whose built-in form takes only floats."""
    ids = keras.Input((2,), dtype="int32")
    clipped = keras.ops.minimum(keras.ops.maximum(ids - 8, 0), 6)
    features = keras.layers.Flatten()(keras.layers.Embedding(7, 4)(clipped))
    network = randomize_weights(keras.Model(ids, SampledOrFullSoftmax(SIZE)(features)))
    keyboard = Keyboard(convert_network(network, float32=True))
    expected = predict_log_probabilities(network, CONTEXT)
    assert_suggests_top_words(keyboard, "ab cd ", WORDS, expected)


@pytest.mark.usefixtures("next_words_only")
def test_a_file_that_disagrees_with_the_network_is_refused(monkeypatch):
    def quantize_and_corrupt(model, int4):
        quantization.quantize_constants(model, int4)
        for buffer in model.buffers:
            if buffer.data is not None and len(buffer.data) == 32 * SIZE:
                buffer.data = np.roll(buffer.data, 1)

    monkeypatch.setattr(tflite, "quantize_constants", quantize_and_corrupt)
    network = randomize_weights(build_model(SIZE, 2, 32, 8, tie_embeddings=True))
    with pytest.raises(ValueError, match="differ from the network's"):
        convert_network(network)


@pytest.mark.usefixtures("next_words_only")
def test_a_large_vocabulary_is_scored_exactly_if_its_tail_holds_most_probability():
    words = ["".join(letters) for letters in itertools.product("abcdefghijklm", repeat=4)][:24_100]
    vocabulary = Vocabulary(dict.fromkeys(words, 1))
    network = randomize_weights(build_model(len(vocabulary), 2, 4, 4), 0.5)
    kernel = network.layers[-1].kernel
    kernel.assign(kernel.numpy() * np.where(np.arange(len(vocabulary)) < 20_000, 1, 3)[:, None])
    expected = predict_log_probabilities(network, [vocabulary.get_id("abcd")] * 2)
    keyboard = Keyboard(convert_network(network, vocabulary))
    assert_suggests_top_words(keyboard, "abcd abcd ", words, expected, 0.15)
