"""Joins the generators that propose the model's own words."""

import tensorflow as tf

from keras_nplm.engine.candidate_generators.head_words import HeadWordGenerator
from keras_nplm.engine.candidate_generators.joined_forms import JoinedFormGenerator
from keras_nplm.engine.candidate_generators.possessives import PossessiveGenerator
from keras_nplm.engine.candidate_generators.trie_search import BEAM_WIDTH, TrieSearchGenerator
from keras_nplm.engine.candidate_generators.trie_tables import TrieTables
from keras_nplm.engine.candidate_generators.word_split import WordSplitGenerator
from keras_nplm.engine.candidates import Candidates, concatenate_candidates
from keras_nplm.engine.entry_tables import EntryTables
from keras_nplm.engine.parsing import ContextTokens, TypedPrefix
from keras_nplm.engine.prediction import Prediction, Predictor
from keras_nplm.engine.query import Query
from keras_nplm.engine.restrictions import Restrictions
from keras_nplm.engine.token_lookup import TokenLookup
from keras_nplm.lexicon.compounds import learn_compound_parts
from keras_nplm.lexicon.elision import learn_elision_parts
from keras_nplm.lexicon.possessives import learn_apostrophe_suffixes
from keras_nplm.runtime.contract import NUM_SUGGESTIONS
from keras_nplm.text.vocabulary import Vocabulary


class ModelCandidates:
    """Every candidate generator that does not depend on the user.

    Attributes:
        max_next_word_length: The length of the longest word of `generate_next_words`.
    """

    def __init__(
        self, vocabulary: Vocabulary, tables: EntryTables, tokens: TokenLookup, predictor: Predictor
    ) -> None:
        self._head_words = HeadWordGenerator(tables, predictor.head_ids)
        self.max_next_word_length = self._head_words.max_length
        trie = TrieTables(
            tables, vocabulary, tokens.variant_indices, predictor.suffix_classes, BEAM_WIDTH
        )
        self._trie_search = TrieSearchGenerator(trie, tokens)
        self._word_split = WordSplitGenerator(
            self._head_words, tokens, tables.decoder, predictor, vocabulary.counts
        )
        self._joined_forms: list[JoinedFormGenerator] = []
        self._possessives: PossessiveGenerator | None = None
        if not vocabulary.tokenizer.pretokenized:
            self._build_form_generators(vocabulary, tables, tokens.hash_base)

    def _build_form_generators(
        self, vocabulary: Vocabulary, tables: EntryTables, hash_base: int
    ) -> None:
        """Add a generator only for a kind of form that the model's words show to be productive."""
        known_words = {*vocabulary.words, *vocabulary.lexicon}
        counts = {e.word: e.frequency for e in tables.entries if e.word in known_words}
        self._joined_forms = [
            JoinedFormGenerator(parts, tables.decoder, vocabulary.tokenizer, hash_base)
            for parts in (
                learn_compound_parts(tables.entries, vocabulary),
                learn_elision_parts(counts, vocabulary),
            )
            if parts and parts.left_parts and parts.right_parts
        ]
        if suffixes := learn_apostrophe_suffixes(tables.entries):
            self._possessives = PossessiveGenerator(suffixes, tables, vocabulary)

    def generate_next_words(
        self,
        prediction: Prediction,
        typed: TypedPrefix,
        context: ContextTokens,
        restrictions: Restrictions,
    ) -> Candidates:
        """Return the `NUM_SUGGESTIONS` likeliest words in order, for an empty prefix."""
        count = NUM_SUGGESTIONS + restrictions.max_removed_count
        candidates = self._head_words.generate_next_words(prediction, typed.mode, count)
        if not restrictions.max_removed_count:
            return candidates
        return restrictions.filter_next_words(candidates, context, NUM_SUGGESTIONS)

    def generate_candidates(self, query: Query) -> tuple[Candidates, tf.Tensor]:
        """Return all candidates, and an estimate of the total score of the words beyond them."""
        head_candidates, unlisted_score = self._head_words.generate_candidates(query)
        words = [head_candidates, self._trie_search.generate_candidates(query)]
        forms = [generator.generate_candidates(query) for generator in self._joined_forms]
        if forms or self._possessives is not None:
            known_words = concatenate_candidates(*words)
            if self._possessives is not None:
                forms.append(self._possessives.generate_candidates(query, known_words))
            forms = [_remove_known_words(concatenate_candidates(*forms), known_words)]
        word_split = self._word_split.generate_candidates(query)
        return concatenate_candidates(*words, word_split, *forms), unlisted_score

    def search_trie(self, query: Query) -> Candidates:
        """Return words near the typed word. They include that word, if the model has it."""
        return self._trie_search.generate_candidates(query)


def _remove_known_words(forms: Candidates, known_words: Candidates) -> Candidates:
    """Empty each row of `forms` that is among `known_words`, in any case."""
    is_known = tf.reduce_any(forms.hashes[:, None] == known_words.hashes, axis=1)
    return forms._replace(probabilities=tf.where(is_known, 0.0, forms.probabilities))
