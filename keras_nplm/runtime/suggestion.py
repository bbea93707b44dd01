"""One row of a keyboard's output."""

from typing import NamedTuple

from keras_nplm.runtime.contract import Flag


class Suggestion(NamedTuple):
    """A suggested word, and the edit that enters it.

    Attributes:
        word: The word, cased as it should appear. A correction may be two words with a space.
        score: An estimate of the natural log of P(word | context), lowered for a correction.
        replace: The number of code points before the cursor that the word replaces.
        flags: Bits of `Flag`.
        confidence: The probability that the user means this word, given all that was typed.

    Example:
        >>> Suggestion("don't", -1.2, replace=4, flags=Flag.SPACE_FOLLOWS).apply("I dont")
        "I don't "
    """

    word: str
    score: float
    replace: int
    flags: int
    confidence: float = 0.0

    def apply(self, text: str) -> str:
        """Return `text`, the text before the cursor, after this suggestion is accepted."""
        space = " " if self.flags & Flag.SPACE_FOLLOWS else ""
        return text[: len(text) - self.replace] + self.word + space
