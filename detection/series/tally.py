"""Adding up the views of every measure into each reading's oddness."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from detection import tuning
from detection.arrays import Scores
from detection.series.deviations import Deviation
from detection.series.findings import Findings, StrongestViews
from detection.series.peaks import Peaks
from detection.series.timeline import Places, Timeline
from detection.series.views import VIEWS, View

NOT_ODD = np.int8(127)
ROWS_PER_WIDTH = 8
"""A view needs a series this many times its width, to have other stretches to compare with."""


def weighted_strength(view: View, ratios: Scores) -> Scores:
    """All views at their usual peak add up to about 1.

    The logarithm lets several views outvote one extreme one, and the power mutes ordinary ones.
    """
    return np.square(np.square(np.log2(1 + ratios))) * np.float32(view.weight / len(VIEWS))


class StrengthTally:
    """The strength of each view and each measure at `places`, and which readings of the whole timeline are odd."""

    def __init__(self, timeline: Timeline, places: Places, measures: int) -> None:
        self._timeline, self._places, self._peaks = timeline, places, Peaks(timeline)
        self._lengths = timeline.lengths[timeline.series]
        # Among more measures, one is more often odd by chance.
        self._odd = tuning.episodes.odd_above * measures ** (1 / 3)
        self.by_view: dict[View, Scores] = {}
        self.findings = Findings(places, measures + 1)
        self.strengths = np.zeros(len(timeline), np.float32)
        self.blurs = np.full(len(timeline), NOT_ODD)
        """For an odd reading, the blur of the sharpest views that find it so."""

    def add(self, column: int, deviations: Sequence[tuple[View, Deviation]], **details: np.ndarray) -> Scores:
        """Count one measure, and return its strength."""
        total, strongest = np.zeros(len(self._timeline), np.float32), StrongestViews(len(self._places))
        for blur, group in groupby(sorted(deviations, key=lambda pair: pair[0].blur), lambda pair: pair[0].blur):
            for view, deviation in group:
                total += self._count(view, deviation, strongest)
            odd = np.flatnonzero(total > self._odd)
            self.blurs[odd] = np.minimum(self.blurs[odd], blur)
        self.strengths += total
        self.findings.add(column, total[self._places], strongest, **details)
        return total[self._places]

    def usual_peaks(self, deviation: Deviation) -> Scores:
        return self._peaks.usual(deviation.sizes, deviation.floor, is_learned=deviation.is_learned)

    def _count(self, view: View, deviation: Deviation, strongest: StrongestViews) -> Scores:
        ratios = deviation.sizes / self.usual_peaks(deviation)
        if view.width > 1:
            ratios *= self._lengths >= ROWS_PER_WIDTH * view.width
        strengths = weighted_strength(view, ratios)
        self.by_view[view] = self.by_view.get(view, 0) + strengths[self._places]
        strongest.add(view, ratios[self._places])
        return strengths
