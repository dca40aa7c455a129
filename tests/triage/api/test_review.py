import pytest
from django.utils import timezone

from tests.support.factories import api_for, make_alert, make_user
from tests.support.feeds import payments, upload
from triage.models import Dataset


def test_the_whole_loop_gives_the_precision_counted_by_hand(db, run_jobs):
    lead, rows = make_user("lead"), payments()
    api = api_for(lead)
    created = api.post("/api/v1/datasets/", {"name": "Cards", "capacity": 20})
    assert created.status_code == 201
    dataset = Dataset.objects.get(pk=created.json()["id"])
    fed = upload(lead, dataset, rows, run_jobs)

    truths = []
    while (answer := api.post(f"/api/v1/datasets/{dataset.pk}/next/")).status_code == 200:
        alert = answer.json()
        truths.append(rows.fraud[alert["row"] - 1])
        assert (alert["upload"], alert["rank"]) == (fed.pk, len(truths))
        assert not any("fraud" in reason for reason in alert["reasons"])
        api.post(f"/api/v1/alerts/{alert['id']}/verdict/", {"verdict": "confirm" if truths[-1] else "reject"})

    report = api.get(f"/api/v1/datasets/{dataset.pk}/report/").json()
    assert answer.status_code == 204
    assert (report["reviewed"], report["confirmed"], report["precision"]) == (20, sum(truths), sum(truths) / 20)
    assert sum(truths) >= 0.7 * min(rows.fraud.sum(), 20)


def test_a_dataset_without_rows_has_nothing_to_serve(dataset, analyst):
    assert api_for(analyst).post(f"/api/v1/datasets/{dataset.pk}/next/").status_code == 204


def test_an_audit_looks_like_any_other_alert(dataset, queue, analyst, time_machine):
    api, alert, base = api_for(analyst), make_alert(queue, cells={"amount": 5}), f"/api/v1/datasets/{dataset.pk}/"
    time_machine.move_to(timezone.now(), tick=False)

    def answers(**fields):
        dataset.alerts.update(rank=None, place=None, served_at=None, holder=None, lease_until=None, **fields)
        reads = [f"/api/v1/alerts/{alert.pk}/", base + "alerts/", base + "exports/alerts.csv", base + "queue/"]
        waiting = [api.get(address) for address in reads]
        served = [api.post(base + "next/"), *map(api.get, reads)]
        assert {answer.status_code for answer in waiting + served} == {200}
        return [answer.getvalue() for answer in waiting + served]

    ranked = answers(slot="ranked", score=0.9, source="learner")
    assert answers(slot="audit", score=0.001, source="audit", audit_probability=0.01) == ranked


def test_a_verdict_on_someone_elses_alert_is_a_conflict(dataset, queue, analyst, lead):
    alert = make_alert(queue)
    api_for(analyst).post(f"/api/v1/alerts/{alert.pk}/claim/")
    assert api_for(lead).post(f"/api/v1/alerts/{alert.pk}/verdict/", {"verdict": "reject"}).status_code == 409


def test_a_cursor_gives_each_verdict_once(dataset, queue, analyst):
    api, alerts = api_for(analyst), [make_alert(queue).pk for _ in range(2)]
    address = f"/api/v1/datasets/{dataset.pk}/verdicts/"
    assert api.post(address, {"alerts": alerts, "verdict": "reject"}).json() == {
        "done": 2,
        "unchanged": [],
        "skipped": {},
    }
    api.post(f"/api/v1/alerts/{alerts[0]}/undo/")
    seen, cursor = [], 0
    for _ in range(3):
        page = api.get(address, {"since": cursor, "limit": 2}).json()
        seen, cursor = seen + [(each["alert"], each["verdict"]) for each in page["results"]], page["cursor"]
    assert seen == [(alerts[0], "reject"), (alerts[1], "reject"), (alerts[0], "undo")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"capacity": -1}, "capacity"),
        ({"timezone": "Mars/Olympus"}, "not a time zone"),
        ({"weekday_capacity": [1, 2]}, "seven"),
        ({"ranking": {"detectors": {"crystal-ball": {}}}}, "no detector"),
        ({"ranking": {"group_by": "nothing"}}, "entity column"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(dataset, lead, change, cause):
    answer = api_for(lead).patch(f"/api/v1/datasets/{dataset.pk}/", change | {"name": "Changed"})
    assert (answer.status_code, cause in answer.text) == (400, True)
    assert Dataset.objects.get().name == dataset.name


def test_a_form_encoded_body_leaves_the_same_defaults_as_json(admin):
    api, body = api_for(admin), {"name": "Cards", "capacity": 20}
    by_json = api.post("/api/v1/datasets/", body).json()
    by_form = api.post("/api/v1/datasets/", body | {"ranking.seed": 0}, format="multipart").json()
    assert {name for name in by_json if by_json[name] != by_form[name]} == {"id", "created_at"}


@pytest.mark.parametrize("period", ["eligible_days", "settling_days", "lease_minutes"])
def test_a_period_that_would_leave_the_calendar_is_refused(dataset, lead, period):
    answer = api_for(lead).patch(f"/api/v1/datasets/{dataset.pk}/", {period: 9_999_999_999})
    assert (answer.status_code, list(answer.json())) == (400, [period, "detail"])
