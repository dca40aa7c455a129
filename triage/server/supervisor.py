"""Keeps worker processes alive."""

import logging
import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from tempfile import TemporaryDirectory

from django.db import DatabaseError, close_old_connections

from triage.domain.core.jobs.repeating import repeating
from triage.domain.core.jobs.runs import release_worker, worker_name
from triage.server.worker import work

logger = logging.getLogger(__name__)

# Also the pause before a restart, which keeps a worker that cannot start from spinning.
CHECK_INTERVAL = timedelta(seconds=1)


class Child:
    def __init__(self, lane: str) -> None:
        self.lane = lane
        # A killed worker cannot clear away its own temporary copies of rows.
        self._scratch = TemporaryDirectory(prefix="triage-worker-", ignore_cleanup_errors=True)
        self.process = multiprocessing.get_context("spawn").Process(target=work, args=[lane, self._scratch.name])
        self.process.start()

    def end(self, *, crashed: bool) -> None:
        self.process.kill()
        self.process.join()
        self._scratch.cleanup()
        close_old_connections()
        try:
            release_worker(worker_name(self.process.pid), crashed=crashed)
        except DatabaseError:
            logger.warning("The database is away, so the scheduler will recover the %s worker's job.", self.lane)


@contextmanager
def supervised_workers(lanes: Sequence[str]) -> Iterator[None]:
    """Run one worker for each entry while the block runs. A job in hand at the end goes back to wait."""
    children = [Child(lane) for lane in lanes]

    def replace_the_dead() -> None:
        for place, child in enumerate(children):
            if (code := child.process.exitcode) is not None:
                logger.warning("The %s worker ended with code %s. Starting another.", child.lane, code)
                children[place] = Child(child.lane)
                child.end(crashed=code != -signal.SIGTERM)

    try:
        with repeating(replace_the_dead, every=CHECK_INTERVAL):
            yield
    finally:
        for child in children:
            child.end(crashed=False)
