"""Notices that the feed, the scores or the verdicts no longer behave as they did."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import pairwise

import numpy as np

from detection.evaluation.pool import ScoreProfile
from detection.evaluation.precision import Tally, pooled
from detection.wording import counted

RECENT_DAYS = 5
USUAL_DAYS = 20
LEAST_USUAL_DAYS = 3
"""Review days that count as now, as usual, and as enough to call anything usual."""
VOLUME_FACTOR = 2
SCORE_SHIFT = 0.2
"""The share of the pool that must have crossed some score. Each of these two gives more notices when lower."""
LATE_FACTOR = 1.5
"""How far past its longest usual gap a feed is late."""
ONE_DELIVERY = timedelta(hours=1)
"""Uploads closer together than this say nothing about the feed's rhythm."""


class Drift(StrEnum):
    VOLUME = "volume"
    SCORES = "scores"
    COLUMN = "column"
    PRECISION = "precision"
    LATE_FEED = "late_feed"
    STALE_REFERENCE = "stale_reference"


@dataclass(frozen=True)
class Notice:
    kind: Drift
    text: str


def volume_drift(pools: Sequence[ScoreProfile], threshold: float) -> Notice | None:
    """The newest pool, which comes first, against the days before it."""
    if len(pools) <= LEAST_USUAL_DAYS:
        return None
    latest, *earlier = (float(pool.above(threshold)) for pool in pools)
    usual = np.median(earlier)
    smaller, larger = sorted((latest, usual))
    within_chance = larger - smaller <= 3 * np.sqrt(larger)
    if min(earlier) <= latest <= max(earlier) or larger < VOLUME_FACTOR * smaller or within_chance:
        return None
    direction = "rose" if latest > usual else "fell"
    return Notice(Drift.VOLUME, f"Volume above the threshold {direction} to {latest:,.0f} from a usual {usual:,.0f}.")


def score_drift(pools: Sequence[ScoreProfile]) -> Notice | None:
    """The newest pool, which comes first, against the days before it."""
    if len(pools) <= LEAST_USUAL_DAYS:
        return None
    usual = ScoreProfile.typical(pools[1:])
    usual_shares = np.array(usual.counts) / usual.size
    latest, *earlier = (pool.above(usual.scores) / pool.size - usual_shares for pool in pools)
    at = np.abs(latest).argmax()
    chance = 2 * np.sqrt(1 / pools[0].size + 1 / usual.size)
    if abs(latest[at]) <= max(SCORE_SHIFT, chance, np.abs(earlier).max()):
        return None
    return Notice(
        Drift.SCORES,
        f"Scores moved {'up' if latest[at] > 0 else 'down'}: {usual_shares[at] + latest[at]:.0%} of the pool scores "
        f"{usual.scores[at]:.3g} or more, against a usual {usual_shares[at]:.0%}.",
    )


def precision_drift(days: Sequence[Tally]) -> Notice | None:
    """The latest review days, which come first, against those before them."""
    days = [day for day in days if day.reviewed]
    recent = pooled(days[:RECENT_DAYS]).precision
    usual = pooled(days[RECENT_DAYS : RECENT_DAYS + USUAL_DAYS]).precision
    if not recent or not usual or recent.high >= usual.low:
        return None
    return Notice(
        Drift.PRECISION,
        f"Precision fell to {recent.value:.0%} over the last {RECENT_DAYS} review days, from {usual.value:.0%} before.",
    )


def late_feed(arrivals: Sequence[datetime], now: datetime) -> Notice | None:
    gaps = [gap for before, after in pairwise(sorted(arrivals)) if (gap := after - before) >= ONE_DELIVERY]
    if len(gaps) < LEAST_USUAL_DAYS:
        return None
    # All but the rarest gaps are usual, so a weekend is not late, and one outage does not hide the next.
    longest = sorted(gaps)[int(0.9 * len(gaps))]
    silence = now - max(arrivals)
    if silence <= LATE_FACTOR * longest:
        return None
    return Notice(
        Drift.LATE_FEED,
        f"The feed is late: no upload for {_span(silence)}, where the usual wait is at most {_span(longest)}.",
    )


def _span(length: timedelta) -> str:
    hours = round(length / timedelta(hours=1))
    return counted(hours / 24, "day") if hours >= 48 else counted(hours, "hour")
