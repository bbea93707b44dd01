"""Inspects a network: saliency, word features and learning curves."""
