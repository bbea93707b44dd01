"""The path of one keystroke, from the text to the rows of suggestions."""

import functools

import tensorflow as tf

from keras_nplm.engine.blocklist import Blocklist
from keras_nplm.engine.clusters import get_character_table
from keras_nplm.engine.context_likelihood import RECENT_TOKEN_COUNT, ContextLikelihood
from keras_nplm.engine.emoji import EmojiSuggester
from keras_nplm.engine.entry_tables import EntryTables
from keras_nplm.engine.marked_letters import MarkedLetterCompleter
from keras_nplm.engine.memory.personalization import Personalization, UserBuffers
from keras_nplm.engine.memory.typos import WordSearch
from keras_nplm.engine.merging import (
    Suggestions,
    UnlistedScores,
    convert_ranked_candidates,
    merge_candidates,
)
from keras_nplm.engine.model_candidates import ModelCandidates
from keras_nplm.engine.orthography import Orthography
from keras_nplm.engine.outputs import build_outputs
from keras_nplm.engine.parsing import ContextTokens, TypedPrefix, parse_input
from keras_nplm.engine.prediction import Prediction, Predictor
from keras_nplm.engine.query import Query
from keras_nplm.engine.restrictions import Restrictions
from keras_nplm.engine.titles import find_titles
from keras_nplm.engine.token_lookup import TokenLookup
from keras_nplm.engine.touch_model import TouchInput, build_unknown_touches
from keras_nplm.engine.unknown_words import UnknownWordModel
from keras_nplm.lexicon.entries import list_entries
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.runtime.layouts import Layout, encode_layout, select_default_layout

type Outputs = dict[str, tf.Tensor]


class SuggestionPipeline:
    """Builds the tables of every step once, and runs the steps in order.

    The arguments are those of `KeyboardEngine`.

    Attributes:
        entries: The words that can be suggested.
        head_ids: The token ids that each call scores.
        layout: The file's own layout.
        personalization: The entry to the user's buffers.
    """

    def __init__(self, bundle: ModelBundle, exact_softmax: bool, layout: Layout | None) -> None:
        vocabulary, self._bundle = bundle.vocabulary, bundle
        self.entries = list_entries(vocabulary)
        if not self.entries:
            raise ValueError("The vocabulary has no word to suggest. Train on more text.")
        if layout is None:
            words = (entry.word for entry in self.entries)
            layout = select_default_layout(vocabulary.tokenizer.language, words)
        self.layout = layout
        self._key_code_points, self._key_centers = encode_layout(layout)
        self._token_count = max(RECENT_TOKEN_COUNT, bundle.context_size + 1)
        self._table = get_character_table(vocabulary.tokenizer)
        self._marked_letters = MarkedLetterCompleter(self.entries, vocabulary)
        self._tokens = tokens = TokenLookup(vocabulary)
        self._predictor = Predictor(bundle, self.entries, exact_softmax)
        self.head_ids = self._predictor.head_ids
        titles = find_titles(vocabulary, self._predictor)
        self._orthography = Orthography(self.entries, vocabulary, titles)
        self._context_likelihood = ContextLikelihood(vocabulary.counts, tokens)
        self._blocklist = Blocklist(vocabulary)
        self._restrictions = Restrictions(vocabulary, self.entries, self._token_count)
        self._emoji = EmojiSuggester(vocabulary, self._token_count)

        tables = EntryTables(self.entries, vocabulary)
        self._decoder = decoder = tables.decoder
        self._unknown_words = UnknownWordModel(tables)
        self._model_candidates = ModelCandidates(vocabulary, tables, tokens, self._predictor)
        self.personalization = Personalization(
            vocabulary, decoder, tokens, self._blocklist, self._token_count, self._search_words
        )

    def suggest_without_user_data(self, text: tf.Tensor) -> Outputs:
        """Return the outputs of `suggest`. An empty prefix skips the search."""
        context, typed = parse_input(text, self._table, self._token_count, self._orthography)
        prediction = self._predict_next_token(context)

        def suggest_for_prefix() -> Outputs:
            suggestions = self._find_suggestions(
                text, self._build_query(typed, prediction), context, None
            )
            return build_outputs(suggestions, text, typed, self._table)

        # LiteRT prepares a branch again at each call, so the usual branch has no operators.
        next_words = self._model_candidates.generate_next_words(
            prediction, typed, context, self._restrictions
        )
        suggestions = convert_ranked_candidates(
            next_words, self._model_candidates.max_next_word_length
        )
        next_word_outputs = build_outputs(suggestions, None, typed, self._table)
        outputs = tf.cond(typed.length > 0, suggest_for_prefix, lambda: next_word_outputs)
        return self._add_marked_letters(outputs, text, context)

    def suggest_with_user_data(
        self, text: tf.Tensor, buffers: UserBuffers, touches: TouchInput | None
    ) -> tuple[Outputs, Outputs]:
        """Return the outputs without emoji, and with them."""
        context, typed = parse_input(text, self._table, self._token_count, self._orthography)
        query = self._build_query(typed, self._predict_next_token(context), touches)
        suggestions = self._find_suggestions(text, query, context, buffers)
        log_likelihoods = [
            self._context_likelihood.compute_log_likelihood(context),
            tf.math.log(suggestions.prefix_likelihood),
            tf.math.log(suggestions.whole_word_likelihood),
        ]
        outputs = {
            **build_outputs(suggestions, text, typed, self._table),
            "confidences": suggestions.confidences,
            "log_likelihoods": tf.stack(log_likelihoods),
        }
        outputs = self._add_marked_letters(outputs, text, context)
        find_hidden = functools.partial(
            self.personalization.find_hidden_words, user_dictionary=buffers.user_dictionary
        )
        return outputs, self._emoji.add_emoji_rows(outputs, context, typed, find_hidden)

    def _predict_next_token(self, context: ContextTokens, skipped_count: int = 0) -> Prediction:
        bundle = self._bundle
        context_ids = self._tokens.build_context(
            context, bundle.context_size, bundle.across_lines, skipped_count
        )
        return self._predictor.predict_next_token(context_ids)

    def _build_query(
        self, typed: TypedPrefix, prediction: Prediction, touches: TouchInput | None = None
    ) -> Query:
        if touches is None:
            touches = build_unknown_touches(self._key_code_points, self._key_centers)
        else:
            has_layout = tf.reduce_any(touches.key_code_points != 0)
            touches = touches._replace(
                key_code_points=tf.where(
                    has_layout, touches.key_code_points, self._key_code_points
                ),
                key_centers=tf.where(has_layout, touches.key_centers, self._key_centers),
            )
        return Query(typed, prediction, touches, self._decoder, self._table)

    def _search_words(self, context: ContextTokens, typed: TypedPrefix) -> WordSearch:
        query = self._build_query(typed, self._predict_next_token(context))
        _, unknown_word = self._unknown_words.compute_probabilities(query)
        return WordSearch(query, self._model_candidates.search_trie(query), unknown_word)

    def _add_marked_letters(
        self, outputs: Outputs, text: tf.Tensor, context: ContextTokens
    ) -> Outputs:
        predict_last_token = functools.partial(self._predict_next_token, context, skipped_count=1)
        return self._marked_letters.extend_outputs(outputs, text, predict_last_token)

    def _find_suggestions(
        self, text: tf.Tensor, query: Query, context: ContextTokens, buffers: UserBuffers | None
    ) -> Suggestions:
        candidates, unlisted_score = self._model_candidates.generate_candidates(query)
        is_protected = self._blocklist.contains_words(query.typed.values[None])[0]
        if buffers is not None:
            candidates, is_users_word = self.personalization.personalize_candidates(
                text, query, context, buffers, candidates
            )
            is_protected |= is_users_word
        candidates, is_restricted = self._restrictions.filter_candidates(
            candidates, context, query.typed
        )
        is_protected |= is_restricted
        unknown_prefix, unknown_word = self._unknown_words.compute_probabilities(query)
        unlisted = UnlistedScores(unlisted_score + unknown_prefix, unknown_word)
        return merge_candidates(query, candidates, unlisted, query.typed.is_prose & ~is_protected)
