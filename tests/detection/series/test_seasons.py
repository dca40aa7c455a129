import numpy as np
import pandas as pd
import pytest

from detection.detectors.base import NotApplicable
from detection.ranking.assessment import assess
from detection.series.stretch import stretch
from detection.series.views import View, ViewKind
from detection.signals.series.describe import view_signal
from detection.signals.series.events import describe_timed_events, timed_reason
from detection.signals.signal import SignalKind
from detection.tables.roles import Roles
from tests.detection.readings import DEFAULTS, alerts, noise, readings, roles_of, sign_ins

pytestmark = pytest.mark.filterwarnings("error")
SUNDAY_NIGHT = 4 * 168 - 1


def with_busy_sunday(**options):
    frame = sign_ins(**options)
    frame.loc[SUNDAY_NIGHT, "sign_ins"] = 200
    return frame


def test_a_count_that_is_ordinary_on_monday_morning_is_an_alert_on_sunday_night():
    alert = alerts(with_busy_sunday())[0]
    assert alert.key == SUNDAY_NIGHT
    assert alert.reasons[0].text.startswith("sign_ins spiked to 200")
    assert " at 23:00 on 7 other weekend days" in alert.reasons[0].text
    assert alert.reasons[0].expected == pytest.approx(20, abs=6)


def test_holes_do_not_shift_the_season():
    frame = with_busy_sunday()
    holes = np.setdiff1d(np.random.default_rng(0).choice(len(frame), 150), SUNDAY_NIGHT)
    assert alerts(frame.drop(holes))[0].key == SUNDAY_NIGHT


def test_shuffled_rows_keep_their_identity():
    frame = with_busy_sunday()
    order = np.random.default_rng(0).permutation(len(frame))
    shuffled = frame.iloc[order].reset_index(drop=True)
    assert [order[alert.key] for alert in alerts(shuffled)] == [alert.key for alert in alerts(frame)]


def test_of_two_rows_with_one_time_the_odd_one_is_the_alert():
    frame = pd.concat([sign_ins(seed=1), with_busy_sunday()], ignore_index=True)
    assert alerts(frame)[0].key == 6 * 168 + SUNDAY_NIGHT


@pytest.mark.parametrize("start", ["2024-02-26", "2024-09-23"])
def test_a_clock_change_is_no_anomaly(start):
    def highest(zone):
        frame = sign_ins(start=start, zone="Europe/Berlin")
        frame["time"] = frame["time"].dt.tz_convert(zone)
        return assess(frame, None, roles_of(frame), DEFAULTS).views[view_signal(View(ViewKind.SEASON))].max()

    assert highest("Europe/Berlin") < 0.5 < highest("UTC")


@pytest.mark.parametrize("growth", [0, 1])
def test_month_starts_follow_the_year(growth):
    frame = readings("MS", sales=100 + 60 * np.cos(np.arange(36) * np.pi / 6) + growth * np.arange(36) + 2 * noise(36))
    frame.loc[30, "sales"] += 60
    alert = alerts(frame)[0]
    assert alert.key == 30
    assert "July" in alert.reasons[0].text


def test_a_rush_on_the_first_of_each_month_is_expected():
    frame = readings("D", invoices=100 + 3 * noise(300))
    frame.loc[frame["time"].dt.day == 1, "invoices"] += 200
    missed = frame.index[frame["time"] == "2024-08-01"][0]
    frame.loc[missed, "invoices"] = 100
    alert = alerts(frame)[0]
    assert alert.key == missed
    assert "on day 1 of 7 other months" in alert.reasons[0].text


def test_the_chart_shows_a_seasonal_range_only_where_it_applies():
    frame = with_busy_sunday()
    frame.loc[SUNDAY_NIGHT - 1, "sign_ins"] = np.nan
    alert = alerts(frame)[0]
    shown = stretch(frame, "time", alert.reasons[0], alert.start, alert.end)
    own = shown.times.index(frame.loc[alert.key, "time"])
    assert shown.values[own - 1 : own + 1] == [None, 200]
    assert shown.told == [(alert.start, 200)]
    assert shown.band[1] - shown.band[0] < pd.Timedelta(hours=12)


def events(counts):
    times = counts["time"].repeat(counts["sign_ins"]).reset_index(drop=True)
    return pd.DataFrame(
        {"time": times + pd.to_timedelta(np.random.default_rng(0).integers(3600, size=len(times)), "s")}
    )


def oddest_event(name, rows, roles):
    signals = describe_timed_events(name, rows, rows[:0], roles, DEFAULTS, None, np.empty(0, np.int64))
    key = signals.views[SignalKind(name).of()].argmax()
    return key, timed_reason(name, rows.iloc[key], pd.DataFrame(signals.details).iloc[key], roles)


def test_in_events_the_season_of_their_volume_is_judged():
    counts = with_busy_sunday(weeks=4)
    rows = events(counts)
    key, reason = oddest_event("seasonal", rows, Roles("time"))
    assert rows.loc[key, "time"].floor("h") == counts.loc[SUNDAY_NIGHT, "time"]
    assert reason.text.startswith("The number of rows per hour is 200, above its usual")
    assert "on weekends at 23:00" in reason.text


def test_in_events_a_value_is_judged_by_its_hour():
    rows = events(sign_ins(weeks=2).assign(sign_ins=4)).sort_values("time", ignore_index=True)
    rows["amount"] = np.where(rows["time"].dt.hour < 6, 10, 100) + noise(len(rows))
    night = 10 * 96 + 9
    rows.loc[night, "amount"] = 100
    key, reason = oddest_event("seasonal", rows, Roles("time", amount="amount"))
    assert (key, reason.columns) == (night, ("amount",))


def test_a_timed_detector_says_why_it_cannot_run():
    with pytest.raises(NotApplicable, match="needs a time column"):
        oddest_event("window", pd.DataFrame({"amount": [1.0]}), Roles(amount="amount"))
    with pytest.raises(NotApplicable, match="three times"):
        oddest_event("seasonal", events(sign_ins()[:5]), Roles("time"))
