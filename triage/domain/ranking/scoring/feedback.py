"""What the ranker learns from: labels, overridden by verdicts, overridden by imported outcomes."""

from collections.abc import Hashable
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from django.db.models import F, Max, Q, Sum
from numpy.typing import ArrayLike

from detection.arrays import Keys
from detection.ranking.picks import Feedback, Origin, picked_by
from detection.reasons import EpisodeKind
from detection.tables.outcomes import Outcome, stored_outcomes
from triage.domain.ranking.scoring.settling import is_unsettled
from triage.domain.store.storage.rows import read_keys, read_rows
from triage.models import Alert, Dataset, Decision
from triage.models.alerts import AlertQuerySet

REMEMBERED_REJECTIONS = 100_000
"""Of rows that are history. More keeps older lessons, and slows every ranking."""
CACHED_DATASETS = 16
CHECKSUM_PRIME = 2**31 - 1
"""Keeps a sum of keys within 64 bits."""


def gather_feedback(dataset: Dataset) -> Feedback:
    return Feedback.combine([_labels(dataset, None), *_verdicts(dataset), _imported(dataset, None)])


def known_outcomes(dataset: Dataset, keys: ArrayLike | None = None) -> Feedback:
    """What is known apart from the analysts' verdicts, of these rows or of all."""
    return Feedback.combine([_labels(dataset, keys), _imported(dataset, keys)])


def remembered_keys(feedback: Feedback) -> Keys:
    """The rows that teach the ranker however old they are."""
    return np.union1d(feedback.keys[feedback.confirmed], feedback.keys[~feedback.confirmed][-REMEMBERED_REJECTIONS:])


def _verdicts(dataset: Dataset) -> list[Feedback]:
    """Those of earlier days, and today's."""
    decided, today = Alert.objects.first_reviews().decided(), dataset.queues.filter(date=dataset.today)
    # Today's are asked for by their queue alone. Given the dataset too, SQLite would go through all its alerts.
    earlier = decided.filter(dataset=dataset).exclude(queue__in=today)
    checksum = earlier.aggregate(
        keys=Sum(F("key") % CHECKSUM_PRIME),
        confirmed=Sum("pk", filter=Q(decision=Decision.CONFIRM)),
        latest=Max("decided_at"),
    )
    version = (dataset.pk, dataset.today, dataset.roles.series, *checksum.values())
    return [_cached_verdicts(dataset, earlier, version), _read_verdicts(dataset, decided.filter(queue__in=today))]


@cached(LRUCache(CACHED_DATASETS), key=lambda dataset, alerts, version: version, lock=Lock())
def _cached_verdicts(dataset: Dataset, alerts: AlertQuerySet, version: Hashable) -> Feedback:
    return _read_verdicts(dataset, alerts)


def _read_verdicts(dataset: Dataset, alerts: AlertQuerySet) -> Feedback:
    is_incident = Q(decision=Decision.CONFIRM)
    if not dataset.roles.series:
        is_incident &= ~Q(kind=EpisodeKind.GAP)  # The event after an outage is an ordinary one.
    in_order = alerts.annotate(is_incident=is_incident).order_by("decided_at")
    found = in_order.values_list("key", "is_incident", "queue__date", "source", "slot")
    keys, confirmed, dates, sources, slots = zip(*found, strict=True) if found else [()] * 5
    # By the queue's date, so that the order in which a day's verdicts were given changes nothing.
    days = [date.toordinal() for date in dates]
    return Feedback.of(keys, confirmed, Origin.VERDICT, days, list(map(picked_by, sources, slots)))


def _imported(dataset: Dataset, keys: ArrayLike | None) -> Feedback:
    outcomes = dataset.outcomes.all() if keys is None else dataset.outcomes.filter(key__among=keys)
    found, incident = np.array(outcomes.values_list("key", "incident"), np.int64).reshape(-1, 2).T
    return Feedback.of(found, incident, Origin.OUTCOME)


def _labels(dataset: Dataset, keys: ArrayLike | None) -> Feedback:
    roles = dataset.roles
    if not roles.label:
        return Feedback.none()
    columns = [name for name in (roles.label, roles.time) if name]
    stored = read_rows(dataset, columns) if keys is None else read_keys(dataset, keys, columns)
    labels = stored_outcomes(stored.values, roles)
    is_known = labels != Outcome.UNKNOWN
    if roles.time:
        is_known &= (labels == Outcome.INCIDENT) | ~is_unsettled(dataset, stored.values[roles.time].to_pandas())
    return Feedback.of(stored.keys[is_known], labels[is_known] == Outcome.INCIDENT, Origin.LABEL)
