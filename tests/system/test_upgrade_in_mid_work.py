"""An installation from before the loading rules, upgraded while jobs wait and after rows have expired or gone."""

import json
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

from triage.domain.store.storage.rows import count_rows, fetch_rows, select
from triage.domain.store.storage.segments import KEY, ORIGIN
from triage.domain.upkeep.backups import zip_files
from triage.models import Dataset, Segment, Withdrawal

pytestmark = pytest.mark.django_db(transaction=True)

RELEASED = Path(__file__).with_name("stored") / "0.2.0.zip"
FIRST_ROW, LATER_ROW = 100_000_001, 200_000_001


def add_waiting_jobs(records):
    def wait(kind, **arguments):
        number = len(records["job"]) + 100
        job = {"id": number, "kind": kind, "arguments": arguments, "fingerprint": str(number)}
        records["job"].append(records["job"][0] | job | {"state": "queued", "finished_at": None})

    [dataset] = records["dataset"]
    wait("remove_upload", upload=4, user=2)
    records["upload"][2]["status"] = "failed"
    wait("take_back", upload=3)
    wait("reread", user=2, types={"fraud": "text"}, roles=dataset["stored_roles"])
    dataset["timezone"] = "Asia/Tokyo"
    wait("reread", rematch=False)


def add_repeats(records, files):
    """One is of a stored version. The other came before any that is left, so its own has expired."""
    repeats = pd.DataFrame({KEY: [FIRST_ROW, LATER_ROW], ORIGIN: [200_000_301, 100_000_301]})
    path, bounds = "datasets/1/rows/repeats.parquet", {name: [0, 10**9] for name in repeats}
    repeats.to_parquet(file := BytesIO(), index=False)
    files[f"files/{path}"] = file.getvalue()
    segment = {"id": 99, "log": "repeated", "path": path, "rows": 2, "bounds": bounds}
    records["segment"].append(records["segment"][0] | segment)
    records["upload"][0]["source"] = ""


def withdraw_the_first_verdict(records):
    records["alert"][0] |= {"withdrawn": True, "decision": "", "rank": None, "place": None}
    undo = {"id": 99, "decision": "", "note": "No longer counts: wrong.csv was removed."}
    records["verdict"].append(records["verdict"][0] | undo)


@pytest.fixture
def backup(tmp_path):
    with ZipFile(RELEASED) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    tables = ("job", "upload", "dataset", "segment", "alert", "verdict")
    records = {name: [*map(json.loads, files[f"records/{name}.jsonl"].splitlines())] for name in tables}
    add_waiting_jobs(records)
    add_repeats(records, files)
    withdraw_the_first_verdict(records)
    files |= {f"records/{name}.jsonl": "\n".join(map(json.dumps, records[name])) for name in tables}
    with ZipFile(path := tmp_path / "backup.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_waiting_jobs_are_carried_out_and_what_had_gone_stays_gone(backup, run_jobs):
    zip_files.restore(backup)
    dataset = Dataset.objects.get()
    before = fetch_rows(dataset, [LATER_ROW])[LATER_ROW].cells
    assert (dataset.timezone, count_rows(dataset)) == ("UTC", 610)
    assert select(dataset, [], None, [Segment.Log.REPEATED])[KEY].to_pylist() == [FIRST_ROW]
    assert list(Withdrawal.objects.values_list("alert", "verdict", "place")) == [(1, 1, 1)]

    assert {job.error for job in run_jobs()} == {""}

    dataset.refresh_from_db()
    after = fetch_rows(dataset, [LATER_ROW])[LATER_ROW].cells
    assert (count_rows(dataset), list(dataset.uploads.live().values_list("pk", flat=True))) == (600, [1, 2])
    assert (after["time"], type(after["fraud"])) == (before["time"].replace("+00:00", "+09:00"), str)
