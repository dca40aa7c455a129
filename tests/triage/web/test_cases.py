import re

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from tests.support.pages import form_with
from triage.domain.desk.cases.attachments import attach, remove_attachment
from triage.domain.desk.cases.comments import add_comment
from triage.domain.desk.cases.contents import add_rows, keys_in
from triage.domain.desk.cases.lifecycle import close_case, merge_case, open_case, reopen_case, update_case
from triage.domain.desk.cases.stakes import amount_at_stake
from triage.domain.desk.deciding.flags import flag_rows
from triage.domain.desk.deciding.verdicts import record_verdict


@pytest.fixture
def case(ring, client, analyst):
    client.force_login(analyst)
    return open_case(analyst, ring.dataset, ring.keys(1, 2), title="Stolen phone")


@pytest.mark.parametrize("meanwhile", ["closed", "merged"])
def test_details_typed_for_a_case_that_has_ended_stay_on_the_page(ring, client, case, lead, meanwhile):
    stale = form_with(client.get(ring.page("case", case.pk)), "title")
    if meanwhile == "closed":
        close_case(lead, case, "harmless")
    else:
        merge_case(lead, case, open_case(lead, ring.dataset, title="Ring"))
    refused = stale.send(client, summary="A long summary")
    assert "Not saved." in refused.text
    assert "A long summary</textarea>" in refused.text
    assert client.get(stale.address, follow=True).status_code == 200


def test_closing_from_an_older_page_keeps_a_colleagues_amount_recovered(ring, client, case, lead):
    stale = form_with(client.get(ring.page("case", case.pk)), "outcome")
    update_case(lead, case, amount_recovered=120)
    refused = stale.send(client, outcome="incident", note="Refunded")
    form_with(refused, "outcome").send(client)
    case.refresh_from_db()
    assert (case.status, case.amount_recovered, case.conclusion) == ("closed", 120, "Refunded")

    reopen_case(lead, case)
    assert case.conclusion == ""
    assert form_with(client.get(ring.page("case", case.pk)), "outcome").values["note"] == ["Refunded"]


@pytest.mark.parametrize(("typed", "merged"), [(None, 600.5), (300, 600.5), (1000, 1300.5), (50, 500.5)])
def test_a_merge_counts_shared_rows_once_says_so_and_tells_the_owner(ring, client, case, lead, typed, merged):
    update_case(lead, case, amount_at_stake=typed)
    into = open_case(lead, ring.dataset, ring.keys(2, 3), title="Ring")
    merge_case(lead, case, into)
    assert amount_at_stake(lead, into).single == merged
    assert (f"Amount at stake: none → {merged:,.2f}" in into.entries.latest("pk").text) == bool(typed)
    assert "Stolen phone" in client.get("/inbox/").text


def test_the_table_of_a_case_has_the_numbers_by_which_its_history_names_rows(ring, client, case, analyst):
    add_rows(analyst, case, ring.keys(7))
    page = client.get(ring.page("case", case.pk)).text
    assert "row 7<" in page
    assert '<td class="num muted">7</td>' in page


def test_rows_that_were_flagged_together_are_undone_together(ring, client, case, analyst):
    flag_rows(analyst, ring.dataset, ring.keys(8))
    ticked = {"key": ring.keys(5, 6, 7), "action": "flag"}
    said = client.post(ring.page("rows-ticked"), ticked, headers={"Referer": ring.page("rows")}, follow=True).text
    client.post(ring.page("rows-ticked"), {"unflag": re.search(r'name="unflag" value="(\d+)"', said)[1]})
    assert list(ring.dataset.alerts.decided().values_list("key", flat=True)) == ring.keys(8)


def test_a_note_typed_for_ticked_rows_goes_into_their_case(ring, client, case):
    client.post(ring.page("rows-ticked"), {"key": ring.keys(6), "case": case.pk, "action": "case", "note": "Same shop"})
    assert "Same shop" in client.get(ring.page("case", case.pk)).text


def test_a_refused_conclusion_or_comment_stays_on_the_page(ring, client, case, lead):
    closing = {"outcome": "incident", "note": "A long conclusion", "version": case.version}
    add_rows(lead, case, ring.keys(3))
    refused = client.post(ring.page("case-step", case.pk, "close"), closing)
    assert "has changed since you looked" in refused.text
    assert "A long conclusion</textarea>" in refused.text

    merge_case(lead, case, open_case(lead, ring.dataset, title="Ring"))
    refused = client.post(ring.page("case-step", case.pk, "comment"), {"text": "A long comment"})
    assert refused.context["case"].title == "Ring"
    assert "A long comment</textarea>" in refused.text


def test_the_report_leaves_out_what_was_said_or_withdrawn_unless_it_is_asked_for(ring, client, case, analyst):
    record_verdict(analyst, ring.alert(1), "confirm", note="own note")
    add_comment(analyst, case, "own comment")
    remove_attachment(analyst, attach(analyst, case, ContentFile(b"x", "own wrong file.pdf")))
    update_case(analyst, case, summary="own first guess")
    close_case(analyst, case, "harmless", "own mistake")
    reopen_case(analyst, case)
    update_case(analyst, case, summary="What happened")
    close_case(analyst, case, "incident", "The conclusion")

    outside, inside = (client.get(ring.page("case-report", case.pk) + query).text for query in ("", "?comments=on"))
    assert all(text in outside for text in ("What happened", "The conclusion", "mallory", "300.00"))
    for text in ("own note", "own comment", "own wrong file", "own first guess", "own mistake"):
        assert (text in outside, text in inside) == (False, True)


def test_ticked_rows_are_flagged_or_filed_once(ring, client, case, analyst):
    record_verdict(analyst, ring.alert(7), "reject")
    ticked = {"key": ring.keys(6, 7), "case": "new"}
    said = client.post(ring.page("rows-ticked"), ticked | {"action": "flag"}, follow=True).text
    assert "1 row flagged as confirmed." in said
    assert "1 left unchanged. This row is already decided" in said
    for _ in range(2):
        client.post(ring.page("rows-ticked"), ticked | {"action": "case"})
    assert sorted(keys_in(ring.dataset.cases.exclude(pk=case.pk).get())) == ring.keys(6, 7)


def test_the_key_adds_to_the_case_of_the_same_user_and_not_of_the_same_shop(ring, client, case):
    same_user, same_shop = (client.get(ring.page("alert", ring.alert(row).pk)).text for row in (3, 6))
    assert "Same user as an open case" in same_user
    assert "Same shop as an open case" in same_shop
    assert [f'value="{case.pk}" selected' in page for page in (same_user, same_shop)] == [True, False]


def test_a_viewer_is_offered_no_action(ring, client, case, viewer):
    client.force_login(viewer)
    for page in (ring.page("case", case.pk), ring.page("rows"), ring.page("entity", ring.key(1))):
        content = client.get(page).text.partition("<main")[2]
        assert "mallory" in content
        assert not re.search(r"data-tick |<textarea|Flag as|Mute|Close it", content)


def test_a_search_from_any_page_opens_its_only_match(ring, client, case):
    assert client.get("/entities/", {"q": "trudy"}).url == ring.page("entity", ring.key(4)) + "?column=user"
    assert len(client.get(ring.page("entities"), {"q": "dev-"}).context["found"]) == 7


def test_a_lost_attachment_says_so(ring, client, case, analyst):
    attachment = attach(analyst, case, ContentFile(b"x", "receipt.txt"))
    default_storage.delete(attachment.path)
    answer = client.get(ring.page("case-attachment", case.pk, attachment.pk), follow=True)
    assert "file is missing from the storage" in answer.text
