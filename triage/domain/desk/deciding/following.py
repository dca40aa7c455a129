"""The rows that gather under an incident, and ending or starting to follow its actor. They are confirmed as related."""

from collections import defaultdict
from dataclasses import dataclass

from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.desk.browsing import in_order
from triage.domain.desk.deciding.related import MAX_RELATED, RelatedRow
from triage.domain.desk.review.claims import reread
from triage.domain.desk.review.standing import list_rows, of_rows
from triage.domain.ranking.queues.incidents import Incident, incidents_among
from triage.domain.ranking.queues.today import request_rerank
from triage.domain.store.privacy.blindness import (
    alerts_for,
)
from triage.domain.store.privacy.entities import Entity
from triage.domain.store.storage.actors import actors_of
from triage.domain.store.storage.rows import read_keys, recall_entity
from triage.models import NO_DECISION, Alert, Dataset, User
from triage.models.alerts import AlertQuerySet
from triage.models.queues import GatheredRows


@dataclass(frozen=True)
class Activity:
    incident: Incident
    keys: list[int]
    """Its actor's unreviewed rows that use no slot, in the order of their arrival."""
    suspicious: list[int]

    @property
    def actor(self) -> Entity:
        alert = self.incident.alert
        return Entity(alert.dataset, str(alert.dataset.ranking.follow), self.incident.actor, alert.key)


def activities_for(user: User, dataset: Dataset) -> list[Activity]:
    """The one with most to confirm comes first."""
    found = activities_among(dataset, alerts_for(user, dataset))
    return sorted(found, key=lambda each: (len(each.suspicious), len(each.keys), each.incident.until), reverse=True)


def activities_among(dataset: Dataset, alerts: AlertQuerySet) -> list[Activity]:
    return _with_rows(dataset, incidents_among(dataset, alerts))


def activity_of(user: User, alert: Alert) -> Activity | None:
    return _with_rows(alert.dataset, [incident])[0] if (incident := incident_of(user, alert)) else None


def gathered_rows(user: User, activity: Activity) -> list[RelatedRow]:
    """As many as are confirmed at once: the suspicious ones and then the others, each newest first."""
    dataset, suspicious = activity.incident.alert.dataset, set(activity.suspicious)
    time = dataset.roles.time
    newest_first = in_order(read_keys(dataset, activity.keys, [time] if time else []), time, descending=True)
    keys = sorted(newest_first.tolist(), key=lambda key: key not in suspicious)
    return [
        RelatedRow(each.key, each.row, each.standing, [activity.actor.column], each.key in suspicious)
        for each in list_rows(user, dataset, keys[:MAX_RELATED])
    ]


def incident_of(user: User, alert: Alert) -> Incident | None:
    """That of the alert's actor, whatever its own verdict. A second review never sees its first."""
    dataset, column = alert.dataset, alert.dataset.ranking.follow
    if not column or alert.cells.get(column) is None or alert.is_outage:
        return None
    keys = recall_entity(dataset, column, [alert.cells[column]], []).keys
    alerts = of_rows(alerts_for(user, dataset).exclude(pk=alert.repeats_id or 0), keys)
    return next(iter(incidents_among(dataset, alerts)), None)


def set_following(user: User, alert: Alert, *, follows: bool) -> bool:
    """Returns whether anything changed. The rows of an actor that is no longer followed go back to the pool."""
    dataset = alert.dataset
    require(user, Permission.REVIEW, dataset)
    with locked(dataset):
        incident = incident_of(user, reread(user, alert))
        if incident is None or alert not in incident.alerts:
            raise Conflict("An actor is followed from a recent confirmed alert whose case is not closed.")
        if incident.is_followed == follows:
            return False
        dataset.alerts.filter(pk__in=[each.pk for each in incident.alerts]).update(follows=follows)
        request_rerank(dataset)
    return True


def _with_rows(dataset: Dataset, incidents: list[Incident]) -> list[Activity]:
    followed = {incident.actor for incident in incidents if incident.is_followed}
    gathered = GatheredRows.objects.filter(dataset=dataset).first() if followed else None
    if gathered is None:
        return [Activity(incident, [], []) for incident in incidents]
    decided = dataset.alerts.filter(key__among=gathered.keys).exclude(decision=NO_DECISION)
    unreviewed = set(gathered.keys).difference(decided.values_list("key", flat=True))
    keys, suspicious = defaultdict(list), set(gathered.suspicious)
    for key, actor in actors_of(dataset, sorted(unreviewed)).items():
        if actor in followed:
            keys[actor].append(key)
    return [Activity(each, keys[each.actor], sorted(suspicious.intersection(keys[each.actor]))) for each in incidents]
