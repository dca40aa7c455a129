"""The rows that a case holds."""

from collections.abc import Sequence

from django.db.models import QuerySet

from detection.errors import InputError
from triage.domain.core.errors import Conflict
from triage.domain.core.permissions import Permission, require
from triage.domain.desk.cases.history import changing, require_active, save_change
from triage.domain.desk.review.bulk import NOT_THERE
from triage.domain.store.privacy.blindness import alerts_for
from triage.domain.store.storage.rows import fetch_rows, read_keys
from triage.models import Alert, Case, CaseRow, Dataset, EntryKind, User

MAX_ROWS = 5000
ROWS_NAMED = 20


def keys_of_alerts(user: User, dataset: Dataset, alert_ids: Sequence[int]) -> list[int]:
    """The alerts' own rows, and those that they cover."""
    shown = alerts_for(user, dataset)
    alerts = list(shown.filter(pk__in=alert_ids).only("dataset", "key", "covers"))
    if len(alerts) < len(set(alert_ids)):
        raise Conflict(NOT_THERE)
    return [key for alert in alerts for key in alert.keys]


def related_keys(user: User, dataset: Dataset, alert_ids: Sequence[int]) -> list[int]:
    """The rows that were confirmed with these alerts."""
    return list(alerts_for(user, dataset).filter(confirmed_with__in=alert_ids).values_list("key", flat=True))


def add_related(user: User, case: Case, alert_ids: Sequence[int], dataset: Dataset) -> None:
    add_rows(user, case, related_keys(user, dataset, alert_ids), dataset, are_related=True)


def add_rows(
    user: User, case: Case, keys: Sequence[int], dataset: Dataset | None = None, *, are_related: bool = False
) -> int:
    """By default, of the case's own dataset. Returns how many were new. It overwrites nothing, so needs no version."""
    dataset = dataset or case.dataset
    require(user, Permission.REVIEW, dataset)
    with changing(user, case):
        require_active(case)
        if not are_related:
            case.rows.filter(dataset=dataset, key__among=keys).update(is_related=False)
        wanted = set(keys).difference(keys_in(case, dataset))
        check_room(case, len(wanted))
        new = read_keys(dataset, list(wanted), []).keys.tolist()
        if len(new) < len(wanted):
            raise InputError("This dataset has no such row.")
        if new:
            rows = (CaseRow(case=case, dataset=dataset, key=key, is_related=are_related) for key in new)
            CaseRow.objects.bulk_create(rows)
            save_change(user, case, EntryKind.ADDED, _named(dataset, new), dataset)
    return len(new)


def remove_rows(user: User, case: Case, keys: Sequence[int], dataset: Dataset) -> int:
    require(user, Permission.REVIEW, dataset)
    with changing(user, case):
        require_active(case)
        return _take_out(user, case, dataset, case.rows.filter(key__among=keys))


def withdraw_related(user: User, alert: Alert, related: Sequence[Alert]) -> None:
    """Before these confirmations are undone, their rows leave the open cases that they followed the alert into."""
    keys = [each.key for each in related]
    # The case may be another dataset's. To take that one's lock while holding this one's could deadlock.
    cases = Case.objects.active().filter(pk__in=alert.dataset.case_rows.filter(key=alert.key).values("case"))
    for case in cases.select_for_update(no_key=True).order_by("pk") if keys else ():
        _take_out(user, case, alert.dataset, case.rows.filter(key__among=keys, is_related=True))


def _take_out(user: User, case: Case, dataset: Dataset, rows: QuerySet[CaseRow]) -> int:
    rows = rows.filter(dataset=dataset)
    if gone := sorted(rows.values_list("key", flat=True)):
        rows.delete()
        save_change(user, case, EntryKind.REMOVED, _named(dataset, gone), dataset)
    return len(gone)


def check_room(case: Case, more: int) -> None:
    if case.rows.count() + more > MAX_ROWS:
        raise InputError(f"A case holds at most {MAX_ROWS:,} rows. Open a second one, or attach an export.")


def keys_in(case: Case, dataset: Dataset | None = None) -> list[int]:
    """By default, those of its own dataset."""
    return list(case.rows.filter(dataset=dataset or case.dataset).values_list("key", flat=True))


def _named(dataset: Dataset, keys: Sequence[int]) -> str:
    """By their numbers in their files, so that the history holds no cell."""
    numbers = [f"{row.row}" for row in fetch_rows(dataset, keys[:ROWS_NAMED]).values()]
    listed = ", ".join([*numbers, *(["…"] if len(keys) > len(numbers) else [])])
    return f"row {listed}" if len(keys) == 1 else f"{len(keys):,} rows: {listed}"
