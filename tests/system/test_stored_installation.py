"""Every version must open the installations that earlier ones made.

At a release, store its own with: ./test tests/system/test_stored_installation.py -m release
"""

import json
from contextlib import suppress
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from tests.support.receivers import deliver
from tests.support.sources import add_source, connect, pull
from tests.support.uploads import stored_files
from tests.system.addresses import addresses
from tests.system.populated import populate, rows_file, rows_of
from triage.domain.core import clearance
from triage.domain.desk.deciding import verdicts
from triage.domain.desk.review import claims
from triage.domain.figures.reports.advice import set_trial_week
from triage.domain.intake.datasets.settings import create_dataset, update_dataset
from triage.domain.intake.sources.pushes import push_rows
from triage.domain.intake.uploads import receiving
from triage.domain.intake.uploads.removal import remove_upload
from triage.domain.ranking.queues import named_lists, rulebook
from triage.domain.store.storage import tidying
from triage.domain.store.storage.rows import count_rows, fetch_rows
from triage.domain.upkeep.accounts.tokens import create_token
from triage.domain.upkeep.backups import zip_files
from triage.domain.upkeep.erasure.retention import start_due_expiries
from triage.infrastructure.disk import DiskStorage
from triage.infrastructure.migrating import migrate_to_latest
from triage.models import Dataset, Rule, User

pytestmark = pytest.mark.django_db(transaction=True)

STORED = Path(__file__).with_name("stored")
CACHES = {"records/batch.jsonl"}
LOGS_THE_RESTORE = "records/auditevent.jsonl"


@pytest.mark.release
def test_this_version_stores_a_record_of_every_kind(run_jobs, receiver):
    dataset = populate(run_jobs, webhook_url=receiver.url)
    with TemporaryDirectory() as folder:
        run_unattended(dataset, run_jobs, Path(folder))
    add_a_dataset_whose_reviewed_rows_have_gone(dataset.lists.get(), run_jobs)
    unused = {model.__name__ for model in apps.get_app_config("triage").get_models() if not model.objects.exists()}
    assert unused - {"CacheEntry"} == {"Worker"}
    path = STORED / f"{version('anomaly-triage')}.zip"
    path.unlink(missing_ok=True)
    clearance.pause()  # Otherwise the backup would name the database's path.
    zip_files.back_up(path)


def run_unattended(dataset, run_jobs, folder):
    admin, lead = (User.objects.get(username=name) for name in ("admin", "lead"))
    is_pushed = {"column": "payment_id", "operator": "is", "value": "P3-0000"}
    rulebook.add_rule(lead, Rule(dataset=dataset, kind="watchlist", urgent=True, stored_conditions=[is_pushed]))
    push_rows(lead, dataset, rows_of(3).head(5).astype({"time": str}).to_dict("records"), "first")
    rows_of(4).head(5).to_csv(folder / "export.csv", index=False)
    pull(add_source(lead, dataset, connect(admin, "folder", folder), quiet_minutes=0), run_jobs)
    deliver()


def add_a_dataset_whose_reviewed_rows_have_gone(shared_list, run_jobs):
    lead = User.objects.get(username="lead")
    dataset = create_dataset(lead, name="Archive", capacity=10)

    def upload_and_confirm(part):
        upload = receiving.add_upload(lead, dataset, rows_file(part))
        run_jobs()
        dataset.refresh_from_db()
        alert = claims.claim_next(lead, dataset)
        verdicts.record_verdict(lead, alert, "confirm", note=f"Blocked {alert.cells['card']}")
        return dataset.uploads.get(pk=upload.pk)

    remove_upload(lead, upload_and_confirm(5))
    upload_and_confirm(6)
    dataset.uploads.update(created_at=timezone.now() - timedelta(days=31))
    update_dataset(lead, dataset, masked_columns=["card"], retention_days=30)
    start_due_expiries()
    named_lists.share_list(lead, shared_list, [dataset])
    set_trial_week(lead, dataset, extra=5)
    assert {job.state for job in run_jobs()} == {"done"}


@pytest.mark.parametrize("path", sorted(STORED.glob("*.zip")), ids=lambda path: path.stem)
def test_a_stored_installation_opens_whole_and_work_goes_on(path, client, run_jobs):
    zip_files.restore(path)
    models = {model._meta.model_name: model for model in apps.get_models()}
    with ZipFile(path) as archive:
        for table in (name for name in archive.namelist() if name.startswith("records/") and name not in CACHES):
            stored = archive.read(table).count(b"\n") + (table == LOGS_THE_RESTORE)
            assert models[Path(table).stem]._base_manager.count() == stored

    dataset, lead = Dataset.objects.earliest("pk"), User.objects.get(username="lead")
    reviewed = set(dataset.alerts.decided().values_list("key", flat=True))
    client.force_login(lead)
    headers = {"Authorization": f"Token {create_token(lead, 'walk')}"}
    places = [address for address in addresses(dataset) if "dataset_id" in address.records]
    answers = {place.path: client.get(place.path, follow=True, headers=headers) for place in places}
    readable = {path: answer.status_code for path, answer in answers.items() if "GET" in answer.get("Allow", "GET")}
    failing = {path: status for path, status in readable.items() if status != 200}
    # The API answers 400 where it needs a query, or a role that this dataset lacks.
    assert {path: status for path, status in failing.items() if (path[:5], status) != ("/api/", 400)} == {}
    assert len(readable) - len(failing) > len(places) / 2

    again, new = (receiving.add_upload(lead, dataset, rows_file(part)) for part in (0, 2))
    assert {job.state for job in run_jobs()} == {"done"}
    assert [dataset.uploads.get(pk=upload.pk).new_rows for upload in (again, new)] == [0, 300]
    alert = verdicts.record_verdict(lead, claims.claim_next(lead, dataset), "reject")
    assert set(dataset.alerts.decided().values_list("key", flat=True)) - reviewed == {alert.key}


class Killed(BaseException):
    """As after a kill, whatever was not committed is lost."""


@pytest.mark.stress
def test_an_upgrade_can_be_killed_at_every_step_and_run_again(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(zip_files, "migrate_to_latest", lambda: None)
        patch.setattr(zip_files, "audit", lambda *_: None)
        patch.setattr(zip_files.clearance, "pause", lambda: None)
        zip_files.restore(STORED / "0.1.0.zip")
    released = MigrationLoader(None).project_state(("triage", "0001_initial")).apps
    for alert in released.get_model("triage", "Alert").objects.all():
        alert.cells["time"] = alert.cells["time"].replace("+00:00", "+09:00")  # As a change of zone left them.
        alert.save()
    killed_at = set()

    def kill_once(owner, name, step_of):
        def step(self, *arguments, **options):
            if (place := (name, step_of(*arguments))) not in killed_at:
                killed_at.add(place)
                raise Killed
            return original(self, *arguments, **options)

        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, step)

    kill_once(MigrationRecorder, "record_applied", lambda app, migration: migration)
    kill_once(DiskStorage, "save", lambda *_: None)
    kill_once(DiskStorage, "delete", lambda name: None)
    while True:
        with suppress(Killed):
            migrate_to_latest()
            break

    assert {name for name, _ in killed_at} == {"record_applied", "save", "delete"}
    with ZipFile(STORED / "0.1.0.zip") as archive:
        alerts = [json.loads(line) for line in archive.open("records/alert.jsonl")]
    dataset = Dataset.objects.get()
    rows = fetch_rows(dataset, [alert["key"] for alert in alerts])
    assert [rows[alert["key"]].cells for alert in alerts] == [alert["cells"] for alert in alerts]
    assert dict(dataset.alerts.values_list("pk", "cells")) == {alert["id"]: alert["cells"] for alert in alerts}
    assert (count_rows(dataset), dataset.alerts.decided().count()) == (600, 35)
    monkeypatch.setattr(tidying, "GRACE", timedelta(0))
    tidying.delete_unnamed_files()
    assert sorted(stored_files("datasets/")) == sorted(dataset.segments.values_list("path", flat=True))
