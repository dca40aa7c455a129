"""Gathering what the random audits of a period say."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from detection.arrays import Keys, Mask, Scores
from detection.evaluation.misses import Audits, Misses, estimate_misses
from detection.evaluation.precision import pooled
from triage.domain.reports.counts import Part
from triage.models import AlertSlot, Dataset, Decision


@dataclass(frozen=True)
class AuditResults:
    misses: Misses
    scores: Scores
    confirmed: Mask


def audit_results(dataset: Dataset, since: date, until: date, parts: list[Part]) -> AuditResults:
    """`parts` hold every alert that was served in the period."""
    queues = dataset.queues.filter(date__range=(since, until), pool__size__gt=0).order_by("date")
    pools = list(queues.values_list("pk", "pool__size", "pool__arrivals", "pool__newest_key"))
    day_of = {queue_id: day for day, (queue_id, *_) in enumerate(pools)}
    sizes, arrivals, newest_keys = np.array([pool[1:] for pool in pools], np.int64).reshape(-1, 3).T

    # Picking the period's audits here rather than in the query lets the database go straight to them by an index.
    drawn = dataset.alerts.decided().filter(slot=AlertSlot.AUDIT)
    audits = [
        (day_of[queue], score, probability, decision == Decision.CONFIRM)
        for queue, score, probability, decision in drawn.values_list("queue", "score", "audit_probability", "decision")
        if queue in day_of
    ]
    days, scores, probabilities, confirmed = np.array(audits, float).reshape(-1, 4).T
    days, confirmed = days.astype(int), confirmed.astype(bool)

    finds, reviews = _decided_later(parts, day_of, newest_keys)
    # A day's audits are in the pool that they are drawn from, and its other alerts are not.
    finds += np.bincount(days[confirmed], minlength=len(pools))
    reviews += np.bincount(days, minlength=len(pools))
    total = pooled(part.totals.tally for part in parts)
    misses = estimate_misses(
        Audits(confirmed, probabilities, finds[days], reviews[days]),
        rows=int(max(sizes[:1].sum() + arrivals[1:].sum(), sizes.max(initial=0))),
        reviewed=total.reviewed,
        found=total.confirmed,
    )
    return AuditResults(misses, scores, confirmed)


def _decided_later(parts: list[Part], day_of: dict[int, int], newest_keys: Keys) -> tuple[Scores, Scores]:
    """For each day, the rows of its pool that were confirmed on a later day, and those that were decided either way."""
    left = np.array([day_of.get(part.queue_id, 0) for part in parts], int)
    arrived = np.minimum(np.searchsorted(newest_keys, [part.lowest_key for part in parts]), left)

    def waiting(counts: list[int]) -> Scores:
        days = len(newest_keys)
        return np.cumsum(np.bincount(arrived, counts, days) - np.bincount(left, counts, days))[:days]

    tallies = [part.totals.tally for part in parts]
    return waiting([tally.confirmed for tally in tallies]), waiting([tally.reviewed for tally in tallies])
