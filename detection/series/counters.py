"""Measures that only ever count up, such as a server's total of requests. What matters of them is their rate."""

import numpy as np

from detection import tuning
from detection.arrays import Mask, Scores
from detection.series.timeline import Timeline


def find_counters(timeline: Timeline, readings: Scores) -> Mask:
    """One for each series. A counter rises often, is never negative, and falls hardly ever but when it restarts."""
    tuned, previous = tuning.counters, timeline.lagged(readings, 1)
    restarts = timeline.totals(_is_restart(readings, previous))
    rises, falls = timeline.totals(readings > previous), timeline.totals(readings < previous) - restarts
    is_steady = (falls <= tuned.falls_a_rise * rises) & (restarts <= tuned.restarts_a_rise * rises)
    return (rises >= tuned.least_rises) & is_steady & (timeline.totals(readings < 0) == 0)


def rates(readings: Scores, gaps: Scores, steps: Scores | float) -> Scores:
    """The increase in each usual step. It is NaN where unknown: at the start, at a restart, and after a long pause."""
    previous = np.roll(readings, 1)
    is_known = (gaps > 0) & (gaps <= tuning.counters.longest_gap * steps) & ~_is_restart(readings, previous)
    is_known[:1] = False
    with np.errstate(all="ignore"):
        return np.where(is_known, (readings - previous) * (steps / gaps), np.nan)


def _is_restart(readings: Scores, previous: Scores) -> Mask:
    return readings < previous / 2
