"""How high a deviation usually peaks in its series, so that what happens every day is not odd."""

import numpy as np

from detection import tuning
from detection.arrays import Scores, grouped_order
from detection.series.timeline import Timeline

GLITCH_SHARE, GLITCH_BLOCKS = 0.05, 2
"""The highest blocks, this share or at least so many, do not set the cap on what a block counts for."""


class Peaks:
    """Compares each block with the reference's other blocks, leaving out its neighbours, which share its event."""

    def __init__(self, timeline: Timeline) -> None:
        self._starts, block = timeline.cut(timeline.block_lengths)
        self._lengths, self._series = np.diff(self._starts, append=len(timeline)), timeline.series[self._starts]
        self._first, self._stop = block[timeline.first[self._starts]], block[timeline.stop[self._starts] - 1] + 1
        own = np.arange(len(self._starts))
        self._before, self._after = np.maximum(own - 1, self._first), np.minimum(own + 2, self._stop)
        self._later_weight = 1 if timeline.known_normal else tuning.series.later_weight
        usable = np.logical_and.reduceat(timeline.is_reference, self._starts)
        usable = usable & usable[self._before] & usable[self._after - 1]
        self._usable = usable | (np.bincount(self._series, usable)[self._series] == 0)
        self._counts = np.bincount(self._series[self._usable])[self._series]
        self._high_ranks = np.maximum(np.ceil(self._counts * GLITCH_SHARE).astype(int), GLITCH_BLOCKS + 1)
        self._weights = self._sum_of_others(self._usable * 1.0)

    def usual(self, sizes: Scores, floor: float, *, is_learned: bool = True) -> Scores:
        """For each reading, the root mean square of the other blocks' peaks, plus `floor`.

        What is not learned from the series, such as that no reading should be missing, needs no history to be sure.
        """
        peaks = np.maximum.reduceat(sizes, self._starts).astype(np.float64) * self._usable
        by_size = np.argsort(peaks)
        ordered = peaks[by_size[grouped_order(self._series[by_size])]]
        median = ordered[self._stop - (self._counts + 1) // 2]
        high = np.maximum(ordered[np.maximum(self._stop - self._high_ranks, self._first)], median)
        # Where most blocks are flat the quantile is 0, and the mean remembers the few that were not.
        mean = np.bincount(self._series, peaks.clip(max=tuning.series.fit_limit))[self._series] / self._counts
        capped = np.minimum(peaks, tuning.series.peak_cap * np.maximum(high + floor, mean))
        # The median counts as half a block, in case the few before were quiet by chance.
        squares = self._sum_of_others(capped**2).clip(min=0) + median**2 / 2
        usual = np.sqrt(squares / (self._weights + 1 / 2)) + floor
        doubt = 1 + tuning.series.doubtful_blocks * is_learned / (1 + self._weights)
        return np.repeat((usual * doubt).astype(np.float32), self._lengths)

    def _sum_of_others(self, values: Scores) -> Scores:
        sums = np.r_[0, values.cumsum()]
        before, after = sums[self._before] - sums[self._first], sums[self._stop] - sums[self._after]
        return before + self._later_weight * after
