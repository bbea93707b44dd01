"""`LanguageModel`: a network with its vocabulary, and all that a user does with the pair."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import keras

from keras_nplm.evaluation.calibration import Calibration
from keras_nplm.evaluation.keystroke_savings import evaluate_keyboard
from keras_nplm.evaluation.scoring import Scorer, measure_perplexity, mix_log_probabilities
from keras_nplm.evaluation.touch_simulation import evaluate_autocorrection
from keras_nplm.explain import features, saliency
from keras_nplm.explain.curves import list_logging_callbacks
from keras_nplm.explain.plots import validate_plot_path
from keras_nplm.explain.reliability import plot_reliability
from keras_nplm.exporting import formats
from keras_nplm.exporting.formats import WordList
from keras_nplm.models import serialization
from keras_nplm.models.archive import FORMAT_VERSION
from keras_nplm.models.bundle import ModelBundle
from keras_nplm.models.generation import TextGenerator
from keras_nplm.models.word_editing import edit_words
from keras_nplm.ngram import Mixture
from keras_nplm.publishing.card_editing import edit_card
from keras_nplm.publishing.downweighting import downweight_words
from keras_nplm.publishing.pipeline import publish_bundle
from keras_nplm.runtime.keyboard import Keyboard
from keras_nplm.runtime.layouts import Layout
from keras_nplm.text.readers import Paths, open_text
from keras_nplm.text.readers.emoji_keywords import EmojiSource
from keras_nplm.text.vocabulary import Vocabulary
from keras_nplm.text.windows import UNKNOWN_ID
from keras_nplm.training.finetuning.pipeline import finetune_bundle
from keras_nplm.utils.limits import DEFAULT_DOMAIN_WEIGHT
from keras_nplm.utils.paths import PathLike
from keras_nplm.utils.validation import validate_integer, validate_string

# Enough lines to fill several batches of the scorer, whose last batch is padded.
_LINES_PER_SCORING_CALL = 2048


class WordScore(NamedTuple):
    """A token's natural log-probability. An `unknown` token gets that of all unknown words."""

    word: str
    log_probability: float
    unknown: bool


class Score(NamedTuple):
    """The joint natural log-probability of a text's tokens, the end of each line included."""

    log_probability: float
    words: list[WordScore]


class _BundleField[T]:
    """An attribute that reads a field of the bundle, and replaces the bundle on assignment."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: "LanguageModel | None", owner: type) -> T:
        return self if model is None else getattr(model.bundle, self._name)  # type: ignore[return-value]

    def __set__(self, model: "LanguageModel", value: T) -> None:
        changes: dict[str, Any] = {self._name: value}
        model.bundle = dataclasses.replace(model.bundle, **changes)


class LanguageModel:
    """Scores, generates, fine-tunes and exports.

    Each argument is also an attribute. Assigning one takes effect at the next call, and is refused
    if the network and the vocabulary would differ in size.

    Args:
        network: Maps `(batch, context_size)` ids to a final `SampledOrFullSoftmax`.
        vocabulary: The words of those ids.
        across_lines: Whether a context extends into earlier lines. By default, what the network
            was trained with by `train`, and otherwise `False`.
        mixture: N-gram models that `evaluate` and `score` interpolate with the network.
        card: JSON metadata about how the model was made.

    Example:
        >>> from keras_nplm import build_model
        >>> vocabulary = Vocabulary({"green": 3, "tea": 2})
        >>> lm = LanguageModel(build_model(len(vocabulary)), vocabulary)
        >>> lm.info()["vocabulary_size"]
        8
    """

    network = _BundleField[keras.Model]()
    vocabulary = _BundleField[Vocabulary]()
    across_lines = _BundleField[bool]()
    mixture = _BundleField[Mixture | None]()
    card = _BundleField[dict[str, Any]]()

    def __init__(
        self,
        network: keras.Model,
        vocabulary: Vocabulary,
        across_lines: bool | None = None,
        mixture: Mixture | None = None,
        card: Mapping[str, Any] | None = None,
    ) -> None:
        if across_lines is None:
            across_lines = serialization.read_settings(network).get("across_lines", False)
        self.bundle = ModelBundle(network, vocabulary, across_lines, mixture, dict(card or {}))

    @property
    def bundle(self) -> ModelBundle:
        """The five attributes as one frozen value. Assign it to change several at once."""
        return self._bundle

    @bundle.setter
    def bundle(self, bundle: ModelBundle) -> None:
        self._bundle = bundle
        serialization.record_across_lines(bundle)
        for cache_name in ("_scorer", "_generator"):
            vars(self).pop(cache_name, None)

    @classmethod
    def from_bundle(cls, bundle: ModelBundle) -> Self:
        """Return the model whose attributes are the fields of `bundle`."""
        return cls(**vars(bundle))

    @classmethod
    def from_preset(cls, preset: PathLike) -> Self:
        """Open a model.

        Args:
            preset: A preset's name such as `"en"`, a `.keras` file from `save`, a directory
                from `publish`, or a handle `hf://USER/MODEL[@REVISION][/FILE.keras]`.
        """
        return cls.from_bundle(serialization.load_bundle(preset))

    def save(self, path: PathLike, *, public: bool = False) -> None:
        """Write one `.keras` file, from which stock `load_model` returns the network.

        Args:
            path: The file, or a handle `hf://USER/MODEL[@REVISION][/FILE.keras]` to upload to.
            public: Whether the handle's repository may be public. By default a new repository is
                private, and an existing public one is refused.
        """
        serialization.save_bundle(self.bundle, path, public)

    def finetune(
        self,
        source: Paths | None = None,
        *,
        lines: Iterable[str] | None = None,
        valid: Paths | None = None,
        domain_weight: float = DEFAULT_DOMAIN_WEIGHT,
        allow: WordList | None = None,
        block: WordList | None = None,
        epochs: int | None = None,
        public_corpus: bool = False,
        encoding: str = "utf-8",
        column: str | None = None,
        sender: str | None = None,
        seed: int = 0,
        plot: PathLike | None = None,
        tensorboard: PathLike | None = None,
        verbose: bool = True,
        callbacks: Sequence[keras.callbacks.Callback] = (),
    ) -> dict[str, Any]:
        """Learn a domain's words and phrases in place, without forgetting general language.

        Args:
            source: Text files, directories, or `"-"` for standard input.
            lines: The text as an iterable of strings, instead of `source`.
            valid: One or more paths of validation text, each of which the report measures.
            domain_weight: The weight of the text against general language, above 0 and at most 1.
            allow: A file or an iterable of words to add even if they are private or occur only
                once, and to unblock.
            block: A file or an iterable of more words that a keyboard must never suggest.
            epochs: The number of passes over the text. By default, its size determines that.
            public_corpus: Whether to also learn phrases that occur only once. Only for text that
                holds nothing private. A new word still needs two occurrences.
            encoding: The encoding of `source` and `valid`. Word lists are always UTF-8.
            column: The text's column or field, in CSV, TSV and JSON Lines files.
            sender: In a chat export, the person whose messages are kept.
            seed: The same seed gives the same model on the same machine.
            plot: A `.png`, `.svg` or `.pdf` file for the validation perplexity by epoch.
            tensorboard: A directory for TensorBoard's logs.
            verbose: Whether to write progress to standard error.
            callbacks: Keras callbacks. Their logs include `val_perplexity`.

        Returns:
            The report. `keystroke_savings` has `before`, `after` and `change` for `held_out`, for
            each path in `valid`, for `parent_sample`, and from the second fine-tuning on for
            `original_sample`. `changed_suggestions` has a few examples. `added_words` lists the
            keys of `added_word_counts`, and `unknown_words` those that were not in the lexicon
            either. The others are `perplexity_before` and `perplexity_after` on the
            `held_out_tokens`; the counts `withheld_words` and `withheld_tokens`; and `improved`.
            If that is false, the network is unchanged.
        """
        text = open_text(source, encoding, column, sender=sender, lines=lines)
        valid_text = None if valid is None else text.with_paths(valid)
        if plot is not None:
            validate_plot_path(plot, [*text.paths, *(valid_text.paths if valid_text else ())])
        self.bundle, report = finetune_bundle(
            edit_words(self.bundle)[0],  # Adds the default blocklist, from which `allow` removes.
            text,
            valid=valid_text,
            domain_weight=domain_weight,
            allow=allow,
            block=block,
            epochs=epochs,
            public_corpus=public_corpus,
            seed=seed,
            verbose=verbose,
            callbacks=[*callbacks, *list_logging_callbacks(plot, tensorboard)],
        )
        return report

    def block(self, words: Iterable[str] = (), *, allow: Iterable[str] = ()) -> None:
        """Change which words are never suggested or generated.

        Args:
            words: One word or several to block. `idiot*` blocks every word with that prefix,
                `kill yourself` its last word after the others, and `=Hitler` only its completion.
            allow: One word or several to unblock.
        """
        blocked, allowed = ([v] if isinstance(v, str) else v for v in (words, allow))
        self.bundle, _ = edit_words(self.bundle, block=blocked, allow=allowed)

    def edit(
        self,
        *,
        block: WordList | None = None,
        allow: WordList | None = None,
        lexicon: WordList | Mapping[str, float] | None = None,
        emoji: EmojiSource | None = None,
        downweight: Mapping[str, float] | None = None,
        language: str | None = None,
        licence: str | None = None,
        credit: str | Iterable[str] = (),
        description: str | None = None,
    ) -> dict[str, Any]:
        """Change the words or the card in place, without training. An error changes nothing.

        Args:
            block: More words never to suggest: a file, or words. In the language of a preset,
                that preset's offensive words are blocked by default.
            allow: Blocked words to suggest again: a file, or words.
            lexicon: More words to complete: a file, words, or a mapping to frequencies.
            emoji: More keywords for emoji suggestions, as for `export`.
            downweight: A factor above 0 and at most 1 for the odds of each of these words.
            language: A BCP 47 tag that replaces the vocabulary's.
            licence: Replaces the card's licence.
            credit: One line or several to add to the card's credits.
            description: Replaces the card's description.

        Returns:
            `blocked_entries` and `lexicon_size`. Where there are any, also `related_words`, which
            resemble those of `block` but are still suggested.

        Example:
            >>> from keras_nplm import build_model
            >>> lm = LanguageModel(build_model(8), Vocabulary({"Tom": 8, "tea": 2}))
            >>> lm.edit(block=["darn"], downweight={"Tom": 0.25}, licence="MIT")
            {'blocked_entries': 1, 'lexicon_size': 0}
        """
        bundle = dataclasses.replace(
            self.bundle, card=edit_card(self.card, licence, credit, description)
        )
        bundle, related_words = edit_words(
            bundle, language=language, lexicon=lexicon, block=block, allow=allow, emoji=emoji
        )
        self.bundle = downweight_words(bundle, downweight) if downweight else bundle
        return {
            "blocked_entries": len(self.vocabulary.blocked),
            "lexicon_size": len(self.vocabulary.lexicon),
            **({"related_words": related_words} if related_words else {}),
        }

    def publish(
        self,
        destination: PathLike,
        *,
        public: bool = False,
        valid: Paths | None = None,
        max_size: float | None = None,
        layout: Layout | PathLike | None = None,
    ) -> dict[str, Any]:
        """Write `model.keras`, `model.tflite` and a model card, for `from_preset` and `Keyboard`.

        Args:
            destination: A directory, or a handle `hf://USER/MODEL[@BRANCH]` to upload to.
            public: Whether the handle's repository may be public. By default a new repository is
                private, and an existing public one is refused.
            valid: Text files for the card's typing figures, and for the cost of `max_size`.
                Their first 500,000 characters are measured, and are not published.
            max_size: The maximum size of the `.tflite`, as for `export`.
            layout: The keys that the `.tflite` assumes, as for `export`.

        Returns:
            The result of `export`, the names of the `files`, and for a handle whether its
            repository is `private`. With `valid`, also `keystroke_savings`, `exact_case_savings`,
            `top1` and `top3` in percent, measured on `valid_characters`.

        Example:
            >>> lm.publish("hf://user/model", valid="valid.txt")  # doctest: +SKIP
        """
        return publish_bundle(
            self.bundle, destination, public=public, valid=valid, max_size=max_size, layout=layout
        )

    def export(
        self,
        path: PathLike,
        format: str | None = None,
        *,
        float32: bool = False,
        int4: bool = False,
        vocabulary_size: int | None = None,
        max_size: float | None = None,
        valid: Paths | None = None,
        lexicon: WordList | Mapping[str, float] | None = None,
        block: WordList | None = None,
        allow: WordList | None = None,
        emoji: EmojiSource | None = None,
        language: str | None = None,
        layout: Layout | PathLike | None = None,
        first_signature: str | None = None,
    ) -> dict[str, Any]:
        """Write a `.tflite`, a SavedModel or a word list. The model itself does not change.

        The arguments and the result are those of `keras_nplm.export`. No format holds a mixture,
        so the result of a model that has one includes `dropped_mixture`.
        """
        return formats.export_bundle(
            self.bundle,
            path,
            format,
            float32=float32,
            int4=int4,
            vocabulary_size=vocabulary_size,
            max_size=max_size,
            valid=valid,
            lexicon=lexicon,
            block=block,
            allow=allow,
            emoji=emoji,
            language=language,
            layout=layout,
            first_signature=first_signature,
        )

    def keyboard(self, learns: bool = True, memory: PathLike | None = None) -> Keyboard:
        """Return a `Keyboard` that runs the network's float32 weights.

        Args:
            learns: Whether to convert the memory's signatures too, which takes longer.
            memory: A file that keeps what the keyboard learns.
        """
        from keras_nplm.exporting.tflite import convert_to_tflite

        names = None if learns or memory else ["suggest_with_touches"]
        return Keyboard(convert_to_tflite(self.bundle, float32=True, signature_names=names), memory)

    def info(self) -> dict[str, Any]:
        """Return the model's language, sizes, card and mixture settings."""
        return {
            **self.bundle.describe(),
            "format_version": FORMAT_VERSION,
            "lexicon_size": len(self.vocabulary.lexicon),
            "mixture": self.mixture and dataclasses.asdict(self.mixture.settings),
        }

    def evaluate(
        self,
        source: Paths | None = None,
        *,
        lines: Iterable[str] | None = None,
        typing: bool = False,
        learn: bool = False,
        plot: PathLike | None = None,
        simulate_touches: bool = False,
        layout: Layout | PathLike | None = None,
        noise_level: str = "high",
        use_touch_points: bool = True,
        network_only: bool = False,
        encoding: str = "utf-8",
        column: str | None = None,
        sender: str | None = None,
    ) -> dict[str, float]:
        """Measure the model on a text.

        Args:
            source: Text files, directories, or `"-"` for standard input.
            lines: The text as an iterable of strings, instead of `source`.
            typing: Whether to simulate typing the text too.
            learn: Whether the keyboard learns each line after it is scored. Implies `typing`.
            plot: A `.png`, `.svg` or `.pdf` file for the reliability diagram. Implies `typing`.
            simulate_touches: Whether to measure autocorrection too, on touches that miss keys.
            layout: The keys that are touched, as for `Keyboard`. By default, the usual layout of
                the model's language.
            noise_level: `"low"` or `"high"`, the spread of the touches around a key's center.
            use_touch_points: Whether the keyboard receives the touch points, or only the letters.
            network_only: Whether to leave the mixture out of the perplexity.
            encoding: The encoding of the files.
            column: The text's column or field, in CSV, TSV and JSON Lines files.
            sender: In a chat export, the person whose messages are kept.

        Returns:
            The exact `perplexity`, the number of `tokens` and the `oov_rate`. With `typing`, also
            `keystroke_savings`, `exact_case_savings`, `top1` and `top3`, in percent, and the first
            suggestion's `calibration_error` and `brier_score`, as fractions. With
            `simulate_touches`, also `uncorrected_error_rate`, `word_error_rate` and
            `false_correction_rate`, in percent.
        """
        text = open_text(source, encoding, column, sender=sender, lines=lines)
        if plot is not None:
            validate_plot_path(plot, text.paths)
        typing = typing or learn or plot is not None
        if typing or simulate_touches:
            lines = list(text.read_lines())  # A pipe or a generator can be read only once.
            metrics = self.evaluate(lines=lines, network_only=network_only)
            keyboard = self.keyboard(learn)
            if simulate_touches:  # This runs first, so that the keyboard has not learned the text.
                metrics |= evaluate_autocorrection(
                    keyboard,
                    lines,
                    layout=layout,
                    noise_level=noise_level,
                    use_touch_points=use_touch_points,
                )
            if typing:
                metrics |= evaluate_keyboard(keyboard, lines, learn, calibration := Calibration())
                if plot is not None:
                    plot_reliability(calibration, plot)
            return metrics
        blocks = self.vocabulary.stream(text)
        mixture = None if network_only else self.mixture
        return measure_perplexity(self._scorer, blocks, self.across_lines, mixture)

    def score(self, text: str, *, network_only: bool = False) -> Score:
        """Return the natural log-probability of a text, and that of each of its tokens.

        Args:
            text: A sentence. If it has several lines, each is scored without the others.
            network_only: Whether to leave the mixture out.
        """
        validate_string("text", text)
        line_scores = self.score_lines(text.splitlines(), network_only=network_only)
        words = [word for line_score in line_scores for word in line_score.words]
        return Score(math.fsum(word.log_probability for word in words), words)

    def score_lines(self, lines: Iterable[str], *, network_only: bool = False) -> Iterator[Score]:
        """Yield the `Score` of each line, independently of the others, computing in batches.

        Args:
            lines: The strings to score. A blank one has no words, and a log-probability of 0.
            network_only: Whether to leave the mixture out.
        """
        if isinstance(lines, str | bytes):
            raise TypeError(
                "lines must be an iterable of strings, but is one string. Pass [text], or call "
                "score(text)."
            )
        batches = itertools.batched(lines, _LINES_PER_SCORING_CALL)
        return (score for batch in batches for score in self._score_batch(batch, network_only))

    def generate(
        self,
        prompt: str = "",
        max_tokens: int = 40,
        *,
        temperature: float = 1.0,
        seed: int | None = None,
    ) -> str:
        """Return `prompt`, continued by the network to the end of its line.

        The continuation contains no special token and no blocked word.

        Args:
            prompt: The start of the line.
            max_tokens: The maximum number of tokens to add.
            temperature: Divides the logits. 0 always takes the most probable token.
            seed: The same seed gives the same text.
        """
        validate_string("prompt", prompt)
        validate_integer("max_tokens", max_tokens, 0)
        if not 0 <= temperature < math.inf:
            raise ValueError(f"temperature must be 0 or more, but is {temperature!r}.")
        return self._generator.generate(prompt, max_tokens, temperature, seed)

    def explain(
        self, text: str, word: str | None = None, *, k: int = 3, smooth_samples: int = 32
    ) -> saliency.Explanation:
        """Return how much each word before the cursor contributed to the suggestions.

        Args:
            text: The text before the cursor.
            word: The word to explain. By default, the `k` best suggestions.
            k: The number of suggestions to explain.
            smooth_samples: The number of noisy copies of the input that SmoothGrad averages.
        """
        return saliency.explain(
            self.network,
            self.vocabulary,
            text,
            word,
            k=k,
            smooth_samples=smooth_samples,
            across_lines=self.across_lines,
        )

    def neighbors(self, word: str, k: int = 10) -> list[features.Neighbor]:
        """Return the `k` words whose feature vectors are nearest to that of `word`."""
        return features.neighbors(self.network, self.vocabulary, word, k)

    def __getstate__(self) -> dict[str, Any]:
        return {"_bundle": self.bundle}  # The cached compiled steps cannot be pickled.

    @functools.cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.network, self.vocabulary.context_ids)

    @functools.cached_property
    def _generator(self) -> TextGenerator:
        return TextGenerator(self.bundle)

    def _score_batch(self, lines: tuple[str, ...], network_only: bool) -> Iterator[Score]:
        for line in lines:
            validate_string("Each element of lines", line)
        tokens, lengths = self.vocabulary.tokenizer.split_lines(lines)
        ids = self.vocabulary.encode(tokens)
        network_scores = self._scorer.compute_log_probabilities(ids, across_lines=False)
        for start, end in itertools.pairwise(itertools.accumulate(lengths, initial=0)):
            line_ids, scores = ids[start:end], network_scores[start:end]
            if self.mixture and not network_only and len(scores):
                scores = mix_log_probabilities(self.mixture, line_ids, scores)
            words = [tokens.spellings[index] for index in tokens.indices[start:end]]
            rows = zip(words, scores.tolist(), (line_ids == UNKNOWN_ID).tolist(), strict=True)
            yield Score(math.fsum(scores), [WordScore(*row) for row in rows])
