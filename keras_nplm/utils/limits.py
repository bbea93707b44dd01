"""Limits and defaults that several packages share."""

# The largest vocabulary that the benchmarks train and export.
MAX_VOCABULARY_SIZE = 1_000_000
# An exported file receives 128 code points, so it could not fill a longer context.
MAX_CONTEXT_SIZE = 256
# In code points. This is the row length of the `words` output of an exported file.
MAX_WORD_LENGTH = 40
# Lowercase-to-uppercase transitions in a new word: `iPhone` has one, passwords often have more.
MAX_CASE_TRANSITIONS = 1
# The default `domain_weight` of fine-tuning. It is here so that `nplm --help` needs no Keras.
DEFAULT_DOMAIN_WEIGHT = 0.3
# Emoji take the last rows of the eight, and this leaves six for words.
MAX_EMOJI_PER_KEYWORD = 2
