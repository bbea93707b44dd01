"""N-gram models, a cache of recent tokens, and their mixture with a network, in NumPy.

A text is a 1-D array of token ids. Id 0 ends every line and is scored. In a context, it represents
the start of the next line.
"""

from keras_nplm.ngram.kneser_ney import KneserNey
from keras_nplm.ngram.mixture import Mixture
from keras_nplm.ngram.settings import MixtureSettings
from keras_nplm.ngram.trigram import InterpolatedTrigram

__all__ = ["InterpolatedTrigram", "KneserNey", "Mixture", "MixtureSettings"]
