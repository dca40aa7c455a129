"""Cutting series into episodes: runs of odd readings, and between them ordinary stretches of a block or less."""

import numpy as np

from detection.arrays import Mask
from detection.features.series.timeline import Timeline

LULL = 0.5
"""The share of a block that an episode may pause for. More merges separate events; less splits a storm."""


def extents(timeline: Timeline, is_odd: Mask) -> dict[str, np.ndarray]:
    """The first and last second of each reading's episode."""
    place, blocks = np.arange(len(timeline)), timeline.block_lengths[timeline.series]
    previous = np.maximum.accumulate(np.where(is_odd, place, -1))
    following = np.minimum.accumulate(np.where(is_odd, place, len(place))[::-1])[::-1]
    inside = (previous >= timeline.first) & (following < timeline.stop) & (following - previous <= 1 + LULL * blocks)
    into, _ = timeline.runs(timeline.changes(inside.astype(np.int8)) == 0)
    into, lengths = timeline.runs(np.where(inside, into, into % blocks) > 0)
    return {"from": timeline.seconds[place - into], "to": timeline.seconds[place - into + lengths - 1]}
