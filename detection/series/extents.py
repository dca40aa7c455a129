"""Cutting series into episodes: runs of odd readings, and between them ordinary stretches of a block or less."""

import numpy as np

from detection import tuning
from detection.arrays import Mask, Scores
from detection.series.timeline import Timeline


def extents(timeline: Timeline, is_odd: Mask, blurs: np.ndarray, strengths: Scores) -> dict[str, np.ndarray]:
    """The first and last second of each reading's episode, and if that is strong its onset, or else 0."""
    place, blocks = np.arange(len(timeline)), timeline.block_lengths[timeline.series]
    previous = np.maximum.accumulate(np.where(is_odd, place, -1))
    following = np.minimum.accumulate(np.where(is_odd, place, len(place))[::-1])[::-1]
    inside = (
        (previous >= timeline.first)
        & (following < timeline.stop)
        & (following - previous <= 1 + tuning.episodes.lull * blocks)
    )
    into, _ = timeline.runs(timeline.changes(inside.astype(np.int8)) == 0)
    into, lengths = timeline.runs(np.where(inside, into, into % blocks) > 0)
    starts = np.flatnonzero(into == 0)
    peaks = np.maximum.reduceat(strengths, starts)
    # Where only wide views see it, it began no later than its peak.
    is_peak = strengths == np.repeat(peaks, lengths[starts])
    onsets = np.minimum.reduceat(np.where(is_peak, place, place + blurs), starts)
    return {
        "from": timeline.seconds[place - into],
        "to": timeline.seconds[place - into + lengths - 1],
        "onset": np.repeat(timeline.seconds[onsets] * (peaks > tuning.episodes.strong_above), lengths[starts]),
    }
