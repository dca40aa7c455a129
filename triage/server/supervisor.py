"""Keeps worker processes alive."""

import logging
import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from multiprocessing.process import BaseProcess

from django.db import DatabaseError, close_old_connections

from triage.domain.job_runs import release_worker, worker_name
from triage.domain.repeating import repeating
from triage.server.worker import work

logger = logging.getLogger(__name__)

# Also the pause before a restart, which keeps a worker that cannot start from spinning.
CHECK_INTERVAL = timedelta(seconds=1)


@contextmanager
def supervised_workers(lanes: Sequence[str]) -> Iterator[None]:
    """Run one worker for each entry while the block runs. A job in hand at the end goes back to wait."""
    processes = [_start(lane) for lane in lanes]

    def replace_the_dead() -> None:
        for place, process in enumerate(processes):
            if not process.is_alive():
                logger.warning("The %s worker ended with code %s. Starting another.", process.name, process.exitcode)
                processes[place] = _start(process.name)
                _release(process, crashed=process.exitcode != -signal.SIGTERM)

    try:
        with repeating(replace_the_dead, every=CHECK_INTERVAL):
            yield
    finally:
        for process in processes:
            process.kill()
        for process in processes:
            process.join()
            _release(process, crashed=False)


def _start(lane: str) -> BaseProcess:
    process = multiprocessing.get_context("spawn").Process(target=work, args=[lane], name=lane)
    process.start()
    return process


def _release(process: BaseProcess, *, crashed: bool) -> None:
    close_old_connections()
    try:
        release_worker(worker_name(process.pid), crashed=crashed)
    except DatabaseError:
        logger.warning("The database is away, so the scheduler will recover the %s worker's job.", process.name)
