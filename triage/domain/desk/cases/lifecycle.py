"""Opening, changing, closing, reopening and merging cases."""

from collections.abc import Sequence
from textwrap import shorten
from typing import Any

from django.utils import timezone

from detection.errors import InputError
from detection.money import written
from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require, reviewers_of
from triage.domain.desk.cases.comments import mention
from triage.domain.desk.cases.contents import add_rows, check_room
from triage.domain.desk.cases.history import changing, link_to, require_active, require_seen, save_change
from triage.domain.desk.cases.stakes import merged_currency, merged_stake, name_currency, stakes_of
from triage.domain.desk.review.notes import tidied
from triage.domain.outgoing.events import record_event
from triage.domain.store.privacy.blindness import (
    cases_for,
)
from triage.domain.store.privacy.entities import Entity
from triage.domain.store.privacy.shown import restored
from triage.domain.store.storage.rows import read_keys
from triage.models import Case, CaseOutcome, CaseRow, CaseStatus, Dataset, EntryKind, EventType, Priority, User
from triage.models.cases import ACTIVE

MERGED_DETAILS = ("owner", "priority", "due", "amount_at_stake", "amount_recovered", "currency")
TITLE_LENGTH = 200
"""A longer one is cut between words, so that no part of a masked value is left."""


def open_case(user: User, dataset: Dataset, keys: Sequence[int] = (), **details: Any) -> Case:
    """It is its opener's, unless the details name an owner."""
    require(user, Permission.REVIEW, dataset)
    case = Case(dataset=dataset, **{"owner": user} | details)
    _check(case, details)
    with locked(dataset):
        save_change(user, case, EntryKind.OPENED, case.title)
        add_rows(user, case, keys)
        name_currency(user, case)
        case.save(update_fields=["currency"])
        _tell_owner(user, case)
    return case


def case_for_rows(user: User, dataset: Dataset, keys: Sequence[int], title: str) -> Case:
    """A new case, unless the user has an open one of just these rows: then the request was sent twice.

    The title may name the first row's entities as a page showed them.
    """
    entities = read_keys(dataset, keys[:1], dataset.roles.entities).values.to_pylist()
    for entity in (entity for cells in entities for entity in Entity.all_in(dataset, cells, keys[0])):
        title = title.replace(entity.value, str(entities[0][entity.column]))
    title = shorten(title, TITLE_LENGTH, placeholder="…")
    with locked(dataset):
        own = cases_for(user).active().filter(dataset=dataset, owner=user, rows__key=keys[0])
        same = next((case for case in own if _chosen_keys(case) == set(keys)), None)
        return same or open_case(user, dataset, keys, title=title)


def update_case(user: User, case: Case, seen: int | None = None, **details: Any) -> bool:
    """Returns whether anything changed. Money often comes back late, so a closed case takes that one change."""
    with changing(user, case, seen):
        details = restored(case, details)
        before = {name: _in_words(case, name) for name in details if details[name] != getattr(case, name)}
        if not before:
            return False
        if not set(before) <= {"amount_recovered", "currency"}:
            require_active(case)
        for name in before:
            setattr(case, name, details[name])
        _check(case, before)
        name_currency(user, case)
        save_change(user, case, EntryKind.CHANGED, "\n".join(_lines_of_changes(case, before)))
        if "owner" in before:
            _tell_owner(user, case)
    return True


def close_case(
    user: User, case: Case, outcome: str, note: str = "", amount_recovered: float | None = None, seen: int | None = None
) -> None:
    if outcome not in CaseOutcome.values:
        raise InputError("A case closes as incident, harmless or inconclusive.")
    note = tidied(note, "A conclusion")
    with changing(user, case):
        note = restored(case, {"closing_note": note})["closing_note"]
        if not case.is_active:
            is_same_amount = amount_recovered in (None, case.amount_recovered)
            if is_same_amount and (case.outcome, case.closing_note) == (outcome, note):
                return
            raise Conflict("This case is already closed. To close it differently, reopen it first.")
        require_seen(case, seen)
        case.closing_stakes = stakes_of(case)
        case.status, case.closed_at, case.outcome, case.closing_note = CaseStatus.CLOSED, timezone.now(), outcome, note
        if amount_recovered is not None:
            case.amount_recovered = amount_recovered
            name_currency(user, case)
        lines = [case.get_outcome_display(), f"Amount recovered: {_in_words(case, 'amount_recovered')}", note]
        save_change(user, case, EntryKind.CLOSED, "\n".join(lines).strip())


def reopen_case(user: User, case: Case, seen: int | None = None) -> None:
    with changing(user, case, seen):
        if not case.is_active:
            case.status, case.closed_at, case.closing_stakes = CaseStatus.OPEN, None, None
            case.outcome = ""
            save_change(user, case, EntryKind.REOPENED)


def merge_case(user: User, case: Case, into: Case, seen: int | None = None) -> None:
    """`into` gets its rows, files, history and amounts, with the higher priority and the earlier due date."""
    if into == case or into.dataset_id != case.dataset_id:
        raise InputError("Choose another case of this dataset to merge it into.")
    with changing(user, case, seen), changing(user, into):
        require_active(case)
        require_active(into)
        moving = case.rows.exclude(key__in=into.rows.values("key"))
        check_room(into, moving.count())
        before = {name: _in_words(into, name) for name in MERGED_DETAILS}
        into.currency = merged_currency(case, into)
        into.amount_at_stake = merged_stake(user, case, into)
        into.amount_recovered += case.amount_recovered
        into.priority = max(into.priority, case.priority, key=Priority.values.index)
        into.due = min(filter(None, (into.due, case.due)), default=None)
        into.owner = into.owner or case.owner

        into.rows.filter(key__in=case.rows.filter(is_related=False).values("key")).update(is_related=False)
        CaseRow.objects.filter(pk__in=moving).update(case=into)
        case.rows.all().delete()
        case.attachments.update(case=into)
        case.merged.update(merged_into=into)
        case.status, case.merged_into = CaseStatus.MERGED, into
        save_change(user, case, EntryKind.MERGED, f"it into case {into.pk}")
        owned_by = f" of @{case.owner}" if case.owner else ""
        lines = [f"case {case.pk}{owned_by}, “{case.title}”, into it", *_lines_of_changes(into, before), case.summary]
        entry = save_change(user, into, EntryKind.MERGED, "\n".join(lines).strip())
        mention(entry, [case.owner] if case.owner else [])


def release_cases(owner: User, dataset: Dataset, by: User) -> None:
    """For someone who no longer reviews the dataset. Call it under the lock."""
    for case in dataset.cases.active().filter(owner=owner):
        case.owner = None
        save_change(by, case, EntryKind.CHANGED, f"Owner: {owner} → none")


def _check(case: Case, changed: dict[str, Any]) -> None:
    if "status" in changed and case.status not in ACTIVE:
        raise InputError("A case's status is open or waiting. Closing and merging are actions of their own.")
    if "owner" in changed and case.owner and case.owner not in reviewers_of(case.dataset):
        raise InputError(f"{case.owner} does not review this dataset. Add them as an analyst first.")


def _tell_owner(user: User, case: Case) -> None:
    if case.owner and case.owner != user:
        data = {"by": user.username, "case": case.pk}
        record_event(case.dataset, EventType.ASSIGNED, data, link=link_to(case), to=[case.owner])


def _chosen_keys(case: Case) -> set[int]:
    return set(case.rows.filter(is_related=False).values_list("key", flat=True))


def _lines_of_changes(case: Case, before: dict[str, str]) -> list[str]:
    after = {name: _in_words(case, name) for name in before}
    changed = [name for name in before if before[name] != after[name]]
    return [f"{name.replace('_', ' ').capitalize()}: {before[name]} → {after[name]}" for name in changed]


def _in_words(case: Case, name: str) -> str:
    value = getattr(case, name)
    if value in (None, ""):
        return "none"
    return written(value, case.currency) if isinstance(value, int | float) else str(value)
