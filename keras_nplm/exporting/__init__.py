"""From a Keras network to the files that apps ship."""
