import pytest

from tests.support.factories import api_for, make_alert, make_user
from tests.support.review_history import make_history

READINGS = ["report/", "report/figures/", "report/breakdown/", "report/drift/", "threshold/", "threshold/policy/"]


@pytest.fixture
def url(dataset):
    return f"/api/v1/datasets/{dataset.pk}/"


def test_the_report_counts_decided_alerts_audits_included(url, queue, viewer):
    api = api_for(viewer)
    assert api.get(f"{url}report/").json().items() >= {"reviewed": 0, "confirmed": 0, "precision": None}.items()
    for decision in ("confirm", "reject", "reject", "unsure"):
        make_alert(queue, decision)
    make_alert(queue, "confirm", slot="audit", audit_probability=0.1)
    assert api.get(f"{url}report/").json().items() >= {"reviewed": 4, "confirmed": 2, "precision": 0.5}.items()


def test_members_read_every_figure_and_others_none(url, viewer):
    member, outsider = api_for(viewer), api_for(make_user("lead"))
    for path in [*READINGS, "calibrations/"]:
        assert (member.get(url + path).status_code, outsider.get(url + path).status_code) == (200, 404)


def test_the_figures_follow_k(url, dataset, viewer):
    make_history(dataset, viewer)
    figures = api_for(viewer).get(f"{url}report/figures/", {"k": 3}).json()
    assert figures["at_k"]["reviewed"] == 12
    assert figures["at_k"]["confirmed"] == dataset.alerts.filter(place__lte=3, decision="confirm").count()
    assert figures["plan"]["now"]["reviews"] == 10


@pytest.mark.parametrize("query", ["k=0", "k=many", "since=2026-02-31", "since=2026-03-02&until=2026-03-01"])
def test_a_bad_period_is_refused(url, viewer, query):
    assert api_for(viewer).get(f"{url}report/figures/?{query}").status_code == 400


@pytest.mark.parametrize("change", [{"target_precision": 25}, {"goal": "luck"}, {"beta": "NaN"}, {"find_value": "inf"}])
def test_a_bad_policy_is_refused(url, lead, change):
    assert api_for(lead).patch(f"{url}threshold/policy/", change).status_code == 400


def test_a_lead_previews_approves_and_rolls_back(url, dataset, lead, run_jobs):
    dataset.capacity = 40
    make_history(dataset, lead)
    api = api_for(lead)
    assert api.post(f"{url}calibrations/").status_code == 202
    run_jobs()
    preview = api.post(f"{url}threshold/preview/", {"target_precision": 0.4}).json()
    assert preview["after"]["volume"] < preview["before"]["volume"]
    assert api.get(f"{url}threshold/policy/").json()["target_precision"] == 0.25

    api.patch(f"{url}threshold/policy/", {"target_precision": 0.4, "needs_approval": True})
    run_jobs()
    assert api.get(f"{url}threshold/").json()["proposed"]["after"] == preview["after"]
    assert api.post(f"{url}calibrations/2/approve/").json()["state"] == "applied"
    assert api.post(f"{url}calibrations/2/decline/").status_code == 409
    assert api.post(f"{url}calibrations/1/roll-back/").json()["after"] == preview["before"]
    assert [version["version"] for version in api.get(f"{url}calibrations/").json()["results"]] == [3, 2, 1]


def test_amounts_that_stand_for_infinity_do_not_overflow_the_total(url, queue, viewer):
    for amount in (1.7e308, 1.7e308, 12.5):
        make_alert(queue, "confirm", amount=amount)
    for path in ("report/figures/", "report/breakdown/"):
        assert "12.5" in api_for(viewer).get(url + path).text
