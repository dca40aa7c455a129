"""The job that takes what is new from a source.

A pull is recorded in the transaction that adds its upload, and counts only once that upload is done. So whenever
it is killed or fails, the next one starts from what is really stored.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files import File
from django.utils.timezone import now

from detection.errors import InputError
from detection.evaluation import outcome_file
from detection.tables.options import ReadOptions
from triage.domain.core.clearance import is_paused
from triage.domain.core.jobs.lifecycle import JobStopped, report_progress
from triage.domain.core.locks import locked
from triage.domain.intake.sources import files, queries, runs
from triage.domain.intake.sources.outcomes import read_outcomes, store_or_keep
from triage.domain.intake.sources.pushes import queue_records
from triage.domain.intake.uploads.receiving import queue_upload, received
from triage.models import Feeds, Job, Pull, Source, Upload

MOST_ROWS = 500_000
MOST_FILES = 20
"""For one pull. The next follows within a minute, and other jobs get their turn between the two."""
MOST_TRIES = 3
"""For one version of a file. After that it waits until it changes, or until a lead pulls by hand."""


def pull(job: Job) -> None:
    source = _source_of(job)
    if source is None or is_paused():
        return
    Source.objects.filter(pk=source.pk).update(last_run_at=now())
    runs.settle(source)
    if source.unmatched:
        store_or_keep(source, {})
    has_more = _pull_files(source, job) if source.connection.holds_files else _pull_query(source, job)
    if has_more:
        Source.objects.filter(pk=source.pk).update(next_run_at=now())


def pull_failed(job: Job) -> None:
    if job.state == Job.State.FAILED and (source := _source_of(job)):
        runs.record_failure(source, job.error)


def _source_of(job: Job) -> Source | None:
    return job.dataset.sources.select_related("connection").filter(pk=job.arguments["source"]).first()


def _pull_query(source: Source, job: Job) -> bool:
    if source.pulls.filter(state=Pull.State.READING).exists():
        return True
    stored = source.pulls.filter(state=Pull.State.STORED).order_by("pk").last()
    bookmark = queries.Bookmark(stored.cursor, stored.seen) if stored else queries.Bookmark()
    most_rows = MOST_ROWS if source.feeds == Feeds.ROWS else outcome_file.MAX_ROWS // 2
    with _scratch_file() as path:
        with path.open("wb") as file:
            answer = queries.fetch(source, bookmark, file, most_rows)
        if answer.rows:
            taken = Pull(source=source, cursor=answer.bookmark.cursor, seen=answer.bookmark.seen)
            name = f"{source.name} {now().astimezone(source.dataset.zone):%Y-%m-%d %H.%M}.jsonl"
            _hand_over(taken, path, name, job)
        else:
            runs.record_success(source)
    return answer.has_more


def _pull_files(source: Source, job: Job) -> bool:
    place = files.place_for(source, source.time_limit)
    entries = files.complete_files(place, source.pattern)
    to_retry = source.pulls.filter(state=Pull.State.FAILED, tries__lt=MOST_TRIES)
    dealt_with = set(source.pulls.exclude(pk__in=to_retry).values_list("name", "version"))
    fresh = [entry for entry in entries if (entry.name, entry.version) not in dealt_with]
    if not fresh:
        runs.record_success(source)
    for entry in fresh[:MOST_FILES]:
        with suppress(files.FileChanged):
            _pull_file(source, place, entry, job)
    return len(fresh) > MOST_FILES


def _pull_file(source: Source, place: files.Folder | files.Bucket, entry: files.Entry, job: Job) -> None:
    earlier = source.pulls.filter(name=entry.name, version=entry.version).first()
    taken = Pull(source=source, name=entry.name, version=entry.version, tries=earlier.tries + 1 if earlier else 1)
    if entry.size > settings.MAX_UPLOAD_BYTES:
        _refuse(taken, "It is larger than an upload may be. Compress it with gzip, or split it.", job)
        return
    with _scratch_file() as path:
        with path.open("w+b") as file:
            try:
                place.copy(entry, file)
            except files.FileUnreadable as error:
                _refuse(taken, str(error), job)
                return
            file.seek(0)
            taken.digest = hashlib.file_digest(file, "sha256").hexdigest()
        if source.pulls.filter(digest=taken.digest).exclude(state=Pull.State.FAILED).exists():
            with _recording(taken, job):  # It was only touched, renamed or copied.
                runs.mark_stored(taken)
        else:
            _hand_over(taken, path, PurePosixPath(entry.name).name, job)


def _hand_over(taken: Pull, path: Path, name: str, job: Job) -> None:
    source = taken.source
    if source.feeds == Feeds.ROWS:
        with path.open("rb") as file, received(File(file, name)) as fields, _recording(taken, job):
            if source.connection.holds_files:
                taken.upload = queue_upload(None, source.dataset, ReadOptions(), None, **fields)
            else:
                taken.upload = queue_records(None, source.dataset, fields)
            taken.save()
        return
    try:
        outcomes = read_outcomes(source, path)
    except InputError as error:
        _refuse(taken, str(error), job)
        return
    store_or_keep(source, outcomes)
    with _recording(taken, job):
        runs.mark_stored(taken)


def _refuse(taken: Pull, error: str, job: Job) -> None:
    with _recording(taken, job):
        runs.mark_failed(taken, error)


@contextmanager
def _recording(taken: Pull, job: Job) -> Iterator[None]:
    """The transaction in which a pull takes the place of the failed ones before it."""
    source = taken.source
    with locked(source.dataset):
        report_progress(job, 0.9)  # Stops a job that has been handed to another worker meanwhile.
        if not Source.objects.filter(pk=source.pk, started_at=source.started_at).exists():
            raise JobStopped  # The source was removed, or now reads something else.
        for failed in source.pulls.filter(state=Pull.State.FAILED, name=taken.name).select_related("upload"):
            if failed.upload and failed.upload.status == Upload.Status.FAILED and not failed.upload.is_live:
                failed.upload.delete()
            failed.delete()
        yield


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder, "pulled")
