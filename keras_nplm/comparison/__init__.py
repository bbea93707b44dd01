"""Compares two keyboards on one text, with paired bootstrap intervals."""
