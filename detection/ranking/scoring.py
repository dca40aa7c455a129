"""The second step of `pick`: each open row's chance of being an incident."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from detection.arrays import Codes, Keys, Scores, among, chance, numbered
from detection.ranking.context import RankingContext
from detection.ranking.grouping.episodes import aftermath_penalties, strengths_of
from detection.ranking.grouping.groups import Groups
from detection.ranking.grouping.records import ALONE
from detection.ranking.learning.embedding import SAMPLE_ROWS
from detection.ranking.learning.oddness import Oddness
from detection.ranking.learning.outside import Trust, outside_scores
from detection.ranking.learning.series import learned_lift
from detection.ranking.picks import LEARNER
from detection.signals.signal import OUTSIDE

if TYPE_CHECKING:
    from detection.ranking.learning.learner import Learner
    from detection.ranking.learning.text import TextModel


@dataclass(frozen=True)
class Scoring:
    chances: Scores
    """For each assessed row, and NaN for some that are not open. From 0 to 1, and comparable from day to day."""
    source: str | None = None
    """Who gave them. None if they only say how odd rows are."""
    oddness: Oddness | None = None
    learner: Learner | None = None
    text: TextModel | None = None
    trust: Trust | None = None
    """In the outside scores, if any is believed."""
    lift: Scores | None = None
    """What verdicts added to the log odds of each reading of a series."""


def score(context: RankingContext, groups: Groups) -> Scoring:
    roles = context.assessment.roles
    if roles.series:
        return _score_readings(context, groups)
    if roles.score and context.settings.outside_score_only:
        # A fixed map keeps the team's own order across uploads, whatever its range.
        outside = np.arcsinh(context.assessment.rows[roles.score].to_numpy())
        return Scoring(np.nan_to_num(0.5 + np.arctan(outside) / np.pi), OUTSIDE.name)
    return _score_records(context)


def leaders_of(groups: Codes, values: Scores) -> Keys:
    """For each row, the place of the first that has its group's highest value."""
    leaders, grouped = np.arange(len(groups)), np.flatnonzero(groups != ALONE)
    names, codes = numbered(groups[grouped])
    highest, firsts = np.full(len(names), -np.inf), np.full(len(names), len(groups))
    np.maximum.at(highest, codes, values[grouped])
    is_highest = values[grouped] == highest[codes]
    np.minimum.at(firsts, codes[is_highest], grouped[is_highest])
    leaders[grouped] = firsts[codes]
    return leaders


def ordinary_sample(context: RankingContext) -> Keys:
    """Open rows, of which nearly all are ordinary."""
    rng = np.random.default_rng([context.settings.seed, context.state.day])
    size, stakes = min(len(context.open), SAMPLE_ROWS), context.stakes[context.open]
    weights = None if context.stands_for is None else context.stands_for[context.open]
    is_by_stake = bool(context.is_by_value and stakes.any())
    if is_by_stake:
        # Large amounts are reviewed more, and so confirmed more. Beside an even sample, that would look like a cause.
        shares = stakes / stakes.max()
        weights = (shares + np.average(shares, weights=weights)) * (1 if weights is None else weights)
    chances = None if weights is None else weights / weights.sum()
    return np.sort(rng.choice(context.open, size, replace=is_by_stake, p=chances))


def _score_records(context: RankingContext) -> Scoring:
    """By their oddness until something is confirmed, and then by the learner. Outside scores join as they deserve."""
    oddness = Oddness.of(context.assessment.views)
    if len(context.confirmed) and len(context.open):
        scoring = _learned(context, oddness)
    else:
        scoring = Scoring(oddness.chances(), oddness=oddness)
    return _with_outside_scores(context, scoring) if context.assessment.roles.scores else scoring


def _learned(context: RankingContext, oddness: Oddness) -> Scoring:
    # Imported here, so that a first queue is spared the second that scikit-learn takes.
    from detection.ranking.learning.learner import Learner
    from detection.ranking.learning.text import TextModel

    assessment, hits, sample = context.assessment, context.state.rule_hits, ordinary_sample(context)
    rng = np.random.default_rng([context.settings.seed, context.state.day, 1])
    learner = context.state.learner or Learner.fit(assessment, context.feedback, sample, hits, rng)
    log_odds, text = learner.log_odds(assessment, context.open, hits), None
    if assessment.roles.texts:
        text = TextModel(context, sample, rng)
        log_odds = (1 - text.share) * log_odds + text.share * text.log_odds(context.open)
    chances = np.full(len(assessment.rows), np.nan)
    chances[context.open] = chance(log_odds)
    return Scoring(chances, LEARNER, oddness, learner, text)


def _with_outside_scores(context: RankingContext, own: Scoring) -> Scoring:
    assessment, outside = context.assessment, outside_scores(context.assessment)
    evidence: Scores = np.zeros(len(own.chances))
    held_out: Scores = np.zeros(len(context.judged))
    if own.learner:
        sample = ordinary_sample(context)
        odds = own.chances / (1 - own.chances + 1e-9) + 1e-12
        evidence = np.log(odds / odds[sample].mean())
        held_out = own.learner.held_out_evidence(assessment, context.feedback, sample, context.state.rule_hits)
    trust = Trust.of(held_out, outside[:, context.judged], context.feedback)
    if not trust.leads.any():
        return own
    return replace(
        own, chances=chance(trust.log_odds(evidence, outside)), source=own.source or OUTSIDE.name, trust=trust
    )


def _score_readings(context: RankingContext, groups: Groups) -> Scoring:
    """By their strength, which verdicts raise or lower for each episode as a whole."""
    assessment, rows = context.assessment, groups.rows
    strengths = strengths_of(assessment)
    log_odds = np.log(strengths + 1e-12)
    lift: Scores = np.zeros(len(strengths))
    if len(context.judged):
        # A rule's hit on any row of an episode is a hit on the episode.
        hit_rows = (among(assessment.keys, keys) for keys in context.state.rule_hits.values())
        hits = [np.isin(groups.numbers, groups.numbers[is_hit]) for is_hit in hit_rows]
        lift = learned_lift(assessment, strengths, context.series, hits, context.judged, context.feedback.confirmed)
    if len(context.served):
        # Row by row, either would draw an episode's leading row away from the event itself.
        leaders = rows[leaders_of(groups.numbers[rows], strengths[rows])]
        lift[rows] = lift[leaders]
        log_odds[rows] -= aftermath_penalties(context, leaders, context.served)
    return Scoring(chance(log_odds + lift), lift=lift)
