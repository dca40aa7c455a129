"""Measures that only ever count up, such as a server's total of requests. What matters of them is their rate."""

import numpy as np

from detection.arrays import Mask, Scores
from detection.series.timeline import Timeline

LEAST_RISES, FALLS_A_RISE, RESTARTS_A_RISE = 12, 0.01, 0.1
"""Looser bounds would take a short trend, a sawtooth or a sparse count for a counter."""
LONGEST_GAP = 8
"""In steps. Over a longer gap the rate is unknown, since a counter may idle or restart while nobody reads it."""


def find_counters(timeline: Timeline, readings: Scores) -> Mask:
    """One for each series. A counter rises often, is never negative, and falls hardly ever but when it restarts."""
    previous = timeline.lagged(readings, 1)
    restarts = timeline.totals(_is_restart(readings, previous))
    rises, falls = timeline.totals(readings > previous), timeline.totals(readings < previous) - restarts
    is_steady = (falls <= FALLS_A_RISE * rises) & (restarts <= RESTARTS_A_RISE * rises)
    return (rises >= LEAST_RISES) & is_steady & (timeline.totals(readings < 0) == 0)


def rates(readings: Scores, gaps: Scores, steps: Scores | float) -> Scores:
    """The increase in each usual step. It is NaN where unknown: at the start, at a restart, and after a long pause."""
    previous = np.roll(readings, 1)
    is_known = (gaps > 0) & (gaps <= LONGEST_GAP * steps) & ~_is_restart(readings, previous)
    is_known[:1] = False
    with np.errstate(all="ignore"):
        return np.where(is_known, (readings - previous) * (steps / gaps), np.nan)


def _is_restart(readings: Scores, previous: Scores) -> Mask:
    return readings < previous / 2
