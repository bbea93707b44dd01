"""Readers that turn files, directories and iterables into lines of text."""

from keras_nplm.text.readers.files import Paths
from keras_nplm.text.readers.source import TextSource, open_text

__all__ = ["Paths", "TextSource", "open_text"]
