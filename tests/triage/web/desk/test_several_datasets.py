"""One desk for two datasets, which here have the same rows."""

from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.utils import timezone
from playwright.sync_api import expect

from tests.support.desk import press_when_ready
from tests.support.factories import make_alert, make_queue, make_user
from tests.support.ring import Ring
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.desk.cases.attachments import attach
from triage.domain.desk.cases.comments import add_comment
from triage.domain.desk.cases.contents import add_related, add_rows, keys_in
from triage.domain.desk.cases.lifecycle import close_case, merge_case, open_case
from triage.domain.desk.deciding.flags import flag_rows
from triage.domain.desk.deciding.related import confirm_related
from triage.domain.desk.deciding.verdicts import record_verdict, undo_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.intake.datasets.settings import remove_dataset
from triage.domain.store.storage.rows import count_rows
from triage.domain.upkeep.backups.zip_files import back_up, restore
from triage.domain.upkeep.erasure.erasures import request_erasure
from triage.domain.upkeep.erasure.retention import expire
from triage.models import Alert, Dataset


@pytest.fixture
def twin(ring, analyst):
    twin = Ring(Dataset.objects.create(name="Logins", capacity=5, guidelines="Mind the hour", follow_days=0))
    twin.dataset.memberships.create(user=analyst, role="analyst")
    return twin


@pytest.fixture
def case(ring, twin, analyst):
    case = open_case(analyst, ring.dataset, ring.keys(1, 2), title="Stolen phone")
    add_rows(analyst, case, twin.keys(4), twin.dataset)
    return case


def test_the_next_alert_is_the_held_then_the_urgent_then_the_likeliest(ring, twin, analyst, viewer):
    def decide_next(decision):
        served = [ring.api(analyst, "post", "/next/").json()["id"] for _ in range(2)]
        assert served[0] == served[1]
        return record_verdict(analyst, Alert.objects.get(pk=served[0]), decision)

    ours, theirs = [ring.alert(row) for row in (1, 6, 7)], [twin.alert(row) for row in (1, 6, 7)]
    Alert.objects.filter(pk=theirs[2].pk).update(is_urgent=True)
    decided = [decide_next(each) for each in ("reject", "confirm", "reject", "reject", "confirm", "confirm")]
    assert decided == [theirs[2], *ours, *theirs[:2]]
    assert ring.api(analyst, "post", "/next/").status_code == 204
    ring.alert(8)
    assert ring.api(viewer, "post", "/next/").status_code == 204


def test_a_calibrated_chance_decides_and_an_audit_has_that_of_its_place(ring, twin, analyst):
    evidence = {"version": 1, "state": "applied", "decided": 30, "confirmed": 5, "volume": 1, "volume_before": 1}
    for each, highest in ((ring, 0.5), (twin, 1)):
        each.dataset.calibrations.create(stored_map={"scores": [0, 1], "probabilities": [0, highest]}, **evidence)
    make_alert(make_queue(ring.dataset), score=0.9)
    audit = make_alert(make_queue(twin.dataset), score=0.01, slot="audit")
    make_alert(audit.queue, score=0.7)
    assert ring.api(analyst, "post", "/next/").json()["id"] == audit.pk


def test_a_value_is_found_in_the_readers_other_datasets_unless_that_unmasks_it(ring, twin, analyst, lead):
    def elsewhere(user):
        found = ring.api(user, "get", f"entities/{ring.key(1)}/").json()["elsewhere"]
        return [(each["dataset"], each["rows"], each["confirmed"], each["entity"]["value"][:4]) for each in found]

    flag_rows(analyst, twin.dataset, twin.keys(2))
    assert (elsewhere(analyst), elsewhere(lead)) == ([(twin.dataset.pk, 4, 1, "mall")], [])
    of_alert = ring.api(analyst, "get", f"/alerts/{ring.alert(1).pk}/elsewhere/").json()["results"]
    assert [(each["entity"]["column"], each["rows"]) for each in of_alert] == [("user", 4), ("shop", 4), ("device", 2)]
    ring.change(masked_columns=["user"])
    assert elsewhere(analyst) == []
    twin.change(masked_columns=["user"])
    assert elsewhere(analyst) == [(twin.dataset.pk, 4, 1, "••••")]


def test_each_reader_sees_the_rows_of_their_own_datasets_masked_as_there(ring, twin, case, client, analyst, lead):
    def pages(user):
        client.force_login(user)
        web = [client.get(ring.page(name, case.pk)).text for name in ("case", "case-report")]
        return [*web, *(ring.api(user, "get", f"cases/{case.pk}/{part}").text for part in ("timeline/", ""))]

    assert all("trudy" in page for page in pages(analyst)[:3])
    assert not any(text in page for page in pages(lead) for text in ("trudy", "Logins", "row 4"))
    assert ring.api(lead, "get", f"cases/{case.pk}/", {"dataset": twin.dataset.pk}).status_code == 404
    assert ring.api(make_user("lead", twin.dataset), "get", f"/datasets/{twin.dataset.pk}/cases/").json()["count"] == 0

    twin.change(masked_columns=["user"])
    add_comment(analyst, case, "It was trudy")
    assert not any("trudy" in page for user in (analyst, lead) for page in pages(user))
    assert "trudy" not in client.get(ring.page("case", case.pk), {"reveal": "true"}).text
    assert ring.api(lead, "get", "cases/", {"text": "trudy"}).json()["count"] == 0


def test_rows_are_moved_only_by_someone_who_reviews_both_datasets(ring, twin, case, analyst, lead):
    path, body = f"cases/{case.pk}/", {"dataset": twin.dataset.pk, "rows": twin.keys(4, 5)}
    assert ring.api(lead, "post", path + "add/", body).status_code == 404
    ring.api(lead, "post", path + "remove/", {"rows": twin.keys(4)})
    twin.dataset.memberships.create(user=lead, role="viewer")
    assert ring.api(lead, "post", path + "remove/", body).status_code == 403
    added = ring.api(analyst, "post", path + "add/", body).json()
    assert (added["row_counts"], added["total_at_stake"]) == ({str(each.dataset.pk): 2 for each in (ring, twin)}, 702)


def test_an_undo_by_a_stranger_to_the_case_takes_its_related_rows_out(twin, case, analyst):
    stranger, alert = make_user("analyst", twin.dataset), twin.alert(1)
    alert = record_verdict(stranger, claim_next(stranger, twin.dataset), "confirm")
    confirm_related(stranger, alert, twin.keys(2))
    add_rows(analyst, case, [alert.key], twin.dataset)
    add_related(analyst, case, [alert.pk], twin.dataset)
    undo_verdict(stranger, alert)
    assert sorted(keys_in(case, twin.dataset)) == twin.keys(1, 4)


def test_a_merged_case_follows_an_erasure_and_a_removal_in_the_other_dataset(ring, twin, case, admin, lead, run_jobs):
    into = open_case(lead, ring.dataset, title="Ring of trudy")
    add_comment(lead, case, "It was trudy")
    attach(lead, case, ContentFile(b"\xff", "face.png"))
    merge_case(lead, case, into)
    assert keys_in(into, twin.dataset) == twin.keys(4)
    request_erasure(admin, twin.dataset, "user", "trudy")
    run_jobs()
    erased = ring.api(admin, "get", f"cases/{into.pk}/")
    assert ("trudy" in erased.text, erased.json()["attachments"], erased.json()["total_at_stake"]) == (False, [], 700)
    remove_dataset(admin, twin.dataset)
    assert ring.api(admin, "get", f"cases/{into.pk}/").json()["row_counts"] == {str(ring.dataset.pk): 2}


def at_stake(ring, case, *users):
    return [ring.api(user, "get", f"cases/{case.pk}/").json()["total_at_stake"] for user in users]


def test_each_reader_sums_the_rows_that_they_see_also_once_it_is_closed(ring, twin, case, admin, analyst, lead):
    assert at_stake(ring, case, analyst, lead) == [700, 300]
    close_case(lead, case, "incident")
    assert at_stake(ring, case, analyst, lead) == [700, 300]
    figures = [ring.api(user, "get", "report/cases/").json()["amount_at_stake"] for user in (analyst, lead)]
    assert figures == [700, 300]
    remove_dataset(admin, twin.dataset)
    assert at_stake(ring, case, admin) == [300]


def test_a_merge_into_a_typed_amount_counts_each_row_of_either_dataset_once(ring, twin, case, analyst):
    into = open_case(analyst, ring.dataset, title="Typed", amount_at_stake=1000)
    add_rows(analyst, into, twin.keys(4), twin.dataset)
    add_rows(analyst, case, twin.keys(6), twin.dataset)
    merge_case(analyst, case, into)
    assert into.amount_at_stake == 1000 + 300 + 10


def test_the_other_datasets_retention_waits_for_the_case_and_leaves_its_amount(ring, twin, case, analyst):
    def rows_after_expiry():
        expire(enqueue("expire", twin.dataset))
        return count_rows(twin.dataset)

    twin.dataset.uploads.update(created_at=timezone.now() - timedelta(days=40), status="done")
    twin.change(retention_days=30)
    assert (rows_after_expiry(), at_stake(ring, case, analyst)) == (1, [700])
    close_case(analyst, case, "incident")
    assert (rows_after_expiry(), at_stake(ring, case, analyst)) == (0, [700])


@pytest.mark.django_db(transaction=True)
def test_a_backup_keeps_who_sees_which_rows_of_a_case(ring, case, analyst, lead, tmp_path):
    def shown():
        return [ring.api(user, "get", f"cases/{case.pk}/").json() for user in (analyst, lead)]

    close_case(analyst, case, "incident")
    before = shown()
    back_up(tmp_path / "backup.zip")
    call_command("flush", interactive=False)
    restore(tmp_path / "backup.zip")
    assert (shown(), at_stake(ring, case, analyst, lead)) == (before, [700, 300])


def test_two_datasets_are_reviewed_into_one_case_by_keyboard(live_server, ring, twin, analyst, sign_in, page):
    ring.alert(1)
    twin.alert(3)
    sign_in(analyst)
    page.goto(live_server.url + "/review/")
    expect(page.get_by_role("link", name="4 rows in Logins").first).to_be_visible()
    press_when_ready(page, "a")
    expect(page.get_by_text("In an open case")).to_be_visible()
    press_when_ready(page, "r")
    expect(page.get_by_text("Mind the hour")).to_be_visible()
    expect(page.get_by_role("button", name="Join it")).to_be_visible()
    press_when_ready(page, "j")
    expect(page.get_by_text("In an open case")).to_be_visible()
    press_when_ready(page, "c")
    expect(page.get_by_role("link", name="See the datasets")).to_be_visible()
    press_when_ready(page, "z")
    expect(page.get_by_text("Mind the hour")).to_be_visible()
    assert keys_in(ring.dataset.cases.get(), twin.dataset) == twin.keys(3)
    assert list(Alert.objects.decided().values_list("decision", flat=True)) == ["reject"]
