"""Every version must open the installations that earlier ones made.

At a release, store its own with: uv run pytest tests/system/test_stored_installation.py -m release
"""

from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.apps import apps

from tests.system.addresses import addresses
from tests.system.populated import populate, rows_file
from triage.domain.backups import zip_files
from triage.domain.review import claims, verdicts
from triage.domain.uploads import receiving
from triage.models import Dataset, User

pytestmark = pytest.mark.django_db(transaction=True)

STORED = Path(__file__).with_name("stored")
CACHES = {"records/batch.jsonl"}
POST_ONLY = 405


@pytest.mark.release
def test_this_version_stores_a_record_of_every_kind(run_jobs):
    populate(run_jobs)
    unused = {model.__name__ for model in apps.get_app_config("triage").get_models() if not model.objects.exists()}
    assert unused == {"Worker"}
    path = STORED / f"{version('anomaly-triage')}.zip"
    path.unlink(missing_ok=True)
    zip_files.back_up(path)


@pytest.mark.parametrize("path", sorted(STORED.glob("*.zip")), ids=lambda path: path.stem)
def test_a_stored_installation_opens_whole_and_work_goes_on(path, client, run_jobs):
    zip_files.restore(path)
    with ZipFile(path) as archive:
        for table in (name for name in archive.namelist() if name.startswith("records/") and name not in CACHES):
            assert apps.get_model("triage", Path(table).stem).objects.count() == archive.read(table).count(b"\n")

    dataset, lead = Dataset.objects.get(), User.objects.get(username="lead")
    reviewed = set(dataset.alerts.decided().values_list("key", flat=True))
    client.force_login(lead)
    pages = [address for address in addresses(dataset) if "dataset_id" in address.records and not address.is_api]
    statuses = {page: client.get(page.path, follow=True).status_code for page in pages}
    assert {page.path: status for page, status in statuses.items() if status not in (200, POST_ONLY)} == {}
    assert list(statuses.values()).count(200) > len(pages) / 2

    again, new = (receiving.add_upload(lead, dataset, rows_file(part)) for part in (0, 2))
    assert {job.state for job in run_jobs()} == {"done"}
    assert [dataset.uploads.get(pk=upload.pk).new_rows for upload in (again, new)] == [0, 300]
    alert = verdicts.record_verdict(lead, claims.claim_next(lead, dataset), "reject")
    assert set(dataset.alerts.decided().values_list("key", flat=True)) - reviewed == {alert.key}
