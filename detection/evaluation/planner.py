"""What fewer reviews a day would have found, by counting, and what the line asks of the team."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from detection.evaluation.intervals import Range
from detection.evaluation.precision import Tally, pooled

CAPACITY_SHARES = (0.25, 0.5, 0.75, 1)


@dataclass(frozen=True)
class Economics:
    review_cost: float | None = None
    find_value: float | None = None

    @property
    def break_even(self) -> float | None:
        """The precision at which reviews pay for themselves."""
        return self.review_cost / self.find_value if self.review_cost and self.find_value else None

    def value_of(self, finds: float, reviews: float) -> float | None:
        return None if self.find_value is None else finds * self.find_value - reviews * (self.review_cost or 0)


@dataclass(frozen=True)
class Outlook:
    """An average day with this many reviews."""

    reviews: int
    finds: float
    false_alarms: float
    precision: float | None
    value: float | None
    """Of the finds, less the cost of the reviews if that is known."""
    added: Tally
    """The alerts that this capacity has and the next smaller one lacks, over all the days."""

    @property
    def finds_interval(self) -> Range:
        return Range(self.finds, self.finds)


@dataclass(frozen=True)
class Plan:
    days: int
    now: Outlook
    outlooks: list[Outlook]


@dataclass(frozen=True)
class Overflow:
    above_threshold: int
    """In the period's last pool: the standing backlog."""
    arriving: float
    """New rows above the threshold on an average recent day."""
    capacity: int
    refills: bool = False
    """The line will be drawn lower as these rows are reviewed, so that others take their place."""

    @property
    def rows(self) -> int:
        """Those above the threshold that do not fit."""
        return max(self.above_threshold - self.capacity, 0)

    @property
    def days_to_clear(self) -> int | None:
        """At this capacity. None if it refills, or new rows come as fast as they are reviewed."""
        spare = self.capacity - self.arriving
        return math.ceil(self.rows / spare) if spare > 0 and not self.refills else None


def count_plan(
    by_place: Mapping[int, Tally], *, days: int, capacity: int, longest: int, audit_share: float, economics: Economics
) -> Plan:
    """Outlooks up to the `longest` queue that was worked. Each place counts as on the days that reached it."""
    decided = {place: tally for place, tally in by_place.items() if tally.reviewed}
    outlooks: dict[int, Outlook] = {}
    depth_before = 0
    for reviews in sorted({math.ceil(capacity * share) for share in CAPACITY_SHARES} | {max(longest, capacity)}):
        depth = math.ceil(reviews * (1 - audit_share))
        reached = [tally for place, tally in decided.items() if place <= depth]
        finds = sum(tally.confirmed / tally.reviewed for tally in reached)
        added = pooled(tally for place, tally in decided.items() if depth_before < place <= depth)
        precision = finds / len(reached) if reached else None
        value = economics.value_of(finds, reviews)
        outlooks[reviews] = Outlook(reviews, finds, len(reached) - finds, precision, value, added)
        depth_before = depth
    return Plan(days, outlooks[capacity], list(outlooks.values()))
