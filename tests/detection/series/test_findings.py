"""What the default ranking finds in a series, and how it says so."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from detection.ranking.assessment import assess
from detection.ranking.settings import RankingSettings
from tests.detection.readings import DEFAULTS, alerts, hosts, noise, readings, roles_of

pytestmark = pytest.mark.filterwarnings("error")


def steady(count=1500, seed=0):
    return readings("5min", load=50 + noise(count, seed))


def test_a_spike_is_told_with_its_range():
    frame = steady()
    frame.loc[900, "load"] = 62
    alert = alerts(frame)[0]
    (finding,) = alert.reasons
    assert (alert.key, finding.actual, finding.columns) == (900, 62, ("load",))
    assert 45 < finding.low < 49 < finding.expected < 51 < finding.high < 55
    assert (alert.kind, alert.covers, alert.start) == ("spike", (), alert.end)


def test_a_spike_that_comes_often_gives_way_to_a_smaller_first_of_its_kind():
    often, once = steady(), steady(seed=1)
    often.loc[np.arange(0, 1500, 60) + np.random.default_rng(0).integers(20, size=25), "load"] = 80
    once.loc[1200, "load"] = 60
    frame = hosts([often, once])
    assert frame.loc[alerts(frame)[0].key, "load"] == 60


@pytest.mark.parametrize("count", [100, 400, 3000])
def test_one_glitch_does_not_hide_what_follows(count):
    frame, glitch, spike = steady(count), count // 4, count * 3 // 4
    frame.loc[[glitch, spike], "load"] = -1e308, 60
    first, second = alerts(frame, 2)
    assert (first.reasons[0].actual, second.key) == (-1e308, spike)
    assert 30 < first.reasons[0].low < first.reasons[0].high < 70


def test_a_shift_too_small_to_see_in_one_reading_is_found():
    frame = steady()
    frame.loc[900:960, "load"] += 1.5
    alert = alerts(frame)[0]
    assert 900 <= alert.key <= 960
    assert (alert.kind, alert.reasons[0].text[:26]) == ("step", "load went up from about 49")
    assert alert.reasons[0].high < alert.reasons[0].actual < 52.5


def test_a_stuck_sensor_is_a_finding():
    frame = steady()
    frame.loc[900:935, "load"] = 50.25
    assert alerts(frame)[0].reasons[0].text == "load stayed at 50.25 for 36 readings in a row (3 hours)"


def test_a_gap_is_a_finding_on_the_reading_that_ends_it():
    alert = alerts(steady().drop(range(900, 935)))[0]
    assert (alert.key, alert.reasons[0].text) == (
        935,
        "No reading came for 3 hours before this one: one is due every 5 minutes, and 35 are missing",
    )


def test_a_run_of_blanks_is_a_finding_and_one_blank_is_not():
    frame = steady()
    frame.loc[[400, *range(900, 930)], "load"] = np.nan
    first, *others = alerts(frame)
    assert first.reasons[0].text == "load is blank for 30 readings in a row"
    assert 400 not in [alert.key for alert in others]


def test_a_series_that_stops_while_the_others_go_on_is_a_finding():
    frame = hosts([steady(), steady(1400, seed=1), steady(seed=2)])
    alert = alerts(frame)[0]
    assert alert.key == frame.index[frame["host"] == "host-1"][-1]
    assert alert.reasons[0].text.startswith("No reading has come since this one, for 8 hours")


def test_series_that_all_end_apart_are_not_called_silent():
    found = alerts(hosts([steady(count, seed=count) for count in (600, 900, 1200)]), 10)
    assert "silence" not in [alert.source for alert in found]


def test_each_series_is_judged_by_its_own_size():
    quiet = steady().eval("load = load / 1000")
    quiet.loc[900, "load"] += 0.01
    frame = hosts([steady(seed=1).eval("load = load * 1000"), quiet])
    assert frame.loc[alerts(frame)[0].key, "load"] == quiet.loc[900, "load"]


def test_known_normal_rows_expose_a_fault_that_fills_most_of_the_series():
    frame = steady(4000)
    frame.loc[600:, "load"] += 6
    recent, history = frame.iloc[3000:], frame.iloc[:3000]

    def oddness(normal):
        return assess(recent, history, roles_of(frame), DEFAULTS, normal=normal).views.sum(axis=1).median()

    assert oddness(frame.iloc[:600]) > 10 > 1 > oddness(None)


def test_confirmed_rows_do_not_make_their_kind_look_usual():
    frame, earlier = steady(), np.array([200, 450, 700, 950])
    frame.loc[[*earlier, 1400], "load"] = 60

    def oddness(confirmed):
        return assess(frame[1200:], frame[:1200], roles_of(frame), DEFAULTS, confirmed=confirmed).views.loc[1400].sum()

    assert oddness(earlier) > 2 * oddness(None)


def test_an_outside_score_joins_the_ranking_or_replaces_it():
    frame = steady().assign(model=noise(1500, seed=5))
    frame.loc[400, "load"], frame.loc[1100, "model"] = 70, 9
    roles = roles_of(frame, score="model")
    assert {alert.key for alert in alerts(frame, 2, roles=roles)} == {400, 1100}
    alone = alerts(frame, 2, roles=roles, settings=RankingSettings(outside_score_only=True))
    assert (alone[0].key, alone[0].reasons[0].text) == (1100, "The outside score model is 9")
    assert alone[1].key != 400


def test_when_the_chosen_detector_steps_aside_the_default_ranks():
    frame, chosen = steady(200), RankingSettings(detectors={"seasonal": {}})
    frame.loc[150, "load"] = 70
    assert "three times" in assess(frame, None, roles_of(frame), chosen).notes["seasonal"]
    assert alerts(frame, settings=chosen)[0].key == 150


def plant(kind, values, at, random):
    match kind:
        case "spike":
            values[at] += random.choice([-8, 8])
        case "shift":
            values[at : at + 30] += random.choice([-3, 3])
        case "stuck":
            values[at : at + 30] = values[at]
        case "noise":
            values[at : at + 30] += 2 * random.normal(size=30)
        case "season":
            values[at : at + 6] = values[at + 12 : at + 18]
        case "blank":
            values[at : at + 20] = np.nan


@pytest.mark.parametrize("kind", ["spike", "shift", "stuck", "noise", "season", "blank"])
def test_the_first_reason_names_the_planted_column(kind):
    random, frames, planted = np.random.default_rng(0), [], {}
    for host in range(30):
        shared = 3 * np.sin(np.arange(600) * np.pi / 12) + 0.3 * random.normal(size=600)
        values = shared + 0.4 * random.normal(size=(4, 600))
        column = random.integers(4)
        plant(kind, values[column], random.integers(250, 550), random)
        frames.append(readings(**dict(zip("abcd", values * [[1], [100], [0.01], [7]], strict=True))))
        planted[f"host-{host}"] = "abcd"[column]
    frame = hosts(frames)
    named = [alert.reasons[0].columns[0] == planted[frame.loc[alert.key, "host"]] for alert in alerts(frame, 30)]
    assert np.mean(named) >= 0.9


def test_units_do_not_change_the_alerts():
    frame = steady()
    assert [a.key for a in alerts(frame.assign(load=frame["load"] * 1e-30))] == [a.key for a in alerts(frame)]


@given(data=st.data(), count=st.integers(1, 80), detector=st.sampled_from([None, "seasonal", "window", "zscore"]))
def test_any_readings_give_a_queue_that_holds_no_row_twice(data, count, detector):
    hours = data.draw(arrays(float, count, elements=st.integers(0, 400) | st.just(np.nan)))
    frame = pd.DataFrame(data.draw(arrays(float, (count, 2))), columns=["a", "b"]).replace([np.inf, -np.inf], np.nan)
    frame["time"] = pd.to_datetime(hours, unit="h", utc=True)
    frame["host"] = pd.Categorical(data.draw(arrays(object, count, elements=st.sampled_from(["x", "y", None]))))
    found = alerts(frame, count, settings=replace(DEFAULTS, detectors={detector: {}} if detector else {}))
    covered = [key for alert in found for key in (alert.key, *alert.covers)]
    assert len(set(covered)) == len(covered) > 0
    assert all(0 <= alert.score <= 1 and 1 <= len(alert.reasons) <= 3 for alert in found)


def test_a_weak_departure_says_so_and_a_clear_one_does_not():
    frame = steady()
    frame.loc[900, "load"] = 62
    clear, *noise_only = (alert.reasons[0] for alert in alerts(frame, 20))
    barely_outside = [
        reason
        for reason in noise_only
        if reason.low and max(reason.low - reason.actual, reason.actual - reason.high) < (reason.high - reason.low) / 5
    ]
    assert clear.text.startswith("load spiked to 62")
    assert {reason.text.partition(":")[0] for reason in barely_outside} == {"Only slightly unusual"}


def test_a_nightly_pause_is_no_part_of_how_long_an_episode_lasted():
    frame = readings(load=50 + noise(24 * 60))
    frame = frame[frame["time"].dt.hour.between(8, 16)].reset_index(drop=True)
    frame.loc[9 * 40 - 3 : 9 * 40 + 2, "load"] += 9
    assert " over 6 readings" in alerts(frame)[0].reasons[0].text


def test_the_window_detector_tells_a_new_pattern_whose_readings_are_all_usual():
    wave = np.sin(np.arange(800) * 2 * np.pi / 21)
    wave[500:521] = wave[500:521][::-1].copy()
    frame = readings("7min", load=wave + 0.02 * noise(800))
    [alert] = alerts(frame, 1, settings=RankingSettings(detectors={"window": {}}))
    assert 490 <= alert.key <= 530
    assert "Nothing" not in alert.reasons[0].text
