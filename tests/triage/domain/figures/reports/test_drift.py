import re
from datetime import timedelta

import pytest
import time_machine
from django.urls import reverse
from django.utils.timezone import now

from tests.support.factories import api_for
from tests.support.feeds import payments
from tests.support.review_history import make_history
from triage.domain.core.jobs import runs
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.figures.reports.drift import check_drift, dismiss_notice, follow_late_feed, notices_of
from triage.domain.figures.threshold.recalibration import request_recalibration
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.store.privacy.shown import Shown
from triage.models import DriftCheck, Upload
from triage.models.jobs import Lane


def day(number, rows=120):
    frame = payments(rows, start=f"2024-03-{number:02}", seed=number).drop(columns="fraud")
    return frame.assign(weekday=frame["time"].dt.day_name())


def raised(dataset):
    return [(notice.kind, notice.column) for notice in notices_of(dataset)]


def test_the_upload_that_brings_a_change_raises_it_and_no_later_one_is_blamed(add, dataset, lead, viewer, client):
    add(day(1))
    wrong = add(day(2).assign(country="BR", card=None).eval("amount = amount * 20"))
    assert {(notice.column, notice.upload) for notice in notices_of(dataset)} == {
        (column, wrong) for column in ("amount", "country", "card")
    }
    client.force_login(lead)
    assert all(words in client.get(reverse("dashboard", args=[dataset.pk])).text for words in ("Median", "Dismiss"))

    url = f"/api/v1/datasets/{dataset.pk}/report/drift/"
    for notice in api_for(viewer).get(url).json():
        assert api_for(viewer).delete(f"{url}{notice['id']}/").status_code == 403
        assert api_for(lead).delete(f"{url}{notice['id']}/").status_code == 204
    add(day(3))
    assert raised(dataset) == []

    add(day(4).eval("amount = amount * 20"))
    assert raised(dataset) == [("column", "amount")]


def test_ordinary_days_and_a_short_last_one_raise_nothing(add, dataset):
    for number, rows in ((1, 120), (2, 40), (3, 40), (4, 120), (5, 6)):
        add(day(number, rows))

    assert raised(dataset) == []


def test_small_uploads_are_judged_together(add, dataset):
    add(day(1))
    wrong = day(2, 24).eval("amount = amount * 100")

    add(wrong[:12])
    add(wrong[12:])

    assert raised(dataset) == [("column", "amount")]


def test_removing_an_upload_moves_its_notice_to_the_next_that_has_the_fault(add, remove, dataset):
    add(day(1))
    first, second = (add(day(number).eval("amount = amount * 100")) for number in (2, 3))
    assert [notice.upload for notice in notices_of(dataset)] == [first]

    remove(first)

    assert [notice.upload for notice in notices_of(dataset)] == [second]


def test_known_normal_rows_that_no_longer_fit_are_noticed_once(add, dataset, lead):
    add(day(1), known_normal=True)
    for number in (2, 3):
        add(day(number).eval("amount = amount * 100"))
    assert sorted(raised(dataset)) == [("column", "amount"), ("stale_reference", "amount")]

    update_dataset(lead, dataset, masked_columns=["amount"])
    assert [Shown(notice).figures for notice in notices_of(dataset)] == [[], []]


@pytest.mark.parametrize("dismissed", [False, True])
def test_falling_precision_is_noticed_once_and_the_notice_goes_when_it_recovers(dataset, lead, run_jobs, dismissed):
    make_history(dataset, lead, days=10, base_rate=0.1)
    last_days = dataset.alerts.filter(queue__date__gt=dataset.today - timedelta(5))

    def after(decision):
        last_days.update(decision=decision)
        request_recalibration(lead, dataset)
        run_jobs()
        return [notice.kind for notice in notices_of(dataset)]

    assert after("reject") == ["precision"]
    if dismissed:
        dismiss_notice(lead, dataset, notices_of(dataset)[0].pk)
    assert after("reject") == ([] if dismissed else ["precision"])
    assert after("confirm") == []


def test_a_daily_feed_that_stopped_is_noticed_until_it_is_dismissed_or_rows_come(dataset, lead):
    def follow():
        follow_late_feed(dataset)
        return raised(dataset)

    for days in range(7, 2, -1):
        dataset.uploads.create(name="rows.csv", is_live=True, created_at=now() - timedelta(days))
    assert follow() == follow() == [("late_feed", "")]

    dismiss_notice(lead, dataset, notices_of(dataset)[0].pk)
    assert follow() == []

    dataset.uploads.create(name="rows.csv", is_live=True)
    assert follow() == []
    with time_machine.travel(now() + timedelta(days=10)):
        assert follow() == [("late_feed", "")]


@pytest.mark.parametrize(("factor", "word"), [(0, "zero"), (-1, "negative")])
def test_amounts_that_change_sign_are_noticed_on_the_upload_and_in_the_inbox(add, dataset, lead, client, factor, word):
    add(day(1))
    wrong = add(day(2).eval(f"amount = amount * {factor}"))

    client.force_login(lead)
    for url in (reverse("upload", args=[dataset.pk, wrong.pk]), reverse("inbox")):
        assert "amount" in notices_of(dataset)[0].text
        assert re.search(f"is {word} in 100%|below all its earlier", client.get(url).text)


def test_the_check_makes_no_query_for_each_earlier_upload(add, dataset, django_assert_max_num_queries):
    add(day(1))
    dataset.uploads.bulk_create(Upload(dataset=dataset, is_live=True, rows=1, new_rows=1) for _ in range(300))
    latest = add(day(2))
    DriftCheck.objects.update(last_upload=latest.pk - 1)
    enqueue("check_drift", dataset)
    job = runs.claim_next(Lane.LONG, "test")

    with django_assert_max_num_queries(30):
        check_drift(job)
