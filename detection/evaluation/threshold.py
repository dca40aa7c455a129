"""Where to draw the line through the ranking, by the policy that the lead chose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from detection.arrays import Mask, Scores
from detection.evaluation.calibration import HALF_LIFE_DAYS, Evidence, ProbabilityMap, fit_probability_map
from detection.evaluation.pool import ScoreProfile


class Goal(StrEnum):
    PRECISION = "precision"
    COST = "cost"
    F_BETA = "f_beta"
    FALSE_POSITIVE_RATE = "false_positive_rate"
    ANOMALY_RATE = "anomaly_rate"
    CAPACITY = "capacity"


@dataclass(frozen=True)
class Policy:
    goal: Goal = Goal.PRECISION
    target_precision: float = 0.25
    review_cost: float | None = None
    find_value: float | None = None
    beta: float = 1.0
    false_positive_rate: float = 0.01
    anomaly_rate: float = 0.01


@dataclass(frozen=True)
class Line:
    threshold: float | None
    """None when capacity sets it."""
    volume: float
    """Rows at or above it on a typical recent day."""
    precision: float | None
    """Of those rows together, as the map expects it."""


@dataclass(frozen=True)
class Recalibration:
    probability_map: ProbabilityMap | None
    before: Line
    after: Line
    """Both are judged by the new map, so that they differ only by the move."""
    reason: str
    held: bool = False
    """The policy could not be followed, and the line was left alone."""


class _Unsupported(Exception):
    """The labels cannot support the policy. The message says what is lacking."""


@dataclass(frozen=True)
class _Candidates:
    """Every line that could be drawn, highest first, with what would lie above it."""

    scores: Scores
    volume: Scores
    chance: Scores
    covered: Mask
    """Whether verdicts reach down to it."""

    @property
    def finds(self) -> Scores:
        return np.cumsum(self.chance * np.diff(self.volume, prepend=0))

    def lowest(self, acceptable: Mask, reason: str, failure: str) -> tuple[float, str]:
        """The lowest acceptable line that verdicts cover, and why. One that a typical day does not reach is no line."""
        lines = self.scores[acceptable & self.covered & (self.volume >= 1)]
        if not len(lines):
            raise _Unsupported(failure)
        if (acceptable & ~self.covered).any():
            reason += " It goes no lower than the scores that verdicts cover."
        return float(lines[-1]), reason


def recalibrate(
    evidence: Evidence, pools: Sequence[ScoreProfile], policy: Policy, *, threshold: float | None, capacity: int
) -> Recalibration:
    """Refit the map and move the line from `threshold`. `pools` are the latest days', newest first, none empty."""
    pool = _typical(pools)
    chances = None if evidence.shortfall else fit_probability_map(evidence, pool, capacity)
    before = line_at(threshold, chances, pools, capacity)
    try:
        chosen, reason = _choose(policy, pool, chances, evidence, capacity)
    except _Unsupported as lack:
        return Recalibration(chances, before, before, f"{lack} The line stays.", held=True)
    return Recalibration(chances, before, line_at(chosen, chances, pools, capacity), reason)


def line_at(
    threshold: float | None, chances: ProbabilityMap | None, pools: Sequence[ScoreProfile], capacity: int
) -> Line:
    pool = _typical(pools)
    volume = float(min(capacity, pool.size) if threshold is None else pool.above(threshold))
    if chances is None or volume == 0:
        return Line(threshold, volume, None)
    lines = _candidates(pool, chances, floor=pool.scores[-1])
    return Line(threshold, volume, float(np.interp(volume, lines.volume, lines.finds / lines.volume)))


def _typical(pools: Sequence[ScoreProfile]) -> ScoreProfile:
    return ScoreProfile.typical(pools, 0.5 ** (np.arange(len(pools)) / HALF_LIFE_DAYS))


def _candidates(pool: ScoreProfile, chances: ProbabilityMap, *, floor: float) -> _Candidates:
    scores = np.union1d(pool.scores, [min(floor, pool.scores[0])])[::-1]
    return _Candidates(scores, pool.above(scores), chances.at(scores), scores >= floor)


def _choose(
    policy: Policy, pool: ScoreProfile, chances: ProbabilityMap | None, evidence: Evidence, capacity: int
) -> tuple[float | None, str]:
    if policy.goal is Goal.CAPACITY:
        return None, "Capacity sets the line."
    if policy.goal is Goal.ANOMALY_RATE:
        score = float(pool.score_at(policy.anomaly_rate * pool.size))
        return score, f"The top {_percent(policy.anomaly_rate)} of the pool lies above the line."
    if chances is None:
        raise _Unsupported(evidence.shortfall)
    lines = _candidates(pool, chances, floor=evidence.lowest_covered_score(pool, capacity))
    return _BY_VERDICTS[policy.goal](policy, lines, evidence)


def _by_precision(policy: Policy, lines: _Candidates, evidence: Evidence) -> tuple[float, str]:
    target = _percent(policy.target_precision)
    return lines.lowest(
        lines.finds >= policy.target_precision * lines.volume,
        f"Set for a precision of {target} above the line.",
        f"No part of the ranking reaches a precision of {target}: the very top has about {lines.chance[0]:.0%}.",
    )


def _by_cost(policy: Policy, lines: _Candidates, evidence: Evidence) -> tuple[float, str]:
    if not policy.review_cost or not policy.find_value:
        raise _Unsupported("This policy needs the cost of a review and the value of a find.")
    break_even = policy.review_cost / policy.find_value
    condition = f"the {_percent(break_even)} chance at which a review pays for itself"
    return lines.lowest(lines.chance >= break_even, f"Set at {condition}.", f"No part of the ranking has {condition}.")


def _by_f_beta(policy: Policy, lines: _Candidates, evidence: Evidence) -> tuple[float, str]:
    if not evidence.confirmed[evidence.audit].any():
        raise _Unsupported("F-beta needs recall, which is unknown until a random audit finds an incident.")
    f_beta = (1 + policy.beta**2) * lines.finds / (policy.beta**2 * lines.finds[-1] + lines.volume)
    best = f_beta.max(where=lines.covered & (lines.volume >= 1), initial=0)
    reason = f"Set for the best expected F{policy.beta:g}, {best:.2f}."
    return lines.lowest(f_beta == best, reason, "Verdicts cover none of the scores in the pool.")


def _by_false_positive_rate(policy: Policy, lines: _Candidates, evidence: Evidence) -> tuple[float, str]:
    if not evidence.audit.any():
        raise _Unsupported("A false-positive rate needs the number of normal rows, which only random audits can tell.")
    false_alarms, limit = lines.volume - lines.finds, _percent(policy.false_positive_rate)
    return lines.lowest(
        false_alarms <= policy.false_positive_rate * false_alarms[-1],
        f"Set to flag at most {limit} of the normal rows.",
        f"Even the top alert alone would flag more than {limit} of the normal rows.",
    )


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"


_BY_VERDICTS: dict[Goal, Callable[[Policy, _Candidates, Evidence], tuple[float, str]]] = {
    Goal.PRECISION: _by_precision,
    Goal.COST: _by_cost,
    Goal.F_BETA: _by_f_beta,
    Goal.FALSE_POSITIVE_RATE: _by_false_positive_rate,
}
