"""The clock of the installation. It needs only the database, and a second copy does no harm."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from allauth.usersessions.models import UserSession
from django.contrib.sessions.models import Session
from django.core.files.storage import storages
from django.core.management import call_command

from triage.domain.core.jobs.repeating import repeating
from triage.domain.core.jobs.runs import forget_routine_jobs, sweep
from triage.domain.outgoing.deliveries import forget_old_events
from triage.domain.store.storage.tidying import delete_unnamed_files
from triage.domain.upkeep.schedule import tick
from triage.infrastructure.disk import DiskStorage
from triage.server.courier import delivering

TICK_INTERVAL = timedelta(minutes=1)
SWEEP_INTERVAL = timedelta(seconds=2)  # The longest that a job waits for a message that was lost.
TIDY_INTERVAL = timedelta(days=1)


@contextmanager
def scheduling() -> Iterator[None]:
    with (
        repeating(tick, every=TICK_INTERVAL, at_once=True),
        repeating(sweep, every=SWEEP_INTERVAL, at_once=True),
        repeating(_tidy, every=TIDY_INTERVAL, at_once=True),
        delivering(),
    ):
        yield


def _tidy() -> None:
    forget_routine_jobs()
    forget_old_events()
    delete_unnamed_files()
    call_command("clearsessions")
    UserSession.objects.exclude(session_key__in=Session.objects.values("pk")).delete()
    if isinstance(storage := storages["default"], DiskStorage):
        storage.discard_abandoned_drafts()
