"""What else is known about an alert's entity: its other rows, and what people said about them."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from django.db.models import Q, QuerySet

from triage.domain.rows import Row, fetch_rows
from triage.domain.similar import similar_alerts
from triage.domain.surroundings import surroundings_of
from triage.models import NO_DECISION, Alert, Decision, Queue, User, Verdict

VERDICTS_SHOWN = 8


@dataclass(frozen=True)
class Neighbour:
    key: int
    row: Row
    is_covered: bool
    """The alert's verdict settles this row too."""
    alert: Alert | None
    """The row's own alert, if one was decided."""


@dataclass(frozen=True)
class Record:
    """One entity's."""

    entity: tuple[str, ...]
    """The columns that name it. For a series these are all the entity columns, which may be none."""
    rows: int
    neighbours: list[Neighbour]
    verdicts: list[Verdict]
    confirmed: int
    decided: int


def entities_of(alert: Alert) -> list[tuple[str, ...]]:
    """The one that the alert is most about comes first."""
    roles = alert.dataset.roles
    if roles.series:
        return [roles.entities]
    named = [alert.dataset.ranking.group_by, *(name for reason in alert.reasons for name in reason["columns"])]
    names = dict.fromkeys(name for name in (*named, *roles.entities) if name in roles.entities)
    return [(name,) for name in names if alert.cells.get(name) is not None]


def record_of(user: User, alert: Alert, entity: tuple[str, ...], count: int) -> Record | None:
    """With the `count` rows closest to the alert's."""
    rows = surroundings_of(alert)
    if rows is None:
        return None
    positions = rows.sharing(entity)
    keys, near = rows.keys[positions], rows.keys[rows.nearest(positions, count)].tolist()

    reviewed = _other_reviews(user, alert).filter(key__range=(keys[0], keys[-1]))
    found = list(reviewed.values_list("pk", "key", "decision"))
    is_own = np.isin([key for _, key, _ in found], keys)
    decisions = {pk: decision for pk, _, decision in sorted(compress(found, is_own), reverse=True)}

    alerts = {other.key: other for other in reviewed.filter(key__in=near).only("key", "decision")}
    fetched, covered = fetch_rows(alert.dataset, near), set(alert.keys)
    return Record(
        entity=entity,
        rows=len(keys),
        neighbours=[Neighbour(key, fetched[key], key in covered, alerts.get(key)) for key in near if key in fetched],
        verdicts=_latest_verdicts(reviewed, list(decisions)[:VERDICTS_SHOWN]),
        confirmed=sum(decision == Decision.CONFIRM for decision in decisions.values()),
        decided=len(decisions),
    )


def similar_verdicts(user: User, alert: Alert, count: int) -> list[Verdict]:
    return _latest_verdicts(_other_reviews(user, alert), [other.pk for other in similar_alerts(alert, count)])


def _latest_verdicts(among: QuerySet[Alert], alert_ids: list[int]) -> list[Verdict]:
    verdicts = Verdict.objects.filter(alert__in=among.filter(pk__in=alert_ids)).select_related("user", "alert")
    latest = {verdict.alert_id: verdict for verdict in verdicts.order_by("pk")}
    return [latest[pk] for pk in alert_ids if pk in latest]


def _other_reviews(user: User, alert: Alert) -> QuerySet[Alert]:
    """Never about the alert's own row, so that a second review stays blind."""
    alerts = Alert.objects.filter(dataset=alert.dataset_id).first_reviews().blind_for(user)
    return alerts.exclude(Q(key=alert.key) | Q(decision=NO_DECISION))


def last_decided(user: User, queue: Queue) -> Alert | None:
    """What the user's undo key would reopen."""
    return queue.alerts.in_slots().filter(decided_by=user).order_by("decided_at").last()
