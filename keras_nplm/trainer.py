"""`train` and `prepare`: from text to a `LanguageModel`, or to its token ids."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import keras

from keras_nplm.explain.curves import list_logging_callbacks
from keras_nplm.language_model import LanguageModel
from keras_nplm.models.builder import build_model
from keras_nplm.ngram import MixtureSettings
from keras_nplm.presets import read_default_blocklist
from keras_nplm.text.readers import Paths, TextSource, open_text
from keras_nplm.text.tokenizer import Tokenizer
from keras_nplm.text.word_lists import add_lexicon_words, read_lexicon, read_word_list
from keras_nplm.training import distribution
from keras_nplm.training.corpus_directory import is_prepared
from keras_nplm.training.devices import describe_all_devices, scale_batch_size
from keras_nplm.training.fitting import fit_recipe
from keras_nplm.training.progress import log_progress
from keras_nplm.training.recipes import MIN_VOCABULARY_SIZE, Recipe, get_recipe
from keras_nplm.training.tokenized_corpus import TokenizedCorpus, tokenize_corpus
from keras_nplm.utils.paths import PathLike
from keras_nplm.utils.validation import validate_integer


def train(
    source: Paths | None = None,
    recipe: str | Recipe = "keyboard",
    *,
    lines: Iterable[str] | None = None,
    valid: Paths | None = None,
    epochs: int | None = None,
    seed: int = 0,
    vocabulary_size: int | None = None,
    context_size: int | None = None,
    embedding_dim: int | None = None,
    hidden_dim: int | None = None,
    direct_connections: bool | None = None,
    schedule: Literal["linear", "paper"] | None = None,
    mixture: MixtureSettings | None = None,
    public_corpus: bool = False,
    pretokenized: bool = False,
    language: str = "und",
    word_characters: str = "",
    encoding: str = "utf-8",
    column: str | None = None,
    sender: str | None = None,
    block: PathLike | Iterable[str] | None = None,
    lexicon: PathLike | Iterable[str] | Mapping[str, float] | None = None,
    checkpoint: PathLike | None = None,
    plot: PathLike | None = None,
    tensorboard: PathLike | None = None,
    verbose: bool = True,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> LanguageModel:
    """Train a model that is sized to the text, and return it with its best weights.

    By default, it learns no word or phrase that the text contains only once. It uses all
    devices, or the first one on PyTorch. On JAX, the processes that Keras's
    `KERAS_DISTRIBUTION_*` variables connect share each batch of a prepared corpus. They all
    return the same model, and only the first writes progress and files.

    Args:
        source: Text files, directories, `"-"` for standard input, or a prepared corpus.
        recipe: `"keyboard"`, `"modern"`, `"quick"`, `"mlp1"` to `"mlp10"`, or a `Recipe`.
        lines: The text as an iterable of strings, in place of `source`.
        valid: Validation text. By default, 3% of the text is held out.
        epochs: The maximum number of passes over the text. `None` keeps the recipe's value,
            here and in the arguments from `vocabulary_size` to `mixture`.
        seed: The same seed gives the same model on the same machine. It also seeds Keras.
        vocabulary_size: The maximum number of words in the network.
        context_size: The number of preceding tokens that a prediction depends on.
        embedding_dim: The number of features of each word.
        hidden_dim: The number of hidden units. 0 requires `direct_connections`.
        direct_connections: Whether the features also bypass the hidden units.
        schedule: The learning-rate schedule, with its optimizer.
        mixture: The n-gram models to interpolate with the network.
        public_corpus: Whether to also learn words and phrases that occur only once.
        pretokenized: Whether to split on spaces and change nothing. Implies `public_corpus`.
        language: A BCP 47 tag. In a preset's language, that preset's offensive words are blocked.
        word_characters: Further characters that are letters in this language.
        encoding: The encoding of `source` and `valid`. Word lists are always UTF-8.
        column: The column or field that holds the text, in CSV, TSV and JSON Lines files.
        sender: In a chat export, the only sender whose messages are read.
        block: Words that a keyboard must never suggest: a file, or an iterable of words.
        lexicon: Further words to complete: a file, an iterable, or a mapping to frequencies.
        checkpoint: A file to save the run's state in. The same call resumes from it.
        plot: A `.png`, `.svg` or `.pdf` file for the learning curves.
        tensorboard: A directory for TensorBoard's logs.
        verbose: Whether to write progress to standard error.
        callbacks: Keras callbacks. Their logs include `val_perplexity`.

    >>> model = train(lines=["See you soon."] * 50, recipe="mlp7", epochs=4, verbose=False)
    >>> model.generate("See you", max_tokens=1, temperature=0)
    'See you soon'
    """
    validate_integer("seed", seed, 0, 2**32 - 1)
    overrides: dict[str, Any] = {
        "epochs": epochs,
        "vocabulary_size": vocabulary_size,
        "schedule": schedule,
        "mixture": mixture,
        "context_size": context_size,
        "embedding_dim": embedding_dim,
        "hidden_dim": hidden_dim,
        "direct_connections": direct_connections,
    }
    distribution.join_processes(seed)
    # An invalid option raises its error here, before the text is read.
    build_model(MIN_VOCABULARY_SIZE, **get_recipe(recipe, 0).override(**overrides).network)
    verbose = verbose and distribution.is_first_process()
    if distribution.is_first_process():
        callbacks = [*callbacks, *list_logging_callbacks(plot, tensorboard)]

    text = open_text(source, encoding, column, sender=sender, lines=lines)
    tokenizer = Tokenizer(language, word_characters, pretokenized)
    corpus = None
    if len(text.paths) == 1 and is_prepared(text.paths[0]):
        text_options = (valid, vocabulary_size, column, sender)
        if tokenizer != Tokenizer() or any(option is not None for option in text_options):
            raise ValueError(
                f"{text.paths[0]} is already prepared. Pass valid, vocabulary_size, pretokenized, "
                "language, word_characters, column and sender to nplm prepare instead."
            )
        corpus = _load_corpus(text.paths[0], public_corpus)
        tokenizer = corpus.vocabulary.tokenizer
    elif distribution.get_process_index_and_count()[1] > 1:
        raise ValueError("Several processes require a prepared corpus. Run nplm prepare first.")
    blocked_words = read_word_list(block, tokenizer)
    frequencies = None if lexicon is None else read_lexicon(lexicon, tokenizer)
    if corpus is None:
        corpus = _read_corpus(
            text, recipe, valid, vocabulary_size, tokenizer, public_corpus, verbose
        )
    default_blocklist = read_default_blocklist(tokenizer.language)
    vocabulary = corpus.vocabulary.replace(blocked=[*default_blocklist, *blocked_words])
    if frequencies:
        vocabulary = add_lexicon_words(vocabulary, frequencies)

    token_count = len(corpus.train_ids)
    settings = get_recipe(recipe, token_count).override(**overrides)
    if isinstance(recipe, str):
        settings = scale_batch_size(settings, token_count)
    log_progress(f"Training on {describe_all_devices()}.", verbose)
    result = fit_recipe(settings, corpus, seed, verbose, callbacks, checkpoint)
    log_progress(f"Kept epoch {result.card['epochs']}.", verbose)
    card = {
        "recipe": recipe if isinstance(recipe, str) else "custom",
        "settings": settings.get_config(),
        "seed": seed,
        "training_tokens": token_count,
        "public_corpus": corpus.public_corpus,
        "withheld_words": corpus.withheld_word_count,
        **result.card,
    }
    return LanguageModel(result.network, vocabulary, settings.across_lines, result.mixture, card)


def prepare(
    source: Paths | None = None,
    recipe: str | Recipe = "keyboard",
    *,
    lines: Iterable[str] | None = None,
    valid: Paths | None = None,
    vocabulary_size: int | None = None,
    public_corpus: bool = False,
    pretokenized: bool = False,
    language: str = "und",
    word_characters: str = "",
    encoding: str = "utf-8",
    column: str | None = None,
    sender: str | None = None,
    verbose: bool = True,
) -> TokenizedCorpus:
    """Convert text to a vocabulary and token ids. The arguments are those of `train`.

    Returns:
        A corpus whose `save(directory)` writes what `train` accepts in place of text.

    >>> corpus = prepare(lines=["See you soon."] * 9 + ["See you, Zorvath."], verbose=False)
    >>> corpus.vocabulary.words[6:], corpus.withheld_word_count
    (['.', 'see', 'you', 'soon'], 2)
    """
    get_recipe(recipe, 0).override(vocabulary_size=vocabulary_size)  # Validates both.
    text = open_text(source, encoding, column, sender=sender, lines=lines)
    tokenizer = Tokenizer(language, word_characters, pretokenized)
    return _read_corpus(text, recipe, valid, vocabulary_size, tokenizer, public_corpus, verbose)


def _read_corpus(
    text: TextSource,
    recipe: str | Recipe,
    valid: Paths | None,
    vocabulary_size: int | None,
    tokenizer: Tokenizer,
    public_corpus: bool,
    verbose: bool,
) -> TokenizedCorpus:
    def get_max_size(token_count: int) -> int | None:
        if vocabulary_size is not None or tokenizer.pretokenized:
            return vocabulary_size
        return get_recipe(recipe, token_count).vocabulary_size

    valid_text = None if valid is None else text.with_paths(valid)
    public_corpus = public_corpus or tokenizer.pretokenized
    return tokenize_corpus(text, valid_text, tokenizer, get_max_size, public_corpus, verbose)


def _load_corpus(directory: PathLike, public_corpus: bool) -> TokenizedCorpus:
    corpus = TokenizedCorpus.load(directory)
    if public_corpus or corpus.public_corpus or corpus.vocabulary.tokenizer.pretokenized:
        return dataclasses.replace(corpus, public_corpus=True)
    return corpus.remove_private_words()  # Release 0.3.0 stored them.
