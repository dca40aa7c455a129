"""What more or fewer reviews a day would have found in a period, and what the line asks of the team now."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import exprel

from detection.arrays import Mask, Scores
from detection.evaluation.intervals import DRAWS, Estimate, Range, central, share_of
from detection.evaluation.misses import widest_recall

MORE_REVIEWS = 10
WORKING_WEEK = 5
MILESTONES = (0.5, 1, 2, 4)
"""Times the capacity. Further out, the plan would be all assumption."""
STEPS = 24
TOLERANCE = 0.13
"""Finds are stated when their interval lies within this share of the figure, either way."""
LAST_STRETCH = 0.25
"""The share of the reviews whose precision the next ones start from. Less is nearer the edge, and noisier."""
FALLS = (-0.5, 2.5)
"""Beyond the reviews that were made, precision falls with a power of their number, anywhere between these. It can
even rise, since more verdicts teach the learner sooner."""
LUCK, PATH_LUCK = 2.2, 0.035
"""Another capacity takes the learner along another path. Its finds vary by so many times the binomial variance, and
by this share besides. Both are set from replays: less gives narrower intervals that hold less often."""


@dataclass(frozen=True)
class Economics:
    review_cost: float | None = None
    find_value: float | None = None


@dataclass(frozen=True)
class Reviews:
    """A period's reviews, unsure ones included, one entry each."""

    days: NDArray[np.int64]
    """The review day, from 0."""
    arrivals: NDArray[np.int64]
    """The review day from which its row could have been served."""
    places: NDArray[np.int64]
    found: Mask
    unsure: Mask


@dataclass(frozen=True)
class Leftovers:
    """The rows that a queue could have held, and that got no review."""

    rows: int
    incidents: Scores
    """Equally likely counts of the incidents among them."""
    known_places: NDArray[np.int64]
    """The best place of each that is known to be an incident, where that was recorded."""


@dataclass(frozen=True)
class Outlook:
    """An average day of the period, had it had this many reviews."""

    reviews: int
    finds: Range
    false_alarms: Range
    precision: Range
    value: Range | None
    """Of the finds, less the cost of the reviews if that is known."""
    share_caught: Range | None
    extrapolated: bool


@dataclass(frozen=True)
class Overflow:
    above_threshold: int
    """In the latest pool: the standing backlog."""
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


class Plan:
    def __init__(
        self, reviews: Reviews, leftovers: Leftovers, *, capacity: int, economics: Economics, incidents: Scores | None
    ) -> None:
        """`incidents` are draws of all the period's incidents, paired with those of the leftovers, if measured."""
        self._reviews, self._leftovers, self._economics, self._incidents = reviews, leftovers, economics, incidents
        self.days = int(reviews.days.max()) + 1
        self.reviews_a_day = len(reviews.days) / self.days
        self.most = math.ceil((len(reviews.days) + leftovers.rows) / self.days)
        """The reviews a day that would have left no row."""
        self._capacity = capacity

    @cached_property
    def now(self) -> Outlook:
        return self.outlook(min(self._capacity, self.most))

    @cached_property
    def milestones(self) -> list[Outlook]:
        """A few outlooks, for a table."""
        wanted = {math.ceil(self._capacity * factor) for factor in MILESTONES} | {self._capacity + MORE_REVIEWS}
        return [self.outlook(reviews) for reviews in sorted({min(reviews, self.most) for reviews in wanted})]

    @cached_property
    def outlooks(self) -> list[Outlook]:
        marked = [outlook.reviews for outlook in self.milestones]
        steps = {*marked, *(round(step) for step in np.linspace(1, marked[-1], STEPS))}
        return [self.outlook(reviews) for reviews in sorted(steps)]

    @cached_property
    def extra_finds(self) -> Range:
        """What MORE_REVIEWS more reviews a day would have added to a day's finds."""
        added = self.gain(self.now.reviews, self.now.reviews + MORE_REVIEWS)
        return Range.of(added, widest=added.value)

    def gain(self, fewer: int, more: int) -> Estimate:
        """The finds a day that lie between two capacities."""
        return central((self._expected(more) - self._expected(fewer)) / self.days)

    def outlook(self, reviews: int) -> Outlook:
        totals = self._with_luck(reviews)
        middle = central(totals / self.days)
        is_narrow = max(middle.value - middle.low, middle.high - middle.value) <= TOLERANCE * middle.value
        finds = Range(middle.low, middle.high, middle.value if is_narrow else None)
        made = self._share(reviews) * self.reviews_a_day
        decided = max(made * float(np.mean(~self._reviews.unsure)), finds.high)
        worth, cost = self._economics.find_value, self._economics.review_cost or 0
        return Outlook(
            reviews=reviews,
            finds=finds,
            false_alarms=finds.scaled(-1, plus=decided),
            precision=finds.scaled(1 / decided),
            value=None if worth is None else finds.scaled(worth, plus=-made * cost),
            share_caught=self._share_caught(totals, is_narrow),
            extrapolated=reviews > math.ceil(self.reviews_a_day),
        )

    def _share_caught(self, totals: Scores, is_narrow: bool) -> Range | None:
        if self._incidents is None or not self._incidents.all():
            return None
        share = share_of(totals, self._incidents)
        return Range.of(share, widest=widest_recall(share) if is_narrow else 0)

    def _share(self, reviews: int) -> float:
        """Of the reviews that were made."""
        made = len(self._reviews.days)
        return min(reviews * self.days, made + self._leftovers.rows) / made

    def _with_luck(self, reviews: int) -> Scores:
        """Equally likely finds over the whole period. At the reviews that were made, they are the count itself."""
        expected, share = self._expected(reviews), self._share(reviews)
        made, found = len(self._reviews.days), self._reviews.found.sum()
        slots = share * made
        variance = LUCK * (expected + 1) * np.abs(1 - expected / (slots + 1)) + (PATH_LUCK * expected) ** 2
        distance = min(abs(math.log2(share)), 1)
        totals = expected + np.sqrt(distance * variance) * np.random.default_rng(1).standard_normal(DRAWS)
        if share <= 1:
            return totals.clip(0, min(found, slots))
        most = found + np.minimum(self._leftovers.incidents, slots - made)
        return most if slots >= made + self._leftovers.rows - 0.5 else totals.clip(found, most)

    def _expected(self, reviews: int) -> Scores:
        share = self._share(reviews)
        if share <= 1:
            return np.full(DRAWS, float(self._reviews.found[self._served_with(share)].sum()))
        return self._reviews.found.sum() + self._beyond(share)

    def _served_with(self, share: float) -> Mask:
        """The reviews that a shorter queue would have reached. A row that it leaves waits for the next day."""
        reviews = self._reviews
        slots_by_then = np.round(share * np.cumsum(np.bincount(reviews.days)))
        depths = (reviews.days - reviews.arrivals) * self.reviews_a_day + reviews.places
        waiting, served = np.argsort(depths, kind="stable"), np.zeros(len(depths), bool)
        for day, slots in enumerate(np.diff(slots_by_then, prepend=0).astype(int)):
            served[waiting[reviews.arrivals[waiting] <= day][:slots]] = True
            waiting = waiting[~served[waiting]]
        return served

    @cached_property
    def _last_stretch(self) -> Mask:
        """Whether each of the reviews that a shorter queue would have dropped first was a find."""
        return self._reviews.found[~self._served_with(1 - LAST_STRETCH)]

    def _beyond(self, share: float) -> Scores:
        """The further finds, which start at the precision of the last reviews, fall off, and run out."""
        rng, last, left = np.random.default_rng(0), self._last_stretch, self._leftovers
        edge = rng.beta(last.sum() + 0.5, (~last).sum() + 0.5, DRAWS)
        fall, reach = rng.uniform(*FALLS, DRAWS), math.log(share)
        unlimited = len(self._reviews.days) * np.minimum(edge * reach * exprel((1 - fall) * reach), share - 1)
        # The last incidents may be as easy to find as the others, or ever harder.
        hard = unlimited * left.incidents / np.hypot(unlimited, left.incidents + 1e-9)
        limited = np.where(rng.random(DRAWS) < 0.5, hard, np.minimum(unlimited, left.incidents))
        ranked_within = (left.known_places > self.reviews_a_day) & (left.known_places <= share * self.reviews_a_day)
        return np.maximum(limited, ranked_within.sum())
