"""One worker process. It starts afresh, so it sets Django up before it imports the application."""

import gc
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
from functools import partial
from importlib import import_module

from triage.infrastructure.allocator import tune_allocator
from triage.server.startup import set_up_django

NICENESS = 5
"""An analyst's next alert comes before background work on the same machine. More would let jobs starve."""


def work(lane: str, scratch: str) -> None:
    """Run this lane's jobs, one at a time, until killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the supervisor acts on it.
    tempfile.tempdir = scratch
    threading.Thread(target=_die_with_supervisor, args=[scratch], daemon=True).start()
    # Idle OpenMP threads spin by default, which takes cores from the web server and the other workers.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    if hasattr(os, "nice"):  # Not on Windows.
        os.nice(NICENESS)
    tune_allocator()
    set_up_django()

    from django.utils.module_loading import import_string

    from triage.celery import app
    from triage.domain.core.jobs.health import record_heartbeat
    from triage.domain.core.jobs.kinds import KINDS
    from triage.domain.core.jobs.repeating import repeating
    from triage.domain.core.jobs.runs import worker_name
    from triage.models.jobs import HEARTBEAT_INTERVAL, Lane

    name = worker_name(os.getpid())
    with repeating(partial(record_heartbeat, name, Lane(lane)), every=HEARTBEAT_INTERVAL, at_once=True):
        # Loaded now, so that neither the first upload nor the first verdict waits for the libraries.
        for kind in KINDS.values() if lane != Lane.PULL else ():
            import_string(kind.handler)
        if lane == Lane.QUICK:
            import_module("detection.ranking.learning.learner")
        gc.freeze()  # Or each full collection would walk through all that was loaded, for as long as a push takes.
        # The solo pool never forks, which hangs once OpenMP has run, and it works on Windows too.
        # Without the event loop, it takes a message only when it is free.
        controller = app.WorkController(
            queues=[lane], pool="solo", concurrency=1, use_eventloop=False, without_heartbeat=True, without_gossip=True
        )
        controller.start()


def _die_with_supervisor(scratch: str) -> None:
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)
