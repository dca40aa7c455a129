"""Episodes, and what verdicts teach the ranking of series."""

import io

import numpy as np
import pandas as pd
import pytest

from detection.ranking.assessment import Assessment, assess
from detection.ranking.picks import QueueState, Slot
from detection.ranking.ranker import pick
from detection.ranking.settings import RankingSettings
from tests.detection.readings import DEFAULTS, alerts, hosts, noise, readings, roles_of, verdicts

pytestmark = pytest.mark.filterwarnings("error")
STORM = range(1900, 2100)


def stormy():
    frame = readings("5min", load=50 + noise(2600))
    frame.loc[STORM, "load"] += 10 + 3 * noise(len(STORM), seed=1)
    return frame


def assessed(frame, start=0, stop=None):
    return assess(frame[start:stop], frame[:start], roles_of(frame), DEFAULTS)


def queue(assessment, feedback=None, *, eligible=None, slots=5, settings=DEFAULTS, **state):
    eligible = assessment.keys if eligible is None else np.asarray(eligible)
    return pick(
        assessment, feedback or verdicts(), settings, eligible=eligible, slots=slots, state=QueueState(**state)
    ).picks


def in_storm(picks):
    return [alert for alert in picks if alert.key in STORM]


def test_one_storm_is_one_alert_with_its_start_and_end():
    frame = stormy()
    (alert,) = in_storm(alerts(frame, 20))
    assert set(STORM) <= {alert.key, *alert.covers}
    edges = frame.loc[[STORM[0], STORM[-1]], "time"] - [alert.start, alert.end]
    assert edges.abs().max() <= pd.Timedelta(hours=1)


def test_a_single_spike_starts_and_ends_at_its_own_time():
    frame = readings(load=noise(1000))
    frame.loc[700, "load"] = 12
    alert = alerts(frame)[0]
    assert alert.start == frame.loc[700, "time"]
    assert alert.end - alert.start <= pd.Timedelta(hours=3)


def test_an_episodes_row_is_its_highest_scoring_eligible_one():
    assessment = assessed(stormy())
    (alert,) = in_storm(queue(assessment, eligible=range(2000, 2600)))
    assert alert.key == assessment.views.loc[2000:].sum(axis=1).idxmax()
    assert min(alert.covers) >= 2000


def test_a_storm_across_two_waiting_batches_is_one_alert():
    frame = stormy()
    (alert,) = in_storm(queue(Assessment.combine([assessed(frame, 0, 2000), assessed(frame, 2000)]), slots=20))
    assert set(STORM) <= {alert.key, *alert.covers}


@pytest.mark.parametrize("outcome", ["confirmed", "rejected", "pending"])
def test_a_storm_that_was_served_yesterday_takes_no_slot_today(outcome):
    frame = stormy()
    yesterday, today = assessed(frame, 0, 2000), assessed(frame, 2000)
    served = [in_storm(queue(yesterday))[0].key]
    both = Assessment.combine([yesterday.take(np.array(served)), today])
    told = {"pending": served} if outcome == "pending" else {"feedback": verdicts(**{outcome: served})}
    assert in_storm(queue(today))
    assert not in_storm(queue(both, eligible=today.keys, slots=20, **told))


def test_a_rejected_ripple_does_not_hide_the_storm_that_grows_from_it():
    frame = readings("5min", load=noise(2600))
    frame.loc[1980:2100, "load"] += 2.5
    frame.loc[2030, "load"] = 200
    yesterday, today = assessed(frame, 0, 2000), assessed(frame, 2000)
    ripple = queue(yesterday)[0].key
    assert ripple >= 1980
    assert (
        queue(Assessment.combine([yesterday, today]), verdicts(rejected=[ripple]), eligible=today.keys)[0].key == 2030
    )


def test_storms_that_begin_together_are_one_alert_that_names_their_series():
    calm = readings("5min", load=50 + noise(2600, seed=5))
    frame = hosts([stormy(), calm, stormy()])
    assessment = assessed(frame)
    first, second = queue(assessment, slots=2)
    assert first.reasons[1].text == '2 series went wrong together: host "host-0", "host-2"'
    assert frame.loc[[first.key, *first.covers], "host"].value_counts().to_dict() == {
        "host-0": len(STORM),
        "host-1": 0,
        "host-2": len(STORM),
    }
    assert second.score < 0.7
    left = np.setdiff1d(assessment.keys, first.covers)
    assert queue(assessment, verdicts(rejected=[first.key]), eligible=left)[0].score < 0.7


def test_spikes_at_different_times_in_two_series_are_two_alerts():
    frames = [readings("5min", load=noise(1000, seed)) for seed in range(2)]
    frames[0].loc[700, "load"] = frames[1].loc[706, "load"] = 15
    assert [(alert.key // 2, alert.covers) for alert in sorted(alerts(hosts(frames), 2), key=lambda a: a.key)] == [
        (700, ()),
        (706, ()),
    ]


def test_a_mute_of_an_episodes_leading_row_hides_the_episode():
    frame = readings("5min", load=50 + noise(1500))
    frame.loc[900, "load"] = 70
    frame.loc[901:, "load"] -= 3
    assessment = assessed(frame)
    episode = queue(assessment)[0]
    assert (episode.key, len(episode.covers) > 20) == (900, True)
    assert {alert.key for alert in queue(assessment, hidden=[900])}.isdisjoint([900, *episode.covers])


def test_a_storm_that_outlasts_its_maintenance_window_is_still_raised():
    assessment = assessed(stormy())
    leader = queue(assessment)[0].key
    assert in_storm(queue(assessment, hidden=np.arange(leader - 10, leader + 10)))
    assert not in_storm(queue(assessment, hidden=np.array(STORM)))
    assert queue(assessment, hidden=np.array(STORM))[0].score < 0.7


def test_a_watched_row_brings_its_episode_first():
    first = queue(assessed(stormy()), watchlist=[300])[0]
    assert first.slot is Slot.WATCHLIST
    assert 300 in (first.key, *first.covers)


def test_the_line_shortens_the_queue():
    assessment = assessed(stormy())
    scores = [alert.score for alert in queue(assessment)]
    assert scores == sorted(scores, reverse=True)
    assert len(queue(assessment, floor=scores[2])) == 3


def test_a_saved_assessment_gives_the_same_alerts():
    assessment, file = assessed(stormy()), io.BytesIO()
    assessment.save(file)
    assert queue(Assessment.load(io.BytesIO(file.getvalue()))) == queue(assessment)


@pytest.fixture(scope="module")
def two_kinds():
    """Twenty hosts with a spike and twenty with a mild shift; one alert for each, by kind."""
    frames = [readings("5min", load=noise(800, seed)) for seed in range(40)]
    for at, spiked, shifted in zip(range(400, 720, 16), frames[:20], frames[20:], strict=True):
        spiked.loc[at, "load"] = 11
        shifted.loc[at + 8 : at + 48, "load"] += 2.2
    assessment = assessed(hosts(frames))
    keys = np.array([alert.key for alert in queue(assessment, slots=40)])
    return assessment, {"spike": keys[keys % 40 < 20], "shift": keys[keys % 40 >= 20]}


@pytest.mark.parametrize(("wanted", "other"), [("spike", "shift"), ("shift", "spike")])
def test_verdicts_choose_among_the_views(two_kinds, wanted, other):
    assessment, keys = two_kinds
    picks = queue(assessment, verdicts(keys[wanted][-5:], keys[other][-5:]), slots=10)
    assert {alert.key % 40 for alert in picks} <= set(keys[wanted] % 40)
    assert any("known incident" in reason.text for alert in picks for reason in alert.reasons)


def test_a_strong_episode_of_a_kind_without_verdicts_gets_a_slot_beside_a_confirmed_kind():
    frames = [readings(cpu=noise(400, n), disk=noise(400, 50 + n), net=noise(400, 99 + n)) for n in range(31)]
    times = 250 + 3 * np.arange(31)
    for frame, at, measure in zip(frames, times, ["cpu"] * 20 + ["disk"] * 10 + ["net"], strict=True):
        frame.loc[at, measure] = 25 if measure == "net" else 9
    assessment, spikes = assessed(hosts(frames)), times * 31 + np.arange(31)
    picks = queue(assessment, verdicts(spikes[:10], spikes[20:30]), slots=6)
    assert spikes[30] in [alert.key for alert in picks]


def test_without_learning_verdicts_change_no_order(two_kinds):
    assessment, keys = two_kinds
    some, others, fixed = keys["spike"][-5:], keys["shift"][-5:], RankingSettings(learn=False)
    assert queue(assessment, verdicts(some, others), settings=fixed) == queue(
        assessment, verdicts(others, some), settings=fixed
    )


def test_verdicts_choose_among_the_measures():
    frames = [readings(cpu=noise(400, seed), disk=noise(400, 99 + seed)) for seed in range(24)]
    for number, frame in enumerate(frames):
        frame.loc[270 + 3 * number, "cpu" if number % 2 else "disk"] = 9 if number % 2 else 12
    spikes = (270 + 3 * np.arange(24)) * 24 + np.arange(24)
    assessment = assessed(hosts(frames))
    assert queue(assessment)[0].reasons[0].columns == ("disk",)
    learned = queue(assessment, verdicts(spikes[1:10:2], spikes[:10:2]))
    assert {alert.reasons[0].columns for alert in learned} == {("cpu",)}


def test_verdicts_teach_what_a_rules_hit_is_worth(two_kinds):
    assessment, keys = two_kinds
    hit, other = keys["spike"][::2], keys["spike"][1::2]
    picks = queue(assessment, verdicts(hit[:5], other[:5]), slots=4, rule_hits={"rule": hit})
    assert {alert.key for alert in picks} <= set(hit)
