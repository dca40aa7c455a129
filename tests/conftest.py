import gc
import os
from datetime import timedelta
from uuid import uuid4

import hypothesis
import pytest

from triage.domain.core.jobs import runs
from triage.models.jobs import Lane

pytest_plugins = [
    "tests.support.browser",
    "tests.support.factories",
    "tests.support.job_kinds",
    "tests.support.services",
    "tests.support.databases",
    "tests.support.receivers",
    "tests.support.ring",
    "tests.support.uploads",
]

hypothesis.settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("quick")


def pytest_collection_finish():
    """The collector would otherwise walk every imported library again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every service and the browser, so there a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Not allowed in CI. {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def _own_file_storage(settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.mktemp(uuid4().hex, numbered=False)  # Numbering lists all earlier ones.


@pytest.fixture
def run_jobs(db, monkeypatch):
    """Do the workers' part in this process: run every job that waits, and those that they ask for."""
    # A heartbeat comes from another thread, which would wait for the test's own transaction.
    monkeypatch.setattr(runs, "HEARTBEAT_INTERVAL", timedelta(hours=1))

    def run_jobs():
        finished = []
        while job := next(filter(None, (runs.claim_next(lane, "test") for lane in Lane)), None):
            runs.run(job)
            job.refresh_from_db()
            finished.append(job)
        return finished

    return run_jobs
