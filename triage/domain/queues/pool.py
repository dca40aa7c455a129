"""Which rows may be queued today, with all that the ranker needs to choose among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection.arrays import Keys, among
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.picks import Feedback
from triage.domain.queues.rules import active_rules, columns_of, matches
from triage.domain.scoring.feedback import gather_feedback
from triage.domain.scoring.reference import in_normal_dates
from triage.domain.scoring.working_set import load_working_set
from triage.domain.storage.rows import read_upload
from triage.models import NO_DECISION, Dataset, Decision, Upload


@dataclass(frozen=True)
class Pool:
    shelf: AssessedBlocks
    feedback: Feedback
    eligible: Keys
    unsure: Keys
    watched: Keys
    hidden: dict[int, int]
    """How many otherwise eligible rows each rule keeps out, by the rule's id."""


def gather_pool(dataset: Dataset) -> Pool | None:
    """None while the dataset has no assessed rows."""
    feedback = gather_feedback(dataset)
    working = load_working_set(dataset, feedback)
    if working is None:
        return None
    shelf, keys = working.shelf, working.shelf.keys
    uploads = list(dict.fromkeys(batch.upload for batch in working.recent))
    normal = [read_upload(upload, []).keys for upload in uploads if upload.known_normal]
    unsure, covered = _settled_by_review(dataset)

    closed = np.concatenate([feedback.keys, unsure, covered, *normal])
    is_open = ~(among(keys, closed) | shelf.gather(lambda batch: in_normal_dates(batch.rows, dataset)))
    if working.cutoff:
        is_history = shelf.gather(lambda batch: (batch.rows[shelf.roles.time] < working.cutoff).to_numpy())
        is_open &= ~is_history | (keys <= working.whole_up_to)
    eligible, watched, hidden = _apply_rules(dataset, uploads, keys[is_open])
    return Pool(shelf, feedback, eligible, unsure, watched, hidden)


def _settled_by_review(dataset: Dataset) -> tuple[Keys, Keys]:
    """Rows that wait for the lead, and rows that a verdict on their episode or group has covered."""
    alerts = dataset.alerts.first_reviews()
    unsure = alerts.filter(decision=Decision.UNSURE).values_list("key", flat=True)
    covers = alerts.filter(covers__isnull=False).exclude(decision=NO_DECISION).values_list("covers", flat=True)
    return np.array(unsure, np.int64), np.array([key for keys in covers for key in keys or ()], np.int64)


def _apply_rules(dataset: Dataset, uploads: Sequence[Upload], keys: Keys) -> tuple[Keys, Keys, dict[int, int]]:
    """The rows left, those of them on a watchlist, and what each rule hid. A watchlist wins over a rule that hides."""
    rules = active_rules(dataset)
    if not rules:
        return keys, keys[:0], {}
    columns = sorted({column for rule in rules for column in columns_of(rule)})
    parts = []
    for upload in uploads:
        stored = read_upload(upload, columns)
        parts.append(
            pd.DataFrame({rule.pk: matches(rule, stored.values, dataset.timezone) for rule in rules}, stored.keys)
        )
    hits = pd.concat(parts)
    hits = hits[~hits.index.duplicated(keep="last")].reindex(keys, fill_value=False)
    is_watched = hits[[rule.pk for rule in rules if not rule.hides]].any(axis=1).to_numpy()
    hiding = hits[[rule.pk for rule in rules if rule.hides]].mul(~is_watched, axis=0)
    return keys[~hiding.any(axis=1).to_numpy()], keys[is_watched], {int(pk): int(n) for pk, n in hiding.sum().items()}
