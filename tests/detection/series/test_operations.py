"""Counters, pauses that are normal, and rows that do not come."""

import numpy as np
import pandas as pd
import pytest

from detection.ranking.assessment import assess
from detection.ranking.picks import QueueState
from detection.ranking.ranker import pick
from detection.tables.roles import Roles
from tests.detection.readings import DEFAULTS, alerts, hosts, noise, readings, roles_of, verdicts

pytestmark = pytest.mark.filterwarnings("error")
ORDERS = Roles("time", amount="order_total")


def queue(frame, roles=None, feedback=None, **state):
    assessment = assess(frame, None, roles or roles_of(frame), DEFAULTS)
    told = {"eligible": assessment.keys, "slots": 10, "state": QueueState(**state)}
    return pick(assessment, feedback or verdicts(), DEFAULTS, **told).picks


def gaps(picks):
    return [alert for alert in picks if alert.kind == "gap"]


def in_office_hours(frame):
    times = frame["time"].dt
    return frame[(times.day_of_week < 5) & times.hour.between(8, 17)].reset_index(drop=True)


def office(days, zone="UTC", start="2024-01-01"):
    return in_office_hours(readings("15min", start, zone, load=100 + 5 * noise(96 * days)))


def orders(days=20, per_day=400):
    rng = np.random.default_rng(0)
    seconds = np.sort(rng.integers(0, days * 86_400, days * per_day))
    times = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(seconds, "s")
    return pd.DataFrame({"time": times, "order_total": rng.lognormal(3, 0.4, len(times))})


def without(frame, start, end):
    return frame[~frame["time"].between(start, end, inclusive="left")].reset_index(drop=True)


def counter(increases, restarts=()):
    increases = pd.Series(increases)
    return readings("10min", sent=increases.groupby(increases.index.isin(restarts).cumsum()).cumsum())


def test_a_counter_is_judged_by_its_rate_and_its_restarts_are_no_incidents():
    increases = np.random.default_rng(0).poisson(5000, 1500)
    increases[900:912] = 20_000
    surge, *others = alerts(counter(increases, restarts=[400, 1200]), 10)
    assert sorted([surge.key, *surge.covers]) == list(range(900, 912))
    assert "The increase of sent per 10 minutes went up from about" in surge.reasons[0].text
    assert surge.reasons[0].actual == 20_000
    assert max(alert.score for alert in others) < 0.6


def test_a_counter_that_stops_counting_is_stuck():
    increases = np.random.default_rng(0).poisson(50, 1000)
    increases[600:630] = 0
    alert = alerts(counter(increases))[0]
    assert (alert.reasons[0].actual, len(alert.covers)) == (0, 29)


@pytest.mark.parametrize(("days", "zone", "start"), [(10, "UTC", "2024-01-01"), (40, "Europe/Berlin", "2024-03-06")])
def test_a_pause_that_comes_every_night_and_weekend_is_normal(days, zone, start):
    assert gaps(alerts(office(days, zone, start), 100)) == []


def test_an_afternoon_without_readings_is_told_apart_from_the_night_after_it():
    frame = without(office(30), "2024-01-17 13:00Z", "2024-01-18 00:00Z")
    (gap,) = gaps(found := alerts(frame, 20))
    assert gap == found[0]
    assert gap.reasons[0].text.endswith("and 20 are missing")
    assert (gap.start, gap.end) == (pd.Timestamp("2024-01-17 12:45Z"), pd.Timestamp("2024-01-18 08:00Z"))


@pytest.mark.parametrize(("step", "runs"), [("D", 45), ("B", 60), ("h", 700), ("7D", 40)])
def test_one_missed_run_of_a_regular_job_comes_first(step, runs):
    frame = readings(step, seconds=300 + 10 * noise(runs))
    frame["time"] += pd.to_timedelta(np.random.default_rng(0).integers(60, size=runs), "s")
    first = alerts(frame.drop(32))[0]
    assert (first.key, first.kind) == (33, "gap")
    assert first.reasons[0].text.endswith("and 1 is missing")


def test_a_silence_is_raised_while_it_lasts_and_not_again_when_it_ends():
    frame = readings("5min", load=noise(1200))
    silent, resumed = frame[:900], frame.drop(range(900, 1000))
    assert gaps(queue(silent, now=frame["time"][900])) == []

    first = queue(silent, now=frame["time"][935])[0]
    assert (first.key, first.kind, first.end) == (899, "gap", frame["time"][935])
    assert first.reasons[0].text.startswith("No reading has come since this one, for 3 hours")

    assert gaps(queue(resumed))
    assert gaps(queue(resumed, feedback=verdicts(confirmed=[899]))) == []


def test_a_night_that_has_not_ended_is_no_silence_until_the_morning():
    frame = office(19)
    assert gaps(queue(frame, now=pd.Timestamp("2024-01-22 07:50Z"))) == []
    assert gaps(queue(frame, now=pd.Timestamp("2024-01-22 10:00Z")))


def test_series_that_fall_silent_together_are_one_alert():
    frame = hosts([readings("5min", load=noise(count, seed)) for seed, count in enumerate([600, 500, 600, 501, 600])])
    (gap,) = gaps(queue(frame))
    assert gap.reasons[1].text == '2 series went wrong together: host "host-1", "host-3"'
    assert len(gap.covers) == 1


def test_a_gap_in_a_maintenance_window_is_no_news_unless_it_overruns():
    frame, window = readings("5min", load=noise(2500)), ["first Sun 02:00-04:00"]
    assert gaps(queue(without(frame, "2024-01-07 02:00Z", "2024-01-07 04:00Z"), maintenance=window)) == []
    assert gaps(queue(without(frame, "2024-01-07 02:00Z", "2024-01-07 06:00Z"), maintenance=window))


@pytest.mark.parametrize("shape", [lambda frame: frame, in_office_hours])
def test_events_that_stop_come_first_and_their_usual_pauses_never(shape):
    assert gaps(queue(shape(orders()), ORDERS)) == []

    frame = without(shape(orders()), "2024-01-17 09:00Z", "2024-01-17 15:00Z")
    (gap,) = gaps(found := queue(frame, ORDERS))
    assert (gap, gap.start, gap.end) == (found[0], *frame["time"][gap.key - 1 : gap.key + 1])
    same_hours = [
        frame["time"].between(gap.start - back, gap.end - back).sum() for back in pd.to_timedelta([7, 14], "D")
    ]
    text, usual = gap.reasons[0].text.rsplit(" has ", 1)
    assert text == "No order came for 6 hours before this one: on a day like this, such a stretch usually"
    assert int(usual.split()[0]) == pytest.approx(min(same_hours), abs=2)


def test_events_that_have_stopped_are_raised_while_they_are_silent():
    frame = orders()
    last = frame["time"].iloc[-1]
    assert gaps(queue(frame, ORDERS, now=last + pd.Timedelta(minutes=20))) == []
    first = queue(frame, ORDERS, now=last + pd.Timedelta(hours=4))[0]
    assert (first.key, first.kind) == (len(frame) - 1, "gap")
    assert first.reasons[0].text.startswith("No order has come since this one, for 4 hours")


def runs(*steps):
    """Jobs that log nothing but their name, for 60 days."""
    starts = (pd.Timestamp("2024-01-01", tz="UTC") + pd.Timedelta(minutes=70 * job) for job in range(len(steps)))
    times = [pd.date_range(start, "2024-03-01T00:00Z", freq=step) for start, step in zip(starts, steps, strict=True)]
    frame = pd.concat(pd.DataFrame({"time": own, "job": f"job-{job}"}) for job, own in enumerate(times))
    return frame.sort_values("time", ignore_index=True).astype({"job": "category"})


@pytest.mark.parametrize(("steps", "whose"), [(["B"], ""), (["D", "6h", "B"], ' of job "job-0"')])
def test_a_job_that_logs_no_number_is_missed_too_also_while_it_is_overdue(steps, whose):
    frame, roles = runs(*steps), Roles("time", categories=("job",))
    assert gaps(queue(frame, roles, now=pd.Timestamp("2024-03-01T01:00Z"))) == []

    missed = (frame["job"] == "job-0") & frame["time"].between("2024-02-07T00:00Z", "2024-02-07T23:00Z")
    (gap,) = gaps(queue(frame[~missed].reset_index(drop=True), roles))
    assert gap.reasons[0].text.startswith(f"No row{whose} came for 2 days before this one")

    stopped = frame[(frame["job"] != "job-0") | (frame["time"] < "2024-02-28T00:00Z")].reset_index(drop=True)
    (gap,) = gaps(queue(stopped, roles, now=pd.Timestamp("2024-03-01T01:00Z")))
    assert gap.reasons[0].text.startswith(f"No row{whose} has come since this one, for 3 days")


def test_a_row_that_is_urgent_itself_is_not_hidden_behind_the_silence_before_it():
    frame = without(orders(), "2024-01-17 09:00Z", "2024-01-17 10:30Z")
    (silence,) = gaps(queue(frame, ORDERS))
    frauds = list(range(100, 6000, 500))
    frame.loc[[*frauds, silence.key], "order_total"] = 1e6
    known = verdicts(confirmed=frauds, rejected=list(range(101, 6000, 200)))
    first = queue(frame, ORDERS, known, urgent_from=silence.score + 0.05)[0]
    assert (first.key, first.kind, first.is_urgent) == (silence.key, None, True)
    assert first.reasons[-1] == silence.reasons[0] != first.reasons[0]
