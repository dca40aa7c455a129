"""When each source is pulled, and how its pulls have gone."""

from datetime import timedelta

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.timezone import now

from triage.domain.core.clearance import is_paused
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.core.locks import locked
from triage.domain.outgoing.events import record_event
from triage.models import Dataset, EventType, Pull, Source, Upload

RETRY_MINUTES = (1, 2, 5, 15, 30, 60)
"""The wait after each failure in a row, unless the schedule comes sooner."""
SEE_THE_PAGE = "Its rows could not be used. The page gives the cause."


def start_due_pulls() -> None:
    if is_paused():
        return
    reading = Pull.objects.filter(state=Pull.State.READING)
    for source in Source.objects.filter(pk__in=reading.values("source")).select_related("dataset"):
        settle(source)
    for source in Source.objects.filter(is_active=True, next_run_at__lte=now()).select_related("dataset"):
        request_pull(source)


def request_pull(source: Source) -> None:
    source.next_run_at = source.scheduled_after(now())
    with locked(source.dataset):
        Source.objects.filter(pk=source.pk).update(next_run_at=source.next_run_at)
        enqueue("pull", source.dataset, source=source.pk)


def settled_sources(dataset: Dataset) -> QuerySet[Source]:
    """As they stand now, which the scheduler would learn only within a minute."""
    for source in dataset.sources.all():
        settle(source)
    return dataset.sources.select_related("connection").order_by("pk")


def is_being_pulled(source: Source) -> bool:
    jobs = source.dataset.jobs.unfinished().filter(kind="pull", arguments__source=source.pk)
    return jobs.exists() or source.pulls.filter(state=Pull.State.READING).exists()


def settle(source: Source) -> None:
    """Learn what became of the uploads that were still being read. One that was removed meanwhile counts as failed."""
    reading = source.pulls.filter(state=Pull.State.READING)
    if not reading.exists():
        return
    with locked(source.dataset):
        for pull in reading.select_related("upload").order_by("pk"):
            if pull.upload is None or pull.upload.status == Upload.Status.FAILED:
                mark_failed(pull, "" if pull.upload else "Its upload was removed.")
            elif pull.upload.status == Upload.Status.DONE:
                mark_stored(pull)


def mark_stored(pull: Pull) -> None:
    pull.state, pull.error = Pull.State.STORED, ""
    pull.save()
    if not pull.name:
        # A query's latest pull says all that the next one needs.
        pull.source.pulls.filter(name="", pk__lt=pull.pk).delete()
    record_success(pull.source)


def mark_failed(pull: Pull, error: str) -> None:
    """`error` may quote a cell, so it is shown only on the page."""
    pull.state, pull.error, pull.seen = Pull.State.FAILED, error, ""
    pull.save()
    # A bad file is news once, however the other files fare between its tries.
    record_failure(pull.source, SEE_THE_PAGE, once=f"{pull.source_id} {pull.digest}" if pull.digest else "")


def record_success(source: Source) -> None:
    Source.objects.filter(pk=source.pk).update(last_success_at=now(), failures=0, error="")


def record_failure(source: Source, cause: str, *, once: str = "") -> None:
    """Try again soon, and tell the leads of the first failure in a run of them."""
    with locked(source.dataset):
        source.refresh_from_db(fields=["failures", "next_run_at"])
        wait = timedelta(minutes=RETRY_MINUTES[min(source.failures, len(RETRY_MINUTES) - 1)])
        if once or not source.failures:
            link = reverse("source", args=[source.dataset_id, source.pk])
            data = {"source": source.pk, "name": source.name, "cause": cause}
            record_event(source.dataset, EventType.PULL_FAILED, data, link=link, once=once)
        source.failures, source.error = source.failures + 1, cause
        source.next_run_at = min(source.next_run_at, now() + wait)
        source.save(update_fields=["failures", "error", "next_run_at"])
