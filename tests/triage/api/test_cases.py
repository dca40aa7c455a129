from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from tests.support.factories import make_user
from triage.domain.desk.cases import attachments
from triage.domain.desk.cases.comments import add_comment
from triage.domain.desk.cases.lifecycle import close_case, merge_case, open_case
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import assign, claim_next
from triage.domain.upkeep.accounts.members import remove_member
from triage.models import Attachment, Dataset


@pytest.fixture
def case(ring, analyst):
    return open_case(analyst, ring.dataset, ring.keys(1, 2), title="Stolen phone")


def test_a_case_goes_from_an_alert_to_its_closing_and_back(ring, analyst, lead):
    alert = ring.alert(1)
    opened = ring.api(analyst, "post", "cases/", {"title": "Ring", "alerts": [alert.pk], "rows": ring.keys(5)}).json()
    path = f"cases/{opened['id']}/"
    assert (opened["owner"], opened["rows"], opened["total_at_stake"]) == (analyst.username, ring.keys(5, 1), 102)
    assert [each["id"] for each in opened["alerts"]] == [alert.pk]

    for _ in range(2):
        ring.api(analyst, "post", path + "add/", {"rows": ring.keys(3)})
        ring.api(analyst, "post", path + "remove/", {"rows": ring.keys(5)})
        ring.api(analyst, "patch", path, {"owner": lead.username, "priority": "high"})
    closing = {"outcome": "incident", "amount_recovered": 50, "version": ring.api(lead, "get", path).json()["version"]}
    for _ in range(2):
        closed = ring.api(lead, "post", path + "close/", closing).json()
        assert (closed["status"], closed["total_at_stake"], closed["amount_recovered"]) == ("closed", 400.5, 50)

    assert ring.api(lead, "post", path + "add/", {"rows": ring.keys(4)}).status_code == 409
    assert ring.api(lead, "patch", path, {"title": "Other"}).status_code == 409
    assert ring.api(lead, "patch", path, {"amount_recovered": 80}).status_code == 200
    reopened = ring.api(lead, "post", path + "reopen/").json()
    assert (reopened["status"], reopened["outcome"], reopened["closed_at"]) == ("open", "", None)
    kinds = " ".join(entry["kind"] for entry in reopened["history"])
    assert kinds == "opened added added removed changed closed changed reopened"


def test_a_change_from_a_stale_view_of_a_case_is_refused(ring, case, analyst, lead):
    path, other = f"cases/{case.pk}/", open_case(lead, ring.dataset, title="Other")
    seen = {"version": case.version}
    ring.api(lead, "post", path + "add/", {"rows": ring.keys(3)})
    assert ring.api(analyst, "patch", path, seen | {"title": "Mine"}).status_code == 409
    assert ring.api(analyst, "post", path + "close/", seen | {"outcome": "harmless"}).status_code == 409
    assert ring.api(analyst, "post", path + "merge/", seen | {"into": other.pk}).status_code == 409


@pytest.mark.parametrize(
    "change",
    [
        {"title": ""},
        {"status": "closed"},
        {"owner": "nobody"},
        {"owner": ""},
        {"rows": [7]},
        {"amount_at_stake": "NaN"},
        {"amount_recovered": -1},
        {"summary": "x" * 10_001},
    ],
    ids=lambda change: str(change)[:30],
)
def test_a_bad_case_is_refused_whole(ring, analyst, change):
    assert ring.api(analyst, "post", "cases/", {"title": "Ring"} | change).status_code == 400
    assert not ring.dataset.cases.exists()


def test_a_viewer_reads_a_case_and_no_other_dataset_reaches_it(ring, case, viewer):
    path = f"cases/{case.pk}/"
    assert ring.api(viewer, "get", path).json()["title"] == "Stolen phone"
    for step in ("add", "remove", "close", "reopen", "merge", "comments"):
        assert ring.api(viewer, "post", f"{path}{step}/", {}).status_code == 403
    elsewhere = Dataset.objects.create(name="Other", capacity=1)
    outsider = make_user("lead", elsewhere)
    own = open_case(outsider, elsewhere, title="Own")
    assert ring.api(outsider, "get", path).status_code == 404
    assert ring.api(outsider, "get", f"/datasets/{elsewhere.pk}/{path}").status_code == 404
    merging = ring.api(outsider, "post", f"/datasets/{elsewhere.pk}/cases/{own.pk}/merge/", {"into": case.pk})
    assert merging.status_code == 404


def test_a_merge_keeps_every_row_file_comment_and_amount_once(ring, case, analyst, lead):
    today = ring.dataset.today
    other = open_case(lead, ring.dataset, ring.keys(2, 3), title="B", priority="urgent", due=today, amount_recovered=5)
    add_comment(lead, other, "Rang the bank")
    attachments.attach(lead, other, ContentFile(b"x", "receipt.txt"))

    merged = ring.api(lead, "post", f"cases/{other.pk}/merge/", {"into": case.pk}).json()
    assert (merged["rows"], merged["total_at_stake"], merged["amount_recovered"]) == (ring.keys(1, 2, 3), 600.5, 5)
    assert (merged["priority"], merged["due"], merged["owner"]) == ("urgent", str(today), analyst.username)
    assert [each["name"] for each in merged["attachments"]] == ["receipt.txt"]
    assert [each["id"] for each in ring.api(lead, "get", "cases/", {"text": "BANK"}).json()["results"]] == [case.pk]
    assert ring.api(lead, "post", f"cases/{case.pk}/merge/", {"into": other.pk}).status_code == 409


def test_a_new_alert_names_the_open_cases_of_its_entities(ring, case, analyst):
    def overlaps(alert):
        return ring.api(analyst, "get", f"/alerts/{alert.pk}/cases/").json()["results"]

    same_user = ring.alert(3)
    assert overlaps(same_user) == [{"case": case.pk, "dataset": ring.dataset.pk, "has_row": False, "columns": ["user"]}]
    assert overlaps(ring.alert(10)) == []
    close_case(analyst, case, "harmless")
    assert overlaps(same_user) == []


def test_the_report_counts_cases_and_their_time_to_close(ring, analyst, time_machine):
    time_machine.move_to("2024-03-01 08:00 +0000", tick=False)
    first, second, overdue, merged = (
        open_case(analyst, ring.dataset, ring.keys(row), title="A", due=ring.dataset.today) for row in (1, 2, 3, 4)
    )
    merge_case(analyst, merged, overdue)
    time_machine.shift(timedelta(hours=2))
    close_case(analyst, first, "incident", amount_recovered=30)
    time_machine.shift(timedelta(hours=22))
    close_case(analyst, second, "harmless")

    assert ring.api(analyst, "get", "report/cases/").json() == {
        "opened": 3,
        "closed": 2,
        "open_now": 1,
        "overdue_now": 1,
        "median_hours_to_close": 13,
        "outcomes": {"incident": 1, "harmless": 1, "inconclusive": 0},
        "amount_at_stake": 300,
        "amount_at_stake_by_currency": {"": 300},
        "amount_recovered_by_currency": {"": 30},
        "amount_recovered": 30,
    }
    second_day = ring.api(analyst, "get", "report/cases/", {"since": "2024-03-02"}).json()
    assert (second_day["opened"], second_day["closed"], second_day["median_hours_to_close"]) == (0, 1, 24)


def test_an_attachment_is_limited_only_downloaded_and_deleted_with_its_record(
    ring, case, analyst, lead, monkeypatch, django_capture_on_commit_callbacks
):
    def send(content):
        file = ContentFile(content, "page.html")
        return ring.api(lead, "post", f"cases/{case.pk}/attachments/", {"file": file}, "multipart")

    monkeypatch.setattr(attachments, "MAX_BYTES", 10)
    assert send(b"x" * 11).status_code == 400
    assert send(b"<script>").json() == send(b"<script>").json()
    stored, path = Attachment.objects.get(), f"cases/{case.pk}/attachments/"
    assert len(default_storage.listdir(f"datasets/{ring.dataset.pk}/attachments")[1]) == 1

    download = ring.api(analyst, "get", f"{path}{stored.pk}/")
    assert (download.getvalue(), download["Content-Type"]) == (b"<script>", "application/octet-stream")
    assert download["Content-Disposition"] == 'attachment; filename="page.html"'
    assert ring.api(analyst, "delete", f"{path}{stored.pk}/").status_code == 403
    with django_capture_on_commit_callbacks(execute=True):
        assert ring.api(lead, "delete", f"{path}{stored.pk}/").status_code == 204
    assert not default_storage.exists(stored.path)


def test_the_inbox_holds_what_waits_for_each_person(ring, case, analyst, lead, viewer):
    def inbox(user):
        parts = ring.api(user, "get", "/inbox/").json()
        ids = {name: [each.get("id") or each["comment"]["case"] for each in part] for name, part in parts.items()}
        return {name: found for name, found in ids.items() if found}

    unsure, assigned, outsider = record_verdict(analyst, ring.alert(6), "unsure"), ring.alert(7), make_user()
    assign(lead, ring.dataset, [assigned.pk], analyst)
    due = open_case(analyst, ring.dataset, title="Due", due=ring.dataset.today)
    add_comment(lead, case, f"Ask @{viewer}. And @{outsider}, or mail x@{analyst}")

    assert inbox(analyst) == {"assigned": [assigned.pk], "due": [due.pk], "cases": [case.pk]}
    assert inbox(lead) == {"unsure": [unsure.pk], "due": [due.pk]}
    assert (inbox(viewer), inbox(outsider)) == ({"mentions": [case.pk]}, {})
    ring.api(viewer, "post", f"cases/{case.pk}/read/")
    remove_member(lead, ring.dataset, analyst)
    assert inbox(viewer) == inbox(analyst) == {}
    assert ring.api(lead, "get", f"cases/{case.pk}/").json()["owner"] is None


def test_a_masked_value_is_neither_shown_nor_found_in_what_people_wrote(ring, client, analyst, lead):
    case = open_case(analyst, ring.dataset, ring.keys(1), title="user mallory", summary="Mallory again")
    add_comment(lead, case, f"@{analyst} is mallory known?")
    attachment = attachments.attach(lead, case, ContentFile(b"x", "mallory.txt"))
    alert = ring.alert(2)
    ring.change(masked_columns=["user"])
    client.force_login(analyst)

    pages = [ring.page("cases"), ring.page("case-report", case.pk) + "?comments", ring.page("alert", alert.pk)]
    pages += ["/inbox/", ring.page("entity", ring.key(1)), ring.page("rows")]
    answers = [ring.api(analyst, "get", path) for path in ("/inbox/", "cases/", f"cases/{case.pk}/")]
    answers += [client.get(page) for page in [*pages, ring.page("case", case.pk)]]
    for answer in answers:
        assert "user ••••" in answer.text
        assert "mallory" not in answer.text.lower()
    assert "mallory" not in client.get(ring.page("case-attachment", case.pk, attachment.pk))["Content-Disposition"]
    assert ring.api(analyst, "get", "cases/", {"text": "mall"}).json()["count"] == 0
    assert ring.api(lead, "get", f"cases/{case.pk}/", {"reveal": "true"}).json()["title"] == "user mallory"


def test_a_case_that_would_tell_the_first_verdict_is_hidden_from_the_second_reviewer(ring, client, analyst, lead):
    ring.change(second_review_share=1)
    first = record_verdict(analyst, ring.alert(1), "confirm")
    case = open_case(analyst, ring.dataset, [first.key], title="Proven fraud", owner=lead)
    add_comment(analyst, case, f"@{lead} proven fraud")
    second = claim_next(lead, ring.dataset)
    client.force_login(lead)

    def showing():
        pages = ["/inbox/", ring.page("cases"), ring.page("case", case.pk), ring.page("entity", first.key)]
        answers = [client.get(page) for page in [*pages, ring.page("alert", second.pk)]]
        answers += [ring.api(lead, "get", path) for path in ("/inbox/", "cases/", f"cases/{case.pk}/")]
        return {"proven fraud" in answer.text.lower() for answer in answers}

    assert showing() == {False}
    record_verdict(lead, second, "reject")
    assert showing() == {True}
