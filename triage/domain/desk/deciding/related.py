"""Confirming the unreviewed rows that belong with a confirmed alert. They are flagged, and taken back, together."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.desk.deciding.flags import flag_rows
from triage.domain.desk.deciding.recording import free_slots, reopen_related
from triage.domain.desk.entities.peers import personal_columns
from triage.domain.desk.review.bulk import BulkResult
from triage.domain.desk.review.claims import reread
from triage.domain.desk.review.precedents import cited_keys
from triage.domain.desk.review.standing import ListedRow, list_rows, standings_of
from triage.domain.desk.review.versions import Version
from triage.domain.store.storage.rows import read_keys, recall_entity
from triage.models import Alert, AlertSlot, Decision, User

MAX_RELATED = 200
CANDIDATES = 2000
"""The closest rows, among which the unreviewed ones are looked for."""
NEAR = timedelta(days=14)
"""An entity with no row further than this from the alert may have been made for the incident, so all its rows count."""
SAME_SPREE = timedelta(hours=3)
"""A long-standing card's other payments are mostly its holder's. Longer ticks more of a slow fraud, and of those."""


@dataclass(frozen=True)
class RelatedRow(ListedRow):
    shares: list[str]
    """The entity columns in which it has the alert's value."""
    is_suggested: bool


def related_rows(user: User, alert: Alert) -> list[RelatedRow]:
    """Suggested rows come first: those that its reasons name, and those that seem to belong with it."""
    dataset = alert.dataset
    shares, distance = _sharing(alert)
    is_suggested = seem_to_belong(shares, distance, personal_columns(dataset)) | shares.index.isin(cited_keys(alert))
    order = pd.DataFrame({"is_loose": ~is_suggested, "distance": distance})
    closest = order.sort_values(["is_loose", "distance"], kind="stable").index[:CANDIDATES].tolist()
    free = [key for key, standing in standings_of(user, dataset, closest).items() if not standing.obstacle]
    return [
        RelatedRow(
            each.key,
            each.row,
            each.standing,
            shares.columns[shares.loc[each.key]].tolist(),
            not order.is_loose[each.key],
        )
        for each in list_rows(user, dataset, free[:MAX_RELATED])
    ]


def seem_to_belong(shares: pd.DataFrame, seconds_away: pd.Series, personal: Sequence[str]) -> pd.Series:
    """Rows that share a card, a user or any two entities, and either a short-lived entity or the alert's hours."""
    is_tied = shares[shares.columns.intersection(list(personal))].any(axis=1) | (shares.sum(axis=1) > 1)
    is_long_standing = shares[seconds_away > NEAR.total_seconds()].any()
    shares_short_lived = shares.loc[:, ~is_long_standing].any(axis=1)
    return is_tied & (shares_short_lived | (seconds_away <= SAME_SPREE.total_seconds()))


def confirm_related(user: User, alert: Alert, keys: Sequence[int], seen: Version | None = None) -> BulkResult:
    """Confirm these rows with the alert. The result lists them by key."""
    dataset = alert.dataset
    require(user, Permission.REVIEW, dataset)
    shares, _ = _sharing(alert)
    with locked(dataset):
        alert = _still_confirmed(user, alert, seen)
        result = flag_rows(user, dataset, [key for key in keys if key in shares.index])
        result.skipped |= {key: "This row shares no entity with the alert." for key in keys if key not in shares.index}
        related = dataset.alerts.first_reviews().filter(key__among=result.changed, decision=Decision.CONFIRM)
        # One of them may have come up as the next alert by now. It gives its slot back.
        if related.served().update(slot=AlertSlot.FLAGGED, rank=None, place=None):
            free_slots(dataset, [])
        if related.update(confirmed_with=alert, second_review_due=False):
            dataset.alerts.filter(pk=alert.pk).update(related_additions=alert.related_additions + 1)
    return result


def take_back_related(user: User, alert: Alert, seen: int | None = None) -> int:
    """Reopen the rows that were confirmed with the alert, of which the user has `seen` so many. It stays confirmed."""
    dataset = alert.dataset
    require(user, Permission.REVIEW, dataset)
    with locked(dataset):
        return reopen_related(user, reread(user, alert), seen)


def may_confirm_related(alert: Alert) -> bool:
    is_confirmed = alert.decision == Decision.CONFIRM and alert.slot != AlertSlot.SECOND
    return is_confirmed and bool(alert.dataset.roles.entities) and not alert.is_outage


def _still_confirmed(user: User, alert: Alert, seen: Version | None) -> Alert:
    alert = reread(user, alert)
    if not may_confirm_related(alert) or (seen and not seen.has_verdict_of(alert)):
        raise Conflict("Related rows are confirmed from a confirmed alert, and this one's verdict is not what you saw.")
    return alert


def _sharing(alert: Alert) -> tuple[pd.DataFrame, pd.Series]:
    """For each other row with one of the alert's entities, by key: which it shares, and how many seconds away it is."""
    dataset, roles = alert.dataset, alert.dataset.roles
    times = [roles.time] if roles.time else []
    stored = read_keys(dataset, [alert.key], [*roles.entities, *times])
    own: dict[str, Any] = next(iter(stored.values.to_pylist()), {})
    found = {
        name: recall_entity(dataset, name, [own[name]], times) for name in roles.entities if own.get(name) is not None
    }
    keys = np.setdiff1d(np.concatenate([np.empty(0, np.int64), *(rows.keys for rows in found.values())]), alert.keys)
    shares = pd.DataFrame({name: np.isin(keys, rows.keys) for name, rows in found.items()}, keys, dtype=bool)
    if roles.series:  # A series is all of its entities together.
        shares = shares[shares.all(axis=1)]
    distance = pd.Series(0.0, shares.index)
    if roles.time and own.get(roles.time):
        for rows in found.values():
            moments = rows.values[roles.time].to_pandas().set_axis(rows.keys)
            distance.update((moments - own[roles.time]).abs().dt.total_seconds())
    return shares, distance
