"""Converts text to token ids: readers, the tokenizer, the vocabulary and the privacy filter."""
