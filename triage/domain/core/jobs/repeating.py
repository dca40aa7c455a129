"""Work that a process repeats on a thread of its own."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import connection

logger = logging.getLogger(__name__)


@contextmanager
def repeating(action: Callable[[], object], every: timedelta, *, at_once: bool = False) -> Iterator[None]:
    """Call `action` at this interval while the block runs. A failure is logged, and the next round tries again."""
    stopped = threading.Event()

    def repeat() -> None:
        pause = timedelta() if at_once else every
        while not stopped.wait(pause.total_seconds()):
            pause = every
            try:
                action()
            except Exception:
                logger.exception("Background upkeep failed, and will be tried again.")
                connection.close()
        connection.close()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
