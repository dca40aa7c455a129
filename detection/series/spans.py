"""Where an episode really begins and ends. Wide views smear an event over the readings around it."""

import numpy as np

from detection.arrays import Mask, Scores
from detection.series.excerpt import Excerpt
from detection.series.findings import Finding
from detection.series.usual import FEWEST_BEFORE, FEWEST_ROUNDS, Nearby, UsualReading, other_rounds
from detection.series.views import ViewKind

_OF_LEVEL = (ViewKind.SEASON, ViewKind.SHIFT, ViewKind.JUMP)


def sharpened(excerpt: Excerpt, values: Scores, finding: Finding, leader: int, rough: range, whole: range) -> range:
    """Those of the `whole` episode's readings that show what was found, starting from its `rough` core."""
    if finding.view.kind is ViewKind.STUCK:
        return _run_around(leader, values == values[leader])
    if finding.view.kind is ViewKind.BLANK:
        return _run_around(leader, np.isnan(values))
    if finding.view.kind is ViewKind.SILENCE:
        return range(leader, leader + 1)
    if finding.view.kind in _OF_LEVEL and len(rough) > 1:
        return _off_level(excerpt, values, finding, leader, rough, whole)
    return rough


def hull(*spans: range) -> range:
    return range(min(span.start for span in spans), max(span.stop for span in spans))


def _run_around(place: int, holds: Mask) -> range:
    before, after = np.flatnonzero(~holds[:place]), np.flatnonzero(~holds[place + 1 :])
    start = before[-1] + 1 if len(before) else 0
    stop = place + 1 + after[0] if len(after) else len(holds)
    return range(start, stop)


@np.errstate(all="ignore")  # Sums of enormous readings overflow.
def _off_level(excerpt: Excerpt, values: Scores, finding: Finding, leader: int, rough: range, whole: range) -> range:
    """The stretch that is nearer to the episode's level than to the usual one, with any reading that is far out."""
    nearby = Nearby.of(excerpt, range(rough.start, rough.start + 1) if rough.start >= FEWEST_BEFORE else rough)
    usual = nearby and UsualReading.of(values[nearby.places])
    if not usual:
        return rough
    rounds = np.ma.masked_invalid(other_rounds(excerpt, values, whole, finding.cycle))
    expected = np.ma.median(rounds, axis=0).filled(np.nan) if len(rounds) >= FEWEST_ROUNDS else usual.median
    offsets = np.nan_to_num(values[whole] - expected)
    stretch = core = range(rough.start - whole.start, rough.stop - whole.start)
    for _ in range(2):  # The first level is diluted by the smear.
        level = offsets[stretch].mean()
        stretch = _best_around(leader - whole.start, np.sign(level) * offsets - abs(level) / 2)
    far_out = core.start + np.flatnonzero(np.abs(offsets[core]) > usual.high - usual.low)
    found = hull(stretch, range(far_out[0], far_out[-1] + 1)) if len(far_out) else stretch
    return range(whole.start + found.start, whole.start + found.stop)


def _best_around(place: int, gains: Scores) -> range:
    """The run with the highest total that holds this place."""
    before, after = np.r_[0, gains[:place][::-1].cumsum()], np.r_[0, gains[place + 1 :].cumsum()]
    return range(place - int(before.argmax()), place + 1 + int(after.argmax()))
