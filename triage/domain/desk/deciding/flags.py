"""Deciding rows outside the queue. A flag teaches the ranker, and counts neither in capacity nor in precision."""

from collections.abc import Sequence

from django.utils import timezone

from detection.errors import InputError
from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.desk.deciding.recording import add_verdicts, free_slots, reopen, reopen_related
from triage.domain.desk.review.bulk import BulkResult
from triage.domain.desk.review.claims import reread
from triage.domain.desk.review.notes import Words
from triage.domain.desk.review.standing import UNDER_REVIEW, standings_of
from triage.domain.ranking.queues.slots import alert_for_row
from triage.domain.ranking.queues.today import open_queue
from triage.domain.store.storage.rows import fetch_rows
from triage.models import Alert, AlertSlot, Dataset, Decision, User, Verdict

MAX_FLAGS = 1000
NO_SUCH_ROW = "This dataset has no such row."


def flag_row(user: User, dataset: Dataset, key: int, note: str = "") -> Alert:
    result = flag_rows(user, dataset, [key], note)
    if obstacle := result.skipped.get(key):
        raise InputError(obstacle) if obstacle == NO_SUCH_ROW else Conflict(obstacle)
    return dataset.alerts.first_reviews().filter(key=key, decision=Decision.CONFIRM).latest("pk")


def flag_rows(
    user: User, dataset: Dataset, keys: Sequence[int], note: str = "", decision: Decision = Decision.CONFIRM
) -> BulkResult:
    """The result lists rows by key. One that has already been served has used its slot, so its alert is decided."""
    require(user, Permission.REVIEW, dataset)
    if len(keys) > MAX_FLAGS:
        raise InputError(f"At most {MAX_FLAGS:,} rows can be decided at once.")
    note, rows = Words(note=note).note or "", fetch_rows(dataset, keys)
    result = BulkResult(skipped=dict.fromkeys(set(keys) - rows.keys(), NO_SUCH_ROW))
    with locked(dataset):
        queue, served, flagged = open_queue(dataset), [], []
        for key, standing in standings_of(user, dataset, list(rows)).items():
            alert = standing.alert
            if alert and alert.key == key and alert.decision == decision:
                result.unchanged.append(key)
            elif standing.obstacle or standing.is_disguised:
                result.skipped[key] = standing.obstacle or UNDER_REVIEW
            elif alert and not alert.is_waiting:
                served.append(alert)
            else:
                flagged.append(alert_for_row(queue, key, rows[key], slot=AlertSlot.FLAGGED, served_at=timezone.now()))
        alerts = served + Alert.objects.bulk_create(flagged)
        result.changed = [alert.key for alert in alerts]
        _leave_queue(dataset, result.changed)
        add_verdicts(dataset, [Verdict(alert=each, user=user, decision=decision, note=note) for each in alerts])
    return result


def flagged_with(user: User, alert: Alert) -> list[Alert]:
    """The user's flags that were set in one go with this one, itself included."""
    if alert.slot != AlertSlot.FLAGGED or alert.decided_by_id != user.pk or alert.confirmed_with_id:
        return []
    together = alert.queue.alerts.filter(slot=AlertSlot.FLAGGED, decided_by=user, decided_at=alert.decided_at)
    return list(together.defer("cells", "reasons"))


def undo_flags(user: User, alert: Alert) -> int:
    """Take back this flag and those that were set with it. Returns how many."""
    require(user, Permission.REVIEW, alert.dataset)
    with locked(alert.dataset):
        flagged = flagged_with(user, reread(user, alert))
        for each in alert.dataset.alerts.filter(related__isnull=False, pk__among=[each.pk for each in flagged]):
            reopen_related(user, each)
        reopen(user, alert.dataset, flagged)
    return len(flagged)


def _leave_queue(dataset: Dataset, keys: Sequence[int]) -> None:
    """A waiting group or episode that holds one of these rows is picked afresh without it."""
    waiting, gone = dataset.alerts.waiting().filter(queue__date=dataset.today).only("key", "covers"), set(keys)
    if leaving := [alert.key for alert in waiting if not gone.isdisjoint(alert.keys)]:
        free_slots(dataset, leaving)
