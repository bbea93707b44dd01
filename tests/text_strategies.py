"""Random texts that exercise every rule of the tokenizer."""

from hypothesis import strategies as st

TEXT_PIECES = [
    *"abAB7 1 \n\t\xa0.,!?:/@_-'’\"<>éÉßΣςİı",
    *"好。ก\u0e31कि्\u0301\u0323\xad\u200c\u200d\ufe0f👩💻🏽🇫🇷한",
    *["\u1112\u1161\u11ab", "://", "don't", "</s>"],
]
TEXTS = st.lists(st.sampled_from(TEXT_PIECES), max_size=14).map("".join)
