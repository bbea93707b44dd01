"""Changes which words a model suggests. `export` and `edit` share these steps."""

import dataclasses
from collections.abc import Mapping

from keras_nplm.models.bundle import ModelBundle
from keras_nplm.presets import read_default_blocklist
from keras_nplm.text import word_lists
from keras_nplm.text.readers.emoji_keywords import EmojiSource
from keras_nplm.text.readers.word_entries import WordSource
from keras_nplm.text.vocabulary import Vocabulary

EMPTY_BLOCKLIST_WARNING = (
    "The model blocks no words, so it may suggest offensive ones. Add a list with "
    "nplm edit --block FILE, or set the language of a preset with --language."
)
# A list with this fraction of the default entries started as the default one, so it lacks the
# others on purpose. The presets of release 0.3.0 have 83% to 90% of today's entries.
_MIN_DEFAULT_FRACTION = 0.75


def edit_words(
    bundle: ModelBundle,
    *,
    language: str | None = None,
    lexicon: WordSource | Mapping[str, float] | None = None,
    block: WordSource | None = None,
    allow: WordSource | None = None,
    emoji: EmojiSource | None = None,
) -> tuple[ModelBundle, list[str]]:
    """Return the edited `bundle`, and its unblocked words that resemble those of `block`.

    The other arguments are those of `export`. The default blocklist of the model's language is
    added, unless the model already has it or its card has `"default_blocklist": false`.
    """
    vocabulary, card = bundle.vocabulary, bundle.card
    tokenizer = vocabulary.tokenizer
    if language is not None:
        tokenizer = dataclasses.replace(tokenizer, language=language)
        vocabulary = vocabulary.replace(tokenizer=tokenizer)
    default_blocklist = read_default_blocklist(tokenizer.language)
    # The lists of two languages overlap, since all have English profanity.
    is_new_list = default_blocklist != read_default_blocklist(bundle.vocabulary.tokenizer.language)
    if card.get("default_blocklist", True) and (
        is_new_list or _lacks_default_blocklist(vocabulary)
    ):
        vocabulary = vocabulary.replace(blocked=default_blocklist.union(vocabulary.blocked))
    if lexicon is not None:
        frequencies = word_lists.read_lexicon(lexicon, tokenizer)
        vocabulary = word_lists.add_lexicon_words(vocabulary, frequencies)
    if emoji is not None:
        vocabulary = word_lists.add_emoji_keywords(vocabulary, emoji)
    blocked, allowed = (word_lists.read_word_list(words, tokenizer) for words in (block, allow))
    if blocked or allowed:
        vocabulary = word_lists.update_blocked_words(vocabulary, blocked, allowed)
    if _lacks_default_blocklist(vocabulary):  # The next export must not undo a long `allow` list.
        card = card | {"default_blocklist": False}
    related_words = word_lists.find_related_words(vocabulary, blocked)
    return dataclasses.replace(bundle, vocabulary=vocabulary, card=card), related_words


def _lacks_default_blocklist(vocabulary: Vocabulary) -> bool:
    entries = read_default_blocklist(vocabulary.tokenizer.language)
    return len(entries.intersection(vocabulary.blocked)) < _MIN_DEFAULT_FRACTION * len(entries)
