"""The constants that an exported file and the app that runs it agree on."""

from enum import IntEnum, IntFlag

FORMAT_VERSION = 1  # The `version` output of the `info` signature.
TEXT_LENGTH = 128  # Code points in the `text` input.
NUM_SUGGESTIONS = 8  # Rows in each output of `suggest`.
VISIBLE_ROW_COUNT = 3  # An autocorrection is among this many first rows, and no emoji is.
PHRASE_LENGTH = 64  # Code points in the `text` output of `complete_phrase`.
MAX_PHRASE_WORD_COUNT = 6
MEMORY_SIZE = 32768  # Elements of the int32 `memory` buffer.
MEMORY_VERSION = 1  # Element 0 of a `memory` buffer that is not empty.
TOUCH_POINT_COUNT = 24  # Rows of the `touch_points` input.
MAX_KEY_COUNT = 64  # Rows of the `key_code_points` and `key_centers` inputs.
USER_DICTIONARY_SIZE = 32768  # Elements of the int32 `user_dictionary` buffer.
USER_DICTIONARY_VERSION = 1  # Element 0 of a `user_dictionary` buffer that is not empty.
METADATA_NAME = "keras_nplm"  # The flatbuffer metadata entry that holds the model card.


class DictionaryAction(IntEnum):
    """The `action` input of `update_dictionary`."""

    ADD = 1
    REMOVE = 2  # It also hides a suggestion of the model.
    PROTECT = 3  # From correction.


class DictionaryStatus(IntEnum):
    """The `status` output of `update_dictionary`."""

    DONE = 0
    FULL = 1
    NOT_A_WORD = 2  # Or an unknown action.
    UNKNOWN_VERSION = 3


class Likelihood(IntEnum):
    """The indices of the `log_likelihoods` output."""

    CONTEXT = 0  # Of the recent words.
    PREFIX = 1  # Of the typed letters as the start of a word.
    WHOLE_WORD = 2  # Of the typed letters as all of a word. Exactly 0 if they must not be changed.


class Flag(IntFlag):
    """The bits of `Suggestion.flags`. All other bits are reserved.

    Attributes:
        SPACE_FOLLOWS: Insert a space after the word.
        CORRECTS: The word corrects the typed prefix.
        FROM_MEMORY: The word comes from the user's memory or dictionary.
        EQUALS_TYPED: The word equals the typed prefix.
        AUTOCORRECT: A space or punctuation should commit the word.
        EMOJI: The row is an emoji that was found by a keyword. It follows the first three rows.

    Example:
        >>> Flag(3)
        <Flag.SPACE_FOLLOWS|CORRECTS: 3>
    """

    SPACE_FOLLOWS = 1
    CORRECTS = 2
    FROM_MEMORY = 4
    EQUALS_TYPED = 8
    AUTOCORRECT = 16
    EMOJI = 32
