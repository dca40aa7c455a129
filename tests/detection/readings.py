"""Generated series, and the shortest way from them to alerts."""

import numpy as np
import pandas as pd

from detection.ranking.assessment import assess
from detection.ranking.picks import Feedback
from detection.ranking.ranker import pick
from detection.ranking.settings import RankingSettings
from detection.series.measure import Measure
from detection.series.timeline import Timeline
from detection.tables.roles import Roles

DEFAULTS = RankingSettings()
MONDAY = "2024-01-01"


def readings(step="h", start=MONDAY, zone="UTC", **columns):
    frame = pd.DataFrame({name: np.array(values, float) for name, values in columns.items()})
    return frame.assign(time=pd.date_range(start, periods=len(frame), freq=step, tz=zone))


def hosts(frames):
    """Several series as one feed, in time order."""
    whole = pd.concat([frame.assign(host=f"host-{number}") for number, frame in enumerate(frames)])
    return whole.sort_values("time", kind="stable").reset_index(drop=True).astype({"host": "category"})


def roles_of(frame, **changes):
    measures = tuple(frame.columns.drop(["time", "host", "model"], errors="ignore"))
    return Roles(
        **{"time": "time", "entities": ("host",) * ("host" in frame), "measures": measures, "series": True} | changes
    )


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


def sign_ins(weeks=6, start=MONDAY, zone="UTC", seed=0):
    """Hourly counts: about 200 in office hours, and about 20 at night and on weekends."""
    frame = readings(start=start, zone=zone, sign_ins=np.zeros(weeks * 168))
    is_busy = (frame["time"].dt.day_of_week < 5) & frame["time"].dt.hour.between(8, 17)
    return frame.assign(sign_ins=np.random.default_rng(seed).poisson(np.where(is_busy, 200, 20)) * 1.0)


def verdicts(confirmed=(), rejected=()):
    return Feedback(
        np.array([*confirmed, *rejected], np.int64), np.arange(len(confirmed) + len(rejected)) < len(confirmed)
    )


def alerts(frame, count=5, *, settings=DEFAULTS, roles=None, normal=None):
    assessment = assess(frame, None, roles or roles_of(frame), settings, normal=normal)
    return pick(assessment, verdicts(), settings, eligible=assessment.keys, slots=count).picks


def on_timeline(frame):
    """The timeline and the measures of a frame that is already in time order."""
    roles = roles_of(frame)
    timeline = Timeline.of(frame, frame.iloc[:0], roles)
    return timeline, [Measure.of(timeline, timeline.frame[name].to_numpy()) for name in roles.measures]
