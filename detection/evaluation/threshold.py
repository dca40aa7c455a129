"""Where to draw the line through the ranking, by the policy that the lead chose."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from detection.arrays import Mask, Scores
from detection.evaluation.calibration import LOWEST_VERDICTS, REACH, Evidence, ProbabilityMap, Source
from detection.evaluation.intervals import Range
from detection.evaluation.pool import ScoreProfile

ALIKE = 0.25
"""The share by which two lines' volumes may differ."""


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

    @property
    def aim(self) -> str:
        """Equal for policies that differ only in settings which their goal does not read."""
        settings: dict[Goal, list[float | None]] = {
            Goal.PRECISION: [self.target_precision],
            Goal.COST: [self.review_cost, self.find_value],
            Goal.F_BETA: [self.beta],
            Goal.FALSE_POSITIVE_RATE: [self.false_positive_rate],
            Goal.ANOMALY_RATE: [self.anomaly_rate],
        }
        return " ".join(map(str, [self.goal, *settings.get(self.goal, [])]))


@dataclass(frozen=True)
class Line:
    threshold: float | None
    """None when capacity sets it."""
    volume: float
    """Rows at or above it in the latest pool."""
    precision: float | None = None
    """Of those rows together, once each has a verdict."""
    precision_low: float | None = None
    """The least and the most that it can come to, once half of them have one."""
    precision_high: float | None = None

    def is_like(self, other: "Line") -> bool:
        """Whether it is not worth a person's time to choose between the two."""
        is_same_kind = (self.threshold is None) == (other.threshold is None)
        return is_same_kind and abs(self.volume - other.volume) <= ALIKE * max(self.volume, other.volume)

    @property
    def precision_range(self) -> Range | None:
        if self.precision_low is None or self.precision_high is None:
            return None
        return Range(self.precision_low, self.precision_high)


@dataclass(frozen=True)
class Recalibration:
    probability_map: ProbabilityMap | None
    before: Line
    after: Line
    """Both are drawn through the same pool, so that they differ only by the move."""
    reason: str
    held: bool = False
    """The policy could not be followed, and the line was left alone."""
    cut_short: bool = False
    """The policy would go lower than the evidence reaches."""


@dataclass(frozen=True)
class _Choice:
    threshold: float | None
    reason: str
    cut_short: bool = False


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

    def lowest(self, acceptable: Mask, reason: str, failure: str) -> _Choice:
        """The lowest acceptable line that verdicts cover, and why. One that no row reaches is no line."""
        lines = self.scores[acceptable & self.covered & (self.volume >= 1)]
        if not len(lines):
            raise _Unsupported("Verdicts cover none of the scores that would do." if acceptable.any() else failure)
        if cut_short := bool((acceptable & ~self.covered).any()):
            reason += " It goes no lower than the scores that verdicts cover."
        return _Choice(float(lines[-1]), reason, cut_short)


@dataclass(frozen=True)
class Ranking:
    """The latest pool, with all that is known about it. Every figure about a line comes from here."""

    pool: ScoreProfile
    evidence: Evidence
    day: int
    """The pool's, numbered as the evidence's are."""
    capacity: int

    def recalibrate(self, policy: Policy, threshold: float | None) -> Recalibration:
        """Refit the map and move the line from `threshold`."""
        before = self.line_at(threshold)
        try:
            choice = self._choose(policy)
        except _Unsupported as lack:
            return Recalibration(self.probability_map, before, before, f"{lack} The line stays.", held=True)
        after = self.line_at(choice.threshold)
        return Recalibration(self.probability_map, before, after, choice.reason, cut_short=choice.cut_short)

    def line_at(self, threshold: float | None) -> Line:
        rows = round(min(self.capacity, self.pool.size) if threshold is None else float(self.pool.above(threshold)))
        if not rows:
            return Line(threshold, rows)
        evidence = self.evidence
        served_today = (evidence.days == self.day) & (evidence.sources != Source.OUTCOME)
        above = served_today & (evidence.scores >= self.pool.score_at(rows))
        real = evidence.real[above][np.argsort(-evidence.scores[above], kind="stable")][:rows]
        if len(real) < rows / 2:
            return Line(threshold, rows)
        precision = Range(int(real.sum()) / rows, (rows - int((~real).sum())) / rows)
        return Line(threshold, rows, precision.value, precision.low, precision.high)

    @cached_property
    def probability_map(self) -> ProbabilityMap | None:
        if self.evidence.shortfall or not self.pool.size:
            return None
        scores = np.union1d(self.pool.scores, self.evidence.scores.max())
        chances = self.evidence.rate_curve(scores, self.pool.above(scores))
        return ProbabilityMap(tuple(scores.tolist()), tuple(chances.tolist()))

    def _choose(self, policy: Policy) -> _Choice:
        pool = self.pool
        if policy.goal is Goal.CAPACITY:
            return _Choice(None, "Capacity sets the line.")
        if not pool.size:
            raise _Unsupported("No row is waiting.")
        if policy.goal is Goal.ANOMALY_RATE:
            score = float(pool.score_at(policy.anomaly_rate * pool.size))
            return _Choice(score, f"The top {_percent(policy.anomaly_rate)} of the pool lies above the line.")
        if self.probability_map is None:
            raise _Unsupported(self.evidence.shortfall)
        scores, volume = np.array(pool.scores), np.array(pool.counts)
        depth = self.evidence.covered_depth
        # Equal scores cannot be parted, and verdicts on the first of them are a sample of all.
        is_within_reach = (volume <= depth) | (np.r_[0, volume[:-1]] < depth / REACH - LOWEST_VERDICTS)
        covered = (scores >= self.evidence.lowest_score) & is_within_reach
        lines = _Candidates(scores, volume, self.probability_map.at(scores), covered)
        return _BY_VERDICTS[policy.goal](policy, lines, self.evidence)


def _by_precision(policy: Policy, lines: _Candidates, evidence: Evidence) -> _Choice:
    target = _percent(policy.target_precision)
    return lines.lowest(
        lines.finds >= policy.target_precision * lines.volume,
        f"Set for a precision of {target} above the line.",
        f"No part of the ranking reaches a precision of {target}: the very top has about {lines.chance[0]:.0%}.",
    )


def _by_cost(policy: Policy, lines: _Candidates, evidence: Evidence) -> _Choice:
    if not policy.review_cost or not policy.find_value:
        raise _Unsupported("This policy needs the cost of a review and the value of a find.")
    break_even = policy.review_cost / policy.find_value
    condition = f"the {_percent(break_even)} chance at which a review pays for itself"
    return lines.lowest(lines.chance >= break_even, f"Set at {condition}.", f"No part of the ranking has {condition}.")


def _by_f_beta(policy: Policy, lines: _Candidates, evidence: Evidence) -> _Choice:
    if not evidence.real[evidence.passed_over].any():
        raise _Unsupported("F-beta needs recall, which is unknown until an audit or an outcome shows a miss.")
    f_beta = (1 + policy.beta**2) * lines.finds / (policy.beta**2 * lines.finds[-1] + lines.volume)
    best = f_beta.max(where=lines.covered & (lines.volume >= 1), initial=0)
    reason = f"Set for the best expected F{policy.beta:g}, {best:.2f}."
    return lines.lowest(f_beta >= best, reason, "Verdicts cover none of the scores in the pool.")


def _by_false_positive_rate(policy: Policy, lines: _Candidates, evidence: Evidence) -> _Choice:
    if not evidence.passed_over.any():
        raise _Unsupported("A false-positive rate needs the number of normal rows, which only audits or outcomes tell.")
    false_alarms, limit = lines.volume - lines.finds, _percent(policy.false_positive_rate)
    return lines.lowest(
        false_alarms <= policy.false_positive_rate * false_alarms[-1],
        f"Set to flag at most {limit} of the normal rows.",
        f"Even the top alert alone would flag more than {limit} of the normal rows.",
    )


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"


_BY_VERDICTS: dict[Goal, Callable[[Policy, _Candidates, Evidence], _Choice]] = {
    Goal.PRECISION: _by_precision,
    Goal.COST: _by_cost,
    Goal.F_BETA: _by_f_beta,
    Goal.FALSE_POSITIVE_RATE: _by_false_positive_rate,
}
