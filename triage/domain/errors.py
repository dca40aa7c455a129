"""Refusals that are neither bad input nor a missing permission."""


class Conflict(Exception):
    """The action no longer fits the state of things. The message says what changed."""


class NotFound(Exception):
    """There is no such thing, or none that this person may know of."""
