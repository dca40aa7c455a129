from collections import Counter
from itertools import count
from random import Random

import pytest

from tests.support.feeds import payments, review, upload
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.ranking.queues.audit_places import place_audits
from triage.models import Alert

_keys = count(100)


def alerts(*keys, slot="ranked", **fields):
    return [Alert(pk=key, key=key, slot=slot, **fields) for key in keys]


def audits(number):
    return alerts(*(next(_keys) for _ in range(number)), slot="audit")


def placed(before, picked, seed=0):
    return place_audits(before, {alert.pk for alert in before if alert.slot == "audit"}, picked, Random(seed))


def test_an_audit_moves_with_the_alert_after_it():
    audit = audits(1)
    assert placed([*alerts(1), *audit, *alerts(2, 3)], [*audits(1), *alerts(4, 3, 1, 2)]) == [
        *alerts(4, 3, 1),
        *audit,
        *alerts(2),
    ]


@pytest.mark.parametrize("leading", [[], alerts(2, is_urgent=True), alerts(2, slot="watchlist")])
def test_an_audit_is_drawn_afresh_among_the_new_alerts_when_that_one_goes(leading):
    spare = audits(1)
    order = placed([*alerts(1), *audits(1), *alerts(2, 3)], [*leading, *spare, *alerts(1, 4, 3)])
    assert order == [*leading, *alerts(1), *spare, *alerts(4, 3)]


def test_an_audit_stays_when_the_pool_has_no_other_row():
    audit = audits(1)
    assert placed([*audit, *alerts(1)], []) == audit


def test_no_place_is_likelier_though_new_alerts_always_come_first():
    halves = Counter()
    for seed in range(400):
        before = alerts(*range(1, 21))
        before.insert(Random(-seed - 1000).randrange(20), *audits(1))
        order = placed(before, [*audits(1), *alerts(*range(21, 31), *range(1, 11))], seed)
        halves[[alert.slot for alert in order].index("audit") // 10] += 1
    assert halves == pytest.approx({0: 200, 1: 200}, abs=30)


def test_whoever_lists_the_queue_after_each_verdict_cannot_pick_out_the_audits(dataset, lead, run_jobs):
    update_dataset(lead, dataset, capacity=50, audit_share=0.2)
    upload(lead, dataset, payments(600), run_jobs)
    lists = []
    for _ in range(5):
        review(lead, dataset, limit=1)
        run_jobs()
        lists.append(set(dataset.alerts.waiting().filter(slot="audit").values_list("pk", "position")))
        assert sorted(dataset.alerts.values_list("position", flat=True)) == list(range(1, 51))
        assert dataset.alerts.filter(slot="audit", audit_probability__gt=0).count() == 10

    first, second, *_, last = ({pk for pk, _ in listed} for listed in lists)
    assert first & second, "Every ranking replaced them"
    assert last - first, "They outlasted every ranking"
    assert len(set.intersection(*lists)) < len(last) / 2, "They kept their places"
