"""Keeping alerts with their rows. A verdict counts for as long as the values that it judged are stored."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from django.db.models import Q

from detection.arrays import Keys, among
from triage.domain.outgoing.events import record_verdict_events
from triage.domain.ranking.queues.slots import ROW_FIELDS, row_fields
from triage.domain.store.storage.rows import Row, as_stored_rows, rows_to_show
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN, with_columns
from triage.domain.store.storage.versions import Versions
from triage.models import NO_DECISION, Alert, Dataset, User, Verdict, Withdrawal
from triage.models.bulk import save_fields


@dataclass
class Fates:
    """The alerts already have the key and cells that they are to be saved with."""

    staying: list[Alert] = field(default_factory=list)
    going: list[Alert] = field(default_factory=list)
    returning: list[Alert] = field(default_factory=list)


def find_fates(dataset: Dataset, alerts: Iterable[Alert], after: Versions, removed: int | None = None) -> Fates:
    """Of alerts on rows whose lines are now `after`. It saves nothing."""
    alerts = sorted(alerts, key=lambda alert: (alert.is_waiting, alert.withdrawn, not alert.decision, alert.pk))
    origins = [(alert.upload_id or 0) * KEYS_AN_UPLOAD + alert.row for alert in alerts]
    is_shown = among(after.origins, origins)
    key_at = dict(zip(after.origins[is_shown].tolist(), after.keys[is_shown].tolist(), strict=True))
    keys = [key_at.get(origin, alert.key) for alert, origin in zip(alerts, origins, strict=True)]
    lines = _lines_of(dataset, after, np.array(keys, np.int64))

    fates, slots, judged = Fates(), set[tuple[int, int, int | None]](), set[int]()
    for alert, origin, key in zip(alerts, origins, keys, strict=True):
        versions, slot = lines.get(key, {}), (alert.queue_id, key, alert.repeats_id)
        line = versions.get(origin) or next((row for row in versions.values() if _shows(alert, row, dataset)), None)
        # The line that it showed may have passed the retention period, while its row stays.
        has_row = line or (versions and not alert.withdrawn and alert.upload_id != removed)
        if not has_row or slot in slots or (alert.withdrawn and key in judged):
            fates.going += [] if alert.withdrawn else [alert]
            continue
        slots.add(slot)
        judged.update([key] if alert.decision else [])
        if _point_at(alert, key, line, dataset) or alert.withdrawn:
            (fates.returning if alert.withdrawn else fates.staying).append(alert)
    return fates


def alerts_on(dataset: Dataset, keys: Keys) -> list[Alert]:
    """Those that a change to these rows can affect. Others that wait are simply ranked again."""
    alerts = Alert.with_withdrawn.filter(Q(withdrawn=False) | Q(withdrawal__isnull=False), dataset=dataset)
    alerts = alerts.exclude(pk__in=dataset.alerts.waiting().filter(assignee=None))
    named = np.intersect1d(np.array(alerts.values_list("key", flat=True), np.int64), keys)
    return list(alerts.filter(key__among=named).defer("reasons", "covers"))


def restore_verdicts(dataset: Dataset, versions: Versions, keys: Keys, user: User | None) -> None:
    """Those that judged the values that these rows have again."""
    if len(keys) and (withdrawn := Withdrawal.objects.filter(alert__dataset=dataset, alert__key__among=keys)):
        alerts = alerts_on(dataset, np.array(withdrawn.values_list("alert__key", flat=True)))
        carry_out(dataset, Fates(returning=find_fates(dataset, alerts, versions).returning), user, "")


def carry_out(dataset: Dataset, fates: Fates, user: User | None, why: str) -> None:
    """Call it under the dataset's lock."""
    _withdraw(dataset, fates.going, user, f"No longer counts: {why}.")
    dataset.alerts.waiting().filter(key__among=[alert.key for alert in fates.returning]).delete()
    save_fields([*fates.staying, *fates.returning], [*ROW_FIELDS, "key", "start", "end"])
    _restore(dataset, fates.returning, user)


def _lines_of(dataset: Dataset, versions: Versions, keys: Keys) -> dict[int, dict[int, Row]]:
    """By key, then by origin."""
    lines = versions.lines.filter(among(versions.keys, keys))
    by_origin = as_stored_rows(with_columns(lines, {KEY: lines[ORIGIN]}), [ORIGIN, *dataset.column_types], dataset)
    rows, found = rows_to_show(by_origin, dataset), dict[int, dict[int, Row]]()
    for key, origin in zip(lines[KEY].to_pylist(), lines[ORIGIN].to_pylist(), strict=True):
        found.setdefault(key, {})[origin] = rows[origin]
    return found


def _shows(alert: Alert, row: Row, dataset: Dataset) -> bool:
    ranked = [name for name in dataset.file_roles.ranked_columns if name in alert.cells]
    return bool(ranked) and all(alert.cells[name] == row.cells[name] for name in ranked)


def _point_at(alert: Alert, key: int, line: Row | None, dataset: Dataset) -> bool:
    """Returns whether that changed it."""
    fields, time = {"key": key} | (row_fields(dataset, line) if line else {}), dataset.roles.time or ""
    if line and alert.start and alert.end and isinstance(shown := alert.cells.get(time), str) and line.cells[time]:
        moved_by = datetime.fromisoformat(str(line.cells[time])) - datetime.fromisoformat(shown)
        fields |= {"start": alert.start + moved_by, "end": alert.end + moved_by}
    is_changed = any(getattr(alert, name) != value for name, value in fields.items())
    vars(alert).update(fields)
    return is_changed


def _withdraw(dataset: Dataset, alerts: Collection[Alert], user: User | None, why: str) -> None:
    """Their verdicts stay in the history, followed by an undo, and their slots are free again."""
    decided = {alert.pk: alert for alert in alerts if alert.decision}
    latest = {each.alert_id: each for each in Verdict.objects.filter(alert__id__among=decided).order_by("pk")}
    Withdrawal.objects.bulk_create(
        Withdrawal(alert_id=pk, verdict=verdict, place=decided[pk].place, review_seconds=decided[pk].review_seconds)
        for pk, verdict in latest.items()
    )
    undos = [Verdict(alert=decided[pk], user=user or verdict.user, note=why) for pk, verdict in latest.items()]
    record_verdict_events(dataset, Verdict.objects.bulk_create(undos))
    Alert.objects.filter(id__among=[alert.pk for alert in alerts]).update(
        withdrawn=True,
        decision=NO_DECISION,
        second_review_due=False,
        **dict.fromkeys(["rank", "place", "decided_by", "decided_at", "review_seconds"]),
        **dict.fromkeys(["holder", "claimed_at", "lease_until", "assignee", "snoozed_until"]),
    )
    _renumber(dataset, {alert.queue_id for alert in alerts if alert.rank}, {})


def _restore(dataset: Dataset, alerts: Collection[Alert], user: User | None) -> None:
    by_id, again, places = {alert.pk: alert for alert in alerts}, [], {}
    withdrawals = Withdrawal.objects.filter(alert__id__among=by_id).select_related("verdict")
    for withdrawal in withdrawals:
        alert, verdict = by_id[withdrawal.alert_id], withdrawal.verdict
        alert.withdrawn, alert.decision, alert.review_seconds = False, verdict.decision, withdrawal.review_seconds
        alert.decided_by_id, alert.decided_at = verdict.user_id, verdict.created_at
        alert.save(update_fields=["withdrawn", "decision", "decided_by", "decided_at", "review_seconds"])
        said = {name: getattr(verdict, name) for name in ("user_id", "decision", "reason", "note")}
        again.append(Verdict(alert=alert, restored_by=user, **said))
        places[alert.pk] = withdrawal.place
    withdrawals.delete()
    record_verdict_events(dataset, Verdict.objects.bulk_create(again))
    _renumber(dataset, {alert.queue_id for alert in alerts}, places)


def _renumber(dataset: Dataset, queue_ids: Iterable[int], returned: dict[int, int | None]) -> None:
    """Close the gaps in each queue's ranks and places, and put back the alerts that had these places."""
    for queue_id in queue_ids:
        in_queue = dataset.alerts.in_slots().filter(Q(rank__isnull=False) | Q(id__among=returned), queue=queue_id)
        served = list(in_queue.order_by("served_at", "rank").only("dataset", "rank", "place"))
        in_places = sorted((alert for alert in served if alert.place), key=lambda alert: alert.place or 0)
        for place, _, alert in sorted((returned[each.pk], each.pk, each) for each in served if returned.get(each.pk)):
            in_places.insert((place or 1) - 1, alert)
        for place, alert in enumerate(in_places, 1):
            alert.place = place
        for rank, alert in enumerate(served, 1):
            alert.rank = rank
        in_queue.update(rank=None)  # No two alerts may share one, even for a moment.
        save_fields(served, ["rank", "place"])
