"""The actors of confirmed rows, for another system to block."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.core.exceptions import PermissionDenied
from numpy.typing import ArrayLike

from detection.arrays import Keys
from detection.errors import InputError
from detection.reasons import EpisodeKind
from detection.tables.actors import named_actor
from detection.tables.names import listed
from triage.domain.core.audit import audit
from triage.domain.core.permissions import Permission, granted_to, require
from triage.domain.store.privacy.blindness import alerts_to_block_by
from triage.domain.store.privacy.entities import Entity
from triage.domain.store.storage.actors import busy_actors
from triage.domain.store.storage.rows import read_keys
from triage.models import AuditAction, BlockedRow, Dataset, Decision, User
from triage.models.alerts import AlertQuerySet


@dataclass(frozen=True)
class Blocked:
    column: str
    value: str
    masked: bool
    confirmed: int
    """How many of its rows are confirmed."""
    last_confirmed_at: datetime


def block_list(
    user: User, dataset: Dataset, *, column: str = "", since: datetime | None = None, at_least: int = 1
) -> list[Blocked]:
    """Worked out afresh each time, so an undo, a correction or an outcome of normal takes an entity off it."""
    require(user, Permission.VIEW, dataset)
    # The role decides, so that the other system can be given a token that only reads.
    if Permission.MANAGE not in granted_to(user, dataset):
        raise PermissionDenied("Only a lead can fetch the block list.")
    may_be_shared = not column or column == dataset.ranking.follow
    column, alerts = _column_to_block(dataset, column), alerts_to_block_by(user, dataset)
    confirmed_at = _confirmed_rows(dataset, alerts.filter(decided_at__gte=since) if since else alerts)
    kept = dict(dataset.blocked_rows.filter(key__among=list(confirmed_at)).values_list("key", "entities"))
    times: dict[str, list[datetime]] = defaultdict(list)
    for key, cells in (kept | _entities_of(dataset, list(confirmed_at))).items():
        if column in cells:
            times[cells[column]].append(confirmed_at[key])
    shared = _shared_values(dataset, column, alerts) if may_be_shared else set()
    audit(AuditAction.EXPORT, user, "Block list", dataset)
    listed_at = {
        Entity(dataset, column, value): when
        for value, when in sorted(times.items())
        if len(when) >= at_least and value not in shared
    }
    return [Blocked(column, each.value, each.is_masked, len(when), max(when)) for each, when in listed_at.items()]


def as_lines(blocked: list[Blocked]) -> str:
    """One value to a line, as firewalls read them. A value with a line break would add another, so it is left out."""
    if any(entity.masked for entity in blocked):
        raise InputError("Some of these values are masked, and would block nothing. Ask with reveal=true.")
    values = dict.fromkeys(entity.value for entity in blocked)
    return "".join(f"{value}\n" for value in values if value.isprintable())


def keep_blocked(dataset: Dataset, leaving: Keys) -> None:
    """Call it before these rows expire. It lets go of earlier ones that are no longer confirmed."""
    confirmed = np.array(list(_confirmed_rows(dataset, dataset.alerts.all())), np.int64)
    dataset.blocked_rows.exclude(key__among=confirmed).delete()
    rows = _entities_of(dataset, np.intersect1d(confirmed, leaving)).items()
    records = (BlockedRow(dataset=dataset, key=key, entities=cells) for key, cells in rows)
    BlockedRow.objects.bulk_create(records, batch_size=1000, ignore_conflicts=True)


def _column_to_block(dataset: Dataset, asked_for: str) -> str:
    """A row's other entities, such as its merchant, may be its victims."""
    entities = dataset.roles.entities
    column = asked_for or dataset.ranking.follow or named_actor(dataset.roles)
    if column and column in entities:
        return column
    cause = f'"{column}" is not an entity column' if column else 'There is no actor, so name the "column" to block'
    raise InputError(f"{cause}. This dataset's entities are {listed(entities) or 'none'}.")


def _shared_values(dataset: Dataset, column: str, alerts: AlertQuerySet) -> set[str]:
    """To block a busy actor would block all who share it, so someone must have chosen to follow it."""
    chosen = _entities_of(dataset, list(alerts.filter(follows=True).values_list("key", flat=True)))
    return set(busy_actors(dataset, column)) - {cells.get(column) for cells in chosen.values()}


def _entities_of(dataset: Dataset, keys: ArrayLike) -> dict[int, dict[str, str]]:
    stored = read_keys(dataset, keys, dataset.roles.entities)
    return {
        key: {name: str(value) for name, value in cells.items() if value is not None}
        for key, cells in zip(stored.keys.tolist(), stored.values.to_pylist(), strict=True)
    }


def _confirmed_rows(dataset: Dataset, alerts: AlertQuerySet) -> dict[int, datetime]:
    alerts = alerts.first_reviews().filter(decision=Decision.CONFIRM)
    alerts = alerts.exclude(kind=EpisodeKind.GAP)  # Whoever came next did not cause the silence.
    cleared = set(dataset.outcomes.filter(incident=False).values_list("key", flat=True))
    return {
        key: decided_at
        for own_key, covers, decided_at in alerts.order_by("decided_at").values_list("key", "covers", "decided_at")
        for key in (own_key, *(covers or ()))
        if decided_at and key not in cleared
    }
