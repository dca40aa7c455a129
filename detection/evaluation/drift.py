"""Notices that the feed or the verdicts no longer behave as they did."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from itertools import pairwise

from detection.evaluation.precision import Tally, pooled
from detection.wording import duration

RECENT_DAYS = 5
USUAL_DAYS = 20
LEAST_USUAL_DAYS = 3
"""Review days that count as now, as usual, and as enough to call anything usual."""
PRECISION_FALL = 0.5
"""Precision must surely have fallen below this share of the usual. Learning alone moves it by less."""
LATE_FACTOR = 1.5
"""How far past its longest usual gap a feed is late."""
ONE_DELIVERY = timedelta(hours=1)
"""No feed is expected to deliver more often than this."""
RHYTHM_DAYS = 30
"""The latest days with a delivery, which show what is usual."""


class Drift(StrEnum):
    COLUMN = "column"
    PRECISION = "precision"
    LATE_FEED = "late_feed"
    STALE_REFERENCE = "stale_reference"
    CHANCE = "chance"
    LEAK = "leak"
    IGNORED_LEAK = "ignored_leak"


@dataclass(frozen=True)
class Notice:
    kind: Drift
    text: str
    column: str = ""
    figures: tuple[tuple[str, str, str], ...] = ()
    """Each is a name, its value before, and its value after."""


def precision_drift(days: Sequence[Tally]) -> Notice | None:
    """The latest review days, which come first, against those before them."""
    days = [day for day in days if day.reviewed]
    recent = pooled(days[:RECENT_DAYS]).precision
    usual = pooled(days[RECENT_DAYS : RECENT_DAYS + USUAL_DAYS]).precision
    if not recent or not usual or recent.high >= PRECISION_FALL * usual.low:
        return None
    return Notice(
        Drift.PRECISION,
        f"Precision fell to {recent.value:.0%} over the last {RECENT_DAYS} review days, from {usual.value:.0%} before.",
        figures=(("Precision", f"{usual.value:.0%}", f"{recent.value:.0%}"),),
    )


def late_feed(arrivals: Sequence[datetime], now: datetime) -> Notice | None:
    gaps = _longest_gap_of_each_day(sorted(arrivals))[-RHYTHM_DAYS:]
    if len(gaps) < LEAST_USUAL_DAYS:
        return None
    # All but the rarest gaps are usual, so a weekend is not late, and one outage does not hide the next.
    longest = sorted(gaps)[int(0.9 * len(gaps))]
    silence = now - max(arrivals)
    if silence <= LATE_FACTOR * longest:
        return None
    gap, usual = duration(silence.total_seconds()), duration(longest.total_seconds())
    return Notice(Drift.LATE_FEED, f"The feed is late: no upload for {gap}, where the usual wait is at most {usual}.")


def _longest_gap_of_each_day(arrivals: Sequence[datetime]) -> list[timedelta]:
    """So that a feed's nights and weekends count alike, whether it delivers once a day or every minute."""
    longest: dict[date, timedelta] = {}
    for before, after in pairwise(arrivals):
        if (day := after.date()) != arrivals[0].date():
            longest[day] = max(longest.get(day, ONE_DELIVERY), after - before)
    return list(longest.values())
