"""Several devices and several processes must learn what one device learns."""

import json
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
from isolated import run_python

from keras_nplm import train
from keras_nplm.trainer import prepare
from keras_nplm.training import distribution

WORD_COUNT = 60
JAX = {"KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu", "without": ["tensorflow"]}
TWO_DEVICES = {
    "tensorflow": """
import tensorflow as tf
[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_visible_devices([], "GPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
user_scope = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope
list_replicas = lambda weight: [copy.numpy() for copy in weight.value.values]
""",
    "jax": """
import jax, keras
jax.config.update("jax_num_cpu_devices", 2)
user_scope = keras.distribution.DataParallel().scope
list_replicas = lambda weight: [shard.data for shard in weight.value.addressable_shards]
""",
}
# Trains with `train`, then with plain `fit`, first as if on one device and then on both.
COMPARISON = """
import json, keras, numpy as np
from unittest import mock
from keras_nplm import build_model, train
from keras_nplm.training import distribution
from keras_nplm.training.tokenized_corpus import TokenizedCorpus
from keras_nplm.training.recipes import Recipe

class ReplicaCheck(keras.callbacks.Callback):
    def on_train_end(self, logs=None):
        for first, second in map(list_replicas, self.model.trainable_weights):
            np.testing.assert_array_equal(first, second)

def measure_train(callbacks):
    network = dict(context_size=3, window_size=2, embedding_dim=16, num_sampled=32)
    # No dropout: TensorFlow draws different masks for half a batch, which a short run shows.
    network.update(num_blocks=1, tie_embeddings=True)
    recipe = Recipe(network, epochs=2, batch_size=176, learning_rate=0.02)  # 16 runs of 11
    return train(directory, recipe, callbacks=callbacks).card["validation_perplexity"]

def measure_fit(callbacks):
    corpus = TokenizedCorpus.load(directory)
    vocabulary, splits = corpus.vocabulary, (corpus.train_ids, corpus.valid_ids)
    training, validation = ((ids[:4096, None], ids[1:4097]) for ids in splits)
    keras.utils.set_random_seed(0)
    model = build_model(len(vocabulary), 1, num_sampled=32, word_counts=vocabulary.counts)
    model.compile()
    model.fit(*training, batch_size=128, epochs=3, shuffle=False, callbacks=callbacks, verbose=0)
    return model.evaluate(*validation, batch_size=1024, verbose=0)[1]

with mock.patch.object(distribution, "list_replica_devices", lambda: ["one"]):
    one = [measure_train([]), measure_fit([])]
two = [measure_train([ReplicaCheck()])]
with user_scope():
    two.append(measure_fit([ReplicaCheck()]))
print(json.dumps([one, two]))
"""


@pytest.fixture(scope="module")
def prepared_directory(tmp_path_factory):
    """Each word is followed by one of six at random, so no model's perplexity is below 6."""
    generator, root = np.random.default_rng(0), tmp_path_factory.mktemp("chain")
    followers = [generator.choice(WORD_COUNT, 6, replace=False) for _ in range(WORD_COUNT)]
    for name, length in [("train.txt", 12_000), ("valid.txt", 5_000)]:
        chain = [0]
        for choice in generator.integers(6, size=length):
            chain.append(followers[chain[-1]][choice])
        (root / name).write_text(" ".join(f"w{word}" for word in chain))
    options = {"valid": root / "valid.txt", "pretokenized": True}
    prepare(root / "train.txt", **options, verbose=False).save(root / "prepared")
    return root / "prepared"


# Runs in both processes. Each has its own output directory, as if on its own machine.
TWO_PROCESSES = """
import json, keras
from keras_nplm import train
from keras_nplm.cli import nplm

class Interruption(keras.callbacks.Callback):
    def on_epoch_begin(self, epoch, logs=None):
        if epoch == 1:
            raise KeyboardInterrupt

try:
    train(directory, epochs=1 + index)
except ValueError as error:
    assert "different configuration checksums" in str(error)
else:
    raise AssertionError("The processes differ, but trained.")
try:
    path = output + ".checkpoint"
    train(directory, "mlp7", epochs=2, checkpoint=path, callbacks=[Interruption()])
except KeyboardInterrupt:
    nplm(["train", directory, "--recipe", "mlp7", "--epochs", "2", "--json", "-o", output])
"""


@pytest.mark.parametrize("backend", TWO_DEVICES)
def test_two_devices_learn_what_one_does(backend, prepared_directory):
    code = f"directory = {str(prepared_directory)!a}\n{TWO_DEVICES[backend]}{COMPARISON}"
    result = run_python(code, **(JAX if backend == "jax" else {"KERAS_BACKEND": backend}))
    one, two = json.loads(result.stdout)
    assert all(6 < perplexity < WORD_COUNT / 4 for perplexity in one)
    assert two == pytest.approx(one, rel=0.02)
    assert f"Training on 2 CPU devices with {backend}." in result.stderr


def test_two_processes_resume_together_and_learn_what_one_does(prepared_directory, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"

    def run_process(index):
        arguments = (index, str(prepared_directory), str(tmp_path / f"{index}.keras"))
        return run_python(
            f"index, directory, output = {arguments!a}\n{TWO_PROCESSES}",
            **JAX,
            KERAS_DISTRIBUTION_JOB_ADDRESSES=address,
            KERAS_DISTRIBUTION_NUM_PROCESSES="2",
            KERAS_DISTRIBUTION_PROCESS_ID=str(index),
        )

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(run_process, range(2))
    expected = train(prepared_directory, "mlp7", epochs=2, verbose=False).card
    report = json.loads(first.stdout[first.stdout.index("{") :])
    assert 6 < expected["validation_perplexity"] < WORD_COUNT / 4
    assert report["validation_perplexity"] == pytest.approx(expected["validation_perplexity"], 0.02)
    assert "Training on 2 CPU devices in 2 processes with jax." in first.stderr
    assert "Resuming from step" in first.stderr
    assert "{" not in second.stdout
    assert second.stderr == ""
    assert [path.name for path in tmp_path.iterdir()] == ["0.keras"]


def test_the_coordinator_binds_only_the_first_address(monkeypatch):
    environment = {
        "KERAS_DISTRIBUTION_JOB_ADDRESSES": "127.0.0.1:1234,127.0.0.1:1235",
        "KERAS_DISTRIBUTION_NUM_PROCESSES": "2",
        "KERAS_DISTRIBUTION_PROCESS_ID": "0",
    }
    bind_addresses = []
    monkeypatch.setitem(sys.modules, "jax", mock.Mock(**{"distributed.is_initialized": bool}))
    monkeypatch.setattr("keras.backend.backend", lambda: "jax")
    monkeypatch.setattr(
        "keras.distribution.initialize",
        lambda: bind_addresses.append(os.environ["JAX_COORDINATOR_BIND_ADDRESS"]),
    )
    with mock.patch.dict(os.environ, environment):
        distribution.join_processes(seed=0)
    assert bind_addresses == ["127.0.0.1:1234"]


def test_several_processes_require_jax(prepared_directory, monkeypatch):
    monkeypatch.setenv("KERAS_DISTRIBUTION_NUM_PROCESSES", "2")
    monkeypatch.setattr("keras.backend.backend", lambda: "tensorflow")
    with pytest.raises(ValueError, match="Set KERAS_BACKEND=jax"):
        train(prepared_directory)


def test_several_processes_require_a_prepared_corpus(text_path, monkeypatch):
    monkeypatch.setattr(distribution, "get_process_index_and_count", lambda: (0, 2))
    with pytest.raises(ValueError, match="Run nplm prepare first"):
        train(text_path)
