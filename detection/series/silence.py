"""Readings that should have come and did not."""

import numpy as np

from detection.arrays import Scores
from detection.series.deviations import Deviation, plain_facts
from detection.series.timeline import Timeline


def silence(timeline: Timeline) -> Deviation:
    """A gap shows on the reading that ends it; a series that has stopped shows on its last, as negative seconds."""
    steps, gaps = timeline.steps[timeline.series], timeline.gaps.copy()
    last, stopped = timeline.starts + timeline.lengths - 1, _seconds_since_stopping(timeline)
    gaps[last] = np.where(stopped > gaps[last], -stopped, gaps[last])
    missed = (np.abs(gaps) / steps - 1).round().clip(min=0)
    return Deviation(np.sqrt(missed).astype(np.float32), 1, lambda at: plain_facts(gaps[at], steps[at]))


def _seconds_since_stopping(timeline: Timeline) -> Scores:
    """For each series, how long most of the others carried on after it. Where all end apart, ending is no news."""
    ends = timeline.seconds[timeline.starts + timeline.lengths - 1]
    still_running = ends >= ends.max() - 2 * timeline.steps
    return (ends.max() - ends) * (still_running.mean() >= 0.5)
