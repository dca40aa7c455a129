import tempfile
from datetime import timedelta

import pandas as pd
import pytest
from botocore.exceptions import EndpointConnectionError
from cachetools import LRUCache
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage, storages

from detection.errors import InputError
from tests.support.feeds import payments
from tests.support.uploads import counts, stored, stored_files
from triage.domain.core.jobs.runs import forget_routine_jobs
from triage.domain.intake.uploads.receiving import add_upload
from triage.domain.store.storage import files
from triage.domain.store.storage.rows import scan_rows
from triage.domain.store.storage.tidying import delete_unnamed_files
from triage.infrastructure.bucket import check_bucket

ROWS = payments(60)


def test_a_bucket_with_more_files_than_are_kept_at_hand_reads_whole(bucket, add, dataset, monkeypatch):
    monkeypatch.setattr(files, "_copies", LRUCache(1))
    for start in (0, 20, 40):
        add(ROWS[start : start + 20])
    parts = scan_rows(dataset, ["amount"])
    first = next(parts)
    bucket.objects.all().delete()
    assert len(first.keys) + sum(len(part.keys) for part in parts) == 60


def test_a_bucket_leaves_no_copy_in_the_temporary_folder(bucket, add, remove, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    add(ROWS[:30])
    remove(add(ROWS[30:]))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_wrong_bucket_is_refused_at_the_start(bucket):
    check_bucket()
    bucket.delete()
    with pytest.raises(InputError, match='Cannot open the bucket "triage"'):
        check_bucket()


def test_an_upload_is_tried_again_after_a_passing_connection_error(bucket, lead, dataset, run_jobs, monkeypatch):
    upload = add_upload(lead, dataset, ContentFile(ROWS.to_csv(index=False).encode(), "rows.csv"))

    def fail_once(*_):
        monkeypatch.undo()
        raise EndpointConnectionError(endpoint_url="the bucket")

    monkeypatch.setattr(storages["default"], "_save", fail_once)
    run_jobs()
    assert counts(upload) == (60, 0, 0)


def test_the_storage_keeps_only_what_a_record_names(add, dataset, time_machine, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        for start in range(0, 60, 12):
            add(ROWS[start : start + 12])
    named = {*dataset.segments.values_list("path", flat=True), *dataset.uploads.values_list("source", flat=True)}
    named |= set(dataset.scoring.paths)
    assert (set(stored_files()), dataset.segments.count()) == (named, 2)

    left = {
        default_storage.save(name, ContentFile(b"x")) for name in ("sources/lost", f"datasets/{dataset.pk}/rows/lost")
    }
    delete_unnamed_files()
    assert set(stored_files()) == named | left
    time_machine.move_to(pd.Timestamp.now("UTC") + timedelta(days=31))
    delete_unnamed_files()
    forget_routine_jobs()
    assert (set(stored_files()), dataset.jobs.count(), len(stored(dataset))) == (named, 0, 60)
