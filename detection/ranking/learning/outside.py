"""How far to trust the team's own scores. Each is believed at first, and then as far as the verdicts bear it out.

A score is read by its rank, as a normal variable on which incidents lead ordinary rows by some standard deviations.
Each possible lead, weight of the learner, and base rate is weighed by how well it would have foretold the verdicts.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection.arrays import Mask, Matrix, Scores
from detection.ranking.assessment import Assessment
from detection.ranking.picks import Feedback
from detection.signals.signal import OUTSIDE

LEADS, LEAD_CHANCES = np.array([0, 1, 2, 3]), np.array([0.3, 0.2, 0.35, 0.15])
"""From a useless score to a very good one, and what is expected before any verdict."""
LEARNER_WEIGHTS = np.array([0, 0.25, 0.5, 1])
BASE_LOG_ODDS = np.arange(-9, 1.1, 0.5)
USUAL_BASE_RATE = 0.02
"""The share of incidents that is expected, within a factor of about three, before any verdict."""
REMEMBERED = 2_000
"""Only the newest so many verdicts count, so that trust follows a score that is retrained or goes stale."""


@dataclass(frozen=True)
class Trust:
    leads: Scores
    """For each outside score. One that is likelier useless than not has 0."""
    learner_weight: float
    base_log_odds: float

    @classmethod
    def of(cls, evidence: Scores, outside: Matrix, feedback: Feedback) -> Self:
        """From the learner's `evidence` on the judged rows, as if they were new to it, and their outside scores."""
        newest = np.argsort(feedback.times, kind="stable")[-REMEMBERED:]
        evidence, outside, confirmed = evidence[newest], outside[:, newest], feedback.confirmed[newest]
        leads = np.zeros(len(outside))
        # Each score is judged by what it adds to the others, so the first ones need a second look.
        for score in [*range(len(outside)), *range(len(outside) - 1)]:
            leads[score] = 0
            beliefs = _beliefs(_evidence(leads, outside), evidence, outside[score], confirmed)
            by_lead = beliefs.sum(axis=(1, 2))
            is_useful = by_lead[0] < 0.5
            leads[score] = by_lead @ LEADS / by_lead[1:].sum() if is_useful else 0
            rest = beliefs[1:].sum(axis=0) if is_useful else beliefs[0]
        rest /= rest.sum()
        return cls(leads, float(rest.sum(axis=1) @ LEARNER_WEIGHTS), float(rest.sum(axis=0) @ BASE_LOG_ODDS))

    def log_odds(self, evidence: Scores, outside: Matrix) -> Scores:
        return self.base_log_odds + self.learner_weight * evidence + _evidence(self.leads, outside)


def outside_scores(assessment: Assessment) -> Matrix:
    """By score, and then by row."""
    return np.array([assessment.detail(OUTSIDE.of(column)) for column in assessment.roles.scores])


def _evidence(leads: Scores, outside: Matrix) -> Scores:
    return leads @ outside - leads @ leads / 2


def _beliefs(offsets: Scores, evidence: Scores, score: Scores, confirmed: Mask) -> np.ndarray:
    """The posterior chances by lead, weight of the learner, and base rate."""
    leads, weights, bases = (axis[..., None] for axis in np.ix_(LEADS, LEARNER_WEIGHTS, BASE_LOG_ODDS))
    log_odds = offsets + leads * score - leads**2 / 2 + weights * evidence + bases
    log_beliefs = -np.logaddexp(0, np.where(confirmed, -log_odds, log_odds)).sum(axis=-1)
    log_beliefs += np.log(LEAD_CHANCES)[:, None, None]
    log_beliefs -= (BASE_LOG_ODDS - np.log(USUAL_BASE_RATE)) ** 2 / 2
    beliefs = np.exp(log_beliefs - log_beliefs.max())
    return beliefs / beliefs.sum()
