"""Cutting series into episodes: runs of odd readings, and between them ordinary stretches of a block or less."""

import numpy as np

from detection import tuning
from detection.arrays import Mask
from detection.series.timeline import Timeline


def extents(timeline: Timeline, is_odd: Mask) -> dict[str, np.ndarray]:
    """The first and last second of each reading's episode."""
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
    return {"from": timeline.seconds[place - into], "to": timeline.seconds[place - into + lengths - 1]}
