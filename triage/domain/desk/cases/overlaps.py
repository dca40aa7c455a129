"""Which cases an alert or an entity has to do with: they hold its row, or rows of one of its entities."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.db.models import QuerySet

from detection.arrays import Keys
from triage.domain.core.permissions import datasets_reviewed_by
from triage.domain.desk.entities.elsewhere import Sighting
from triage.domain.desk.entities.peers import personal_columns
from triage.domain.desk.entities.profile import Profile
from triage.domain.desk.review.snapshots import Snapshot
from triage.domain.desk.review.standing import of_rows
from triage.domain.ranking.queues.incidents import Incident
from triage.domain.store.privacy.blindness import cases_for
from triage.domain.store.storage.rows import Cell, read_keys
from triage.models import Alert, Case, Dataset, User
from triage.models.cases import CaseQuerySet

OTHERS_LISTED = 20


@dataclass(frozen=True)
class Overlap:
    case: Case
    has_row: bool
    columns: list[str]
    """The entity columns in which the case has the alert's value."""


@dataclass(frozen=True)
class _Contents:
    keys: frozenset[int]
    entities: frozenset[tuple[str, Cell]]


def cases_about(profile: Profile) -> QuerySet[Case]:
    """Those that hold any of the entity's rows, newest first."""
    return _holding(profile.user, profile.dataset, profile.stored.keys)


def case_elsewhere(user: User, alert: Alert, sightings: list[Sighting]) -> Case | None:
    """An open case that the alert could join, since it has one of the alert's values in another dataset's rows."""
    in_open_cases = set(Case.objects.active().values_list("rows__dataset", flat=True).distinct()) - {alert.dataset_id}
    for sighting in (each for each in sightings if each.dataset.pk in in_open_cases):
        if case := _open_to(user, sighting.dataset, sighting.keys).exclude(rows__key=alert.key).first():
            return case
    return None


def case_of_incident(user: User, incident: Incident) -> Case | None:
    """Where the rows that the user confirms under it belong. That may be a case of another dataset."""
    keys = np.array([alert.key for alert in incident.alerts])
    return incident.case or _open_to(user, incident.alert.dataset, keys).first()


def _open_to(user: User, dataset: Dataset, keys: Keys) -> CaseQuerySet:
    """The cases with any of these rows to which the user may add."""
    return _holding(user, dataset, keys).active().filter(dataset__in=datasets_reviewed_by(user))


def _holding(user: User, dataset: Dataset, keys: Keys) -> CaseQuerySet:
    return cases_for(user).filter(pk__in=of_rows(dataset.case_rows.all(), keys).values("case")).order_by("-pk")


def active_cases(user: User, dataset: Dataset) -> list[Case]:
    """Those that involve the dataset, and the latest of the others that the user works on. Newest first."""
    cases = cases_for(user).active().defer("summary").order_by("-pk")
    others = cases.filter(dataset__in=datasets_reviewed_by(user)).exclude(dataset=dataset)[:OTHERS_LISTED]
    return list(cases.involving(dataset) | cases.filter(pk__in=others.values("pk")))


def overlaps_of(alert: Alert, cases: list[Case]) -> list[Overlap]:
    """Of these cases, the one that shares most comes first."""
    if not cases:
        return []
    contents = _contents(Snapshot.of(alert.dataset), tuple((case.pk, case.version) for case in cases))
    entities, overlaps = alert.dataset.roles.entities, []
    for case in cases:
        held = contents[case.pk]
        columns = [name for name in entities if (name, alert.cells.get(name)) in held.entities]
        if columns or alert.key in held.keys:
            overlaps.append(Overlap(case, alert.key in held.keys, columns))
    return sorted(overlaps, key=lambda overlap: (not overlap.has_row, -len(overlap.columns)))


def likely_case(dataset: Dataset, overlaps: list[Overlap]) -> Case | None:
    """Where the alert probably belongs. Sharing only a busy merchant is worth a mention, and no more."""
    tied = (each for each in overlaps if each.has_row or set(each.columns).intersection(personal_columns(dataset)))
    return next((overlap.case for overlap in tied), None)


@lru_cache(maxsize=16)
def _contents(snapshot: Snapshot, versions: tuple[tuple[int, int], ...]) -> dict[int, _Contents]:
    """Kept until the rows or the cases change, so that the next alert reads no file."""
    keys: dict[int, list[int]] = {pk: [] for pk, _ in versions}
    for case, key in snapshot.dataset.case_rows.filter(case__id__among=keys).values_list("case", "key"):
        keys[case].append(key)
    stored = read_keys(snapshot.dataset, [key for own in keys.values() for key in own], snapshot.roles.entities)
    rows = dict(zip(stored.keys.tolist(), stored.values.to_pylist(), strict=False))

    def entities(own: list[int]) -> frozenset[tuple[str, Cell]]:
        return frozenset(cell for key in own for cell in rows.get(key, {}).items() if cell[1] is not None)

    return {pk: _Contents(frozenset(own), entities(own)) for pk, own in keys.items()}
