"""From the action that causes an event to the message that arrives."""

from urllib.parse import urlsplit

import pytest

from tests.support.factories import make_alert
from tests.support.feeds import payments
from tests.support.receivers import deliver
from triage.domain.desk.cases.comments import add_comment
from triage.domain.desk.cases.lifecycle import close_case, open_case, reopen_case
from triage.domain.desk.deciding.related import confirm_related, related_rows, take_back_related
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import assign, claim_next
from triage.domain.outgoing.audiences import WEBHOOK_EVENTS
from triage.domain.outgoing.webhooks import add_webhook


@pytest.fixture
def posted(lead, dataset, receiver):
    """The type and data of each message that a webhook for everything has been sent."""
    add_webhook(lead, dataset, receiver.url, WEBHOOK_EVENTS)

    def posted():
        deliver()
        return [(message.json["type"], message.json["data"]) for message in receiver.received]

    return posted


@pytest.fixture
def mailed(lead, analyst, mailbox, client):
    """The reader and first line of each mail. Its link must open for that reader."""
    readers = {f"{user.role}@example.test": user for user in (lead, analyst)}
    for address, user in readers.items():
        user.email = address
        user.save()

    def mailed():
        deliver()
        for mail in mailbox:
            client.force_login(readers[mail["To"]])
            assert client.get(urlsplit(mail.get_content().split()[-1]).path).status_code == 200
        return [(readers[mail["To"]], mail.get_content().splitlines()[0]) for mail in mailbox]

    return mailed


def test_a_case_is_posted_at_each_step_and_its_people_are_told(lead, analyst, dataset, posted, mailed):
    case = open_case(lead, dataset, title="Card testing", owner=analyst)
    add_comment(analyst, case, f"@{lead} is card 4111 yours?")
    close_case(analyst, case, "incident")
    reopen_case(lead, case)

    assert [(type, data["case"], data["status"]) for type, data in posted()] == [
        ("case.created", case.pk, "open"),
        ("case.closed", case.pk, "closed"),
        ("case.updated", case.pk, "open"),
    ]
    assert set(mailed()) == {
        (analyst, f"Payments: {lead} assigned case {case.pk} to you."),
        (lead, f"Payments: {analyst} mentioned you in case {case.pk}."),
    }


def test_an_assignment_is_told_once_and_not_to_the_one_who_made_it(lead, analyst, dataset, queue, mailed):
    own, *others = (make_alert(queue).pk for _ in range(3))
    assign(lead, dataset, [own], lead)
    for _ in range(2):
        assign(lead, dataset, others, analyst)
    assert mailed() == [(analyst, f"Payments: {lead} assigned 2 alerts to you.")]


def test_rows_that_are_confirmed_with_an_alert_or_taken_back_are_each_posted(lead, dataset, add, posted):
    add(payments())
    alert = record_verdict(lead, claim_next(lead, dataset), "confirm")
    keys = [row.key for row in related_rows(lead, alert)[:2]]
    confirm_related(lead, alert, keys)
    take_back_related(lead, alert)

    verdicts = [data for type, data in posted() if type == "verdict.created"]
    assert [data["verdict"] for data in verdicts] == ["confirm"] * 3 + ["undo"] * 2
    assert sorted(data["key"] for data in verdicts) == sorted([alert.key, *keys, *keys])
    assert {data["entities"]["card"] for data in verdicts} == {alert.cells["card"]}


def test_uploads_are_posted_and_the_lead_hears_of_a_failure_and_of_drift(lead, add, posted, mailed):
    add(payments(120))
    add("something,else\n1,2\n")
    add(payments(120, start="2024-03-02", seed=1).eval("amount = amount * 20"))

    assert [type for type, _ in posted()] == ["upload.finished", "upload.failed", "upload.finished"]
    assert mailed() == [
        (lead, "Payments: 1 upload failed. The page gives the cause."),
        (lead, "Payments: The data or the precision has moved. The dashboard says how."),
    ]
