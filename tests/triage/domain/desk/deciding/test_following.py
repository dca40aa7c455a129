"""A confirmed actor's later rows gather under its incident, until something ends that."""

from datetime import timedelta

import pandas as pd
import pytest
import time_machine
from django.urls import reverse
from django.utils.timezone import now

from detection.errors import InputError
from detection.ranking.settings import RankingSettings
from tests.support.factories import api_for, make_user
from triage.domain.desk.cases.contents import add_rows, keys_in
from triage.domain.desk.cases.lifecycle import close_case, open_case, reopen_case
from triage.domain.desk.deciding.following import activities_for, incident_of, set_following
from triage.domain.desk.deciding.verdicts import record_verdict, undo_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.figures.reports.report import Report
from triage.domain.figures.reports.summary import worth_of
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.outgoing.block_list import block_list
from triage.domain.ranking.queues.incidents import followed_keys
from triage.domain.upkeep.announcements import announce_routine


def payments(day, **sprees):
    """Forty users who pay twice, and large payments by the named ones."""
    start = pd.Timestamp("2024-03-01") + pd.Timedelta(days=day)
    rows = [(start + pd.Timedelta(minutes=18 * n + n % 7), f"u{n % 40}", f"m{n % 5}", 20.5 + n % 17) for n in range(80)]
    for user, count in sprees.items():
        rows += [(start + pd.Timedelta(minutes=180 + n), user, "m1", 4000.5 + n) for n in range(count)]
    return pd.DataFrame(rows, columns=["time", "user_id", "merchant_id", "amount"])


@pytest.fixture
def following(dataset, lead, add):
    update_dataset(lead, dataset, follow_days=30, audit_share=0)
    add(payments(0, mallory=3))
    return dataset


@pytest.fixture
def caught(following, analyst, add):
    """Mallory's confirmed alert, after four more of her payments have come."""
    alert = record_verdict(analyst, claim_next(analyst, following), "confirm")
    add(payments(1, mallory=4))
    return alert


@pytest.fixture
def followed(ring, lead):
    ring.change(follow_days=30)
    ring.dataset.ranking = RankingSettings(follow="user")
    ring.dataset.save()
    return record_verdict(lead, ring.alert(1), "confirm")


def waiting_users(dataset):
    return {alert.cells["user_id"] for alert in dataset.alerts.waiting()}


def test_later_rows_use_no_slot_and_are_confirmed_together_and_an_undo_takes_all_back(
    following, caught, lead, analyst, client, run_jobs
):
    assert (following.ranking.follow, caught.cells["user_id"], len(caught.keys)) == ("user_id", "mallory", 3)
    assert "mallory" not in waiting_users(following)
    [incident] = api_for(analyst).get(reverse("api-incidents", args=[following.pk])).json()["results"]
    assert (incident["alert"], incident["actor"], len(incident["suspicious"])) == (caught.pk, "mallory", 4)

    assert worth_of(Report(following)).stopped.single == 4000.5 + 4001.5 + 4002.5
    assert Report(following).misses.followed == 4

    case = open_case(analyst, following, caught.keys, title="Mallory")
    client.force_login(analyst)
    assert "mallory" in client.get(reverse("following", args=[following.pk])).text
    panel = client.get(reverse("alert-following", args=[following.pk, caught.pk])).text
    assert (panel.count(" checked>"), f'name="case" value="{case.pk}"' in panel) == (4, True)
    ticked = {"action": "confirm-related", "key": incident["suspicious"], "case": case.pk}
    client.post(reverse("alert", args=[following.pk, caught.pk]), ticked)
    assert (len(keys_in(case)), following.alerts.served().count()) == (7, 1)
    assert activities_for(analyst, following)[0].keys == []
    assert [(each.value, each.confirmed) for each in block_list(lead, following)] == [("mallory", 7)]

    undo_verdict(analyst, caught)
    assert (activities_for(analyst, following), block_list(lead, following), len(keys_in(case))) == ([], [], 3)


def test_the_rows_of_an_actor_that_is_no_longer_followed_come_back(following, caught, analyst, run_jobs):
    address = reverse("api-following", args=[caught.pk])
    for method, is_queued in (("delete", True), ("put", False)):
        assert getattr(api_for(analyst), method)(address).status_code == 204
        run_jobs()
        assert ("mallory" in waiting_users(following)) == is_queued
    close_case(analyst, open_case(analyst, following, caught.keys, title="Mallory"), "incident")
    run_jobs()
    assert "mallory" in waiting_users(following)


def test_the_owner_hears_of_new_rows_once_a_day(following, caught, analyst, add):
    def told():
        announce_routine(following)
        events = following.events.filter(type="actor.active", once__startswith=f"{analyst.pk} ").order_by("pk")
        return [event.data["count"] for event in events]

    assert told() == [4]
    add(payments(2, mallory=2))
    assert told() == [4]
    for days in (1, 2):
        with time_machine.travel(now() + timedelta(days=days)):
            assert told() == [4, 2]


def test_following_ends_with_the_case_and_starts_again_with_a_later_confirmation(ring, followed, lead):
    case = open_case(lead, ring.dataset, followed.keys, title="Mallory")
    close_case(lead, case, "incident")
    assert followed_keys(ring.dataset) == []
    reopen_case(lead, case)
    assert followed_keys(ring.dataset) == ring.keys(1)
    close_case(lead, case, "incident")
    record_verdict(lead, followed, "confirm", note="An afterthought")
    record_verdict(lead, ring.alert(2), "confirm")
    assert followed_keys(ring.dataset) == ring.keys(2)


@pytest.mark.parametrize(("days", "is_followed"), [(30, True), (31, False)])
def test_following_ends_after_the_set_time(ring, followed, days, is_followed):
    with time_machine.travel(now() + timedelta(days=days)):
        assert bool(followed_keys(ring.dataset)) == is_followed


def test_an_actor_whose_row_turned_out_normal_is_not_followed(ring, followed):
    ring.dataset.outcomes.create(key=followed.key, incident=False)
    assert followed_keys(ring.dataset) == []


def test_an_undo_also_takes_back_the_stop(ring, followed, lead):
    set_following(lead, followed, follows=False)
    record_verdict(lead, undo_verdict(lead, followed), "confirm")
    assert followed_keys(ring.dataset) == ring.keys(1)


def test_a_busy_actor_is_followed_and_blocked_only_when_asked_for(dataset, lead, add):
    rows = pd.concat([payments(0), payments(1)])
    update_dataset(lead, dataset, follow_days=30, capacity=50)
    add(pd.concat([rows, rows[::2].assign(user_id="guest", amount=7.5)]))
    alert = next(each for each in dataset.alerts.all() if each.cells["user_id"] == "guest")
    alert = record_verdict(lead, alert, "confirm")
    assert (incident_of(lead, alert).is_busy, followed_keys(dataset), block_list(lead, dataset)) == (True, [], [])
    set_following(lead, alert, follows=True)
    assert followed_keys(dataset) == [alert.key]
    assert [each.value for each in block_list(lead, dataset)] == ["guest"]
    undo_verdict(lead, alert)
    record_verdict(lead, alert, "confirm")
    assert block_list(lead, dataset) == []
    dataset.ranking = RankingSettings()
    assert block_list(lead, dataset) == []


def test_a_second_reviewer_cannot_tell_that_the_actor_is_followed(ring, followed):
    ring.change(second_review_share=0.5)
    ring.dataset.alerts.filter(pk=followed.pk).update(second_review_due=True)
    colleague = make_user("analyst", ring.dataset)
    second = claim_next(colleague, ring.dataset)
    assert (second.repeats, incident_of(colleague, second)) == (followed, None)
    assert activities_for(colleague, ring.dataset) == []
    assert followed_keys(ring.dataset) == ring.keys(1)


def test_another_datasets_case_is_not_shown_and_still_ends_following(ring, followed, lead, analyst, twin):
    case = open_case(lead, twin, title="Elsewhere")
    add_rows(lead, case, followed.keys, ring.dataset)
    assert incident_of(analyst, followed).case is None
    close_case(lead, case, "incident")
    assert followed_keys(ring.dataset) == []


def test_gathered_rows_go_to_another_datasets_case_for_those_who_work_on_it(
    following, caught, lead, analyst, twin, client
):
    case = open_case(lead, twin, title="Elsewhere")
    add_rows(lead, case, caught.keys, following)
    for user, is_offered in ((lead, True), (analyst, False)):
        client.force_login(user)
        panel = client.get(reverse("alert-following", args=[following.pk, caught.pk])).text
        assert (f'name="case" value="{case.pk}"' in panel) == is_offered


def test_an_actors_confirmed_alerts_are_one_incident(ring, followed, lead):
    for number in (2, 4):
        record_verdict(lead, ring.alert(number), "confirm")
    figures = ring.api(lead, "get", "report/figures/").json()
    assert (figures["totals"]["tally"]["confirmed"], figures["incidents"]) == (3, 2)


def test_grouping_replaces_following_and_only_an_entity_is_followed(ring, followed, lead):
    update_dataset(lead, ring.dataset, ranking=RankingSettings(follow="user", group_by="shop"))
    assert (ring.dataset.ranking.follow, ring.dataset.ranking.group_by) == (None, "shop")
    with pytest.raises(InputError, match="Only an entity column can be followed"):
        update_dataset(lead, ring.dataset, ranking=RankingSettings(follow="city"))
