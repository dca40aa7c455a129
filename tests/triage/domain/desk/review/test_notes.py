import csv
import io
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from tests.support.factories import api_for, make_alert, make_queue
from triage.domain.desk.deciding.verdicts import record_verdict, record_verdicts, undo_verdict, verdicts_after
from triage.domain.desk.review.claims import claim_next, hand_back, snooze
from triage.domain.desk.review.notes import Words, entries_on
from triage.domain.desk.review.versions import Version


@pytest.fixture
def unsure(queue, analyst):
    return record_verdict(analyst, make_alert(queue), "unsure", note="Odd hour")


def page_of(alert):
    return reverse("alert", args=[alert.dataset_id, alert.pk])


def test_undoing_a_correction_brings_back_the_unsure_once(dataset, unsure, analyst, lead):
    record_verdict(lead, unsure, "confirm")
    for _ in range(2):
        alert = undo_verdict(lead, unsure)
    assert (alert.decision, alert.decided_by) == ("unsure", analyst)
    assert list(dataset.alerts.awaiting_lead()) == [unsure]
    *_, undo, restored = verdicts_after(lead, dataset, 0, 10)
    assert (undo.decision, restored.decision, restored.note, restored.restored_by) == ("", "unsure", "Odd hour", lead)
    assert undo_verdict(lead, unsure, Version.of(alert)).decision == ""


def test_an_analysts_note_is_not_offered_to_the_lead_as_their_own(client, unsure, lead):
    client.force_login(lead)
    page = client.get(page_of(unsure)).text
    assert "Odd hour" in page
    assert 'aria-keyshortcuts="n"></textarea>' in page


@pytest.mark.parametrize("who", ["analyst", "lead"])
def test_a_note_outlasts_a_bulk_verdict(client, request, dataset, unsure, who):
    user = request.getfixturevalue(who)
    record_verdicts(user, dataset, [unsure.pk], "reject")
    client.force_login(user)
    assert client.get(reverse("alerts", args=[dataset.pk])).text.count("Odd hour") == 1
    export = api_for(user).get(f"/api/v1/datasets/{dataset.pk}/exports/alerts.csv").getvalue().decode("utf-8-sig")
    (line,) = csv.DictReader(io.StringIO(export))
    notes = {"analyst": ("Odd hour", ""), "lead": ("", f"{unsure.decided_by}: Odd hour")}
    assert (line["note"], line["earlier_notes"]) == notes[who]


def test_emptying_a_note_is_saved_and_doing_so_again_says_that_nothing_changed(client, unsure, analyst):
    client.force_login(analyst)
    emptied = {"action": "unsure", "note": ""}
    pages = [client.post(page_of(unsure), emptied, headers={"HX-Request": "true"}) for _ in range(2)]
    assert [page.context["outcome"] for page in pages] == ["Saved.", "Nothing was changed."]
    assert list(unsure.verdicts.order_by("pk").values_list("note", flat=True)) == ["Odd hour", ""]


def test_a_note_left_by_a_snooze_or_a_hand_back_stays_with_the_row(dataset, queue, analyst, lead, time_machine):
    alert = make_alert(queue)
    hand_back(analyst, claim_next(analyst, dataset), Words(note="Rang, no answer"))
    snooze(lead, claim_next(lead, dataset), words=Words(note="Try at noon"))
    time_machine.move_to(timezone.now() + timedelta(days=1))
    again = make_alert(make_queue(dataset), key=alert.key)
    assert [(each.user, each.note) for each in entries_on(again)] == [
        (lead, "Try at noon"),
        (analyst, "Rang, no answer"),
    ]


def test_a_long_reason_is_kept_through_an_edit_after_it_left_the_list(client, dataset, queue, analyst):
    reason = "Because " * 40 + "so"
    dataset.verdict_reasons = [reason]
    dataset.save()
    alert = record_verdict(analyst, make_alert(queue), "reject", reason)
    dataset.verdict_reasons = []
    dataset.save()
    client.force_login(analyst)
    assert f"selected>{reason}, if it stays" in client.get(page_of(alert)).text
    client.post(page_of(alert), {"action": "reject", "reason": reason, "note": "More"})
    assert alert.verdicts.values_list("reason", "note").latest("pk") == (reason, "More")
