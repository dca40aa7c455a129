"""Adding up the views of every measure into each reading's oddness."""

from collections.abc import Sequence

import numpy as np

from detection.arrays import Scores
from detection.features.series.deviations import Deviation
from detection.features.series.findings import Findings, Sightings
from detection.features.series.peaks import Peaks
from detection.features.series.timeline import Places, Timeline
from detection.features.series.views import VIEWS, View

ODD = 1.5
"""A measure is odd above this strength; 1 is every view at its usual peak. Lower makes episodes longer and fewer."""
BLURS = ((1, 1, 0), (2, 8, 3), (9, 32, 12), (33, 96, 40))
"""Ranges of the views' widths, and by how many readings they smear an event's edges."""
NOT_ODD = np.int8(127)
ROWS_PER_WIDTH = 6
"""A view needs a series this many times its width, to have other stretches to compare with."""


def strength_of(ratios: Scores) -> Scores:
    """1 at the usual peak. The logarithm lets several views outvote one extreme one; the power mutes ordinary ones."""
    return np.square(np.square(np.log2(1 + ratios)))


class Tally:
    """The strength of each view and each measure at `places`, and which readings of the whole timeline are odd."""

    def __init__(self, timeline: Timeline, places: Places, sources: int) -> None:
        self._timeline, self._places, self._peaks = timeline, places, Peaks(timeline)
        self._lengths = timeline.lengths[timeline.series]
        self.by_view: dict[View, Scores] = {}
        self.findings = Findings(places, sources)
        self.blurs = np.full(len(timeline), NOT_ODD)
        """For an odd reading, the blur of the narrowest views that find it so."""

    def add(self, column: int, deviations: Sequence[tuple[View, Deviation]], **details: np.ndarray) -> Scores:
        """Count one measure, and return its strength."""
        total, sightings = np.zeros(len(self._timeline), np.float32), Sightings(len(self._places))
        for narrowest, widest, blur in BLURS:
            for view, deviation in deviations:
                if narrowest <= view.width <= widest:
                    total += self._count(view, deviation, sightings)
            odd = np.flatnonzero(total > ODD)
            self.blurs[odd] = np.minimum(self.blurs[odd], blur)
        self.findings.offer(column, total[self._places], sightings, **details)
        return total[self._places]

    def _count(self, view: View, deviation: Deviation, sightings: Sightings) -> Scores:
        ratios = deviation.sizes / self._peaks.usual(deviation.sizes, deviation.floor)
        if view.width > 1:
            ratios *= self._lengths >= ROWS_PER_WIDTH * view.width
        strengths = strength_of(ratios) * np.float32(view.weight / len(VIEWS))
        self.by_view[view] = self.by_view.get(view, 0) + strengths[self._places]
        sightings.add(view, deviation, ratios[self._places])
        return strengths
