"""Which rows may be queued today, with all that the ranker needs to choose among them."""

from dataclasses import dataclass

import numpy as np

from detection.arrays import Keys, Mask, among
from detection.history.lineup import Lineup
from detection.history.periods import periods_of
from detection.ranking.picks import Feedback
from triage.domain.ranking.queues.rules import RuleHits, apply_rules
from triage.domain.ranking.scoring.assessments import current_scoring, request_reassessment
from triage.domain.ranking.scoring.eligibility import ELIGIBILITY, Eligibility, within
from triage.domain.ranking.scoring.feedback import gather_feedback, remembered_keys
from triage.domain.ranking.scoring.stored_history import normal_dates
from triage.domain.ranking.scoring.working_set import NotAssessed, load_lineup
from triage.domain.store.storage.rows import read_keys
from triage.models import NO_DECISION, Dataset, Decision, Scoring


@dataclass(frozen=True)
class Pool:
    lineup: Lineup
    feedback: Feedback
    eligible: Keys
    unsure: Keys
    hits: RuleHits
    hidden: dict[int, int]
    """How many otherwise eligible rows each rule keeps out, by the rule's id."""


def gather_pool(dataset: Dataset) -> Pool | None:
    """None if the dataset has no rows to rank. Raises NotAssessed while a job has yet to assess them."""
    scoring = current_scoring(dataset)
    if scoring is None and dataset.segments.exists():
        request_reassessment(dataset)
        raise NotAssessed
    lineup = load_lineup(scoring) if scoring else None
    if scoring is None or lineup is None:
        return None
    feedback, keys = gather_feedback(dataset), lineup.keys
    _recall_lessons(scoring, lineup, feedback)
    unsure, covered = _settled_by_review(dataset)

    is_open = _is_candidate(dataset, lineup, ELIGIBILITY.validate_python(scoring.eligibility))
    open_keys = keys[is_open & ~among(keys, np.concatenate([feedback.keys, unsure, covered]))]
    hits = apply_rules(dataset, open_keys, judged=feedback.keys[among(feedback.keys, keys)])
    eligible = open_keys[~among(open_keys, hits.hidden)]
    return Pool(lineup, feedback, eligible, unsure, hits, hits.hidden_counts(open_keys))


def _is_candidate(dataset: Dataset, lineup: Lineup, eligibility: Eligibility) -> Mask:
    """Neither history nor known to be normal."""
    time, cutoff = dataset.roles.time, eligibility.cutoff
    is_candidate = ~within(lineup.keys, eligibility.normal)
    if dates := normal_dates(dataset):
        periods = lineup.gather(lambda block: periods_of(block.rows[time]))
        is_candidate &= (periods < dates[0]) | (periods > dates[1])
    if cutoff:
        is_history = lineup.gather(lambda block: (block.rows[time] < cutoff).to_numpy())
        is_candidate &= ~is_history | within(lineup.keys, eligibility.whole.keys if eligibility.whole else [])
    return is_candidate


def _recall_lessons(scoring: Scoring, lineup: Lineup, feedback: Feedback) -> None:
    """Rows that were history when their outcome came have no assessment, and cannot teach until they do."""
    remembered = remembered_keys(feedback)
    missing = remembered[~among(remembered, lineup.keys)]
    if len(missing) and len(read_keys(scoring.dataset, missing, []).keys):
        Scoring.objects.filter(pk=scoring.pk).update(settled_on=None)
        request_reassessment(scoring.dataset)


def _settled_by_review(dataset: Dataset) -> tuple[Keys, Keys]:
    """Rows that wait for the lead, and rows that a verdict on their episode or group has covered."""
    alerts = dataset.alerts.first_reviews()
    unsure = alerts.filter(decision=Decision.UNSURE).values_list("key", flat=True)
    covers = alerts.filter(covers__isnull=False).exclude(decision=NO_DECISION).values_list("covers", flat=True)
    return np.array(unsure, np.int64), np.array([key for keys in covers for key in keys or ()], np.int64)
