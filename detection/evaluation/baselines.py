"""What the same reviews would have found without the ranking: at random, or down one column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detection.arrays import Keys, Scores, best_first
from detection.evaluation.intervals import Range, proportion
from detection.evaluation.misses import Misses
from detection.evaluation.precision import Tally
from detection.money import Money

LEAST_REVIEWS = 50
"""Before a queue is set against chance. Fewer warn sooner, and of queues that were only unlucky."""
LEAST_AUDITS = 20
CLEARLY_BETTER = 1.5
POOR_PRECISION = 0.05
"""Below this, a queue is in doubt for as long as nothing shows that incidents are far rarer still."""


@dataclass(frozen=True)
class Alternative:
    name: str
    finds: Range
    """From those that are known, to the most that its other rows may hold."""
    is_bounded: bool
    """Whether audits or outcomes speak for those other rows."""
    only_here: int | None = None
    """Its known finds that the team did not make. None for a random choice, which has no rows of its own."""
    only_triage: int | None = None
    stopped: Money | None = None
    """The amount of its finds, once each of its rows is known."""


def at_random(rows: Misses, reviews: int) -> Alternative:
    return Alternative("At random", rows.incidents.scaled(min(reviews / rows.rows, 1)), rows.is_bounded)


def of_picks(name: str, picked: Misses, found: int, stopped: Money | None) -> Alternative:
    """Of rows that were chosen another way, where the team `found` so many."""
    only_here = picked.known + picked.wrongly_rejected
    return Alternative(name, picked.incidents, picked.is_bounded, only_here, found - picked.found, stopped)


def is_like_chance(queue: Tally, rows: Misses) -> bool:
    """Whether there is more to find, and the queue does no better at it than a random choice might."""
    precision, base_rate = queue.precision, rows.base_rate
    has_choice = rows.rows >= 2 * queue.reviewed and rows.missed.high > 0
    if not (precision and base_rate and has_choice) or queue.reviewed < LEAST_REVIEWS or precision.low > base_rate.high:
        return False
    audited = proportion(rows.audit_finds, rows.audits) if rows.audits >= LEAST_AUDITS else None
    likely_rate = max(base_rate.low, audited.value if audited else 0)
    return precision.value <= POOR_PRECISION or precision.value <= CLEARLY_BETTER * likely_rate


def highest_each_day(values: Scores, arrived: Sequence[int], reviews: Sequence[int]) -> Keys:
    """Positions, each day's best first, among as many as have `arrived`. A row that a day leaves waits for the next."""
    values = np.nan_to_num(values, nan=-np.inf)
    picks = waiting = np.empty(0, np.int64)
    seen = 0
    for stop, count in zip(arrived, reviews, strict=True):
        waiting = np.r_[waiting, np.arange(seen, stop)]
        best = waiting[best_first(values[waiting], sum(reviews) - len(picks))]
        picks, waiting, seen = np.r_[picks, best[:count]], best[count:], max(seen, stop)
    return picks
