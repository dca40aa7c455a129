"""Ctrl-C and SIGTERM both end a long-running command cleanly."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def until_stopped() -> Iterator[None]:
    for number in STOP_SIGNALS:
        signal.signal(number, _interrupt)
    with suppress(KeyboardInterrupt):
        yield


def idle() -> NoReturn:
    while True:
        time.sleep(3600)


def _interrupt(*_: object) -> NoReturn:
    # `uv run` passes on a Ctrl-C that the terminal has already sent, which must not break off the tidying up.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
