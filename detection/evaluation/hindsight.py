"""The full-label report: rank rows without their labels, then judge that ranking by them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from detection.arrays import Keys, Scores
from detection.clock import local_dates
from detection.evaluation.labelled import LabelledRows
from detection.evaluation.scorecard import DEFAULT_FALSE_POSITIVE_RATE, Scorecard
from detection.history.assessor import Assessor
from detection.history.sources import RowsInMemory
from detection.ranking.assessment import Assessment
from detection.ranking.picks import Feedback, QueueState
from detection.ranking.ranker import pick, row_scores
from detection.ranking.settings import RankingSettings

RANKING = "Triage before any verdict"
MAX_ROWS, MAX_CELLS = 500_000, 10_000_000
"""The rows are ranked in one piece, so these bound the memory."""
USUAL_KS = (10, 50, 100)
LONGEST_QUEUE = 2000
"""Further down, rows follow by their own scores. Picking more would take much longer."""


@dataclass(frozen=True)
class Hindsight:
    scorecard: Scorecard
    outside_score: Scorecard | None
    """The same figures for the column of outside scores, if there is one."""
    capacity: int
    days: int
    notes: tuple[str, ...]
    other_scores: dict[str, Scorecard] = field(default_factory=dict)

    @property
    def scorecards(self) -> dict[str, Scorecard]:
        outside = {"Outside score": self.outside_score} if self.outside_score else {}
        return {RANKING: self.scorecard} | outside | self.other_scores


def judge_in_hindsight(
    data: LabelledRows,
    settings: RankingSettings,
    *,
    capacity: int,
    k: int | None = None,
    false_positive_rate: float = DEFAULT_FALSE_POSITIVE_RATE,
    progress: Callable[[float], None] | None = None,
) -> Hindsight:
    """By default the operating point is as many rows as the capacity covers on the dates that have labels."""
    data, notes = data.at_most(MAX_ROWS, MAX_CELLS, settings.seed)
    roles = data.roles
    days = max(local_dates(data.rows[roles.time][data.known]).nunique(), 1) if roles.time else 1
    ks = list(dict.fromkeys([k or max(capacity * days, 1), *USUAL_KS]))
    scores = _in_queue_order(_assess(data, settings, progress), data.keys, settings, min(max(ks), LONGEST_QUEUE))
    judge = partial(data.judge, ks=ks, false_positive_rate=false_positive_rate)
    filled = [name for name in roles.scores if data.rows[name][data.known].notna().any()]
    outside = {name: judge(data.rows[name].to_numpy()) for name in filled}
    return Hindsight(judge(scores), outside.pop(str(roles.score), None), capacity, days, notes, outside)


def _in_queue_order(assessment: Assessment, keys: Keys, settings: RankingSettings, slots: int) -> Scores:
    """The rows of a first queue lead, in its order, and the others follow by their own scores, which are below 1."""
    scores = row_scores(assessment, Feedback.none(), settings, keys).astype(float)
    if assessment.roles.series:
        return scores  # A queue serves episodes, where these figures judge each reading.
    state = QueueState(is_final=True)
    picks = pick(assessment, Feedback.none(), settings, eligible=keys, slots=slots, state=state, explain=False).picks
    scores[np.searchsorted(keys, [each.key for each in picks])] = np.linspace(2, 1, len(picks), endpoint=False)
    return scores


def _assess(data: LabelledRows, settings: RankingSettings, progress: Callable[[float], None] | None) -> Assessment:
    assessor = Assessor(RowsInMemory(data.roles, data.rows), settings, confirmed=Feedback.none().keys)
    blocks = []
    for block in assessor.assess_all():
        blocks.append(block)
        if progress:
            progress(sum(len(each.rows) for each in blocks) / len(data))
    return Assessment.combine(blocks)
