"""The entries that a keyboard can suggest, and their tables, in NumPy."""
