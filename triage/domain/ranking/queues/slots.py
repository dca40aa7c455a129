"""Putting the ranker's picks into a queue's waiting slots, while people go on reviewing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from random import Random
from typing import Any

import numpy as np
from django.db.models import Count, Q

from detection.arrays import among
from detection.ranking.audit import audits_due
from detection.ranking.picks import Pick, QueueState, Selection
from detection.ranking.ranker import pick
from triage.domain.core.locks import locked
from triage.domain.ranking.queues import shortlists
from triage.domain.ranking.queues.audit_places import place_audits
from triage.domain.ranking.queues.incidents import followed_keys, record_gathered
from triage.domain.ranking.queues.live_feeds import complete_until
from triage.domain.ranking.queues.pool import Pool, gather_pool, is_large
from triage.domain.ranking.queues.pool_profiles import record_pool
from triage.domain.ranking.queues.urgency import announce_urgent, urgent_score
from triage.domain.ranking.scoring.stored_history import rows_for_reasons
from triage.domain.store.derived_columns import money_in
from triage.domain.store.privacy.reasons import stored_reason
from triage.domain.store.storage.rows import Row, fetch_rows
from triage.models import NO_DECISION, Alert, AlertSlot, Dataset, Queue

ROW_FIELDS = ["upload", "row", "cells", "amount", "currency", "category"]
PICKED_FIELDS = [*ROW_FIELDS, "covers", "start", "end", "kind"]
PICKED_FIELDS += ["score", "slot", "source", "reasons", "is_urgent", "audit_probability", "position"]


def fill_slots(queue: Queue, *, whole: bool) -> None:
    """Rank without the lock, then apply what still fits. `queue` is as it stood when this ranking started."""
    dataset = queue.dataset
    # In a busy feed some rows always wait to be assessed, and the shortlist must be renewed all the same.
    pool = gather_pool(dataset, may_lag=whole and queue.ranking_applied > 0)
    if pool is None:
        _apply(queue, dataset.rows_version, [], [], {})
        return
    _drop_ineligible_assignments(queue, pool)
    kept = _kept_alerts(queue, pool)
    state = _state_of(queue, pool, kept)
    state = state if whole else shortlists.with_shortlist(state, queue, pool)
    is_short = bool(len(state.shortlist))
    if is_short and shortlists.only_ordinary_rows_came(queue, pool, state):
        shortlists.after_short_ranking(queue, pool, state.learner, queue.ranking_applied)
        return

    # Within the minute that a shortlist lasts, an alert that stays keeps its row and its reasons.
    waiting = {alert.key: alert for alert in queue.alerts.waiting()} if is_short else {}
    selection = _select(queue, pool, kept, replace(state, worded=list(waiting)))
    alerts = _alerts_for(queue, pool, selection.picks, waiting)
    with locked(dataset):
        if is_applied := _apply(queue, pool.scoring.rows_version, alerts, kept, pool.hidden):
            announce_urgent(queue, pool, selection.urgent_scores)
            record_gathered(queue, selection)
    if is_short:
        if is_applied:
            shortlists.after_short_ranking(queue, pool, selection.learner, queue.rankings_started)
    elif is_applied or is_large(pool.scoring):  # In a busy feed, a large pool's ranking is always overtaken.
        shortlists.after_whole_ranking(pool, selection, is_applied=is_applied)
        record_pool(queue, selection)


def alert_for_row(queue: Queue, key: int, row: Row, **fields: object) -> Alert:
    return Alert(dataset=queue.dataset, queue=queue, key=key, **row_fields(queue.dataset, row), **fields)


def row_fields(dataset: Dataset, row: Row) -> dict[str, Any]:
    roles = dataset.roles
    category = row.cells.get(roles.categories[0]) if roles.categories else None
    return {
        "upload_id": row.upload_id,
        "row": row.row,
        "cells": row.cells,
        **money_in(row.cells, roles),
        "category": "" if category is None else str(category),
    }


def trim_to_size(queue: Queue) -> None:
    """Drop the last waiting alerts that no longer fit. Call it under the dataset's lock."""
    room = max(queue.size - queue.alerts.served().count(), 0)
    # Assigned alerts are the last to go, and before them the audits, so that their share of the day holds.
    waiting = queue.alerts.waiting().alias(is_free=Q(assignee=None), is_audit=Q(slot=AlertSlot.AUDIT))
    waiting = waiting.order_by("is_free", "-is_audit", "position")
    Alert.objects.filter(pk__in=list(waiting.values_list("pk", flat=True)[room:])).delete()


def _state_of(queue: Queue, pool: Pool, kept: Sequence[Alert]) -> QueueState:
    dataset, slots = queue.dataset, max(queue.size - len(kept), 0)
    audits = _audits_due(queue) - sum(alert.slot == AlertSlot.AUDIT for alert in kept)
    calibration = dataset.calibrations.in_force() if dataset.stop_at_line else None
    day = 1 + dataset.queues.filter(date__lt=queue.date, pool__isnull=False).count()
    served = sum(alert.rank is not None for alert in kept)
    taken = np.array([*pool.unsure, *(alert.key for alert in kept)], np.int64)
    # Once the day has begun, the best rows of each draw stay until a later draw has better ones.
    best_so_far = np.array(queue.alerts.waiting().values_list("key", flat=True) if served else [], np.int64)
    return QueueState(
        day=day,
        served=served,
        audits=min(max(audits, 0), slots),
        floor=calibration.threshold if calibration else None,
        pending=taken,
        watchlist=pool.hits.watched,
        urgent=pool.hits.urgent,
        urgent_from=urgent_score(dataset),
        hidden=pool.hits.hidden,
        rule_hits=pool.hits.hints,
        waiting=best_so_far,
        now=complete_until(dataset),
        maintenance=pool.hits.maintenance,
        followed=followed_keys(dataset),
    )


def _select(queue: Queue, pool: Pool, kept: Sequence[Alert], state: QueueState) -> Selection:
    spares = sum(map(_is_movable_audit, kept))  # One for each audit that may lose its companion.
    slots, state = max(queue.size - len(kept), 0) + spares, replace(state, audits=state.audits + spares)
    covered = [key for alert in kept for key in alert.covers or ()]
    dataset, eligible = queue.dataset, pool.eligible[~among(pool.eligible, covered)]
    source = rows_for_reasons(dataset)
    return pick(
        pool.assessed, pool.feedback, dataset.ranking, eligible=eligible, slots=slots, state=state, source=source
    )


def _drop_ineligible_assignments(queue: Queue, pool: Pool) -> None:
    assigned = queue.alerts.waiting().filter(assignee__isnull=False)
    keys = np.array(assigned.values_list("key", flat=True), np.int64)
    if len(keys):
        assigned.filter(key__among=keys[~among(keys, pool.eligible)]).delete()


def _kept_alerts(queue: Queue, pool: Pool) -> list[Alert]:
    """Served and assigned alerts, and once the day has begun the audits: promoting one would make them less random."""
    alerts = list(queue.alerts.in_slots().only("queue", "key", "covers", "slot", "rank", "assignee"))
    has_begun = any(alert.rank for alert in alerts)
    eligible = among([alert.key for alert in alerts], pool.eligible)
    return [
        alert
        for alert, is_eligible in zip(alerts, eligible, strict=True)
        if alert.rank or (is_eligible and (alert.assignee_id or (has_begun and alert.slot == AlertSlot.AUDIT)))
    ]


def _audits_due(queue: Queue) -> int:
    earlier = queue.dataset.alerts.served().filter(queue__date__lt=queue.date)
    # A one-off sample comes on top of the usual share, and is not paid back by the days after it.
    sampled = queue.dataset.queues.filter(date__lt=queue.date, sample__gt=0)
    usual = earlier.exclude(queue__in=sampled)
    so_far = usual.aggregate(slots=Count("pk"), audits=Count("pk", filter=Q(slot=AlertSlot.AUDIT)))
    slots = queue.size - queue.sample
    return queue.sample + audits_due(so_far["slots"], so_far["audits"], slots, queue.dataset.audit_share)


def _alerts_for(queue: Queue, pool: Pool, picks: Sequence[Pick], waiting: Mapping[int, Alert]) -> list[Alert]:
    rows = fetch_rows(queue.dataset, [choice.key for choice in picks if choice.key not in waiting])
    known = {**waiting, **{key: alert_for_row(queue, key, row) for key, row in rows.items()}}
    return [_as_picked(known[choice.key], choice, pool) for choice in picks if choice.key in known]


def _as_picked(alert: Alert, choice: Pick, pool: Pool) -> Alert:
    if choice.reasons or alert.pk is None:
        alert.reasons = [stored_reason(reason) for reason in (*pool.hits.reasons_for(choice.keys), *choice.reasons)]
    alert.pk = None  # It gets its id back when it is stored, if it is still waiting then.
    alert.covers, alert.start, alert.end = list(choice.covers) or None, choice.start, choice.end
    alert.kind, alert.slot, alert.source = choice.kind or "", choice.slot.value, choice.source
    alert.score, alert.is_urgent, alert.audit_probability = choice.score, choice.is_urgent, choice.audit_probability
    return alert


def _apply(
    started: Queue, rows_version: int, picked: Sequence[Alert], kept: Sequence[Alert], hidden: dict[int, int]
) -> bool:
    with locked(started.dataset):
        queue = Queue.objects.select_related("dataset").get(pk=started.pk)
        # The job that changed the rows ranks the queue again.
        if queue.ranking_applied > started.rankings_started or queue.dataset.rows_version != rows_version:
            return False
        _replace_waiting(queue, picked, kept)
        trim_to_size(queue)
        queue.ranking_applied, queue.hidden = started.rankings_started, hidden
        queue.is_filled, queue.urgent_left_out = queue.size <= started.size, 0
        queue.save(update_fields=["ranking_applied", "hidden", "is_filled", "urgent_left_out"])
    return True


def _replace_waiting(queue: Queue, picked: Sequence[Alert], kept: Sequence[Alert]) -> None:
    undone_flag = Q(slot=AlertSlot.FLAGGED, decision=NO_DECISION)
    in_order = queue.alerts.exclude(undone_flag).order_by("position")
    present = list(in_order.only("queue", "key", "covers", "slot", "rank", "position", "assignee"))
    kept_ids = {alert.pk for alert in kept}
    fixed = [alert for alert in present if not _is_loose(alert, kept_ids)]

    # What was served or decided while the ranking ran must not come up again, even under another row of its group.
    decided = Alert.objects.filter(dataset=queue.dataset_id, key__in=[alert.key for alert in picked])
    gone = {key for alert in fixed for key in alert.keys}
    gone.update(decided.exclude(decision=NO_DECISION).values_list("key", flat=True))
    fresh = [alert for alert in picked if gone.isdisjoint(alert.keys)]

    audit_ids = {alert.pk for alert in kept if _is_movable_audit(alert)}
    pinned_ids = kept_ids - audit_ids
    movable = [alert for alert in present if _is_loose(alert, pinned_ids)]
    if audit_ids:
        random = Random(f"{queue.dataset.ranking.seed} {queue.date} {queue.rankings_started}")
        fresh = place_audits(movable, audit_ids, fresh, random)
    used = {alert.position for alert in fixed if not _is_loose(alert, pinned_ids)}
    _store(fresh, movable, (place for place in count(1) if place not in used))


def _store(waiting: Sequence[Alert], before: Sequence[Alert], positions: Iterable[int]) -> None:
    """A row that is picked again keeps its alert's id, so that an open list of alerts stays good."""
    moved, picked = [alert for alert in waiting if alert.pk], [alert for alert in waiting if not alert.pk]
    ids = {alert.key: alert.pk for alert in before}
    for alert, position in zip(waiting, positions, strict=False):
        alert.pk, alert.position = ids.pop(alert.key, None), position
    Alert.objects.filter(pk__in=ids.values()).delete()
    Alert.objects.bulk_update(moved, ["position"])
    Alert.objects.bulk_create(picked, update_conflicts=True, unique_fields=["id"], update_fields=PICKED_FIELDS)


def _is_movable_audit(alert: Alert) -> bool:
    return alert.slot == AlertSlot.AUDIT and not (alert.rank or alert.assignee_id)


def _is_loose(alert: Alert, kept_ids: set[int]) -> bool:
    return not (alert.rank or alert.assignee_id or alert.slot == AlertSlot.FLAGGED or alert.pk in kept_ids)
