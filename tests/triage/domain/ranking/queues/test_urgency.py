import json

import pandas as pd
import pytest
from django.urls import reverse

from detection.ranking.settings import RankingSettings
from tests.support.feeds import payments, review, upload
from tests.support.receivers import deliver
from triage.domain.core.jobs import runs
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next, hand_back
from triage.domain.figures.threshold.recalibration import request_recalibration
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.sources.pushes import push_rows
from triage.domain.outgoing import notifications, webhooks
from triage.domain.outgoing.block_list import block_list
from triage.domain.ranking.queues import rulebook
from triage.domain.ranking.queues.today import add_slots, request_rerank
from triage.domain.store.privacy.shown import Shown
from triage.models import Rule
from triage.models.jobs import Lane


@pytest.fixture
def heard(lead, dataset, receiver):
    """What a webhook has been told of urgent rows."""
    webhooks.add_webhook(lead, dataset, receiver.url, ["alert.urgent"])

    def heard():
        deliver()
        return [message.json["data"] for message in receiver.received]

    return heard


def add_rule(lead, dataset, card, *, urgent):
    condition = {"column": "card", "operator": "is", "value": card}
    return rulebook.add_rule(
        lead, Rule(dataset=dataset, kind="watchlist", stored_conditions=[condition], urgent=urgent)
    )


def on_the_stolen_card(count):
    """A single one comes after hours without a payment, so its alert is also that of a silence."""
    return payments(count, start="2024-03-02", seed=1).assign(card="stolen", amount=20.0, fraud=False)


def test_a_hit_is_announced_once_and_goes_before_the_watchlist_and_a_hand_back(lead, dataset, heard, run_jobs):
    upload(lead, dataset, payments(), run_jobs)
    add_rule(lead, dataset, "card-07", urgent=False)
    rule = add_rule(lead, dataset, "stolen", urgent=True)
    run_jobs()
    hand_back(lead, claim_next(lead, dataset))
    assert heard() == []

    upload(lead, dataset, on_the_stolen_card(1), run_jobs)
    request_rerank(dataset)
    run_jobs()
    alert, [news] = claim_next(lead, dataset), heard()
    assert (alert.cells["card"], alert.is_urgent, news["count"]) == ("stolen", True, 1)
    assert news["rows"][0].items() >= {"alert": alert.pk, "rule": rule.pk, "entities": {"card": "stolen"}}.items()
    assert Shown(alert).reasons[-1].text.startswith("No ")
    record_verdict(lead, alert, "confirm")
    dataset.refresh_from_db()
    assert [entity.value for entity in block_list(lead, dataset)] == ["stolen"]


def test_a_group_that_grows_is_not_announced_again(lead, dataset, heard, run_jobs):
    upload(lead, dataset, payments(60), run_jobs)
    update_dataset(lead, dataset, ranking=RankingSettings(group_by="card"))
    add_rule(lead, dataset, "stolen", urgent=True)
    hits = on_the_stolen_card(2)
    upload(lead, dataset, hits[:1], run_jobs)
    upload(lead, dataset, hits[1:], run_jobs)
    assert (len(claim_next(lead, dataset).keys), len(heard())) == (2, 1)


def test_a_storm_on_a_full_day_is_one_message_and_takes_the_next_slots(lead, dataset, heard, mailbox, client, run_jobs):
    lead.email = "lead@example.test"
    lead.save()
    notifications.subscribe(lead, dataset, ["alert.urgent"])
    upload(lead, dataset, payments(), run_jobs)
    add_rule(lead, dataset, "stolen", urgent=True)
    review(lead, dataset)
    upload(lead, dataset, on_the_stolen_card(150), run_jobs)

    [news], [mail] = heard(), mailbox
    assert (news["count"], len(news["rows"]), claim_next(lead, dataset)) == (150, 100, None)
    client.force_login(lead)
    for page in ("alerts", "review"):
        assert "150 urgent rows have no slot" in client.get(reverse(page, args=[dataset.pk])).text
    assert "150 urgent alerts" in mail.get_content()
    assert "stolen" not in mail.as_string()
    add_slots(lead, dataset, 3)
    assert [alert.cells["card"] for alert in review(lead, dataset)] == ["stolen"] * 3
    run_jobs()
    assert (len(heard()), dataset.queues.get().urgent_left_out) == (1, 147)

    notifications.subscribe(lead, dataset, ["alert.urgent"], with_cells=True)
    lead.subscriptions.get().deliveries.update(state="waiting", due_at=dataset.created_at)
    deliver()
    assert "card: stolen" in mailbox[-1].get_content()


def test_a_chance_above_the_level_is_announced_and_heads_the_queue(lead, dataset, heard, run_jobs):
    update_dataset(lead, dataset, capacity=50, urgent_chance=0.6)
    upload(lead, dataset, payments(), run_jobs)
    assert heard() == []  # No chance is known yet.
    review(lead, dataset)
    request_recalibration(lead, dataset)
    run_jobs()
    add_slots(lead, dataset, 30)

    later = payments(start="2024-03-02", seed=1)
    upload(lead, dataset, later, run_jobs)
    rows = heard()[-1]["rows"]
    assert min(row["chance"] for row in rows) >= 0.6
    served = review(lead, dataset)
    assert {alert.key for alert in served[: len(rows)]} == {row["key"] for row in rows}
    assert pd.Series([alert.cells["fraud"] for alert in served if alert.is_urgent]).mean() > 0.6
    assert not served[-1].is_urgent


def test_a_hit_is_announced_on_arrival_when_further_rows_put_off_its_ranking(lead, dataset, heard, run_jobs):
    upload(lead, dataset, payments(), run_jobs)
    rule = add_rule(lead, dataset, "stolen", urgent=True)
    run_jobs()
    history = on_the_stolen_card(1).assign(time=pd.Timestamp("2023-01-01"))
    for rows in (pd.concat([on_the_stolen_card(1), history]), payments(5, start="2024-03-02", seed=2)):
        push_rows(lead, dataset, json.loads(rows.to_json(orient="records", date_format="iso")))

    runs.run(runs.claim_next(Lane.QUICK, "test"))

    [message] = heard()
    assert (message["count"], message["rows"][0]["rule"], message["rows"][0]["alert"]) == (1, rule.pk, None)
    run_jobs()
    assert heard() == [message]
    assert claim_next(lead, dataset).key == message["rows"][0]["key"]
