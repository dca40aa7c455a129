"""Readings and events that should have come and did not. A pause that comes every night or weekend is no silence."""

from dataclasses import dataclass

import numpy as np

from detection.arrays import Scores
from detection.clock import are_regular
from detection.series.pauses import Schedule
from detection.series.timeline import Places, Timeline

CHEAP_STEP = 600
"""Seconds. A missed reading of a slower series counts as so many of these."""
LEAST_EVENTS, LEAST_OVERDUE = 20, 1_800
"""A silence lacks so many events, or where they are regular those of so many seconds: no quiet hour or lost beat."""
BEYOND_ROUTINE = 4
"""It also lacks this many times what the feed's routine gaps do, so that a feed may come in bursts."""
CANDIDATE_GAP = 10
"""Only a gap of so many usual ones is compared with other days. Less takes longer."""
ROUTINE_GAPS = 4
"""A feed's gaps are measured against the one that ranks here, so that a few outages do not hide each other."""
JUDGED_STEPS = 2_000
"""So many of the newest rows tell whether they come at regular times."""


@dataclass(frozen=True)
class Stoppages:
    """The gaps between events that are far longer than the feed's habits explain."""

    ends: Places
    """The place of the event after each."""
    usual_rows: Scores
    """What the same hours usually hold, or NaN if no other day shows it."""
    strengths: Scores
    """Above 1, and the odds that the gap's alert is given."""


_NO_STOPPAGES = Stoppages(np.empty(0, np.intp), np.empty(0), np.empty(0))


def missed_before(timeline: Timeline) -> Scores:
    """How many readings were due in the gap before each one."""
    steps, missed = timeline.steps[timeline.series], np.zeros(len(timeline), np.float32)
    late = np.flatnonzero(timeline.gaps >= 1.5 * steps)
    if len(late):
        schedule = Schedule(timeline.series, timeline.local)
        bounds = timeline.local[late - 1], timeline.local[late]
        missed[late] = missed_between(schedule, timeline.series[late], *bounds, steps[late])
    return missed


def missed_between(schedule: Schedule, series: Places, starts: Scores, stops: Scores, steps: Scores) -> Scores:
    """A reading may come half a step early or late."""
    by_step = ((stops - starts) / steps - 1).round().clip(min=0)
    return np.fmin(by_step, schedule.usual_rows(series, starts + steps / 2, stops - steps / 2))


def silence_size(missed: Scores, steps: Scores) -> Scores:
    """One missed run of a nightly job matters more than one lost reading a minute. The root tempers a long gap."""
    return np.sqrt(missed * np.maximum(steps / CHEAP_STEP, 1)).astype(np.float32)


def find_stoppages(local: Scores) -> Stoppages:
    """Among events at these rising times on the wall clock. Of regular ones, such as a job's runs, each is due."""
    gaps = np.diff(local)
    positive = gaps[gaps > 0]
    if len(positive) < LEAST_EVENTS:
        return _NO_STOPPAGES
    # The mean is stretched by nightly pauses, and the median by times that are only dates.
    median = float(np.median(positive[:: max(len(positive) // 10_000, 1)]))
    usual_gap = float(min(gaps.mean(), median / np.log(2)))
    shortest, least_missed = max(CANDIDATE_GAP * usual_gap, 1.5 * median), float(LEAST_EVENTS)
    if are_regular(gaps[-JUDGED_STEPS:]):
        shortest, least_missed = 1.5 * median, min(least_missed, LEAST_OVERDUE / median)
    if not len(long := np.flatnonzero(gaps > shortest)):
        return _NO_STOPPAGES
    series, schedule = np.zeros(len(long), np.intp), Schedule(np.zeros(len(local), np.intp), local)
    usual_rows = schedule.usual_rows(series, local[long] + median / 2, local[long + 1] - median / 2)
    missed = np.where(np.isnan(usual_rows), gaps[long] / gaps.mean(), usual_rows)
    routine = np.sort(np.r_[missed, np.zeros(ROUTINE_GAPS)])[-ROUTINE_GAPS]
    strengths = missed / max(least_missed, BEYOND_ROUTINE * routine)
    found = strengths > 1
    return Stoppages(long[found] + 1, usual_rows[found], strengths[found])
