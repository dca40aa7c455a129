"""What becomes of reasons and notes when verdicts change hands."""

import csv
import io
from dataclasses import asdict

import pytest

from detection.ranking.picks import Reason
from tests.support.factories import make_user
from tests.support.pages import form_with, forms_on
from triage.domain.desk.deciding.verdicts import record_verdict, undo_verdict
from triage.domain.desk.review.claims import claim_next, snooze
from triage.domain.desk.review.notes import Words
from triage.domain.upkeep.accounts.members import remove_member


@pytest.fixture(autouse=True)
def _as_lead(ring, client, lead):
    ring.change(verdict_reasons=["Stolen card"])
    client.force_login(lead)


def exported(ring, client, table):
    text = client.get(ring.page("export", table, "csv")).getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize(("decision", "reason"), [("confirm", "Stolen card"), ("reject", "")])
def test_a_reason_stays_only_with_its_decision(ring, client, analyst, decision, reason):
    alert = record_verdict(analyst, ring.alert(1), "confirm", "Stolen card")
    form_with(client.get(ring.page("alert", alert.pk)), "note").send(client, action=decision, note="Checked")
    assert alert.verdicts.values_list("decision", "reason", "note").latest("pk") == (decision, reason, "Checked")


def test_the_export_says_whose_undo_brought_a_verdict_back(ring, client, analyst, lead):
    alert = record_verdict(analyst, ring.alert(1), "confirm")
    undo_verdict(lead, record_verdict(lead, alert, "reject"))
    lines = [(line["verdict"], line["by"], line["restored_by"]) for line in exported(ring, client, "verdicts")]
    assert lines[-2:] == [("undo", lead.username, ""), ("confirm", analyst.username, lead.username)]


def second_review(ring, analyst, decision):
    ring.change(second_review_share=1)
    record_verdict(analyst, ring.alert(1), "confirm")
    colleague = make_user("analyst", ring.dataset)
    return record_verdict(colleague, claim_next(colleague, ring.dataset), decision, note="The holder knows it")


def test_a_second_review_that_is_cleared_has_no_form(ring, client, analyst):
    page = ring.page("alert", second_review(ring, analyst, "unsure").pk)
    form_with(client.get(page), "note").send(client, action="reject")
    assert not any("note" in form.controls for form in forms_on(client.get(page)))


def test_a_disagreement_shows_the_second_reviewers_note(ring, client, analyst):
    second_review(ring, analyst, "reject")
    assert "The holder knows it" in client.get(ring.page("second-reviews")).text


def test_a_snooze_has_its_note_listed_and_exported_and_ends_when_its_author_leaves(ring, client, analyst, lead):
    alert = ring.alert(1)
    snooze(analyst, alert, words=Words(note="Rang the holder"))
    assert "Rang the holder" in client.get(ring.page("alerts")).text
    assert exported(ring, client, "alerts")[0]["earlier_notes"] == f"{analyst}: Rang the holder"
    assert claim_next(lead, ring.dataset) is None
    remove_member(lead, ring.dataset, analyst)
    assert claim_next(lead, ring.dataset) == alert


def test_a_note_that_is_typed_for_an_assignment_stays_with_the_alert(ring, client, analyst):
    ticked = {"alert": ring.alert(1).pk, "action": "assign", "assignee": analyst.username, "note": "Yours, I think"}
    assert "Yours, I think" in client.post(ring.page("alerts-all"), ticked, follow=True).text


def test_a_reason_that_names_more_rows_than_are_listed_says_so(ring, client, monkeypatch):
    monkeypatch.setattr("triage.web.desk.screen.CITED", 3)
    alert = ring.alert(1)
    ring.dataset.alerts.update(reasons=[asdict(Reason("A split payment", related=tuple(ring.keys(2, 3, 4, 5))))])
    assert "and 2 more, not shown" in client.get(ring.page("alert-cited", alert.pk)).text
