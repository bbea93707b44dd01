"""A softmax that shares its matrix with a lookup."""

import keras
import numpy as np
import pytest

from keras_nplm import SampledOrFullSoftmax, WordFeatureLookup, build_model

to_numpy = keras.ops.convert_to_numpy
IDS = np.array([[3, 4], [49, 0]])
COPY_FUNCTIONS = {
    "clone_model": keras.models.clone_model,
    "from_config": lambda model: type(model).from_config(model.get_config()),
    "model_from_json": lambda model: keras.models.model_from_json(model.to_json()),
}


def build_sequential(lookup_class=WordFeatureLookup, is_nested=False):
    lookup = lookup_class(50, 8)
    layers = [keras.Input((2,), dtype="int32"), lookup, keras.layers.GlobalAveragePooling1D()]
    if is_nested:
        layers = [keras.Input((2,), dtype="int32"), keras.Sequential(layers)]
    return keras.Sequential([*layers, SampledOrFullSoftmax(50, 8, tied_to=lookup)])


@pytest.mark.parametrize("copy_model", COPY_FUNCTIONS.values(), ids=COPY_FUNCTIONS)
@pytest.mark.parametrize(
    ("create_model", "parameter_count"),
    [
        (lambda: build_model(50, 2, 8, 8, tie_embeddings=True), 658),
        (lambda: build_sequential(keras.layers.Embedding), 450),
        (lambda: build_sequential(is_nested=True), 450),
    ],
    ids=["build_model", "stock Embedding", "nested model"],
)
def test_copies_stay_tied_and_share_nothing_with_the_original(
    create_model, parameter_count, copy_model
):
    model = create_model()
    copy = copy_model(model)
    copy.build((None, 2))  # `Sequential.from_config` returns an unbuilt model.
    assert copy.count_params() == parameter_count
    assert not set(map(id, copy.weights)) & set(map(id, model.weights))
    copy.set_weights(model.get_weights())
    np.testing.assert_array_equal(to_numpy(copy(IDS)), to_numpy(model(IDS)))


def test_stock_embedding_provides_the_output_matrix(tmp_path):
    model = build_sequential(keras.layers.Embedding)
    table, bias = model.get_weights()
    terms = np.exp(table[IDS].mean(axis=1) @ table.T + bias)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded.count_params() == 450
    np.testing.assert_allclose(to_numpy(loaded(IDS)), terms / terms.sum(1, keepdims=True), 1e-4)


@pytest.mark.parametrize("is_trainable", [False, True])
def test_trainable_of_the_softmax_does_not_change_the_lookup(is_trainable):
    model = build_sequential()
    lookup, _, softmax = model.layers
    lookup.trainable = is_trainable
    table_names = ["word_table"] if is_trainable else []
    softmax.trainable = False
    assert [weight.name for weight in model.trainable_weights] == table_names
    softmax.trainable = True
    assert [weight.name for weight in model.trainable_weights] == [*table_names, "bias"]
