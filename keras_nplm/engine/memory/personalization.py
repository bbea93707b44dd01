"""The engine's entry to everything that depends on the user: the memory and the dictionary."""

from typing import NamedTuple

import tensorflow as tf

from keras_nplm.engine.blocklist import Blocklist
from keras_nplm.engine.candidate_generators.memory import MemoryCandidateGenerator
from keras_nplm.engine.candidates import Candidates, SymbolDecoder
from keras_nplm.engine.memory.dictionary import Mark, UserDictionary
from keras_nplm.engine.memory.dictionary_update import SuggestFunction, update_dictionary
from keras_nplm.engine.memory.forgetting import forget_word
from keras_nplm.engine.memory.layout import Memory
from keras_nplm.engine.memory.learning import MemoryLearner, SearchFunction
from keras_nplm.engine.memory.mixture import MemoryMixture
from keras_nplm.engine.memory.model_tables import ModelTables
from keras_nplm.engine.memory.shortlist import build_shortlist
from keras_nplm.engine.memory.typed_chunk import extract_typed_chunk
from keras_nplm.engine.parsing import ContextTokens
from keras_nplm.engine.query import Query
from keras_nplm.engine.token_lookup import TokenLookup
from keras_nplm.text.vocabulary import Vocabulary


class UserBuffers(NamedTuple):
    """The inputs of `suggest_with_touches` that have these names."""

    memory: tf.Tensor
    user_dictionary: tf.Tensor


class Personalization:
    """Reads and updates the user's buffers.

    `search_words` finds the model's words near a typed word, after `token_count` tokens.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        decoder: SymbolDecoder,
        tokens: TokenLookup,
        blocklist: Blocklist,
        token_count: int,
        search_words: SearchFunction,
    ) -> None:
        self._model = ModelTables(vocabulary, decoder, tokens, blocklist)
        self._generator = MemoryCandidateGenerator(self._model)
        self._learner = MemoryLearner(self._model, token_count, search_words)

    def personalize_candidates(
        self,
        text: tf.Tensor,
        query: Query,
        context: ContextTokens,
        buffers: UserBuffers,
        candidates: Candidates,
    ) -> tuple[Candidates, tf.Tensor]:
        """Return the user's and the model's `candidates`, and whether to keep the typed word."""
        memory, dictionary = Memory(buffers.memory), UserDictionary(buffers.user_dictionary)
        mixture = MemoryMixture(memory, context, tf.cast(memory.is_readable(), tf.float32))
        chunk, alphabet = (
            extract_typed_chunk(text, self._model.characters),
            self._model.decoder.alphabet,
        )
        shortlist, matches = build_shortlist(
            text, chunk, query, alphabet, memory, mixture, dictionary, candidates.hashes
        )
        return self._generator.generate_candidates(
            query, chunk, shortlist, matches, mixture.network_weight, candidates
        )

    def find_hidden_words(self, hashes: tf.Tensor, user_dictionary: tf.Tensor) -> tf.Tensor:
        """Return whether the user has removed each suggestion, given its `Candidates.hashes`."""
        dictionary = UserDictionary(user_dictionary)
        return (dictionary.read_marks(hashes) == Mark.HIDDEN) & dictionary.has_contents()

    def learn_word(self, text: tf.Tensor, memory: tf.Tensor) -> tf.Tensor:
        """Return `memory` with the last word of `text`."""
        return self._learner.learn_word(text, memory)

    def forget_word(self, text: tf.Tensor, memory: tf.Tensor) -> tf.Tensor:
        """Return `memory` without the last word of `text`."""
        return forget_word(text, memory, self._model.characters)

    def update_dictionary(
        self,
        text: tf.Tensor,
        user_dictionary: tf.Tensor,
        action: tf.Tensor,
        suggest_words: SuggestFunction,
    ) -> dict[str, tf.Tensor]:
        """Return the outputs of the `update_dictionary` signature."""
        return update_dictionary(text, user_dictionary, action, self._model, suggest_words)
