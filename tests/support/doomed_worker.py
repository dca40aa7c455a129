"""A worker on a simulated clock that is killed as soon as a chosen function returns: `MOMENT dotted.function`."""

import os
import signal
import sys
from datetime import datetime
from importlib import import_module

import django
import time_machine


def main(moment, doomed):
    django.setup()
    from triage.domain.core.jobs import runs
    from triage.domain.outgoing.deliveries import deliver_next, receivers_with_work
    from triage.models.jobs import Lane

    module_name, _, name = doomed.rpartition(".")
    module = import_module(module_name)
    function = getattr(module, name)

    def last_act(*arguments, **options):
        function(*arguments, **options)
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(module, name, last_act)
    with time_machine.travel(datetime.fromisoformat(moment)):
        while job := next(filter(None, (runs.claim_next(lane, "doomed") for lane in Lane)), None):
            runs.run(job)
        for receiver in receivers_with_work():
            deliver_next(receiver)


if __name__ == "__main__":
    main(*sys.argv[1:])
