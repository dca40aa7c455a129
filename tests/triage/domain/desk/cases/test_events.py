from datetime import timedelta

from tests.support.receivers import deliver
from triage.domain.desk.cases.comments import add_comment
from triage.domain.desk.cases.lifecycle import close_case, open_case, reopen_case, update_case
from triage.domain.outgoing.contents import notification_of
from triage.domain.outgoing.webhooks import add_webhook
from triage.domain.upkeep.announcements import announce_routine
from triage.models import Delivery


def test_a_webhook_follows_a_case_and_carries_none_of_its_words(dataset, lead, network):
    receiver = network.receiver()
    add_webhook(lead, dataset, receiver.url, ["case.created", "case.updated", "case.closed"])
    case = open_case(lead, dataset, title="secret")
    update_case(lead, case, priority="high")
    close_case(lead, case, "incident", "secret")
    reopen_case(lead, case)
    deliver()

    bodies = [message.json for message in receiver.received]
    assert [(body["type"], body["data"]["status"], body["data"]["outcome"]) for body in bodies] == [
        ("case.created", "open", None),
        ("case.updated", "open", None),
        ("case.closed", "closed", "incident"),
        ("case.updated", "open", None),
    ]
    assert "secret" not in str(bodies)


def test_an_owner_hears_once_of_the_case_a_mention_and_each_due_date(dataset, lead, analyst, settings, time_machine):
    settings.EMAIL_HOST, analyst.email = "127.0.0.1", "analyst@example.com"
    analyst.save()
    time_machine.move_to("2024-03-01 09:00 +0000")
    case = open_case(lead, dataset, title="Ring", owner=analyst, due=dataset.today + timedelta(days=1))
    close_case(lead, open_case(analyst, dataset, title="Done", due=dataset.today), "harmless")
    add_comment(lead, case, f"@{analyst} see this")
    for _ in range(3):
        announce_routine(dataset)
        time_machine.shift(timedelta(days=1))
    update_case(lead, case, due=dataset.today)
    announce_routine(dataset)

    told = Delivery.objects.filter(subscription__user=analyst).order_by("pk")
    assert [notification_of(delivery, with_cells=False).text for delivery in told] == [
        f"Payments: {lead} assigned case {case.pk} to you.",
        f"Payments: {lead} mentioned you in case {case.pk}.",
        f"Payments: Case {case.pk} is due on 2024-03-02.",
        f"Payments: Case {case.pk} is due on 2024-03-04.",
    ]
