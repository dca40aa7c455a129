"""Celery's entry point."""

import logging
import os
from itertools import count

from triage.celery import WORK_TASK, app
from triage.domain.core.jobs import runs
from triage.models.jobs import Lane

logger = logging.getLogger(__name__)

OLDEST_EVERY = 6
"""One turn in so many is the oldest job's. Otherwise pushes and verdicts that never pause would keep the rest out."""
_turns = count(1)


@app.task(name=WORK_TASK)
def work(lane: str) -> None:
    """Run the lane's next job, if there is one. So a message that arrives twice does no harm."""
    try:
        is_oldests_turn = next(_turns) % OLDEST_EVERY == 0
        if job := runs.claim_next(Lane(lane), runs.worker_name(os.getpid()), oldest_first=is_oldests_turn):
            runs.run(job)
            runs.wake_workers()
    except Exception:
        # Celery would log the error's message, which may quote a cell.
        logger.exception("A job in the %s lane failed.", lane)
