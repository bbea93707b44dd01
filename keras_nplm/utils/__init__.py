"""Atomic writes, temporary directories, limits and argument validation."""
