"""The job that takes what is new from a source.

A pull is recorded in the transaction that adds its upload, and counts only once that upload is done. So whenever
it is killed or fails, the next one starts from what is really stored.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import IO

from django.conf import settings
from django.core.files import File
from django.utils.timezone import now

from detection.errors import InputError
from detection.evaluation import outcome_file
from detection.tables.options import ReadOptions
from triage.domain.core.clearance import is_paused
from triage.domain.core.jobs.lifecycle import JobStopped, report_progress
from triage.domain.core.locks import locked
from triage.domain.intake.sources import bookmarks, files, runs
from triage.domain.intake.sources.bookmarks import Bookmark
from triage.domain.intake.sources.outcomes import read_outcomes, store_or_keep
from triage.domain.intake.sources.pushes import queue_records
from triage.domain.intake.uploads.receiving import queue_upload, received
from triage.domain.ranking.queues.lookups import MOST_KEYS, Terms, save_lookup
from triage.models import Feeds, Job, Pull, Source, Upload

MOST_ROWS: dict[str, int] = {Feeds.ROWS: 500_000, Feeds.OUTCOMES: outcome_file.MAX_ROWS // 4, Feeds.LOOKUP: MOST_KEYS}
MOST_COUNTS = 20
MOST_FILES = 20
"""For one pull. The next follows within a minute, and other jobs get their turn between the two."""
MOST_TRIES = 3
"""For one version of a file that could be fetched. Then it waits until it changes, or until a lead pulls by hand."""


def pull(job: Job) -> None:
    source = _source_of(job)
    if source is None or is_paused():
        return
    Source.objects.filter(pk=source.pk).update(last_run_at=now())
    runs.check_uploads(source)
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
    most_rows = MOST_ROWS[source.feeds]
    with files.scratch_file() as path:
        with path.open("wb") as file:
            moved = _fetch_late(source, file, most_rows)
            last = source.pulls.filter(state=Pull.State.STORED).order_by("span").last()
            bookmark = moved.get(last.span, Bookmark.of(last)) if last else Bookmark()
            bookmark, has_more = bookmarks.fetch_new(source, bookmark, file, most_rows)
            moved[bookmark.span] = bookmark
        if path.stat().st_size:
            name = f"{source.name} {now().astimezone(source.dataset.zone):%Y-%m-%d %H.%M}.jsonl"
            _hand_over([Pull(source=source, **asdict(each)) for each in moved.values()], path, name, job)
        else:
            runs.record_success(source)
    return has_more


def _fetch_late(source: Source, file: IO[bytes], most_rows: int) -> dict[int, Bookmark]:
    """Count the spans that are due, up to the first that has late rows. Returns its bookmark, by its number."""
    due = source.pulls.filter(state=Pull.State.STORED, counted_at__lte=now() - runs.RECOUNT_INTERVAL)
    for span in due.order_by("counted_at")[:MOST_COUNTS]:
        # Noted first, so that a count or a late row that fails does not hold up the new rows at the next try.
        due.filter(pk=span.pk).update(counted_at=now())
        bookmark = bookmarks.fetch_late(source, Bookmark.of(span), file, most_rows)
        if file.tell():
            return {span.span: bookmark}
        if bookmark.span_seen != span.span_seen:  # Rows have only left it.
            source.pulls.filter(pk=span.pk).update(span_seen=bookmark.span_seen)
    return {}


def _pull_files(source: Source, job: Job) -> bool:
    place = files.place_for(source, source.time_limit)
    entries = {entry.name: entry for entry in files.complete_files(place, source.pattern)}
    versions = dict(source.pulls.order_by("pk").values_list("name", "version"))
    fresh = [entry for name, entry in entries.items() if entry.version != versions.get(name)]
    to_retry = []
    for failed in source.pulls.filter(state=Pull.State.FAILED).order_by("pk"):
        entry = entries.get(failed.name)
        if entry is None:
            failed.delete()
        elif entry.version == failed.version and (failed.tries < MOST_TRIES or not failed.digest):
            to_retry.append(entry)
    if not (to_retry or fresh):
        runs.record_success(source)
    for entry in to_retry[:MOST_FILES] + fresh[:MOST_FILES]:
        with suppress(files.FileChanged):
            _pull_file(source, place, entry, job)
    return len(fresh) > MOST_FILES


def _pull_file(source: Source, place: files.Folder | files.Bucket, entry: files.Entry, job: Job) -> None:
    taken = Pull(source=source, name=entry.name, version=entry.version)
    if earlier := source.pulls.filter(state=Pull.State.FAILED, name=entry.name, version=entry.version).first():
        taken.tries, taken.created_at = earlier.tries + 1, earlier.created_at
    if entry.size > settings.MAX_UPLOAD_BYTES:
        _refuse(taken, "It is larger than an upload may be. Compress it with gzip, or split it.", job)
        return
    with files.scratch_file() as path:
        with path.open("w+b") as file:
            try:
                place.copy(entry, file)
            except files.FileUnreadable as error:
                _refuse(taken, error.markup, job)
                return
            file.seek(0)
            taken.digest = hashlib.file_digest(file, "sha256").hexdigest()
        if _brings_nothing(taken):
            with _recording(taken, job):
                runs.mark_stored(taken)
        else:
            _hand_over([taken], path, PurePosixPath(entry.name).name, job)


def _brings_nothing(taken: Pull) -> bool:
    """Whether the file was only touched, renamed or copied. One that is put back to earlier content is a change."""
    earlier = taken.source.pulls.exclude(state=Pull.State.FAILED)
    if latest := earlier.filter(name=taken.name).order_by("pk").last():
        return latest.digest == taken.digest
    return earlier.filter(digest=taken.digest).exists()


def _hand_over(pulls: list[Pull], path: Path, name: str, job: Job) -> None:
    source = pulls[0].source
    if source.feeds == Feeds.ROWS:
        with path.open("rb") as file, received(File(file, name)) as fields, _recording(pulls[0], job):
            if source.connection.holds_files:
                upload = queue_upload(None, source.dataset, ReadOptions(), None, **fields)
            else:
                upload = queue_records(None, source.dataset, fields)
            for taken in pulls:
                taken.upload = upload
                taken.save()
        return
    try:
        if source.feeds == Feeds.LOOKUP:
            # A query gives only the rows that are new or have changed.
            is_query = not source.connection.holds_files
            terms = Terms(source.id_column, repeated_keys="last" if is_query else None, is_part=is_query)
            save_lookup(None, source.dataset, source.name, path, terms)
        else:
            store_or_keep(source, read_outcomes(source, path))
    except InputError as error:
        _refuse(pulls[-1], error.markup, job)
        return
    with _recording(pulls[0], job):
        for taken in pulls:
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
