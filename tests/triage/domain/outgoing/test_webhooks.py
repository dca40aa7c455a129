from contextlib import suppress
from datetime import timedelta

import pytest
import time_machine
from django.db import transaction
from django.urls import reverse
from django.utils.timezone import now
from standardwebhooks import Webhook as Verifier

from detection.tables.roles import Roles
from tests.support.factories import api_for, make_alert
from tests.support.receivers import deliver
from tests.support.waiting import wait_for
from triage.domain.core import clearance
from triage.domain.desk.deciding.verdicts import record_verdict, undo_verdict
from triage.domain.outgoing import deliveries, webhooks
from triage.domain.upkeep.accounts.users import change_account
from triage.models import Delivery, Event, Webhook
from triage.server.courier import delivering

CELLS = {"id": "P1", "card": "card-07", "merchant": "Corner shop"}


@pytest.fixture
def alert(queue, dataset):
    dataset.roles = Roles(entities=("card",), row_id="id")
    dataset.save()
    return make_alert(queue, cells=CELLS)


@pytest.fixture
def webhook(lead, dataset, receiver):
    return webhooks.add_webhook(lead, dataset, receiver.url, ["verdict.created"])[0]


def test_a_verdict_arrives_signed_with_its_entities_and_no_other_cell(lead, dataset, alert, receiver):
    body = {"url": f"{receiver.url}/hush?key=hush", "events": ["verdict.created"]}
    created = api_for(lead).post(f"/api/v1/datasets/{dataset.pk}/webhooks/", body)
    record_verdict(lead, alert, "confirm", note="Called the owner")
    deliver()

    [message] = receiver.received
    payload = Verifier(created.json()["secret"]).verify(message.body, message.headers)
    assert (created.status_code, message.path, payload["type"]) == (201, "/hook/hush?key=hush", "verdict.created")
    expected = {"alert": alert.pk, "verdict": "confirm", "row_id": "P1", "entities": {"card": "card-07"}}
    assert payload["data"].items() >= expected.items()
    assert b"Corner shop" not in message.body
    assert b"Called the owner" not in message.body

    kept = str(Webhook.objects.values().get()) + api_for(lead).get(f"/api/v1/datasets/{dataset.pk}/webhooks/").text
    assert "hush" not in kept
    assert created.json()["secret"].removeprefix("whsec_") not in kept


def test_whole_rows_are_sent_when_asked_for_with_card_numbers_masked(lead, dataset, queue, receiver):
    webhooks.add_webhook(lead, dataset, receiver.url, ["verdict.created"], with_cells=True)
    record_verdict(lead, make_alert(queue, cells=CELLS | {"card": "4111111111111111"}), "reject", note="Known")
    deliver()
    data = receiver.received[0].json["data"]
    assert (data["cells"]["merchant"], data["note"]) == ("Corner shop", "Known")
    assert b"4111111111111111" not in receiver.received[0].body


def test_a_confirmed_outage_names_nobody_to_block(lead, alert, queue, webhook, receiver):
    record_verdict(lead, make_alert(queue, cells=CELLS, kind="gap"), "confirm")
    deliver()
    assert receiver.received[0].json["data"].items() >= {"verdict": "confirm", "row_id": None, "entities": {}}.items()


def test_a_repeat_sends_nothing_and_an_undo_is_sent(lead, alert, webhook, receiver):
    for _ in range(2):
        record_verdict(lead, alert, "confirm")
    undo_verdict(lead, alert)
    deliver()
    assert [message.json["data"]["verdict"] for message in receiver.received] == ["confirm", "undo"]


def test_a_verdict_that_is_rolled_back_sends_nothing(lead, alert, webhook):
    with suppress(RuntimeError), transaction.atomic():
        record_verdict(lead, alert, "confirm")
        assert Delivery.objects.count() == 1
        raise RuntimeError
    assert Delivery.objects.count() == 0


def test_a_failure_is_retried_under_one_id_until_it_is_given_up_and_can_be_resent(lead, alert, webhook, receiver):
    receiver.status = 503
    record_verdict(lead, alert, "confirm")
    with time_machine.travel(now()) as clock:
        deliver()
        deliver()
        assert len(receiver.received) == 1
        clock.shift(timedelta(seconds=10))
        deliver()
        assert len(receiver.received) == 2
        for _ in range(12):
            clock.shift(timedelta(days=2))
            deliver()
        assert (len(receiver.received), Delivery.objects.get().state) == (12, "failed")

        receiver.status, address = 204, f"/api/v1/datasets/{alert.dataset_id}/webhooks/{webhook.pk}"
        assert api_for(lead).post(f"{address}/resend/").json() == {"resent": 1}
        deliver()
        [logged] = api_for(lead).get(f"{address}/deliveries/").json()["results"]
    assert logged["state"] == "delivered"
    assert [attempt["error"] for attempt in logged["attempts"]] == ["The receiver answered 503."] * 12 + [""]
    assert {message.headers["webhook-id"] for message in receiver.received} == {logged["message_id"]}


def test_messages_that_fail_together_are_tried_again_apart(lead, queue, webhook, receiver):
    receiver.status = 500
    with time_machine.travel(now(), tick=False):
        for _ in range(3):
            record_verdict(lead, make_alert(queue), "confirm")
        deliver()
        waits = {(delivery.due_at - now()).total_seconds() for delivery in Delivery.objects.all()}
    assert (len(waits), all(4 <= wait <= 6 for wait in waits)) == (3, True)


@pytest.mark.parametrize(
    ("status", "retry_after", "seconds"),
    [(429, "120", 120), (503, "Thu, 01 Jan 2060 00:10:00 GMT", 600), (429, "soon", 10), (429, "9" * 400, 86_400)],
    ids=["seconds", "a date", "unreadable", "for ever"],
)
def test_a_receiver_that_asks_for_a_rest_is_sent_nothing_meanwhile(
    lead, queue, webhook, receiver, status, retry_after, seconds
):
    receiver.status, receiver.retry_after = status, retry_after
    for _ in range(2):
        record_verdict(lead, make_alert(queue), "confirm")
    with time_machine.travel("2060-01-01T00:00Z", tick=False) as clock:
        deliver()
        receiver.status = 200
        clock.shift(seconds - 1)
        deliver()
        assert len(receiver.received) == 1
        clock.shift(1)
        deliver()
    assert [message.status for message in receiver.received] == [status, 200, 200]


def test_the_leads_hear_once_a_day_of_a_webhook_that_keeps_failing(lead, alert, webhook, receiver, mailbox):
    lead.email, receiver.status = "lead@example.test", 500
    lead.save()
    mails = []
    record_verdict(lead, alert, "confirm")
    with time_machine.travel("2060-01-01T00:00Z") as clock:
        for _ in range(6):
            deliver()
            deliver()
            mails.append(len(mailbox))
            clock.shift(timedelta(hours=1))
    assert mails == [0, 0, 0, 0, 1, 1]
    assert f"/webhooks/{webhook.pk}/" in mailbox[0].get_content()


def test_the_pages_tell_two_on_one_host_apart_and_say_which_is_paused(lead, dataset, alert, webhook, receiver, client):
    webhooks.add_webhook(lead, dataset, f"{receiver.url}/cards", ["case.closed"], name="Card blocker")
    receiver.status = 410
    record_verdict(lead, alert, "confirm")
    deliver()
    client.force_login(lead)
    listing = client.get(reverse("webhooks", args=[dataset.pk])).text
    assert (f">Webhook {webhook.pk}<" in listing, ">Card blocker<" in listing) == (True, True)
    assert "Paused" in client.get(reverse("webhook", args=[dataset.pk, webhook.pk])).text


def test_a_message_whose_sender_died_is_sent_within_a_minute(lead, alert, webhook, receiver, monkeypatch):
    record_verdict(lead, alert, "confirm")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(webhooks, "post", lambda *_: exit())
        deliver()
    with time_machine.travel(now() + timedelta(seconds=59)):
        deliver()
    assert len(receiver.received) == 1


def test_a_receiver_that_is_gone_is_sent_nothing_until_a_lead_resends(lead, alert, webhook, receiver):
    receiver.status = 410
    for verdict in ("confirm", "reject"):
        record_verdict(lead, alert, verdict)
        deliver()
    assert (len(receiver.received), webhook.deliveries.filter(state="failed").count()) == (1, 2)
    receiver.status = 200
    webhooks.resend(lead, webhook)
    deliver()
    assert [message.json["data"]["verdict"] for message in receiver.received[1:]] == ["confirm", "reject"]


@pytest.mark.parametrize("change", [{"is_active": False}, {"role": "analyst"}], ids=["deactivated", "demoted"])
def test_a_leavers_webhook_sends_nothing_until_a_lead_takes_it_over(admin, lead, alert, webhook, receiver, change):
    record_verdict(admin, alert, "confirm")
    change_account(admin, lead, **{"role": "lead", "is_active": True} | change)
    change_account(admin, lead, role="lead", is_active=True)
    record_verdict(admin, alert, "reject")
    deliver()
    [listed] = api_for(admin).get(f"/api/v1/datasets/{alert.dataset_id}/webhooks/").json()
    assert (receiver.received, listed["is_paused"]) == ([], True)
    webhooks.resend(admin, webhook)
    deliver()
    assert [message.json["data"]["verdict"] for message in receiver.received] == ["confirm", "reject"]


def test_a_redirect_is_not_followed_and_gone_is_not_retried(lead, alert, webhook, receiver, network):
    elsewhere = network.receiver()
    receiver.status, receiver.location = 307, elsewhere.url
    record_verdict(lead, alert, "confirm")
    deliver()
    assert (elsewhere.received, Delivery.objects.get().state) == ([], "waiting")
    receiver.status = 410
    webhooks.resend(lead, webhook)
    deliver()
    assert Delivery.objects.get().state == "failed"


def test_an_address_is_checked_when_it_is_added_and_at_every_attempt(lead, dataset, alert, webhook, receiver, settings):
    settings.OUTBOUND_ALLOW = []
    for url, cause in {receiver.url: "TRIAGE_OUTBOUND_ALLOW", "ftp://hooks.test": "not a web address"}.items():
        body = {"url": url, "events": ["verdict.created"]}
        answer = api_for(lead).post(f"/api/v1/datasets/{dataset.pk}/webhooks/", body)
        assert (answer.status_code, cause in answer.json()["detail"]) == (400, True)
    record_verdict(lead, alert, "confirm")
    deliver()
    assert receiver.received == []
    assert "TRIAGE_OUTBOUND_ALLOW" in Delivery.objects.get().attempts.get().error


@pytest.mark.django_db(transaction=True)
def test_a_slow_receiver_delays_no_other(lead, dataset, queue, webhook, receiver, network):
    receiver.may_answer.clear()
    quick = network.receiver()
    webhooks.add_webhook(lead, dataset, quick.url, ["verdict.created"])
    for _ in range(3):
        record_verdict(lead, make_alert(queue), "confirm")
    with delivering():
        wait_for(lambda: len(quick.received) == 3 and receiver.received)
        assert [delivery.attempts.count() for delivery in webhook.deliveries.all()] == [0, 0, 0]
        receiver.may_answer.set()
        wait_for(lambda: Delivery.objects.filter(state="delivered").count() == 6)


@pytest.mark.parametrize("send_waiting", [True, False])
def test_a_restored_copy_sends_nothing_until_an_admin_says_so(admin, lead, alert, webhook, receiver, send_waiting):
    record_verdict(lead, alert, "confirm")
    clearance.pause()
    deliver()
    assert receiver.received == []
    clearance.resume(admin, send_waiting=send_waiting)
    deliver()
    assert len(receiver.received) == send_waiting


def test_another_secret_key_is_named_as_the_cause(lead, alert, webhook, settings):
    record_verdict(lead, alert, "confirm")
    settings.SECRET_KEY = "another" * 10
    deliver()
    assert "TRIAGE_SECRET_KEY" in Delivery.objects.get().attempts.get().error


def test_the_log_forgets_old_messages_but_none_that_waits(lead, queue, webhook):
    record_verdict(lead, make_alert(queue), "confirm")
    deliver()
    record_verdict(lead, make_alert(queue), "reject")
    with time_machine.travel(now() + timedelta(days=31)):
        deliveries.forget_old_events()
    assert Event.objects.get().data["verdict"] == "reject"
