"""Finishes a trained model, and publishes it."""
