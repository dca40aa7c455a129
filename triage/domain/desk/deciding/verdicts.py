"""Giving, correcting and undoing verdicts. Each adds a record, and none changes an earlier one."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from django.utils import timezone

from detection.errors import InputError
from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.desk.deciding.recording import add_verdicts, reopen, reopen_related
from triage.domain.desk.review.bulk import BulkResult, find_many
from triage.domain.desk.review.claims import is_lead_of, lease, obstacle_to, reread
from triage.domain.desk.review.notes import Words, check_reason, standing_verdicts, with_values
from triage.domain.desk.review.versions import RELATED_CHANGED, Version, already_decided
from triage.domain.store.privacy.blindness import BLIND_FOR, hidden_from
from triage.models import DECIDED, Alert, AlertSlot, Dataset, Decision, User, Verdict

FINAL = "A second review is final, since the first verdict is shown as soon as it is given."


def record_verdict(
    user: User,
    alert: Alert,
    decision: str,
    reason: str | None = None,
    note: str | None = None,
    seen: Version | None = None,
) -> Alert:
    versions = {alert.pk: seen} if seen else {}
    result = record_verdicts(user, alert.dataset, [alert.pk], decision, reason, note, versions)
    if result.skipped:
        raise Conflict(result.skipped[alert.pk])
    return Alert.objects.select_related("dataset", "queue").get(pk=alert.pk)


def record_verdicts(
    user: User,
    dataset: Dataset,
    alert_ids: Sequence[int],
    decision: str,
    reason: str | None = None,
    note: str | None = None,
    seen: Mapping[int, Version] | None = None,
) -> BulkResult:
    """Decide or correct the alerts. One whose verdict is not the one that was `seen` is left alone."""
    require(user, Permission.REVIEW, dataset)
    if decision not in Decision.values:
        raise InputError("A verdict is confirm, reject or unsure.")
    words, seen, is_lead = Words(reason, note), seen or {}, is_lead_of(user, dataset)
    result, verdicts = BulkResult(), {}
    with locked(dataset):
        for asked in find_many(user, dataset, alert_ids, seen, result):
            check_reason(words.reason, asked)
            alert = _target(asked, decision, is_lead=is_lead)
            current = alert.verdicts.latest("pk") if alert.decision else None
            verdict = _drafted(
                Verdict(alert=alert, user=user, decision=decision), with_values(words, user, asked), current
            )
            is_stale = asked.pk in seen and not seen[asked.pk].has_verdict_of(asked)
            is_resolved = alert is not asked and _is_resolved(asked)
            clears_second = alert is not asked and not is_resolved
            if not clears_second and _adds_nothing(verdict, current, is_stale=is_stale):
                result.unchanged.append(asked.pk)
            elif is_stale or is_resolved:
                result.skipped[asked.pk] = _what_changed(alert)
            elif decision != Decision.CONFIRM and _has_unseen_related(asked, seen.get(asked.pk)):
                result.skipped[asked.pk] = RELATED_CHANGED
            elif obstacle := _obstacle(user, alert, is_lead=is_lead):
                result.skipped[asked.pk] = obstacle
            else:
                result.changed.append(asked.pk)
                verdicts[alert.pk] = verdict
        for verdict in verdicts.values():
            if verdict.alert.decision == Decision.CONFIRM != decision:
                reopen_related(user, verdict.alert)
        add_verdicts(dataset, list(verdicts.values()))
    return result


def undo_verdict(user: User, alert: Alert, seen: Version | None = None, related_seen: int | None = None) -> Alert:
    """Take back the alert's verdict. One that it overruled counts again, and otherwise the alert reopens.

    Its related rows reopen when it stops being confirmed. If a reopened alert is in today's queue the user holds it
    again, and if not its row returns to the pool.
    """
    dataset = alert.dataset
    require(user, Permission.REVIEW, dataset)
    with locked(dataset):
        alert = reread(user, alert)
        history = list(alert.verdicts.order_by("pk"))
        is_seen = seen is not None and seen.has_verdict_of(alert)
        if not alert.decision or (history[-1].restored_by_id == user.pk and not is_seen):
            return alert
        if seen and not is_seen:
            raise Conflict(_what_changed(alert))
        if obstacle := _obstacle(user, alert, is_lead=is_lead_of(user, dataset)):
            raise Conflict(obstacle)
        overruled = standing_verdicts(history)[:-1]
        if not overruled or overruled[-1].decision != Decision.CONFIRM:
            reopen_related(user, alert, related_seen)
        if overruled:
            _restore(user, alert, overruled[-1])
            return reread(user, alert)
        reopen(user, dataset, [alert])
        alert = reread(user, alert)
        is_in_queue = alert.queue.date == dataset.today and alert.slot != AlertSlot.FLAGGED
        return lease(alert, user) if is_in_queue else alert


def verdicts_after(user: User, dataset: Dataset, verdict_id: int, limit: int) -> list[Verdict]:
    """Ids rise in the order of commits, since verdicts are added under the lock, so a follower misses none."""
    later = Verdict.objects.filter(alert__dataset=dataset, pk__gt=verdict_id).order_by("pk")
    page = list(later.select_related("user", "restored_by", "alert")[:limit])
    hidden = set(hidden_from(user, dataset).values_list("pk", flat=True))
    # The page ends before a verdict that is hidden for a second review, so that the cursor does not pass it.
    return list(takewhile(lambda verdict: verdict.alert_id not in hidden, page))


def _target(alert: Alert, decision: str, *, is_lead: bool) -> Alert:
    """A lead clears an unsure second review by deciding the first, which is the one that counts."""
    if alert.repeats_id and alert.repeats and alert.decision == Decision.UNSURE and decision in DECIDED and is_lead:
        return alert.repeats
    return alert


def _is_resolved(second: Alert) -> bool:
    return not Alert.objects.filter(pk=second.pk).awaiting_lead().exists()


def _drafted(verdict: Verdict, words: Words, current: Verdict | None) -> Verdict:
    """What was not given is kept from the verdict that is there: its reason if the decision stays, one's own note."""
    if current and current.decision == verdict.decision:
        verdict.reason = current.reason
    if current and current.user_id == verdict.user_id:
        verdict.note = current.note
    verdict.reason = verdict.reason if words.reason is None else words.reason
    verdict.note = verdict.note if words.note is None else words.note
    return verdict


def _adds_nothing(verdict: Verdict, current: Verdict | None, *, is_stale: bool) -> bool:
    """Agreeing with a colleague's verdict adds nothing either, but whoever has not seen it must be told of it."""
    if current is None or (verdict.decision, verdict.reason) != (current.decision, current.reason):
        return False
    if verdict.user_id == current.user_id:
        return verdict.note == current.note
    return verdict.note in ("", current.note) and not is_stale


def _has_unseen_related(alert: Alert, seen: Version | None) -> bool:
    return seen is not None and seen.related != alert.related_additions and alert.related.exists()


def _what_changed(alert: Alert) -> str:
    if alert.decision:
        return f"{already_decided(alert)} To correct that, look at it again first."
    return "This alert's verdict was undone since you looked. Look at it again first."


def _obstacle(user: User, alert: Alert, *, is_lead: bool) -> str | None:
    if alert.decision and alert.slot == AlertSlot.SECOND:
        return FINAL
    if alert.decision and alert.decided_by_id != user.pk and not is_lead:
        return f"{already_decided(alert)} Only they or a lead can correct it."
    if not alert.decision and alert.slot == AlertSlot.FLAGGED:
        return "This flag was undone, and its row went back to the pool. Flag the row again."
    # A verdict that arrives after midnight still counts, unless the row has been served again.
    if not alert.decision and alert.queue.date != alert.dataset.today and _has_moved_on(alert):
        return "This alert's day is over, and its row went back to the pool."
    return obstacle_to(user, alert, is_lead=is_lead)


def _has_moved_on(alert: Alert) -> bool:
    if alert.served_at is None or (alert.slot == AlertSlot.SECOND and alert.served_at <= timezone.now() - BLIND_FOR):
        return True
    twins = alert.dataset.alerts.first_reviews().filter(key=alert.key).exclude(pk__in=[alert.pk, alert.repeats_id or 0])
    return twins.filter(served_at__gt=alert.served_at).exists()


def _restore(user: User, alert: Alert, overruled: Verdict) -> None:
    """The undo is followed by a copy of the overruled verdict, so that the latest record is still what counts."""
    copy = Verdict(alert=alert, user=overruled.user, decision=overruled.decision, restored_by=user)
    copy.reason, copy.note = overruled.reason, overruled.note
    reopen(user, alert.dataset, [alert])
    add_verdicts(alert.dataset, [copy], given_at=overruled.created_at)
