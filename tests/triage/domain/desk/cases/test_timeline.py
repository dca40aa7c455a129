from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from detection.tables.roles import Roles
from tests.support.factories import api_for
from triage.domain.desk.cases.dossier import Dossier
from triage.domain.desk.cases.lifecycle import open_case
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN, write_segments
from triage.models import Segment

START = datetime(2024, 3, 1, tzinfo=UTC)
FILLERS = [f"m{number}" for number in range(10)]
SCAN = [(second, "/" + "".join(chr(97 + int(digit)) for digit in str(second)), "404") for second in range(300)]
SHELL = [(150, "/uploads/shell.php", "200"), (160, "/uploads/shell.php", "200"), (9000, "/uploads/shell.php", "200")]


@pytest.fixture
def case(dataset, analyst):
    seconds, paths, statuses = zip(*SCAN, *SHELL, strict=True)
    cells = {name: [1.0] * len(paths) for name in FILLERS} | {"amount": [2.5] * len(paths)}
    types = dict.fromkeys(cells, "number") | {"ip": "text", "path": "text", "status": "text", "time": "time"}
    cells |= {"ip": ["192.0.2.1"] * len(paths), "path": paths, "status": statuses}
    cells["time"] = [START + timedelta(seconds=second) for second in seconds]
    dataset.columns = [{"name": name, "type": kind} for name, kind in types.items()]
    dataset.roles = Roles(
        time="time", amount="amount", entities=("ip",), texts=("path",), categories=("status",), measures=(*FILLERS,)
    )
    dataset.save()
    first = dataset.uploads.create(name="access.log", is_live=True).pk * KEYS_AN_UPLOAD + 1
    keys = list(range(first, first + len(paths)))
    rows = pa.table({KEY: keys, ORIGIN: keys, **cells})
    Segment.objects.bulk_create(write_segments(dataset.pk, Segment.Log.CURRENT, rows, dataset.roles))
    return open_case(analyst, dataset, keys, title="Intrusion")


def test_a_scan_is_one_line_that_does_not_bury_what_followed(case, analyst):
    scan, shell, later = Dossier(analyst, case).timeline
    assert (len(scan.keys), scan.end - scan.start, scan.varying) == (300, timedelta(seconds=299), {"path": 300})
    assert (shell.cells, shell.amount.single) == ({"path": "/uploads/shell.php", "status": "200"}, 5)
    assert (scan.firsts, shell.firsts, later.firsts) == ([], ["path", "status"], [])


def test_rows_with_no_roles_are_one_line(case, dataset, analyst):
    dataset.roles = Roles(measures=("amount",))
    dataset.save()
    case.refresh_from_db()
    assert [len(line.keys) for line in Dossier(analyst, case).timeline] == [303]


def test_the_report_lists_many_rows_only_if_asked_and_then_with_time_and_amount(case, analyst, client):
    client.force_login(analyst)
    address = f"/datasets/{case.dataset_id}/cases/{case.pk}/report/"
    short = client.get(address).text
    assert ("shell.php" in short, "750.00" in short, "<table" in short) == (True, True, False)
    ((_, table),) = client.get(address, {"rows": "on"}).context["tables"]
    assert {"time", "amount"} < {field.name for field in table.header}


def test_a_change_is_answered_with_only_the_first_rows(case, analyst):
    api, address = api_for(analyst), f"/api/v1/datasets/{case.dataset_id}/cases/{case.pk}/"
    changed = api.patch(address, {"priority": "high"}, format="json").json()
    assert (len(changed["rows"]), len(api.get(address).json()["rows"])) == (200, 303)
