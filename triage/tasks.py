"""Celery's entry point."""

import logging
import os

from triage.celery import WORK_TASK, app
from triage.domain.core.jobs import runs
from triage.models.jobs import Lane

logger = logging.getLogger(__name__)


@app.task(name=WORK_TASK)
def work(lane: str) -> None:
    """Run the lane's next job, if there is one. So a message that arrives twice does no harm."""
    try:
        if job := runs.claim_next(Lane(lane), runs.worker_name(os.getpid())):
            runs.run(job)
            runs.wake_workers()
    except Exception:
        # Celery would log the error's message, which may quote a cell.
        logger.exception("A job in the %s lane failed.", lane)
