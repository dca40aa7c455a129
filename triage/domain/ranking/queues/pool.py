"""Which rows may be queued today, with all that the ranker needs to choose among them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection.arrays import Keys, Mask, among
from detection.history.periods import periods_of
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.picks import Feedback
from triage.domain.ranking.queues.rules import RuleHits, active_rules, hits_in_blocks
from triage.domain.ranking.scoring.assessments import current_scoring, request_reassessment, valid_scoring
from triage.domain.ranking.scoring.eligibility import ELIGIBILITY, Eligibility, eligibility_now, within
from triage.domain.ranking.scoring.feedback import gather_feedback, remembered_keys
from triage.domain.ranking.scoring.stored_history import StoredHistory, normal_dates
from triage.domain.ranking.scoring.working_set import NotAssessed, load_assessed
from triage.domain.store.storage.rows import read_keys, with_keys
from triage.models import NO_DECISION, Dataset, Decision, Scoring, Upload

LARGE_ROWS = 30_000
"""Fewer assessed rows are ranked whole about as quickly as from a shortlist."""


@dataclass(frozen=True)
class Pool:
    scoring: Scoring
    assessed: AssessedBlocks
    blocks: dict[str, Keys]
    """The rows of each assessed block, by its file."""
    feedback: Feedback
    eligible: Keys
    unsure: Keys
    hits: RuleHits
    hidden: dict[int, int]
    """How many otherwise eligible rows each rule keeps out, by the rule's id."""

    def keys_outside(self, paths: list[str]) -> Keys:
        """The rows of all other blocks."""
        others = (keys for path, keys in self.blocks.items() if path not in paths)
        return np.concatenate([np.empty(0, np.int64), *others])


def is_large(scoring: Scoring) -> bool:
    return sum(block["rows"] for block in scoring.blocks) >= LARGE_ROWS


def gather_pool(dataset: Dataset, *, may_lag: bool = False) -> Pool | None:
    """None if there are no rows to rank. Raises NotAssessed while some wait for that, unless the pool may lack them."""
    is_loading = dataset.uploads.live().filter(status=Upload.Status.RUNNING).exists()
    scoring = valid_scoring(dataset) if may_lag and is_loading else current_scoring(dataset)
    if scoring is None and dataset.segments.exists():
        if not is_loading:  # An upload's job assesses all there is.
            request_reassessment(dataset)
        raise NotAssessed
    assessed = load_assessed(scoring) if scoring else None
    if scoring is None or assessed is None:
        return None
    feedback, keys = gather_feedback(dataset), assessed.keys
    _request_missing_examples(scoring, assessed, feedback)
    unsure, covered = _closed_by_review(dataset)

    eligibility = ELIGIBILITY.validate_python(scoring.eligibility)
    is_open = assessed.gather(lambda block: _is_candidate(dataset, block.keys, block.rows, eligibility))
    open_keys = keys[is_open & ~among(keys, np.concatenate([feedback.keys, unsure, covered]))]
    by_path = zip(scoring.paths, assessed.batches, strict=True)
    blocks = {path: block.keys for path, block in by_path if len(block.rows)}
    hits = hits_in_blocks(dataset, active_rules(dataset), blocks, keys, keys[is_open])
    hits = hits.among(open_keys, judged=feedback.keys)
    eligible = open_keys[~among(open_keys, hits.hidden)]
    return Pool(scoring, assessed, blocks, feedback, eligible, unsure, hits, hits.hidden_counts(open_keys))


def candidates_among(dataset: Dataset, keys: Keys) -> Keys:
    """Those of these rows that will be in the pool once they are assessed."""
    eligibility = eligibility_now(dataset, valid_scoring(dataset))
    keys = keys[~among(keys, np.concatenate([gather_feedback(dataset).keys, *_closed_by_review(dataset)]))]
    rows = StoredHistory(dataset).read(with_keys(keys))
    return keys[_is_candidate(dataset, keys, rows, eligibility)]


def _is_candidate(dataset: Dataset, keys: Keys, rows: pd.DataFrame, eligibility: Eligibility) -> Mask:
    """Neither history nor known to be normal."""
    time, is_candidate = dataset.roles.time, ~within(keys, eligibility.normal)
    if normal := normal_dates(dataset):
        periods = periods_of(rows[time])
        is_candidate &= (periods < normal[0]) | (periods > normal[1])
    if eligibility.cutoff:
        history = np.flatnonzero(rows[time] < eligibility.cutoff)
        is_candidate[history] &= within(keys[history], eligibility.whole.keys if eligibility.whole else [])
    return is_candidate


def _request_missing_examples(scoring: Scoring, assessed: AssessedBlocks, feedback: Feedback) -> None:
    """Rows that were history when their outcome came have no assessment, and cannot teach until they do."""
    remembered = remembered_keys(feedback)
    missing = remembered[~among(remembered, assessed.keys)]
    if len(missing) and len(read_keys(scoring.dataset, missing, []).keys):
        Scoring.objects.filter(pk=scoring.pk).update(rebuilt_on=None)
        request_reassessment(scoring.dataset)


def _closed_by_review(dataset: Dataset) -> tuple[Keys, Keys]:
    """Rows that wait for the lead, and rows that a verdict on their episode or group has covered."""
    alerts = dataset.alerts.first_reviews()
    unsure = alerts.filter(decision=Decision.UNSURE).values_list("key", flat=True)
    covers = alerts.filter(covers__isnull=False).exclude(decision=NO_DECISION).values_list("covers", flat=True)
    return np.array(unsure, np.int64), np.array([key for keys in covers for key in keys or ()], np.int64)
