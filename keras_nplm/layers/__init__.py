"""The layers, which run on TensorFlow, JAX and PyTorch."""

# Importing Keras runs the package's post-import hook, which imports every layer. That must happen
# here, before any layer module is partially initialized.
import keras  # noqa: F401

from keras_nplm.layers.context_summary import ContextSummary
from keras_nplm.layers.direct_connection_dense import DirectConnectionDense
from keras_nplm.layers.outer_dropout import OuterDropout
from keras_nplm.layers.sampled_or_full_softmax import SampledOrFullSoftmax
from keras_nplm.layers.word_feature_lookup import WordFeatureLookup

__all__ = [
    "ContextSummary",
    "DirectConnectionDense",
    "OuterDropout",
    "SampledOrFullSoftmax",
    "WordFeatureLookup",
]
