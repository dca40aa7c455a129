"""Where stored rows stand: reviewed, in the queue, of a known outcome, or free to be flagged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from django.db.models import Q, QuerySet

from detection.arrays import Keys, among
from detection.reasons import EpisodeKind
from triage.domain.desk.review.claims import obstacle_to
from triage.domain.ranking.scoring.feedback import known_outcomes
from triage.domain.store.privacy.blindness import alerts_for, hidden_from
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.storage.rows import Row, count_rows
from triage.models import NO_DECISION, Alert, AlertSlot, Dataset, Decision, User
from triage.models.alerts import AlertQuerySet

KEYS_IN_A_QUERY = 10_000
UNDER_REVIEW = "Someone is reviewing this row."
Records = TypeVar("Records", bound=QuerySet)


@dataclass
class Standing:
    alert: Alert | None = None
    """The alert that decided the row or is in today's queue: its own, or its group's or episode's."""
    is_incident: bool | None = None
    """By its known label or an imported outcome."""
    is_hidden: bool = False
    """Its verdict is being reviewed blind."""
    is_disguised: bool = False
    """It was confirmed with such a verdict. Only a confirmation has related rows, so it must look unreviewed."""
    obstacle: str | None = None
    """Why the user cannot flag it."""

    @property
    def verdict(self) -> str:
        return self.alert.decision if self.alert else NO_DECISION

    @property
    def outcome(self) -> str:
        return {True: "incident", False: "normal", None: ""}[self.is_incident]


@dataclass(frozen=True)
class ListedRow:
    key: int
    row: Row
    """As the reader may see it."""
    standing: Standing


def list_rows(user: User, dataset: Dataset, keys: Sequence[int] | Keys) -> list[ListedRow]:
    """Those that are still stored, in the order given."""
    rows = reader_of(dataset).rows(keys)
    standings = standings_of(user, dataset, list(rows))
    return [ListedRow(key, rows[key], standings[key]) for key in map(int, keys) if key in rows]


def standings_of(user: User, dataset: Dataset, keys: Sequence[int]) -> dict[int, Standing]:
    standings = {key: Standing() for key in keys}
    known = known_outcomes(dataset, keys)
    for key, is_incident in zip(known.keys.tolist(), known.confirmed.tolist(), strict=True):
        standings[key].is_incident = is_incident
        standings[key].obstacle = "This row's outcome is already known."

    alerts = _about(dataset.alerts.all(), dataset, np.array(keys, np.int64)).defer("cells", "reasons").with_queue()
    hidden = set(hidden_from(user, dataset).values_list("pk", flat=True))
    for alert in sorted(alerts, key=lambda alert: (bool(alert.decision), alert.pk)):  # A verdict has the last word.
        for key in standings.keys() & alert.keys:
            standing = standings[key]
            if alert.pk in hidden and alert.confirmed_with_id:
                standing.is_disguised = True
                continue
            standing.is_hidden = alert.pk in hidden
            standing.alert = None if standing.is_hidden else alert
            standing.obstacle = _obstacle(user, standing.alert) or standing.obstacle
    return standings


def has_only_known_rows(dataset: Dataset) -> bool:
    return len(known_outcomes(dataset).keys) >= count_rows(dataset)


def alerts_about(user: User, dataset: Dataset, keys: Keys) -> AlertQuerySet:
    """The first reviews that have a verdict or are in today's queue, and that stand for any of these rows."""
    return _about(alerts_for(user, dataset), dataset, keys)


def _about(alerts: AlertQuerySet, dataset: Dataset, keys: Keys) -> AlertQuerySet:
    in_todays_slots = Q(queue__date=dataset.today) & ~Q(slot=AlertSlot.FLAGGED)
    alerts = alerts.first_reviews().filter(~Q(decision=NO_DECISION) | in_todays_slots)
    groups = alerts.filter(covers__isnull=False).values_list("pk", "covers")
    ids, covered = np.array([(pk, key) for pk, covers in groups for key in covers or ()], np.int64).reshape(-1, 2).T
    own = of_rows(dataset.alerts.all(), keys).values_list("pk", flat=True)
    return alerts.filter(pk__among={*own, *ids[among(covered, keys)].tolist()})


def of_rows(records: Records, keys: Keys) -> Records:
    """A very busy entity has far more rows than there are records, so then the records' keys are sifted."""
    if len(keys) > KEYS_IN_A_QUERY:
        recorded = np.array(records.values_list("key", flat=True), np.int64)
        keys = recorded[among(recorded, keys)]
    return records.filter(key__among=keys.tolist())


def confirmed_keys(user: User, dataset: Dataset) -> Keys:
    """The rows that a verdict confirms, as far as the user may know. A confirmed gap says nothing against a row."""
    confirmed = alerts_for(user, dataset).first_reviews().filter(decision=Decision.CONFIRM)
    confirmed = confirmed.exclude(kind=EpisodeKind.GAP)
    return np.array(
        [each for key, covers in confirmed.values_list("key", "covers") for each in (key, *(covers or ()))], np.int64
    )


def _obstacle(user: User, alert: Alert | None) -> str | None:
    if alert is None:
        return UNDER_REVIEW
    if alert.decision:
        return f"This row is already decided: it is marked {alert.get_decision_display().lower()}."
    if alert.covers and not alert.is_waiting:
        return "This row belongs to an open alert. Decide that alert instead."
    return obstacle_to(user, alert, is_lead=False)
