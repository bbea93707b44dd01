import keras

from keras_nplm import SampledOrFullSoftmax, build_model
from keras_nplm.layers.weight_roles import get_weight_roles


def get_role_names(network):
    return [role.name for role in get_weight_roles(network)]


def test_roles_do_not_depend_on_shapes():
    network = build_model(vocabulary_size=8, context_size=1, embedding_dim=8, hidden_dim=8)
    assert get_role_names(network) == ["WORD_TABLE", "OTHER", "OTHER", "WORD_TABLE", "WORD_BIAS"]


def test_stock_embedding_is_a_word_table_only_if_it_has_a_row_for_each_word():
    ids = keras.Input((3,), dtype="int32")
    words = keras.layers.Embedding(20, 4)(ids)
    parities = keras.layers.Embedding(2, 4)(ids % 2)
    network = keras.Model(ids, SampledOrFullSoftmax(20)(words + parities))
    roles = dict(zip((w.shape for w in network.weights), get_role_names(network), strict=True))
    assert roles == {(20, 4): "WORD_TABLE", (2, 4): "OTHER", (20,): "WORD_BIAS"}
    assert get_role_names(network).count("WORD_TABLE") == 2
