"""Adding rows to a dataset, and reading back what it holds."""

import json
import os

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from detection.tables.options import ReadOptions
from triage.domain.intake.datasets.loading_rule import LoadingRule, Mode
from triage.domain.intake.sources.pushes import push_rows
from triage.domain.intake.uploads.arrivals import Answers
from triage.domain.intake.uploads.changes import ANY_LOSS
from triage.domain.intake.uploads.columns import change_columns
from triage.domain.intake.uploads.receiving import add_upload
from triage.domain.intake.uploads.removal import remove_upload
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.rows import read_rows
from triage.models import Dataset


@pytest.fixture
def bucket(settings):
    """Keep the files in a bucket of S3, as it is mocked within this process."""
    from moto import mock_aws

    options = {"bucket_name": "triage", "region_name": "us-east-1", "access_key": "dummy", "secret_key": "dummy"}
    with mock_aws():
        settings.STORAGES = settings.STORAGES | {
            "default": {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
        }
        default_storage.bucket.create()
        yield default_storage.bucket


@pytest.fixture
def any_storage(request):
    """The disk beside SQLite, and a bucket when the suite runs on PostgreSQL."""
    if os.environ.get("TEST_DATABASE_URL"):
        request.getfixturevalue("bucket")


@pytest.fixture
def add(lead, dataset, run_jobs):
    def add(rows, to=dataset, known_normal=False, same_rows=None, replace_outcomes=False, **options):
        text = rows if isinstance(rows, str) else rows.to_csv(index=False)
        file, answers = ContentFile(text.encode(), "rows.csv"), Answers(same_rows, replace_outcomes)
        upload = add_upload(lead, to, file, ReadOptions(**options), known_normal=known_normal, answers=answers)
        run_jobs()
        upload.refresh_from_db()
        to.refresh_from_db()
        return upload

    return add


@pytest.fixture
def push(lead, dataset, run_jobs):
    def push(rows):
        records = rows if isinstance(rows, list) else json.loads(rows.to_json(orient="records", date_format="iso"))
        upload = push_rows(lead, dataset, records)
        run_jobs()
        upload.refresh_from_db()
        dataset.refresh_from_db()
        return upload

    return push


@pytest.fixture
def load_by(lead, dataset, run_jobs):
    """Declare a loading rule, whatever it costs."""

    def load_by(mode, *key):
        change_columns(lead, dataset, dataset.roles, {}, LoadingRule(Mode(mode), key, True), accepted=ANY_LOSS)
        assert {job.error for job in run_jobs()} <= {""}
        dataset.refresh_from_db()

    return load_by


@pytest.fixture
def remove(lead, dataset, run_jobs):
    def remove(upload):
        job = remove_upload(lead, upload)
        run_jobs()
        job.refresh_from_db()
        assert job.state == "done", job.error
        dataset.refresh_from_db()

    return remove


@pytest.fixture
def twin(lead):
    """A second dataset like the first, to send the same rows to in another way."""
    twin = Dataset.objects.create(name="Twin", capacity=10, follow_days=0)
    twin.memberships.create(user=lead, role="lead")
    return twin


def counts(upload):
    upload.refresh_from_db()
    assert upload.status == "done", upload.error
    return upload.new_rows, upload.updated_rows, upload.repeated_rows


def stored(dataset, column="amount"):
    return read_rows(dataset, [column]).values[column].to_pylist()


def stored_files(folder=""):
    folders, files = default_storage.listdir(folder)
    return [
        *(folder + name for name in files),
        *(name for inner in folders for name in stored_files(f"{folder}{inner}/")),
    ]


def waiting(dataset):
    """Today's waiting alerts in their order, by what an analyst would see of them."""
    alerts = dataset.alerts.waiting().filter(queue__date=dataset.today).order_by("position")
    return [(alert.cells, round(alert.score, 6), [reason.text for reason in Shown(alert).reasons]) for alert in alerts]
