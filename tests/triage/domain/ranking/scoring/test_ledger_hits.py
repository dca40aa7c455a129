from tests.detection.books import PLANTED, purchases, with_rows
from tests.support.factories import api_for
from tests.support.feeds import upload


def test_a_push_onto_a_large_ledger_is_checked_when_someone_looks(dataset, lead, run_jobs, monkeypatch):
    monkeypatch.setattr("detection.history.assessor.SMALL_ROWS", 0)
    monkeypatch.setattr("triage.domain.ranking.scoring.assessments.ALWAYS_CHECKED", 0)
    api, checks = api_for(lead), f"/api/v1/datasets/{dataset.pk}/checks/"
    books = with_rows(purchases(600), *PLANTED["duplicate"]).rename(columns={"gross": "amount"})
    books["booked"] = books["booked"].dt.date
    upload(lead, dataset, books[:-1], run_jobs)
    before = api.get(checks).json()["checks"]

    upload(lead, dataset, books[-1:], run_jobs)

    assert api.get(checks).status_code == 409
    run_jobs()
    assert api.get(checks).json()["checks"] != before
