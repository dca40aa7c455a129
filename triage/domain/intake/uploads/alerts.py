"""Bringing a dataset's alerts, verdicts and outcomes in line with rows that have been made again."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pyarrow as pa
from django.db.models import Q

from detection.arrays import Keys
from triage.domain.outgoing.events import record_verdict_events
from triage.domain.ranking.queues.slots import ROW_FIELDS, row_fields
from triage.domain.store.storage.filters import one_of
from triage.domain.store.storage.rows import Row, fetch_rows, read_keys, select
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.models import NO_DECISION, Alert, Dataset, Segment, Upload, User, Verdict


def follow_rows(dataset: Dataset, since: int, former_keys: Keys, removed: Upload | None, user: User | None) -> None:
    """`since` is the id of the first upload that was merged again. Call it under the lock, with the new rows in."""
    dataset.alerts.waiting().filter(queue__date=dataset.today).delete()
    dataset.queues.filter(date=dataset.today).update(is_filled=False)
    # The verdict on a row that had passed the retention period stays, unless its own upload is removed.
    affected = Q(key__among=former_keys) | Q(upload=removed.pk if removed else 0)
    alerts = list(dataset.alerts.filter(affected, upload__gte=since).defer("reasons", "covers").order_by("pk"))
    stale = _point_at_rows(dataset, alerts, is_removal=bool(removed))
    if removed:
        # Their reasons were worked out with the removed rows in view.
        held = dataset.alerts.served().open().filter(queue__date=dataset.today, served_at__gte=removed.created_at)
        stale |= set(held)
    why = f"{removed.name} was removed" if removed else "its row was merged with another"
    withdraw(dataset, stale, user, f"No longer counts: {why}.")

    with_outcome = np.intersect1d(np.array(dataset.outcomes.values_list("key", flat=True), np.int64), former_keys)
    dataset.outcomes.filter(key__among=np.setdiff1d(with_outcome, read_keys(dataset, with_outcome, []).keys)).delete()


def withdraw(dataset: Dataset, alerts: Collection[Alert], user: User | None, why: str) -> None:
    """Their verdicts stay in the history, followed by an undo, and their slots are free again."""
    undos = [
        Verdict(alert=alert, user_id=user.pk if user else alert.decided_by_id, note=why)
        for alert in alerts
        if alert.decision and (user or alert.decided_by_id)
    ]
    record_verdict_events(dataset, Verdict.objects.bulk_create(undos))
    Alert.objects.filter(id__among=[alert.pk for alert in alerts]).update(
        withdrawn=True,
        decision=NO_DECISION,
        second_review_due=False,
        **dict.fromkeys(["rank", "place", "decided_by", "decided_at", "review_seconds"]),
        **dict.fromkeys(["holder", "claimed_at", "lease_until", "assignee", "snoozed_until"]),
    )
    _close_ranks(dataset, {alert.queue_id for alert in alerts if alert.rank})


def _point_at_rows(dataset: Dataset, alerts: Sequence[Alert], *, is_removal: bool) -> set[Alert]:
    """Give each alert its row's key and cells as they now are. Returns those whose row or values have gone."""
    origins = [(alert.upload_id or 0) * KEYS_AN_UPLOAD + alert.row for alert in alerts]
    sent = select(dataset, [ORIGIN], one_of(ORIGIN, pa.array(origins, pa.int64())), Segment.Log)
    key_at = dict(zip(sent[ORIGIN].to_pylist(), sent[KEY].to_pylist(), strict=True))
    keys = [key_at.get(origin, alert.key) for alert, origin in zip(alerts, origins, strict=True)]
    rows, names = fetch_rows(dataset, keys), set(dataset.column_names)
    gone, moved = set[Alert](), list[Alert]()
    for alert, origin, key in zip(alerts, origins, keys, strict=True):
        row = rows.get(key)
        if row and origin in key_at and (row.upload_id, row.row) != (alert.upload_id, alert.row):
            # The version that it shows was sent by an upload that stays, and the row has been sent again since.
            cells = {name: cell for name, cell in alert.cells.items() if name in names}
            fields = {"key": key, "cells": cells}
        elif row and not (is_removal and _differs(alert, row, dataset.roles.ranked_columns)):
            fields = {"key": key, **row_fields(dataset, row)}
        else:
            gone.add(alert)
            continue
        if (
            key != alert.key
            and dataset.alerts.filter(Q(repeats=alert.repeats_id), queue=alert.queue_id, key=key).exists()
        ):
            gone.add(alert)
        elif any(getattr(alert, name) != value for name, value in fields.items()):
            if key != alert.key:
                Alert.objects.filter(pk=alert.pk).update(key=key)
            vars(alert).update(fields)
            moved.append(alert)
    Alert.objects.bulk_update(moved, ROW_FIELDS, batch_size=200)
    return gone


def _differs(alert: Alert, row: Row, ranked: Iterable[str]) -> bool:
    return any(alert.cells[name] != row.cells[name] for name in ranked if name in alert.cells)


def _close_ranks(dataset: Dataset, queue_ids: Iterable[int]) -> None:
    """Each rank moves down in rising order, so that no two alerts ever share one."""
    for queue_id in queue_ids:
        served = list(
            dataset.alerts.served().filter(queue=queue_id).order_by("rank").values_list("pk", "rank", "place")
        )
        places = sorted(place for _, _, place in served if place)
        for rank, (pk, old_rank, old_place) in enumerate(served, 1):
            place = old_place and places.index(old_place) + 1
            if (rank, place) != (old_rank, old_place):
                Alert.objects.filter(pk=pk).update(rank=rank, place=place)
