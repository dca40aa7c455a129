import pytest

from tests.support.factories import api_for, make_alert, make_user
from tests.support.feeds import payments, upload
from triage.domain.core.errors import Conflict
from triage.domain.desk.deciding.verdicts import record_verdict, record_verdicts, undo_verdict
from triage.domain.desk.review.claims import assign, claim, claim_next, hand_back
from triage.domain.desk.review.versions import Version
from triage.domain.intake.datasets.settings import update_dataset


@pytest.fixture
def alert(queue):
    return make_alert(queue)


def decisions(alert):
    return list(alert.verdicts.order_by("pk").values_list("decision", flat=True))


@pytest.mark.parametrize("decision", ["confirm", "reject"])
def test_a_lead_is_told_of_a_verdict_that_came_since_they_looked(alert, lead, analyst, decision):
    seen = Version.of(alert)
    decided = record_verdict(analyst, alert, "confirm")
    with pytest.raises(Conflict, match=f"already decided: {analyst} marked it confirmed"):
        record_verdict(lead, alert, decision, seen=seen)
    assert decisions(alert) == ["confirm"]
    assert record_verdict(lead, alert, "reject", seen=Version.of(decided)).decided_by == lead


def test_a_second_tab_does_not_overwrite_the_first_but_may_repeat_it(alert, analyst):
    seen = Version.of(alert)
    for _ in range(2):
        record_verdict(analyst, alert, "confirm", note="stolen", seen=seen)
    for decision, note in [("reject", "stolen"), ("confirm", "")]:
        with pytest.raises(Conflict, match="already decided"):
            record_verdict(analyst, alert, decision, note=note, seen=seen)
    assert decisions(alert) == ["confirm"]


def test_an_undo_does_not_take_back_a_verdict_that_its_author_never_saw(alert, analyst, lead):
    seen = Version.of(record_verdict(analyst, alert, "confirm"))
    record_verdict(analyst, alert, "reject")
    with pytest.raises(Conflict, match="already decided"):
        undo_verdict(lead, alert, seen)


def test_a_bulk_verdict_leaves_alone_only_what_moved_on(dataset, queue, alert, analyst, lead):
    other = make_alert(queue)
    seen = {each.pk: Version.of(each) for each in (alert, other)}
    record_verdict(analyst, alert, "confirm")
    result = record_verdicts(lead, dataset, [*seen, 999_999], "reject", seen=seen)
    assert result.changed == [other.pk]
    assert "already decided" in result.skipped[alert.pk]
    assert "ranking" not in result.skipped[999_999]


def test_assigning_takes_no_alert_from_its_holder_or_from_an_unseen_assignee(dataset, queue, alert, analyst, lead):
    other, waiting = make_user("analyst", dataset), make_alert(queue)
    claim_next(analyst, dataset)
    assign(lead, dataset, [waiting.pk], analyst)
    result = assign(lead, dataset, [alert.pk, waiting.pk], other, {waiting.pk: Version.of(waiting)})
    assert (result.done, dataset.alerts.held_by(analyst).get()) == (0, alert)
    assert not dataset.alerts.filter(assignee=other).exists()


def test_a_lower_capacity_drops_assigned_alerts_last(dataset, lead, analyst, run_jobs):
    upload(lead, dataset, payments(60), run_jobs)
    last = dataset.alerts.latest("position")
    assign(lead, dataset, [last.pk], analyst)
    update_dataset(lead, dataset, capacity=2)
    run_jobs()
    assert (dataset.alerts.count(), dataset.alerts.get(assignee=analyst).key) == (2, last.key)


def test_a_lead_hands_back_only_from_the_holder_that_they_saw(dataset, alert, analyst, lead):
    seen, other = Version.of(claim(analyst, alert)), make_user("analyst", dataset)
    hand_back(analyst, alert)
    claim(other, alert)
    with pytest.raises(Conflict, match="changed hands"):
        hand_back(lead, alert, seen=seen)


def test_the_api_checks_a_version_only_if_it_is_sent(dataset, alert, analyst, lead):
    api, address = api_for(lead), f"/api/v1/alerts/{alert.pk}/"
    version = api.get(address).json()["version"]
    record_verdict(analyst, alert, "confirm")
    bulk = {"alerts": [alert.pk], "versions": {alert.pk: version}, "verdict": "reject"}

    assert api.post(f"/api/v1/datasets/{dataset.pk}/verdicts/", bulk).json()["done"] == 0
    assert api.post(address + "verdict/", {"verdict": "reject", "version": version}).status_code == 409
    assert api.post(address + "undo/", {"version": version}).status_code == 409
    assert api.post(address + "verdict/", {"verdict": "reject", "version": "new"}).status_code == 400
    assert api.post(address + "verdict/", {"verdict": "reject"}).json()["verdict"] == "reject"
