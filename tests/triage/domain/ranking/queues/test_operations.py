"""Series in the app: silences that last, maintenance, and rules on episodes."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
import time_machine

from tests.support.factories import api_for
from tests.support.feeds import payments, upload
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.ranking.queues.live_feeds import complete_until, look_for_silence
from triage.domain.ranking.scoring.feedback import gather_feedback
from triage.domain.store.privacy.shown import Shown
from triage.web.desk.pictures import gallery_for

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)


def metrics(count=900):
    times = pd.date_range(MONDAY, periods=count, freq="5min")
    return pd.DataFrame({"time": times, "load": (50 + np.random.default_rng(0).normal(size=count)).round(2)})


def ranked(dataset):
    return dataset.alerts.waiting().filter(queue__date=dataset.today).exclude(slot="audit").order_by("position")


@pytest.fixture
def add_rule(dataset, lead, run_jobs):
    def add_rule(kind, *conditions, path="", **fields):
        body = {
            "kind": kind,
            "conditions": [dict(zip(("column", "operator", "value"), each, strict=True)) for each in conditions],
        }
        answer = api_for(lead).post(f"/api/v1/datasets/{dataset.pk}/rules/{path}", body | fields)
        assert answer.status_code < 300, answer.json()
        run_jobs()
        return answer.json()

    return add_rule


def test_a_live_feed_that_falls_silent_is_raised_without_any_upload(dataset, lead, run_jobs):
    frame = metrics()
    for start, stop in ((0, 864), (864, 876), (876, 888), (888, 900)):
        with time_machine.travel(frame["time"][stop - 1] + timedelta(minutes=2)):
            upload(lead, dataset, frame[start:stop], run_jobs)

    def first_reason(after):
        with time_machine.travel(frame["time"][899] + after):
            look_for_silence(dataset)
            run_jobs()
            return Shown(ranked(dataset).first()).reasons[0].text

    assert "No reading" not in first_reason(timedelta(minutes=80))
    assert first_reason(timedelta(hours=5)).startswith("No reading has come since this one, for 3 hours")


def test_files_that_come_in_bulk_are_never_silent(dataset, lead, run_jobs):
    for part in range(3):
        upload(lead, dataset, metrics()[300 * part : 300 * (part + 1)], run_jobs)
    assert complete_until(dataset) is None


def test_an_outage_is_shown_as_one_and_is_not_held_against_whoever_came_next(dataset, lead, client, run_jobs):
    frame = payments(1500, days=10).drop(columns="fraud")
    upload(lead, dataset, frame[~frame["time"].between("2024-03-07 08:00", "2024-03-07 20:00")], run_jobs)
    alert = ranked(dataset).get(kind="gap")
    client.force_login(lead)

    assert "Rows stopped coming" in client.get(f"/datasets/{dataset.pk}/alerts/{alert.pk}/").text
    (bars,) = gallery_for(alert).chart.series
    assert {rows for at, rows in bars.points if alert.start < at < alert.end - timedelta(hours=1)} == {0}

    record_verdict(lead, alert, "confirm")
    assert not gather_feedback(dataset).confirmed.any()
    assert api_for(lead).get(f"/api/v1/datasets/{dataset.pk}/blocklist.txt").content.strip() == b""


def test_a_mute_hides_the_episodes_that_its_preview_counted(dataset, lead, run_jobs, add_rule):
    frame = metrics()
    frame.loc[[300, 600], "load"] = 70
    frame.loc[601:, "load"] -= 3
    upload(lead, dataset, frame, run_jobs)
    served = record_verdict(lead, claim_next(lead, dataset), "reject")
    waiting = ranked(dataset).get(cells__load=70)
    dataset.alerts.filter(pk=waiting.pk).update(assignee=lead)

    assert add_rule("mute", ("load", "is_above", "60"), path="preview/")["alerts"] == (served.cells["load"] == 70)
    add_rule("mute", ("load", "is_above", "60"))
    assert {key for alert in ranked(dataset) for key in alert.keys}.isdisjoint(waiting.keys)


def test_a_maintenance_window_excuses_a_gap_and_a_rule_names_its_hit(dataset, lead, run_jobs, add_rule):
    frame = metrics()
    upload(lead, dataset, frame[~frame["time"].between("2026-03-04 02:00Z", "2026-03-04 03:55Z")], run_jobs)
    assert Shown(ranked(dataset).first()).reasons[0].text.startswith("No reading came for 2 hours")

    add_rule("out_of_scope", ("time", "is_during", "first Wed 02:00-04:00"))
    add_rule("watchlist", ("time", "is", "2026-03-03 12:00"), name="The noon check")
    assert Shown(ranked(dataset).first()).reasons[0].text == "The noon check"
    assert not any("No reading" in reason.text for alert in ranked(dataset) for reason in Shown(alert).reasons)


def test_the_picture_shows_the_reasons_own_figure_span_and_range(dataset, lead, run_jobs):
    frame = metrics()
    frame.loc[600:623, "load"] += 10
    upload(lead, dataset, frame, run_jobs)
    alert = ranked(dataset).first()
    reason, chart = alert.reasons[0], gallery_for(alert).chart
    band, _, average = chart.series

    assert (alert.start, alert.end, len(alert.keys)) == (frame["time"][600], frame["time"][623], 24)
    assert api_for(lead).get(f"/api/v1/alerts/{alert.pk}/").json()["kind"] == "step"
    assert reason["actual"] == pytest.approx(frame["load"][600:624].mean())
    assert average.points == [(alert.start, reason["actual"]), (alert.end, reason["actual"])]
    assert {point[1:] for point in band.points} == {(reason["low"], reason["high"])}
    assert (chart.spans[0].start, chart.spans[0].end) == (alert.start, alert.end)
