"""When each source is pulled, and how its pulls have gone."""

from datetime import timedelta

from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils.timezone import now

from detection.account_numbers import DOTS
from detection.sentences import Sentence
from triage.domain.core.clearance import is_paused
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.core.locks import locked
from triage.domain.outgoing.events import record_event
from triage.domain.store.privacy.reader import Reader
from triage.domain.store.privacy.shown import Shown
from triage.models import Dataset, EventType, Pull, Source, Upload

RETRY_MINUTES = (1, 2, 5, 15, 30, 60)
"""The wait after each failure in a row, unless the schedule comes sooner."""
RECOUNT_INTERVAL = timedelta(hours=6)
"""How long a row that came later than the look-back may go unnoticed. Each count is a query on the source."""
AWAITED = Q(state=Pull.State.READING) | (Q(state=Pull.State.FAILED, upload__status=Upload.Status.DONE) & ~Q(name=""))
"""Pulls whose uploads are being read, and failed files whose uploads a person has since put right."""


def start_due_pulls() -> None:
    if is_paused():
        return
    for source in Source.objects.filter(pk__in=Pull.objects.filter(AWAITED).values("source")).select_related("dataset"):
        check_uploads(source)
    for source in Source.objects.filter(is_active=True, next_run_at__lte=now()).select_related("dataset"):
        request_pull(source)


def request_pull(source: Source) -> None:
    source.next_run_at = source.scheduled_after(now())
    with locked(source.dataset):
        Source.objects.filter(pk=source.pk).update(next_run_at=source.next_run_at)
        enqueue("pull", source.dataset, source=source.pk)


def current_sources(dataset: Dataset) -> QuerySet[Source]:
    """As they stand now, which the scheduler would learn only within a minute."""
    for source in dataset.sources.all():
        check_uploads(source)
    return dataset.sources.select_related("connection").order_by("pk")


def is_being_pulled(source: Source) -> bool:
    jobs = source.dataset.jobs.unfinished().filter(kind="pull", arguments__source=source.pk)
    return jobs.exists() or source.pulls.filter(state=Pull.State.READING).exists()


def check_uploads(source: Source) -> None:
    """Learn what became of the uploads that were still being read. One that was removed meanwhile counts as failed."""
    awaited = source.pulls.filter(AWAITED)
    if not awaited.exists():
        return
    with locked(source.dataset):
        for pull in awaited.select_related("upload").order_by("pk"):
            if pull.upload is None or pull.upload.status == Upload.Status.FAILED:
                mark_failed(pull, "" if pull.upload else "Its upload was removed.")
            elif pull.upload.status == Upload.Status.DONE:
                mark_stored(pull)


def mark_stored(pull: Pull) -> None:
    pull.state, pull.error = Pull.State.STORED, ""
    pull.save()
    if not pull.name:
        # A query needs the latest pull of each span, and the look-back of the last span alone.
        earlier = pull.source.pulls.filter(name="", pk__lt=pull.pk)
        earlier.filter(span=pull.span).delete()
        earlier.filter(span__lt=pull.span).exclude(seen="").update(seen="")
    record_success(pull.source)


def mark_failed(pull: Pull, error: str) -> None:
    """`error` may quote a cell, so it is shown only on the page."""
    pull.state, pull.error, pull.seen, pull.span_seen = Pull.State.FAILED, error, "", ""
    pull.save()
    # A bad file is announced once, however the others fare. Those that cannot be fetched on one day count as one.
    once = f"{pull.source_id} {pull.digest or pull.created_at.date()}" if pull.name else ""
    record_failure(pull.source, _cause_of(pull), once=once)


def record_success(source: Source) -> None:
    """The source goes on failing for as long as one of its files does."""
    failed = source.pulls.filter(state=Pull.State.FAILED).exclude(name="").first()
    error = _cause_of(failed) if failed else ""
    Source.objects.filter(pk=source.pk).update(last_success_at=now(), failures=0, error=error)


def record_failure(source: Source, cause: str, *, once: str = "") -> None:
    """Try again soon, and tell the leads of the first failure in a run of them."""
    with locked(source.dataset):
        source.refresh_from_db(fields=["failures", "next_run_at"])
        wait = timedelta(minutes=RETRY_MINUTES[min(source.failures, len(RETRY_MINUTES) - 1)])
        if once or not source.failures:
            link = reverse("source", args=[source.dataset_id, source.pk])
            without_values = Sentence.parse(cause).worded(lambda quote: DOTS)
            data = {"source": source.pk, "name": Shown(source, Reader(source.dataset)).name, "cause": without_values}
            record_event(source.dataset, EventType.PULL_FAILED, data, link=link, once=once)
        source.failures, source.error = source.failures + 1, cause
        source.next_run_at = min(source.next_run_at, now() + wait)
        source.save(update_fields=["failures", "error", "next_run_at"])


def _cause_of(failed: Pull) -> str:
    subject = f'The file "{failed.name}"' if failed.name else "Its rows"
    return f"{subject} could not be used. The page gives the cause."
