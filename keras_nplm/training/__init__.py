"""Recipes, and training from token ids. Nothing here requires TensorFlow."""
