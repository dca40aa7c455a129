"""Job kinds for testing the job machinery, whose handler does what the test tells it to."""

import pytest

from triage.domain.core.jobs.kinds import KINDS, JobKind
from triage.models.jobs import Lane


class Handlers:
    def __init__(self):
        self.run = lambda job: None
        self.given_up = []

    def on_failure(self, job):
        self.given_up.append((job.state, job.error))


@pytest.fixture
def handlers(monkeypatch):
    """Adds the kinds "free" and "ordered"."""
    handlers = Handlers()
    monkeypatch.setitem(globals(), "run", lambda job: handlers.run(job))
    monkeypatch.setitem(globals(), "on_failure", handlers.on_failure)
    for name, sequence in {"free": "", "ordered": "rows"}.items():
        kind = JobKind(f"A {name} job", f"{__name__}.run", Lane.QUICK, sequence, f"{__name__}.on_failure")
        monkeypatch.setitem(KINDS, name, kind)
    return handlers
