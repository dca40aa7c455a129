"""Errors whose message is written for the person who supplied the input."""

from detection.sentences import Sentence


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the way out."""

    def __str__(self) -> str:
        return Sentence.parse(self.markup).text

    @property
    def markup(self) -> str:
        """The message with its cells still marked. Store this, and put this into a longer message."""
        return super().__str__()
