"""Errors whose message is written for the person who supplied the input."""


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the way out."""
