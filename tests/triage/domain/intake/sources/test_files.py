import json
import os
from datetime import timedelta

import boto3
import pandas as pd
import pytest
import time_machine
from django.utils.timezone import now
from moto.server import ThreadedMotoServer

from detection.errors import InputError
from tests.support.sources import add_source, connect, payment_rows, pull
from tests.support.uploads import stored
from triage.domain.core.jobs.controls import retry_job
from triage.domain.core.jobs.kinds import KINDS
from triage.domain.intake.sources import files
from triage.domain.intake.sources.access import Access
from triage.domain.intake.sources.connections import check_connection
from triage.domain.intake.sources.setup import preview_source, pull_now
from triage.domain.store.storage.rows import count_rows
from triage.models import Event


def export(day, count=30):
    return pd.DataFrame(payment_rows(f"2024-03-{day:02}", count)).to_csv(index=False)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "drop").mkdir()
    return tmp_path / "drop"


@pytest.fixture
def source(admin, lead, dataset, folder):
    return add_source(lead, dataset, connect(admin, "folder", folder), quiet_minutes=0)


@pytest.fixture
def bucket(network):
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    network.open(port := server.get_host_and_port()[1])
    access = {"key_id": "dummy", "secret": "dummy", "endpoint": f"http://127.0.0.1:{port}"}
    session = boto3.Session("dummy", "dummy", region_name="us-east-1")
    yield session.resource("s3", endpoint_url=access["endpoint"]).create_bucket(Bucket="exports"), access
    server.stop()


def names(uploads):
    return [upload.name for upload in uploads]


def test_a_file_is_taken_once_however_it_is_touched_or_renamed_and_again_if_it_changes(source, folder, run_jobs):
    (folder / "a.csv").write_text(export(1))
    assert names(pull(source, run_jobs)) == ["a.csv"]
    os.utime(folder / "a.csv", (1, 1))
    assert pull(source, run_jobs) == []
    (folder / "a.csv").rename(folder / "b.csv")
    assert pull(source, run_jobs) == []
    (folder / "b.csv").write_text(export(1) + export(2).partition("\n")[2])
    assert [upload.new_rows for upload in pull(source, run_jobs)] == [30]


def test_a_file_that_is_put_back_to_earlier_content_puts_its_rows_back(admin, lead, dataset, folder, run_jobs):
    source = add_source(lead, dataset, connect(admin, "folder", folder), quiet_minutes=0, id_column="id")
    rows = pd.DataFrame(payment_rows("2024-03-01"))
    for amount in (10.5, 999.5, 10.5):
        rows.loc[0, "amount"] = amount
        rows.to_csv(folder / "a.csv", index=False)
        pull(source, run_jobs)
        assert {10.5, 999.5} & set(stored(dataset)) == {amount}


def test_any_name_is_taken(source, folder, run_jobs):
    odd = ["a\N{IDEOGRAPHIC SPACE}.csv", "b 9.41\N{NARROW NO-BREAK SPACE}AM.csv", os.fsdecode(b"caf\xe9.csv")]
    for day, name in enumerate(odd, 1):
        (folder / name).write_text(export(day))
    assert [upload.new_rows for upload in pull(source, run_jobs)] == [30, 30, 30]
    assert pull(source, run_jobs) == []


def test_a_preview_names_an_id_column_that_does_not_exist(source, folder, lead):
    (folder / "a.csv").write_text(export(1))
    source.id_column = "number"
    with pytest.raises(InputError, match='no column "number"'):
        preview_source(lead, source)


def test_only_complete_files_within_the_folder_are_listed(folder, tmp_path):
    (tmp_path / "outside.csv").write_text("a")
    (folder / "link.csv").symlink_to(tmp_path / "outside.csv")
    (folder / "empty.csv").touch()
    for name in ("2024/DAY.CSV", "day.csv.part", ".day.csv", "_temporary/day.csv", "notes.txt"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("a")
    os.utime(folder / "2024/DAY.CSV", (1, 1))  # As a copy that keeps the original's time does.
    place = files.place_of("folder", Access(str(folder)), quiet_minutes=2)
    assert files.complete_files(place, "*") == []
    with time_machine.travel(now() + timedelta(minutes=3)):
        assert [entry.name for entry in files.complete_files(place, "*.csv*")] == ["2024/DAY.CSV"]
        assert files.complete_files(place, "../*") == []


def test_a_file_that_grows_while_it_is_copied_waits(source, folder, run_jobs, monkeypatch):
    (folder / "a.csv").write_text(export(1)[:500])
    with monkeypatch.context() as patch:
        patch.setattr(files.shutil, "copyfileobj", lambda *_: (folder / "a.csv").write_text(export(1)))
        assert pull(source, run_jobs) == []
    assert [upload.rows for upload in pull(source, run_jobs)] == [30]


def test_a_bad_file_holds_up_no_other_and_is_tried_three_times(source, folder, lead, run_jobs):
    (folder / "a.csv").write_text(export(1))
    (folder / "b.csv").write_text("x,y\n1,2\n")
    (folder / "c.csv").write_text(export(2))
    taken = [names(pull(source, run_jobs)) for _ in range(4)]
    assert taken == [["a.csv", "b.csv", "c.csv"], ["b.csv"], ["b.csv"], []]
    assert (count_rows(source.dataset), Event.objects.filter(type="pull.failed").count()) == (60, 1)
    assert "has no column" in source.pulls.get(state="failed").cause
    assert '"b.csv"' in source.error
    pull_now(lead, source)
    assert names(pull(source, run_jobs)) == ["b.csv"]

    (folder / "b.csv").unlink()
    (folder / "b corrected.csv").write_text(export(3))
    pull(source, run_jobs)
    assert (source.error, source.pulls.filter(state="failed").count()) == ("", 0)


def test_a_file_whose_upload_a_lead_retries_stops_failing(source, folder, lead, run_jobs, monkeypatch):
    def fail(*_, **__):
        raise InputError("Not today.")

    (folder / "a.csv").write_text(export(1))
    with monkeypatch.context() as patch:
        patch.setattr(KINDS["ingest"].handler, fail)
        [upload] = pull(source, run_jobs)
    assert '"a.csv"' in source.error
    retry_job(lead, upload.job)
    run_jobs()
    assert (pull(source, run_jobs), source.error, source.pulls.get().state) == ([], "", "stored")


def test_a_folder_that_is_away_fails_the_pull(source, folder, run_jobs):
    folder.rmdir()
    pull(source, run_jobs)
    assert source.error == "The folder cannot be read: No such file or directory."


def test_a_prefix_is_previewed_and_pulled_once(admin, lead, dataset, bucket, run_jobs, settings):
    objects, access = bucket
    for key, day in {
        "shop/daily/1.csv": 1,
        "shop/daily/2.csv": 2,
        "shop/other/3.csv": 3,
        "shops/daily/4.csv": 4,
    }.items():
        objects.put_object(Key=key, Body=export(day))
    source = add_source(lead, dataset, connect(admin, "s3", "s3://exports/shop", **access), pattern="daily/*")
    assert len(preview_source(lead, source).rows) == 10
    assert names(pull(source, run_jobs)) == ["1.csv", "2.csv"]
    assert pull(source, run_jobs) == []

    with pytest.raises(InputError, match="NoSuchBucket"):
        check_connection(admin, "s3", Access("s3://missing", **access))
    settings.OUTBOUND_ALLOW = []
    pull(source, run_jobs)
    assert "TRIAGE_OUTBOUND_ALLOW" in source.error


def test_a_forbidden_object_is_named_holds_up_no_other_and_comes_once_allowed(admin, lead, dataset, bucket, run_jobs):
    objects, access = bucket
    objects.put_object(Key="secret/1.csv", Body=export(1))
    objects.put_object(Key="secret/2.txt", Body=export(2))
    denial = {"Effect": "Deny", "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::exports/*.csv"}
    objects.Policy().put(Policy=json.dumps({"Version": "2012-10-17", "Statement": [denial]}))
    source = add_source(lead, dataset, connect(admin, "s3", "s3://exports/secret", **access))
    assert [names(pull(source, run_jobs)) for _ in range(4)] == [["2.txt"], [], [], []]
    assert ('"1.csv"' in source.error, "403" in source.pulls.get(state="failed").cause) == (True, True)
    assert Event.objects.filter(type="pull.failed").count() == 1
    objects.Policy().delete()
    assert (names(pull(source, run_jobs)), source.error) == (["1.csv"], "")
