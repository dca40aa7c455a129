"""A month with nobody at the controls: a live table in PostgreSQL, an analyst, and a system that blocks cards."""

import os
import signal
import subprocess
import sys
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
import time_machine
from django.db import connection
from django.utils.timezone import now
from standardwebhooks import Webhook as Verifier

from tests.support.receivers import deliver
from tests.support.sources import QUERY, add_source, connect, create_payments, payment_rows
from triage.domain.core.jobs.runs import sweep
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.outgoing.webhooks import add_webhook
from triage.domain.store.storage.rows import read_rows
from triage.domain.upkeep.schedule import tick
from triage.models import Delivery, Verdict

pytestmark = [pytest.mark.stress, pytest.mark.django_db(transaction=True)]

FIRST_MORNING = datetime(2024, 3, 2, 6, 1, tzinfo=UTC)
DAYS = 30
DATABASE_AWAY = {5, 6, 20}
RECEIVER_FAILING = {3, 10, 11, 20}
KILLED_AFTER = {
    2: "triage.domain.intake.sources.pulling.queue_records",  # Within the transaction that records the pull.
    8: "triage.domain.intake.sources.pulling._hand_over",  # Just after it.
    14: "triage.domain.intake.uploads.ingestion.report_progress",
}
SENDER_KILLED = 17


def kill_a_worker_after(function, ports):
    name, server = connection.settings_dict["NAME"], os.environ["DATABASE_URL"]
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "triage.settings",
        "DATABASE_URL": urlsplit(server)._replace(path=name).geturl() if server else f"sqlite:///{name}",
        "TRIAGE_OUTBOUND_ALLOW": " ".join(f"127.0.0.1:{port}" for port in ports),
    }
    command = [sys.executable, "-m", "tests.support.doomed_worker", now().isoformat(), function]
    assert subprocess.run(command, env=environment).returncode == -signal.SIGKILL


def verify_received(receiver, secret, ids_by_verdict):
    """The verifier refuses an old timestamp, so messages are checked as they come."""
    while receiver.received:
        message = receiver.received.pop()
        verdict = Verifier(secret).verify(message.body, message.headers)["data"]["id"]
        if message.status == 200:
            ids_by_verdict[verdict].add(message.headers["webhook-id"])


@pytest.mark.parametrize("shop", ["postgresql"], indirect=True)
def test_thirty_days_of_faults_store_every_row_once_and_deliver_every_verdict(
    admin, lead, analyst, dataset, shop, network, receiver, mailbox, run_jobs, settings
):
    settings.MEDIA_ROOT = settings.DATA_DIR / "files"
    lead.email = "lead@example.test"
    lead.save()
    create_payments(shop)
    late_rows, verified = [], defaultdict(set)

    def let_time_pass(*steps):
        for minutes in steps:
            clock.shift(timedelta(minutes=minutes))
            sweep()
            tick()
            run_jobs()
            deliver()
            verify_received(receiver, secret, verified)

    with time_machine.travel(FIRST_MORNING) as clock:
        _, secret = add_webhook(lead, dataset, receiver.url, ["verdict.created"])
        source = add_source(lead, dataset, connect(admin, "sql", shop.url), every_minutes=1440, **QUERY)
        for day in range(DAYS):
            clock.move_to(FIRST_MORNING + timedelta(days=day))
            rows = payment_rows(now().date() - timedelta(days=1))
            # The evening's last rows but one reach the table a day late, and one older row is corrected.
            shop.insert("payments", [*rows[:-3], rows[-1], *late_rows])
            late_rows = rows[-3:-1]
            corrected = {"id": f"P2024-03-01-{day:03}", "at": rows[-1]["changed_at"]}
            shop.run("UPDATE payments SET amount = amount + 1, changed_at = :at WHERE id = :id", corrected)

            receiver.status = 503 if day in RECEIVER_FAILING else 200
            if day in DATABASE_AWAY:
                shop.server.stop()
            if day in KILLED_AFTER:
                tick()
                kill_a_worker_after(KILLED_AFTER[day], network.ports)
            let_time_pass(1, 1)
            dataset.refresh_from_db()
            for _ in range(3):
                alert = claim_next(analyst, dataset)
                record_verdict(analyst, alert, "confirm" if alert.cells["amount"] > 100 else "reject")
            if day == SENDER_KILLED:
                kill_a_worker_after("triage.domain.outgoing.webhooks.post", network.ports)
            let_time_pass(1, 60)
            if day in DATABASE_AWAY:
                shop.server.start()
        let_time_pass(24 * 60, 1)

    stored = read_rows(dataset, ["id", "amount"]).values.to_pydict()
    in_the_table = [(name, float(amount)) for name, amount in shop.run("SELECT id, amount FROM payments")]
    assert len(in_the_table) == DAYS * 40 - 2
    assert sorted(zip(stored["id"], stored["amount"], strict=True)) == sorted(in_the_table)
    verdicts = Verdict.objects.values_list("pk", flat=True)
    assert {verdict: len(ids) for verdict, ids in verified.items()} == dict.fromkeys(verdicts, 1)
    assert (len(verdicts), Delivery.objects.exclude(state="delivered").count()) == (DAYS * 3, 0)
    source.refresh_from_db()
    assert (source.error, dataset.uploads.exclude(status="done").count()) == ("", 0)
    subjects = [mail["Subject"].partition(":")[0] for mail in mailbox]
    assert (subjects.count("A pull failed"), subjects.count("Weekly summary")) == (2, 5)
