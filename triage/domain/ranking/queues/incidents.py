"""Which actors are followed. It is worked out from verdicts and cases each time, so an undo has nothing to repair."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from django.db.models import Q, QuerySet

from detection.ranking.picks import Selection
from detection.reasons import EpisodeKind
from triage.domain.store.storage.actors import actors_of, busy_actors
from triage.models import Alert, Case, CaseRow, Dataset, Decision, Queue, User
from triage.models.alerts import AlertQuerySet
from triage.models.queues import GatheredRows


@dataclass(frozen=True)
class Incident:
    """An actor that was lately confirmed, and whose case has not been closed since."""

    actor: str
    alerts: list[Alert]
    """Its confirmed alerts, oldest first."""
    case: Case | None
    is_busy: bool
    until: date
    """The last date on which it is followed."""

    @property
    def alert(self) -> Alert:
        """The one under which its rows gather."""
        return self.alerts[0]

    @property
    def is_followed(self) -> bool:
        return any(not self.is_busy if alert.follows is None else alert.follows for alert in self.alerts)

    @property
    def owner(self) -> User | None:
        return (self.case and self.case.owner) or self.alert.decided_by


def incidents_among(dataset: Dataset, alerts: AlertQuerySet) -> list[Incident]:
    column, period = dataset.ranking.follow, timedelta(days=dataset.follow_days)
    if not (column and period):
        return []
    since = dataset.today - period
    case_rows = _case_rows(dataset, since)
    # An older alert no longer starts following, but its case still ends it.
    relevant = alerts.filter(Q(queue__date__gte=since) | Q(key__in=case_rows.values("key")))
    confirmed = list(_confirmations(dataset, relevant))
    if not confirmed:
        return []
    keys = [alert.key for alert in confirmed]
    actors, busy = actors_of(dataset, keys), busy_actors(dataset, column)
    recent, cases = defaultdict(list), defaultdict(list)
    for alert in confirmed:
        if alert.key in actors and alert.queue.date >= since:
            recent[actors[alert.key]].append(alert)
    for row in case_rows.filter(key__among=list(actors)).select_related("case__owner"):
        cases[actors[row.key]].append(row.case)

    incidents = []
    for actor, own in recent.items():
        is_in_open_case = any(case.is_active for case in cases[actor])
        if current := own if is_in_open_case else _raised_after_closing(own, cases[actor]):
            until = max(alert.queue.date for alert in current) + period
            # Another dataset's case also ends following, but this one's members need not be its readers.
            own_case = next((case for case in cases[actor] if case.is_active and case.dataset_id == dataset.pk), None)
            incidents.append(Incident(actor, current, own_case, actor in busy, until))
    return incidents


def count_incidents(dataset: Dataset, alerts: AlertQuerySet) -> int:
    """The confirmed ones among these alerts, with those of one actor counted as one."""
    confirmed = list(alerts.filter(decision=Decision.CONFIRM).values_list("key", "kind"))
    keys = [key for key, kind in confirmed if kind != EpisodeKind.GAP]
    actors = actors_of(dataset, keys) if keys and dataset.ranking.follow else {}
    return len({actors.get(key, key) for key, _ in confirmed})


def followed_keys(dataset: Dataset) -> list[int]:
    incidents = incidents_among(dataset, dataset.alerts.all())
    return [alert.key for incident in incidents if incident.is_followed for alert in incident.alerts]


def record_gathered(queue: Queue, selection: Selection) -> None:
    """A followed actor's row is suspicious if it scores like the better half of a full queue."""
    if not queue.dataset.ranking.follow:
        return
    scores, best_others = selection.followed_scores, np.sort(selection.pool_scores)[-max(queue.capacity, 1) :]
    least = np.median(best_others) if len(best_others) else 0.5
    found = {"keys": list(scores), "suspicious": [key for key, score in scores.items() if score >= least]}
    GatheredRows.objects.update_or_create(dataset=queue.dataset, defaults=found)


def _confirmations(dataset: Dataset, alerts: AlertQuerySet) -> AlertQuerySet:
    """A related row may only share a device with its alert, and the row after a silence did not cause it."""
    confirmed = alerts.first_reviews().filter(decision=Decision.CONFIRM, confirmed_with=None)
    cleared = dataset.outcomes.filter(incident=False).values("key")
    confirmed = confirmed.exclude(kind=EpisodeKind.GAP).exclude(key__in=cleared).order_by("served_at", "pk")
    return confirmed.select_related("queue", "decided_by").defer("cells", "reasons", "queue__pool")


def _case_rows(dataset: Dataset, since: date) -> QuerySet[CaseRow]:
    return dataset.case_rows.exclude(case__closed_at__lt=dataset.start_of(since))


def _raised_after_closing(alerts: list[Alert], cases: list[Case]) -> list[Alert]:
    closed_at = max((case.closed_at for case in cases if case.closed_at), default=None)
    return [alert for alert in alerts if not (closed_at and alert.served_at and alert.served_at <= closed_at)]
