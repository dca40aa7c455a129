"""Gives each receiver with messages due a thread of its own, so that a slow one delays no other and no job."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import connection

from triage.domain.core.jobs.repeating import repeating
from triage.domain.outgoing.deliveries import Receiver, deliver_next, receivers_with_work

logger = logging.getLogger(__name__)

LOOK_INTERVAL = timedelta(seconds=1)
MOST_THREADS = 24
"""Each holds a database connection while it has work. Beyond this many, receivers take turns."""


class Courier:
    def __init__(self) -> None:
        self._threads: dict[Receiver, threading.Thread] = {}
        self._give_way = threading.Event()

    def dispatch(self) -> None:
        served_last = set(self._threads)
        self._threads = {receiver: thread for receiver, thread in self._threads.items() if thread.is_alive()}
        unserved = [receiver for receiver in receivers_with_work() if receiver not in self._threads]
        unserved.sort(key=lambda receiver: receiver in served_last)
        room = MOST_THREADS - len(self._threads)
        if len(unserved) > room:
            self.stop()
        else:
            self._give_way.clear()
        for receiver in unserved[:room]:
            self._threads[receiver] = threading.Thread(target=self._serve, args=[receiver], daemon=True)
            self._threads[receiver].start()

    def stop(self) -> None:
        """Each thread ends after the message in hand. If the process ends first, that message is sent again."""
        self._give_way.set()

    def _serve(self, receiver: Receiver) -> None:
        try:
            while deliver_next(receiver) and not self._give_way.is_set():
                pass
        except Exception:
            logger.exception("A delivery was interrupted, and will be tried again.")
        finally:
            connection.close()


@contextmanager
def delivering() -> Iterator[None]:
    courier = Courier()
    try:
        with repeating(courier.dispatch, every=LOOK_INTERVAL, at_once=True):
            yield
    finally:
        courier.stop()
