"""Where stored rows stand: reviewed, in the queue, of a known outcome, or free to be flagged."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from detection.arrays import among
from triage.domain.review.claims import obstacle_to
from triage.domain.scoring.feedback import known_outcomes
from triage.domain.storage.rows import count_rows
from triage.models import NO_DECISION, Alert, AlertSlot, Dataset, User


@dataclass
class Standing:
    alert: Alert | None = None
    """The alert that decided the row or is in today's queue: its own, or its group's or episode's."""
    is_incident: bool | None = None
    """By its known label or an imported outcome."""
    is_hidden: bool = False
    """Its verdict is being reviewed blind."""
    obstacle: str | None = None
    """Why the user cannot flag it."""


def standings_of(user: User, dataset: Dataset, keys: Sequence[int]) -> dict[int, Standing]:
    standings = {key: Standing() for key in keys}
    known = known_outcomes(dataset)
    is_wanted = among(known.keys, list(keys))
    for key, is_incident in zip(known.keys[is_wanted].tolist(), known.confirmed[is_wanted].tolist(), strict=True):
        standings[key].is_incident = is_incident
        standings[key].obstacle = "This row's outcome is already known."

    alerts = _alerts_about(dataset, keys)
    hidden = set(dataset.alerts.hidden_from(user).values_list("pk", flat=True))
    for alert in alerts:
        for key in standings.keys() & alert.keys:
            standing = standings[key]
            standing.is_hidden = alert.pk in hidden
            standing.alert = None if standing.is_hidden else alert
            standing.obstacle = _obstacle(user, standing.alert) or standing.obstacle
    return standings


def has_only_known_rows(dataset: Dataset) -> bool:
    return len(known_outcomes(dataset).keys) >= count_rows(dataset)


def _alerts_about(dataset: Dataset, keys: Sequence[int]) -> list[Alert]:
    """Open ones come first, so that a verdict has the last word."""
    in_todays_slots = Q(queue__date=dataset.today) & ~Q(slot=AlertSlot.FLAGGED)
    alerts = dataset.alerts.first_reviews().filter(~Q(decision=NO_DECISION) | in_todays_slots)
    wanted = set(keys)
    groups = alerts.filter(covers__isnull=False).values_list("pk", "covers")
    covering = [pk for pk, covers in groups if not wanted.isdisjoint(covers or ())]
    found = alerts.filter(Q(key__among=keys) | Q(pk__among=covering))
    found = found.defer("cells", "reasons").select_related("queue", "decided_by")
    return sorted(found, key=lambda alert: (bool(alert.decision), alert.pk))


def _obstacle(user: User, alert: Alert | None) -> str | None:
    if alert is None:
        return "Someone is reviewing this row."
    if alert.decision:
        return f"This row is already decided: it is marked {alert.get_decision_display().lower()}."
    if alert.covers and not alert.is_waiting:
        return "This row belongs to an open alert. Decide that alert instead."
    return obstacle_to(user, alert, is_lead=False)
