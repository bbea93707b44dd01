"""The base class of a compiled step that reduces a network's distribution on the device."""

import keras

from keras_nplm.models.compilation import is_xla_optional
from keras_nplm.models.nplm import split_network

# XLA fuses the passes over the vocabulary. With fewer words that saves under a millisecond in each
# batch, and compiling takes 0.7 s.
_MIN_XLA_VOCABULARY_SIZE = 1000


class NetworkStep(keras.Model):
    """Subclasses define `call` on the network's `trunk` and `softmax`, whose weights they share."""

    def __init__(self, network: keras.Model) -> None:
        super().__init__(name="step")
        self.trunk, self.softmax = split_network(network)
        self.built = True
        skips_xla = self.softmax.vocabulary_size < _MIN_XLA_VOCABULARY_SIZE and is_xla_optional()
        self.compile(jit_compile=keras.backend.backend() != "torch" and not skips_xla)
