"""Backups, taken and restored with the real commands."""

import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.support.accounts import PASSWORD
from tests.support.services import installed, using_s3
from tests.support.waiting import wait_for
from tests.system.team import Team

pytestmark = pytest.mark.stress

EVERY_RECORD = """
import json
from django.apps import apps
for model in apps.get_app_config("triage").get_models():
    if model.__name__ not in ("Worker", "AuditEvent", "Clearance", "Scoring", "CacheEntry"):  # Two are caches.
        print(model.__name__, json.dumps(list(model.objects.order_by("pk").values()), default=str, sort_keys=True))
"""
DELETED_ONCE_OPENED = """
from pathlib import Path
from django.core.files.storage import storages
from triage.domain.upkeep.backups.zip_files import back_up
storage = storages["default"]
def open_and_lose(name, open=storage.open):
    file = open(name)
    if name == "sources/doomed":
        storage.delete(name)
    return file
storage.open = open_and_lose
back_up(Path({path!r}))
"""


def move_to(installation, team):
    """Point the team at a restored installation, with the token that it had."""
    installation.serve()
    team.installation = installation
    team.api = installation.client_with(team.api.headers["Authorization"].removeprefix("Token "))


def test_a_backup_moves_all_from_sqlite_and_disk_to_postgresql_and_s3_and_on(tmp_path_factory, installation, page):
    backup = tmp_path_factory.mktemp("backups") / "backup.zip"
    with installed(tmp_path_factory.mktemp("laptop"), services=False) as laptop:
        laptop.serve()
        team = Team(laptop, laptop.client("lead"))
        team.load(600)
        team.review(5)
        team.check_nothing_is_lost()
    laptop.run("backup", backup)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600

    with using_s3(installation) as bucket:
        installation.run("restore", backup)
        assert installation.shell(EVERY_RECORD) == laptop.shell(EVERY_RECORD)
        restored = len(list(bucket.objects.all()))

        move_to(installation, team)
        team.load(600)
        team.review(5)
        team.check_nothing_is_lost()
        assert len(list(bucket.objects.all())) > restored > 0
        assert not (installation.data_dir / "files").exists()

        bucket.put_object(Key="sources/doomed", Body=b"deleted between its listing and its download")
        installation.shell(DELETED_ONCE_OPENED.format(path=str(second := backup.with_name("from-s3.zip"))))

    with installed(tmp_path_factory.mktemp("again")) as again, using_s3(again):
        again.run("restore", second)
        move_to(again, team)
        team.check_nothing_is_lost()
        page.goto(again.url + urlsplit(again.run("unlock", "lead", "--reset-link").stdout.splitlines()[-1]).path)
        for field in ("password1", "password2"):
            page.locator(f"[name={field}]").fill(PASSWORD)
        page.get_by_role("button", name="Save and sign in").click()
        page.get_by_role("button", name="Sign out").wait_for()
        page.goto(f"{again.url}/datasets/{team.dataset}/review/")
        page.get_by_role("button", name="Confirm").first.click()
        wait_for(lambda: again.query("SELECT count(*) FROM triage_verdict") == [(len(team.verdicts) + 1,)])
        page.close()  # Before the server stops, since the next alert may still be loading.


def test_a_backup_taken_amid_uploads_and_verdicts_holds_one_moment(tmp_path_factory, installation):
    backup = tmp_path_factory.mktemp("backups") / "backup.zip"
    installation.serve()
    team = Team(installation, installation.client("lead"), capacity=300)
    team.load(600)
    team.review(1)
    verdicts_before, saved = set(team.verdicts), threading.Event()

    def keep_working():
        while not saved.is_set() and len(team.verdicts) < 280:
            team.load(200)
            team.review(10)

    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(keep_working)
        try:
            installation.run("backup", backup)
        finally:
            saved.set()
    working.result()
    installation.stop()

    with installed(tmp_path_factory.mktemp("restored")) as restored:
        restored.run("restore", backup)
        # The alerts and the uploads say what was done by that moment; the verdicts and the files must agree.
        team.verdicts = {
            id: team.verdicts[id] for (id,) in restored.query("SELECT id FROM triage_alert WHERE decision != ''")
        }
        team.uploads = {id: team.uploads[id] for (id,) in restored.query("SELECT id FROM triage_upload")}
        assert verdicts_before <= team.verdicts.keys()
        move_to(restored, team)
        team.check_nothing_is_lost()
