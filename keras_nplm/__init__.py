"""Bengio's Neural Probabilistic Language Model for Keras, and keyboards made from it."""

import importlib

import lazy_loader
import wrapt

__version__ = "0.5.0"

# `__init__.pyi` lists the public names. Each is imported on first use, so that running a
# `.tflite` file never imports Keras.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# `keras.saving.load_model` needs this package's classes registered, whenever Keras is imported.
wrapt.register_post_import_hook(
    lambda _: importlib.import_module(f"{__name__}.models.nplm"), "keras"
)
