"""A token id that is out of range is an error, for every type of input."""

import keras
import numpy as np
import pytest

from keras_nplm import build_model


class SingleBatchDataset(keras.utils.PyDataset):
    def __init__(self, *arrays):
        super().__init__()
        self.arrays = arrays

    def __len__(self):
        return 1

    def __getitem__(self, index):
        return self.arrays


def create_native_dataset(x, y):
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        return tf.data.Dataset.from_tensors((x, y))
    import torch

    return torch.utils.data.DataLoader(list(zip(x, y, strict=True)), batch_size=2)


SOURCES = {
    "tensors": lambda x, y: map(keras.ops.convert_to_tensor, (x, y)),
    "generator": lambda x, y: [((x, y) for _ in range(3))],
    "dataset": lambda x, y: [SingleBatchDataset(x, y)],
    "native": lambda x, y: [create_native_dataset(x, y)],
}


@pytest.fixture(scope="module")
def model():
    model = build_model(10, 2, 4, 4)
    model.compile()
    return model


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_fit_rejects_invalid_ids_and_keeps_its_weights(model, source):
    x, y = np.array([[1, 2], [3, 9]], "int32"), np.array([0, 9], "int32")
    options = {"verbose": 0, "shuffle": False, "steps_per_epoch": 1}
    assert np.isfinite(model.fit(*source(x, y), **options).history["loss"][0])
    for name, invalid_batch in [("x", (x + 1, y)), ("y", (x, y - 1))]:
        with pytest.raises(Exception, match=f"ids in {name} must be from 0 to 9"):
            model.fit(*source(*invalid_batch), **options)
        assert np.isfinite(model.predict_on_batch(x)).all()


def test_predict_on_batch_rejects_invalid_ids(model):
    with pytest.raises(ValueError, match="but one is 10"):
        model.predict_on_batch(np.array([[1, 10]]))


@pytest.mark.parametrize("invalid_id", [-1, 10])
@pytest.mark.parametrize("convert", [np.array, list], ids=["array", "list"])
@pytest.mark.parametrize("method", ["fit", "evaluate", "predict"])
def test_arrays_with_invalid_ids_are_rejected(model, method, convert, invalid_id):
    batch = [[[1, invalid_id]]] if method == "predict" else [[[1, 2]], [invalid_id]]
    with pytest.raises(ValueError, match=f"from 0 to 9, but one is {invalid_id}"):
        getattr(model, method)(*map(convert, batch), verbose=0)


def test_ignore_class_is_valid_only_as_a_target():
    model = build_model(10, 2, 4, 4)
    model.compile(loss=keras.losses.SparseCategoricalCrossentropy(ignore_class=-1))
    x, y = np.array([[1, 2], [3, 9]], "int32"), np.array([-1, 9], "int32")
    for source in SOURCES.values():
        assert np.isfinite(model.evaluate(*source(x, y), steps=1, verbose=0)).all()
        with pytest.raises(Exception, match="ids in x must be from 0 to 9"):
            model.evaluate(*source(x - 2, y), steps=1, verbose=0)
