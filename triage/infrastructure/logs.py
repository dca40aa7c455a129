"""Keeps the contents of rows out of the log."""

import logging
import traceback
from typing import Any

from django.db import OperationalError


def describe(error: BaseException) -> str:
    """Name an error without its message, which may quote a cell, unless it comes from the system or the database."""
    name = type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror}"
    if isinstance(error, OperationalError):
        first_line = str(error).partition("\n")[0]
        return f"{name}: {first_line}"
    return name


class DiscreetFormatter(logging.Formatter):
    """Logs where an error happened and its type, but not the values that its message quotes."""

    def formatException(self, ei: Any) -> str:
        error: BaseException = ei[1]
        frames = "".join(traceback.format_tb(error.__traceback__))
        cause = f"\nCaused by {describe(error.__cause__)}" if error.__cause__ else ""
        return f"Traceback (most recent call last):\n{frames}{describe(error)}{cause}"
