"""Celery's entry point."""

import logging
import os
from collections import deque

from triage.celery import WORK_TASK, app
from triage.domain.core.jobs import runs
from triage.domain.core.jobs.kinds import ARRIVAL_KINDS
from triage.models.jobs import Lane

logger = logging.getLogger(__name__)

MOST_ARRIVALS_IN_A_ROW = 5
"""Then the oldest job has a turn. Otherwise a feed that never pauses would keep all other work waiting."""
_latest_kinds = deque([""], MOST_ARRIVALS_IN_A_ROW)


@app.task(name=WORK_TASK)
def work(lane: str) -> None:
    """Run the lane's next job, if there is one. So a message that arrives twice does no harm."""
    try:
        is_feed_busy = set(_latest_kinds) <= set(ARRIVAL_KINDS)
        if job := runs.claim_next(Lane(lane), runs.worker_name(os.getpid()), oldest_first=is_feed_busy):
            _latest_kinds.append(job.kind)
            runs.run(job)
            runs.wake_workers()
    except Exception:
        # Celery would log the error's message, which may quote a cell.
        logger.exception("A job in the %s lane failed.", lane)
