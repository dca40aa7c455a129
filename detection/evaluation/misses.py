"""What the team misses: counted where outcomes are known, and estimated from random audits for the other rows.

A row waits in the pool for many days and can be audited on any of them, so daily estimates must not be added up. The
audits give the *rate* of incidents among the rows that stayed unknown, and that rate is applied once to each such row.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import xlog1py, xlogy

from detection.arrays import Mask, Scores
from detection.evaluation.intervals import DRAWS, Estimate, Range, Z, shortest

RATES = np.r_[0, np.geomspace(1e-6, 1 - 1e-9, 1000)]
ASSUMED_NORMAL_AUDITS = 2
"""Incidents are the exception, by as much as so many rejected audits would show. It tempers a lucky run of finds."""
HEAVIEST_AUDIT = 4 / 3
"""No row's chance of an audit is below three quarters of an even chance."""
WIDEST_COUNT = 1.0
"""A figure is stated when its interval is no wider than so many times itself: give or take a half."""
WIDEST_RECALL = 0.25


@dataclass(frozen=True)
class Audits:
    """The decided audits of rows that have no known outcome, one entry each."""

    confirmed: Mask
    probabilities: Scores
    pool_rows: Scores
    """How many rows it was drawn from."""
    later_finds: Scores
    """Those of them that have since been confirmed: an audit sees them, but they were not missed."""
    later_reviews: Scores
    """Those of them that have since been decided either way."""


@dataclass(frozen=True)
class Census:
    """What is known for certain of a period's rows. An outcome overrules a verdict."""

    rows: int
    found: int = 0
    wrongly_rejected: int = 0
    known_misses: int = 0
    """Known incidents that got no confirm or reject."""
    unknown: int = 0
    """Rows with neither a verdict nor an outcome."""

    @property
    def incidents(self) -> int:
        return self.found + self.wrongly_rejected + self.known_misses


@dataclass(frozen=True)
class Misses:
    census: Census
    audits: int
    audit_finds: int
    missed: Range
    recall: Range | None
    """None until an incident is known."""
    base_rate: Range | None
    """None without rows."""
    more_audits: int | None
    """About how many more would make the count of misses narrow enough to state. None if it already is."""

    @property
    def is_measured(self) -> bool:
        """Otherwise the intervals only say that any of the unknown rows could be an incident."""
        return bool(self.audits) or not self.census.unknown

    @property
    def missed_at_most(self) -> float | None:
        return self.missed.high if self.is_measured and self.census.rows else None


def draw_unseen(audits: Audits, unknown: int) -> Scores:
    """Equally likely counts of the incidents among the unknown rows, in no order."""
    never_reviewed = (audits.pool_rows - audits.later_reviews).clip(1, max(unknown, 1))
    chances = (audits.later_finds + RATES[:, None] * never_reviewed) / (audits.later_reviews + never_reviewed)
    # A row that was likelier to be drawn speaks for fewer others.
    weights = np.minimum(1 / (audits.probabilities * audits.pool_rows), HEAVIEST_AUDIT)
    fit = (xlogy(weights * audits.confirmed, chances) + xlog1py(weights * ~audits.confirmed, -chances)).sum(axis=1)
    fit += ASSUMED_NORMAL_AUDITS * np.log1p(-RATES)
    belief = np.r_[0, np.cumsum(np.exp(fit - fit.max())[1:] * np.diff(RATES))]
    rates = np.interp(np.arange(DRAWS) / DRAWS * belief[-1], belief, RATES)
    rng = np.random.default_rng(0)
    return rng.binomial(unknown, rng.permutation(rates)).astype(float)


def estimate_misses(census: Census, audits: Audits, unseen: Scores) -> Misses:
    """`unseen` are the draws of `draw_unseen`."""
    audited = len(audits.confirmed)
    hidden = shortest(unseen) if audited else Estimate(census.unknown / 2, 0, census.unknown)

    def beside_the_known(known: int, out_of: float = 1) -> Range:
        total = Estimate(*((known + count) / out_of for count in (hidden.value, hidden.low, hidden.high)))
        # Without an audit, nothing favours the middle of the range.
        return Range.of(total, widest=WIDEST_COUNT * total.value if audited else 0)

    recall = None
    if census.incidents:
        shares = (census.found / (census.incidents + count) for count in (hidden.value, hidden.high, hidden.low))
        caught = Estimate(*shares)
        recall = Range.of(caught, widest=widest_recall(caught) if audited else 0)
    missed = beside_the_known(census.known_misses)
    return Misses(
        census,
        audits=audited,
        audit_finds=int(audits.confirmed.sum()),
        missed=missed,
        recall=recall,
        base_rate=beside_the_known(census.incidents, out_of=census.rows) if census.rows else None,
        more_audits=_more_audits(census, audited, float(np.median(unseen))) if missed.value is None else None,
    )


def widest_recall(caught: Estimate) -> float:
    return min(WIDEST_RECALL, WIDEST_COUNT * caught.value)


def _more_audits(census: Census, audited: int, unseen: float) -> int:
    """By the normal interval for a share, if the rate is the likeliest one."""
    rate = np.clip(unseen, 0.5, census.unknown - 0.5) / census.unknown
    margin = WIDEST_COUNT / 2 * (census.known_misses / census.unknown + rate)
    needed = Z**2 * rate * (1 - rate) / margin**2
    more = max(needed - audited, audited / 4, 10)
    return min(10 * math.ceil(more / 10), census.unknown)
