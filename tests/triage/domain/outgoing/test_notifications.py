import gc
import json
import logging
import sys
from contextlib import suppress
from datetime import timedelta
from io import StringIO
from urllib.parse import parse_qs

import pytest
import time_machine
from django.utils.timezone import now

from detection.errors import InputError
from tests.support.receivers import deliver
from triage.domain.outgoing import notifications, services
from triage.domain.outgoing.contents import Notification
from triage.domain.outgoing.events import record_event
from triage.models import EventType, Subscription

SLACK = "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
TEAMS = "workflows://teams.test/0123abcd/signature"
PAGERDUTY = "pagerduty://integration@apikey"
DISCORD = f"discord://{'1' * 24}/{'t' * 64}"
HOSTILE = "<!channel> <at>Ada</at> @everyone [pay](http://pay.test) <b>x</b> {count}"


@pytest.fixture(autouse=True)
def _addresses(lead, analyst):
    for user in (lead, analyst):
        user.email = f"{user.role}@example.test"
        user.save()


def urgent(dataset, count=1):
    record_event(dataset, EventType.ALERT_URGENT, {"count": count, "rows": []}, link="/alerts/")


def test_unasked_each_gets_the_mail_that_suits_their_role(dataset, lead, analyst, mailbox, settings):
    settings.PUBLIC_URL = "https://triage.test"
    record_event(dataset, EventType.THRESHOLD_PROPOSED, {"version": 3}, link="/threshold/")
    record_event(dataset, EventType.ASSIGNED, {"by": "ada", "count": 2}, link="/alerts/", to=[analyst])
    record_event(dataset, EventType.QUEUE_READY, {"date": "2030-01-01", "count": 5}, link="/review/")
    deliver()
    assert {(mail["To"], *mail.get_content().splitlines()[::2]) for mail in mailbox} == {
        (lead.email, "Payments: Version 3 awaits your approval.", "https://triage.test/threshold/"),
        (analyst.email, "Payments: ada assigned 2 alerts to you.", "https://triage.test/alerts/"),
    }


def test_someone_who_chose_nothing_gets_nothing(dataset, lead, analyst, mailbox):
    notifications.subscribe(lead, dataset, [])
    urgent(dataset)
    deliver()
    assert [mail["To"] for mail in mailbox] == [analyst.email]


def test_nothing_reaches_a_leaver_even_if_it_was_already_waiting(dataset, lead, analyst, mailbox):
    urgent(dataset)
    dataset.memberships.filter(user=analyst).delete()
    deliver()
    assert [mail["To"] for mail in mailbox] == [lead.email]


def test_an_analyst_cannot_choose_what_is_for_leads(dataset, analyst):
    with pytest.raises(InputError, match="Choose among"):
        notifications.subscribe(analyst, dataset, [EventType.WEEKLY_SUMMARY])


def test_a_storm_sends_one_message_and_its_rest_follows_as_one(dataset, lead, receiver):
    notifications.subscribe(lead, dataset, [EventType.ALERT_URGENT], url=f"json://127.0.0.1:{receiver.port}/")
    for _ in range(20):
        urgent(dataset, count=3)
        deliver()
    assert len(receiver.received) == 1
    with time_machine.travel(now() + timedelta(minutes=11)):
        deliver()
    assert [message.json["message"].splitlines()[0] for message in receiver.received] == [
        "Payments: 3 urgent alerts came in.",
        "Payments: 57 urgent alerts came in.",
    ]


def test_a_name_cannot_add_a_header_to_a_mail(dataset, mailbox):
    dataset.name = "Cards\nBcc: other@example.test <b>"
    dataset.save()
    urgent(dataset)
    deliver()
    assert (mailbox[0]["Bcc"], mailbox[0].get_content_type()) == (None, "text/plain")
    assert mailbox[0]["Subject"] == "Urgent alert: Cards Bcc: other@example.test <b>"


@pytest.fixture
def _services_on_loopback(receiver, monkeypatch):
    """These services have fixed hosts, so the request that Apprise has built is handed to the local receiver."""
    import requests

    def send_locally(session, request, **options):
        request.url = receiver.url
        return real_send(session, request, **options)

    real_send = requests.Session.send
    monkeypatch.setattr(requests.Session, "send", send_locally)


@pytest.mark.usefixtures("_services_on_loopback")
@pytest.mark.parametrize(
    ("url", "limit", "text_of"),
    [
        (PAGERDUTY, 1024, lambda sent: sent.json["payload"]["summary"]),
        (TEAMS, 1000, lambda sent: sent.json["attachments"][0]["content"]["body"][-1]["text"]),
        (DISCORD, 2000, lambda sent: sent.json["content"]),
        (f"pover://{'u' * 30}@{'a' * 30}", 1024, lambda sent: parse_qs(sent.body.decode())["message"][0]),
    ],
    ids=["PagerDuty", "Teams", "Discord", "Pushover"],
)
def test_a_long_message_is_cut_to_the_services_limit_and_keeps_its_link(receiver, url, limit, text_of):
    services.send_through(url, Notification("Urgent alert", "a_b/c* é " * 900, "https://triage.test/alerts/7/"))
    [text] = map(text_of, receiver.received)
    assert limit - 50 < len(text) <= limit
    assert text.replace("\\", "").endswith("https://triage.test/alerts/7/")


def test_the_list_of_other_services_is_that_of_the_installed_apprise():
    from apprise.plugins import N_MGR

    def uses_requests(plugin):
        modules = {kind.__module__ for kind in plugin.__mro__} - {"apprise.plugins.base"}
        return any(hasattr(sys.modules[module], "requests") for module in modules)

    for plugin in N_MGR.plugins(include_disabled=True):
        assert bool(plugin.schemas(plugin) & services.NOT_WEB_SERVICES) != uses_requests(plugin), plugin


@pytest.mark.usefixtures("_services_on_loopback")
@pytest.mark.parametrize("url", [SLACK, TEAMS, PAGERDUTY, DISCORD], ids=lambda url: url.partition(":")[0])
def test_users_text_stays_text_in_each_service(dataset, lead, receiver, url):
    dataset.name = HOSTILE
    dataset.save()
    notifications.subscribe(lead, dataset, [EventType.ALERT_URGENT], url=url)
    urgent(dataset)
    deliver()
    sent = json.dumps(receiver.received[0].json, ensure_ascii=False)
    assert "channel" in sent
    assert [live for live in ("<!", "<at>", "@everyone", "](", "//pay", "<b>", "mention") if live in sent] == []


def test_an_address_is_kept_sealed_and_added_once(dataset, lead):
    for _ in range(2):
        notifications.subscribe(lead, dataset, [EventType.ALERT_URGENT], url="pagerduty://hushhush@apikey")
    assert "hushhush" not in str(Subscription.objects.values().get())


@pytest.mark.parametrize("url", ["syslog://", "mailto://user:password@mail.test", "nonsense", "json://"])
def test_only_web_services_can_be_added(dataset, lead, network, url):
    with pytest.raises(InputError):
        notifications.subscribe(lead, dataset, [], url=url)


def test_an_address_cannot_send_a_file_of_the_server(dataset, lead, receiver, tmp_path):
    private = tmp_path / "private.json"
    private.write_text('{"type": "message", "attachments": [{"contentType": "x", "content": "hush"}]}')
    url = f"workflows://127.0.0.1:{receiver.port}/0123abcd/signature?template={private}"
    with pytest.raises(InputError):
        notifications.send_test(notifications.subscribe(lead, dataset, [], url=url))
    assert receiver.received == []


def test_a_service_that_signs_out_when_it_is_dropped_is_still_guarded(dataset, lead, network, receiver, monkeypatch):
    from apprise.plugins.emby import NotifyEmby

    private = network.receiver(allowed=False)
    receiver.answer = b'{"AccessToken": "token", "Id": "1"}'

    def sign_in_and_be_redirected(service, *_, **__):
        is_signed_in = service.login()
        receiver.status, receiver.location = 307, private.url
        return is_signed_in

    monkeypatch.setattr(NotifyEmby, "send", sign_in_and_be_redirected)
    notifications.send_test(notifications.subscribe(lead, dataset, [], url=f"emby://ada:x@127.0.0.1:{receiver.port}"))
    gc.collect()
    assert (receiver.received[-1].path, private.received) == ("/Sessions/Logout", [])


def test_no_part_of_an_address_reaches_the_log(dataset, lead, receiver, monkeypatch):
    monkeypatch.setattr(logging.getLogger(), "handlers", [logging.StreamHandler(log := StringIO())])
    receiver.status = 500
    for url in (f"ntfy://127.0.0.1:{receiver.port}/hushtopic?mode=private", "slack://hush/hush!/hush?mode=hush"):
        with suppress(InputError):
            notifications.send_test(notifications.subscribe(lead, dataset, [], url=url))
    assert (len(receiver.received), "hush" in log.getvalue()) == (1, False)
