"""What else is known about an alert's entity: its other rows, and what people said about them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from django.db.models import Q, QuerySet

from detection.arrays import Keys, among
from detection.ranking.likeness import similar
from detection.tables.roles import Roles
from triage.domain.desk.review.standing import ListedRow, list_rows, of_rows
from triage.domain.desk.review.surroundings import Surroundings
from triage.domain.ranking.scoring.working_set import load_rows
from triage.domain.store.privacy.blindness import (
    alerts_for,
)
from triage.domain.store.privacy.shown import Shown
from triage.models import NO_DECISION, Alert, Decision, Queue, User, Verdict

GROUP_ROWS_SHOWN = 50


@dataclass(frozen=True)
class Record:
    """What has been seen of one entity, and said about it."""

    entity: tuple[str, ...]
    """The columns that name it. For a series these are all the entity columns, which may be none."""
    rows: int
    reviewed: list[int]
    """The ids of its other alerts that have a verdict, newest first."""
    confirmed: int


def named_columns(alert: Alert) -> list[str]:
    return [name for reason in alert.reasons for name in reason["columns"]]


def cited_keys(alert: Alert) -> list[int]:
    """The other rows that its reasons are about, such as the other half of a duplicate."""
    return list(dict.fromkeys(key for reason in Shown(alert).reasons for key in reason.related))


def entities_of(alert: Alert, roles: Roles, actor: str | None) -> list[tuple[str, ...]]:
    """The one that the alert is most about comes first."""
    if roles.series:
        return [roles.entities]
    if alert.is_outage:
        return []
    names = dict.fromkeys(
        name for name in (actor or "", *named_columns(alert), *roles.entities) if name in roles.entities
    )
    return [(name,) for name in names if alert.cells.get(name) is not None]


def records_of(user: User, alert: Alert, rows: Surroundings, entities: list[tuple[str, ...]]) -> list[Record]:
    """Entities with no other row come last."""
    reviews = _other_reviews(user, alert)
    records = [_record(entity, rows.keys[rows.sharing(entity)], reviews) for entity in entities]
    return sorted(records, key=lambda record: record.rows == 1)


def neighbours_of(user: User, alert: Alert, rows: Surroundings, entity: tuple[str, ...], count: int) -> list[ListedRow]:
    """The entity's rows that are closest to the alert's. A group's rows are all listed, up to a screenful or two."""
    own = rows.sharing(entity)
    grouped = own[:0] if alert.dataset.roles.series else own[among(rows.keys[own], alert.keys)]
    shown = np.union1d(rows.nearest(own, count), rows.nearest(grouped, GROUP_ROWS_SHOWN))
    near = rows.keys[rows.nearest(shown, len(shown))].tolist()
    return list_rows(user, alert.dataset, near)


def similar_verdicts(user: User, alert: Alert, count: int) -> list[Verdict]:
    return latest_verdicts(user, alert, [other.pk for other in similar_alerts(alert, count)])


def latest_verdicts(user: User, beside: Alert, alert_ids: list[int]) -> list[Verdict]:
    """In the order asked for."""
    verdicts = Verdict.objects.filter(alert__in=_other_reviews(user, beside).filter(pk__in=alert_ids))
    latest = {verdict.alert_id: verdict for verdict in verdicts.select_related("user", "alert").order_by("pk")}
    return [latest[pk] for pk in alert_ids if pk in latest]


def _record(entity: tuple[str, ...], keys: Keys, reviews: QuerySet[Alert]) -> Record:
    own = list(of_rows(reviews, keys).order_by("-pk").values_list("pk", "decision"))
    return Record(entity, len(keys), [pk for pk, *_ in own], sum(decision == Decision.CONFIRM for *_, decision in own))


def _other_reviews(user: User, alert: Alert) -> QuerySet[Alert]:
    """Never about the alert's own row, so that a second review stays blind."""
    alerts = alerts_for(user, alert.dataset).first_reviews()
    return alerts.exclude(Q(key=alert.key) | Q(decision=NO_DECISION))


def last_decided(user: User, queues: Iterable[Queue]) -> Alert | None:
    """What the user's undo key would take back: a verdict, a flag, or the related rows of the alert returned."""
    last = Alert.objects.filter(queue__in=queues, decided_by=user).order_by("decided_at").last()
    return last and (last.confirmed_with or last)


# More would find a closer match now and then, and take longer.
CANDIDATES = 2_000


def similar_alerts(alert: Alert, count: int) -> list[Alert]:
    """Nearest first. None is about the same row, so a second review stays blind."""
    reviewed = alert.dataset.alerts.first_reviews().decided().order_by("-pk")
    ids = dict(reviewed.values_list("key", "pk")[:CANDIDATES])
    keys = np.array(list(ids), np.int64)
    assessment = load_rows(alert.dataset, np.append(keys, alert.key))
    nearest = [ids[int(key)] for key in similar(assessment, alert.key, keys, count)] if assessment else []
    found = Alert.objects.select_related("decided_by").in_bulk(nearest)
    return [found[pk] for pk in nearest if pk in found]
