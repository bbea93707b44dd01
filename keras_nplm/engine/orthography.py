"""The parsing rules that depend on a model's words."""

from collections.abc import Sequence

from keras_nplm.engine.prefix_joining import PrefixJoiner
from keras_nplm.engine.sentence_casing import SentenceCasing
from keras_nplm.lexicon.entries import Entry
from keras_nplm.text.vocabulary import Vocabulary


class Orthography:
    """What `parse_input` knows beyond the tokenizer. With no `entries`, it has general rules."""

    def __init__(
        self, entries: Sequence[Entry], vocabulary: Vocabulary, titles: Sequence[str] = ()
    ) -> None:
        self.prefix_joiner = PrefixJoiner(entries, vocabulary)
        self.sentence_casing = SentenceCasing(entries, vocabulary.tokenizer, titles)
