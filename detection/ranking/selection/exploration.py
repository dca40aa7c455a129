"""The learner and the ways of searching compete for slots by their record: how their own picks were judged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection import tuning
from detection.arrays import Mask
from detection.ranking.picks import LEARNER, Feedback

COVERAGE = "unlike any reviewed"
"""The source of a pick that goes where no review has been."""

_GOLDEN_RATIO = (np.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Shares:
    searching: float
    """Of the slots, once there is a learner."""
    coverage: float
    """Of the searching slots. The views have the rest."""

    @classmethod
    def of(cls, feedback: Feedback) -> Self:
        tuned = tuning.exploration
        in_order = feedback.at(np.argsort(feedback.times, kind="stable"))
        sources, confirmed = in_order.picked_by, in_order.confirmed
        by_learner, by_coverage = sources == LEARNER, sources == COVERAGE
        by_view = ~by_learner & ~by_coverage & (sources != "")

        # Each further confirmation makes it less likely that the learner has only a mistake to go by.
        first_trust = confirmed.sum() / (confirmed.sum() + tuned.confirmations_to_trust)
        learner = _hit_rate(confirmed[by_learner], first_trust, tuned.learner_prior_picks)
        views = _hit_rate(confirmed[by_view], tuned.views_prior, tuned.prior_picks)
        coverage = _hit_rate(confirmed[by_coverage], tuned.coverage_prior, tuned.prior_picks)

        coverage_share = coverage / (coverage + views) if (sources != "").any() else 0
        search = min(coverage_share * coverage + (1 - coverage_share) * views, tuned.best_search)
        searching = 1 / (1 + (learner / search) ** tuned.greed)
        return cls(float(np.clip(searching, tuned.least_share, tuned.most_share)), coverage_share)


def _hit_rate(confirmed: Mask, prior: float, prior_picks: float) -> float:
    """Of picks in the order of their verdicts. The latest count most."""
    weights = 0.5 ** (np.arange(len(confirmed))[::-1] / tuning.exploration.half_life)
    return float((weights @ confirmed + prior * prior_picks) / (weights.sum() + prior_picks)) + 1e-9


def is_turn(number: int, share: float) -> bool:
    """True for this share of the numbers, evenly spread, even if the share changes from one number to the next."""
    return bool(number * _GOLDEN_RATIO % 1 < share)
