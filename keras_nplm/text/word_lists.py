"""Word lists: the words to block or allow, and a lexicon of words to add."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from keras_nplm.text.block_rules import UNCOMPLETED_MARKER, BlockRules
from keras_nplm.text.readers.emoji_keywords import EmojiSource, read_emoji_keywords
from keras_nplm.text.readers.word_entries import WordSource, read_entries
from keras_nplm.text.tokenizer import Tokenizer
from keras_nplm.text.vocabulary import Vocabulary, get_special_tokens
from keras_nplm.text.windows import UNKNOWN_ID

# A related word shares a stem with a blocked one, and adds a suffix. These bounds admit
# `Tom`, `Toms` and `idioot`, `idioten`, and exclude `Tom`, `tomorrow`. They are not tuned.
_MIN_STEM_LENGTH = 4
_MAX_REMOVED_LENGTH = 2
_MAX_SUFFIX_LENGTH = 3
# A list of up to this many words always gets the lexicon's mean weight per word. Without it, a
# model with a very small lexicon would give new words almost no weight.
_MIN_WEIGHT_BUDGET_IN_WORDS = 1000


def read_word_list(source: WordSource | None, tokenizer: Tokenizer | None = None) -> list[str]:
    """Return the words to block or allow.

    Args:
        source: The path of a UTF-8 file, an iterable of its lines, or `None` for no words.
        tokenizer: The model's tokenizer, which decides what is one word.

    Raises:
        ValueError: If a line is neither a comment nor entries of `Vocabulary.blocked`.

    >>> read_word_list(["Tom, Mary", "heck  # mild", "idiot*", "kill  yourself"])
    ['Tom', 'Mary', 'heck', 'idiot*', 'kill yourself']
    """
    if source is None:
        return []
    return [word for word, _ in read_entries(source, tokenizer or Tokenizer(), is_lexicon=False)]


def read_lexicon(
    source: WordSource | Mapping[str, float], tokenizer: Tokenizer
) -> dict[str, float]:
    """Return the frequency of each word of a lexicon. A word without one has frequency 1.

    Args:
        source: The path of a UTF-8 file, an iterable of its lines, or a mapping from word to
            frequency.
        tokenizer: The model's tokenizer, which decides what is one word.

    Raises:
        ValueError: If there is no word, or a line is not words or a comment.

    >>> read_lexicon(["derailleur,12", "chainstay"], Tokenizer())
    {'derailleur': 12.0, 'chainstay': 1.0}
    """
    frequencies: defaultdict[str, float] = defaultdict(float)
    for word, frequency in read_entries(source, tokenizer, is_lexicon=True):
        frequencies[word] += frequency
    if not frequencies:
        raise ValueError("`lexicon` has no words. Write one per line, and optionally its count.")
    return dict(frequencies)


def add_lexicon_words(vocabulary: Vocabulary, frequencies: Mapping[str, float]) -> Vocabulary:
    """Return a copy of `vocabulary` whose lexicon has the words that the network lacks.

    `frequencies` are scaled so that their mean is the mean weight of the existing lexicon, or 1
    if that is empty. A long list is scaled down further, to the total weight of the existing
    lexicon. A word that the lexicon already has keeps its spelling, and the weights add.
    """
    new_words = [word for word in frequencies if vocabulary.get_id(word) == UNKNOWN_ID]
    if not new_words:
        return vocabulary
    new_words.sort(key=frequencies.__getitem__, reverse=True)
    lexicon = dict(vocabulary.lexicon)
    mean_weight = sum(lexicon.values()) / len(lexicon) if any(lexicon.values()) else 1
    budget = mean_weight * min(len(new_words), max(len(lexicon), _MIN_WEIGHT_BUDGET_IN_WORDS))
    max_frequency = frequencies[new_words[0]]  # Dividing by it keeps the sum finite.
    scale = budget / sum(frequencies[word] / max_frequency for word in new_words)

    get_key = vocabulary.tokenizer.get_key
    spellings = {get_key(word): word for word in reversed(lexicon)}
    for word in new_words:
        spelling = spellings.setdefault(get_key(word), word)
        lexicon[spelling] = lexicon.get(spelling, 0) + frequencies[word] / max_frequency * scale
    sorted_words = sorted(lexicon, key=lexicon.__getitem__, reverse=True)
    return vocabulary.replace(lexicon={word: lexicon[word] for word in sorted_words})


def add_emoji_keywords(vocabulary: Vocabulary, source: EmojiSource) -> Vocabulary:
    """Return a copy of `vocabulary` with the keywords of `source`, which replace equal ones.

    `source` is the path of a UTF-8 file, its lines, or a mapping from keyword to emoji. A keyword
    without emoji is removed.

    >>> vocabulary = Vocabulary({}, emoji_keywords={"Tea": ["☕"], "cake": ["🍰"]})
    >>> add_emoji_keywords(vocabulary, ["tea 🍵", "cake"]).emoji_keywords
    {'tea': ['🍵']}
    """
    items = [*vocabulary.emoji_keywords.items(), *read_emoji_keywords(source).items()]
    by_key = {vocabulary.tokenizer.get_key(keyword): (keyword, emoji) for keyword, emoji in items}
    return vocabulary.replace(emoji_keywords={k: emoji for k, emoji in by_key.values() if emoji})


def update_blocked_words(
    vocabulary: Vocabulary, block: Iterable[str], allow: Iterable[str]
) -> Vocabulary:
    """Return a copy of `vocabulary` with the entries of `block` added and of `allow` removed.

    An entry of both lists is allowed. An allowed prefix removes every entry that starts with it.
    An allowed word is also completed again, but stays in blocked phrases.

    Raises:
        ValueError: If a remaining entry, such as a prefix, still blocks a word of `allow`.
    """
    fold = vocabulary.tokenizer.casing.fold
    allow = list(allow)
    allowed_keys = set(map(fold, allow))
    allowed_keys |= {UNCOMPLETED_MARKER + key for key in allowed_keys}
    allowed_prefixes = tuple(key[:-1] for key in allowed_keys if key[1:].endswith("*"))
    blocked = [
        entry
        for entry in (*vocabulary.blocked, *block)
        if (key := fold(entry)) not in allowed_keys and not key.startswith(allowed_prefixes)
    ]
    vocabulary = vocabulary.replace(blocked=blocked)
    for word_number, word in enumerate(allow, 1):
        if " " not in word and vocabulary.is_blocked(word.removesuffix("*")):
            raise ValueError(
                f"Word {word_number} of `allow` stays blocked by a prefix such as idiot*, or by a "
                "part between apostrophes or hyphens. Allow that entry, and block single words."
            )
    return vocabulary


def find_related_words(vocabulary: Vocabulary, blocked: Iterable[str]) -> list[str]:
    """Return the unblocked words that look like forms of `blocked`, most frequent first.

    >>> vocabulary = Vocabulary({"tomorrow": 9, "Tom": 5, "Toms": 2}, blocked=["Tom"])
    >>> find_related_words(vocabulary, ["Tom"])
    ['Toms']
    """
    fold = vocabulary.tokenizer.casing.fold
    rules = BlockRules(blocked, vocabulary.tokenizer.casing)
    blocked_keys = rules.words | rules.prefixes
    if not blocked_keys:
        return []
    stems = blocked_keys | {
        key[:length]
        for key in blocked_keys
        for length in range(max(_MIN_STEM_LENGTH, len(key) - _MAX_REMOVED_LENGTH), len(key))
    }

    def is_related(key: str) -> bool:
        # A long blocked word takes any suffix, as in a compound. A short one is at least half.
        return any(
            (key[:length] in blocked_keys and length > _MIN_STEM_LENGTH)
            or (key[:length] in stems and len(key) - length <= min(length, _MAX_SUFFIX_LENGTH))
            for length in range(1, len(key) + 1)
        )

    words = [
        *vocabulary.words[len(get_special_tokens(vocabulary.tokenizer)) :],
        *vocabulary.lexicon,
    ]
    return [word for word in words if is_related(fold(word)) and not vocabulary.is_blocked(word)]
