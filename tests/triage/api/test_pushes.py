import pytest

from tests.support.factories import api_for
from tests.support.sources import payment_rows
from triage.domain.store.storage.rows import count_rows, read_rows


@pytest.fixture
def push(lead, dataset):
    api = api_for(lead)

    def push(rows, key=None):
        headers = {"Idempotency-Key": key} if key else {}
        return api.post(f"/api/v1/datasets/{dataset.pk}/rows/", rows, headers=headers)

    return push


def test_pushed_rows_are_stored_as_written(push, dataset, run_jobs):
    rows = [row | {"id": 10**18 + 7 * number} for number, row in enumerate(payment_rows("2024-03-01"))]
    rows[0]["amount"] = 1.001
    answer = push(rows)
    assert (answer.status_code, answer.json()["status"]) == (202, "queued")
    run_jobs()
    dataset.refresh_from_db()
    stored = read_rows(dataset, ["id", "amount"]).values.to_pylist()
    assert stored[:2] == [{"id": str(row["id"]), "amount": row["amount"]} for row in rows[:2]]


def test_a_key_gives_one_upload_and_refuses_other_rows(push, dataset, run_jobs, settings):
    rows = payment_rows("2024-03-01")
    first, again = push(rows, "monday"), push(rows, "monday")
    assert (again.status_code, again.json()["id"]) == (202, first.json()["id"])
    assert push(rows[1:], "monday").status_code == 409
    assert len(list((settings.MEDIA_ROOT / "sources").iterdir())) == dataset.uploads.count() == 1
    run_jobs()
    assert (push(rows, "monday").json()["status"], count_rows(dataset)) == ("done", 40)


@pytest.mark.parametrize("body", [[], {"amount": 1}, [{"amount": 1}, 2], [{}]])
def test_anything_but_an_array_of_objects_is_refused_whole(push, dataset, body):
    assert (push(body).status_code, dataset.uploads.count()) == (400, 0)
