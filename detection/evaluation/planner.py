"""What more or fewer reviews a day would find."""

import math
from dataclasses import dataclass

import numpy as np

from detection.arrays import Mask, Scores
from detection.evaluation.calibration import MIN_DECIDED
from detection.evaluation.precision import Tally, pooled
from detection.evaluation.rate_curve import fit_rate_curve

MORE_REVIEWS = 10
WORKING_WEEK = 5
REACH = 3
"""The plan runs to this many times the capacity. Further out it would be mostly assumption."""
STEPS = 60
ROUTINE_SHARE = 0.25
"""A place counts as observed when it has at least this share of the verdicts that the most reviewed place has."""


@dataclass(frozen=True)
class Economics:
    review_cost: float | None = None
    find_value: float | None = None


@dataclass(frozen=True)
class Outlook:
    """An ordinary day with this many reviews."""

    reviews: int
    finds: float
    false_alarms: float
    precision: float
    value: float | None
    """Of the finds, less the cost of the reviews if that is known."""
    share_caught: float | None
    extrapolated: bool


@dataclass(frozen=True)
class Plan:
    outlooks: tuple[Outlook, ...]
    milestones: tuple[Outlook, ...]
    """A few of them, for a table."""
    now: Outlook
    extra_finds: float
    """What MORE_REVIEWS more reviews a day would add."""


@dataclass(frozen=True)
class Overflow:
    above_threshold: int
    capacity: int

    @property
    def rows(self) -> int:
        """Those above the threshold that do not fit."""
        return max(self.above_threshold - self.capacity, 0)

    @property
    def to_clear_in_a_week(self) -> int:
        """More reviews a day."""
        return math.ceil(self.rows / WORKING_WEEK)


def plan_capacity(
    by_place: dict[int, Tally],
    audit_ranks: Scores,
    audit_confirmed: Mask,
    *,
    capacity: int,
    economics: Economics,
    incidents_a_day: float | None,
) -> Plan | None:
    """Smooth the precision of each place in the queue, anchored far down by audits. None with too few verdicts."""
    total = pooled(by_place.values())
    if total.reviewed < MIN_DECIDED or capacity < 1:
        return None
    places, confirmed, rejected = np.array([(place, t.confirmed, t.rejected) for place, t in by_place.items()]).T
    observed = places[confirmed + rejected >= ROUTINE_SHARE * (confirmed + rejected).max()].max()
    furthest = max(REACH * capacity, capacity + MORE_REVIEWS)
    curve = fit_rate_curve(
        np.append(places, audit_ranks),
        np.append(confirmed, audit_confirmed),
        np.append(rejected, ~audit_confirmed),
        deepest=audit_ranks.max(initial=furthest),
    )
    ranked_finds = np.append(0, np.cumsum(curve.at(np.arange(1, furthest + 1))))
    reviews_so_far = total.reviewed + total.unsure + len(audit_ranks)
    ranked_share = 1 - len(audit_ranks) / reviews_so_far
    decided_share = total.reviewed / (total.reviewed + total.unsure)

    def outlook(reviews: int) -> Outlook:
        ranked = reviews * ranked_share
        finds = decided_share * np.interp(ranked, np.arange(furthest + 1), ranked_finds)
        finds = min(finds + reviews * audit_confirmed.sum() / reviews_so_far, incidents_a_day or np.inf)
        decided = reviews - ranked * (1 - decided_share)
        return Outlook(
            reviews=reviews,
            finds=float(finds),
            false_alarms=float(decided - finds),
            precision=float(finds / decided),
            value=_value(float(finds), reviews, economics),
            share_caught=float(finds / incidents_a_day) if incidents_a_day else None,
            extrapolated=bool(ranked > observed + 1),
        )

    milestones = {math.ceil(capacity * factor) for factor in (0.5, 1, 1.5, 2, REACH)} | {capacity + MORE_REVIEWS}
    steps = milestones | {round(step) for step in np.linspace(1, furthest, STEPS)}
    return Plan(
        outlooks=tuple(map(outlook, sorted(steps))),
        milestones=tuple(map(outlook, sorted(milestones))),
        now=outlook(capacity),
        extra_finds=outlook(capacity + MORE_REVIEWS).finds - outlook(capacity).finds,
    )


def _value(finds: float, reviews: int, economics: Economics) -> float | None:
    if economics.find_value is None:
        return None
    return finds * economics.find_value - reviews * (economics.review_cost or 0)
