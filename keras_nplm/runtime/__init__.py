"""Runs an exported file with LiteRT and NumPy, without TensorFlow or Keras."""
