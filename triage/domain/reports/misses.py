"""Gathering what the random audits of a period say."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from detection.arrays import Mask, Scores
from detection.evaluation.misses import Audits, Misses, estimate_misses
from detection.evaluation.precision import Tally
from triage.domain.reports.counts import Arrivals, arrivals_of, served_between
from triage.models import DECIDED, AlertSlot, Dataset, Decision


@dataclass(frozen=True)
class AuditResults:
    misses: Misses
    scores: Scores
    confirmed: Mask


def audit_results(dataset: Dataset, since: date, until: date, total: Tally) -> AuditResults:
    """`total` counts every alert that was served in the period."""
    queues = dataset.queues.filter(date__range=(since, until), pool__size__gt=0).order_by("date")
    pools = list(queues.values_list("pk", "pool__size", "pool__arrivals", "pool__newest_key"))
    day_of = {queue_id: day for day, (queue_id, *_) in enumerate(pools)}
    sizes, arrivals, newest_keys = np.array([pool[1:] for pool in pools], np.int64).reshape(-1, 3).T

    served = served_between(dataset, since, until)
    drawn = served.filter(slot=AlertSlot.AUDIT, decision__in=DECIDED)
    audits = [
        (day_of[queue_id], score, probability, decision == Decision.CONFIRM)
        for queue_id, score, probability, decision in drawn.values_list(
            "queue", "score", "audit_probability", "decision"
        )
        if queue_id in day_of
    ]
    days, scores, probabilities, confirmed = np.array(audits, float).reshape(-1, 4).T
    days, confirmed = days.astype(int), confirmed.astype(bool)

    finds, reviews = _decided_later(arrivals_of(served) if audits else [], day_of, newest_keys)
    # A day's audits are in the pool that they are drawn from, and its other alerts are not.
    finds += np.bincount(days[confirmed], minlength=len(pools))
    reviews += np.bincount(days, minlength=len(pools))
    misses = estimate_misses(
        Audits(confirmed, probabilities, finds[days], reviews[days]),
        rows=int(max(sizes[:1].sum() + arrivals[1:].sum(), sizes.max(initial=0))),
        reviewed=total.reviewed,
        found=total.confirmed,
    )
    return AuditResults(misses, scores, confirmed)


def _decided_later(decided: list[Arrivals], day_of: dict[int, int], newest_keys: Scores) -> tuple[Scores, Scores]:
    """For each day, the rows of its pool that were confirmed on a later day, and those that were decided either way."""
    changes = np.zeros((len(newest_keys) + 1, 2))
    for group in decided:
        arrived, left = int(np.searchsorted(newest_keys, group.lowest_key)), day_of.get(group.queue_id, 0)
        if arrived < left:
            changes[arrived] += group.tally.confirmed, group.tally.reviewed
            changes[left] -= group.tally.confirmed, group.tally.reviewed
    finds, reviews = np.cumsum(changes, axis=0)[:-1].T
    return finds, reviews
