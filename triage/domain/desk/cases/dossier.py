"""All that there is to show of one case to one reader."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q, QuerySet

from detection.arrays import Keys
from detection.money import Money
from triage.domain.core.errors import NotFound
from triage.domain.core.permissions import datasets_of
from triage.domain.desk.browsing import in_order
from triage.domain.desk.cases.contents import keys_in
from triage.domain.desk.cases.history import history_of
from triage.domain.desk.cases.stakes import amount_at_stake
from triage.domain.desk.cases.timeline import Line, lines_of
from triage.domain.desk.review.amounts import shown_role
from triage.domain.desk.review.notes import WITH_NOTES
from triage.domain.desk.review.standing import alerts_about
from triage.domain.store.privacy.entities import Entity
from triage.domain.store.storage.rows import StoredRows, read_keys
from triage.models import Alert, Attachment, Case, CaseEntry, Dataset, User, Verdict

ENTITIES_NAMED = 30


@dataclass(frozen=True)
class Involved:
    """The values of one entity column."""

    commonest: list[tuple[Entity, int]]
    """Each with its number of rows."""
    count: int


class Part:
    """What a case holds of one dataset."""

    def __init__(self, user: User, case: Case, dataset: Dataset) -> None:
        self.user, self.dataset = user, dataset
        self._added = keys_in(case, dataset)

    @cached_property
    def _stored(self) -> StoredRows:
        roles = self.dataset.roles
        return read_keys(self.dataset, self._added, [*roles.entities, *([roles.time] if roles.time else [])])

    @cached_property
    def keys(self) -> Keys:
        """Oldest first."""
        return in_order(self._stored, shown_role(self.dataset, self.dataset.roles.time), descending=False)

    @property
    def rows_gone(self) -> int:
        """No longer stored, as after their upload was removed."""
        return len(self._added) - len(self._stored.keys)

    @cached_property
    def lines(self) -> list[Line]:
        return lines_of(self.user, self.dataset, self.keys)

    @cached_property
    def entities(self) -> dict[str, Involved]:
        involved = {column: self._involved(column) for column in self.dataset.roles.entities}
        return {column: found for column, found in involved.items() if found.count}

    def alerts_about(self, keys: Keys) -> QuerySet[Alert]:
        alerts = alerts_about(self.user, self.dataset, keys)
        return alerts.with_queue().select_related("decided_by").prefetch_related(*WITH_NOTES).order_by("pk")

    @cached_property
    def raised(self) -> QuerySet[Alert]:
        """Its alerts, without the flagged rows that have nothing to add to their line in the table."""
        noted = Verdict.objects.filter(alert__dataset=self.dataset).exclude(note="").values("alert")
        return self.alerts_about(self._stored.keys).filter(~Q(reasons=[]) | Q(pk__in=noted))

    def _involved(self, column: str) -> Involved:
        values = self._stored.values[column].to_pylist()
        key_of = dict(zip(values, self._stored.keys.tolist(), strict=True))
        counts = Counter(value for value in values if value is not None)
        commonest = counts.most_common(ENTITIES_NAMED)
        named = [(Entity(self.dataset, column, value, key_of[value]), rows) for value, rows in commonest]
        return Involved(named, len(counts))


class Dossier:
    def __init__(self, user: User, case: Case) -> None:
        self.user, self.case = user, case
        others = datasets_of(user).filter(pk__in=case.rows.values("dataset")).exclude(pk=case.dataset_id)
        self.parts = [Part(user, case, dataset) for dataset in (case.dataset, *others.order_by("pk"))]

    def part(self, dataset_id: int | None = None) -> Part:
        """By default, that of the case's own dataset."""
        for part in self.parts:
            if dataset_id in (None, part.dataset.pk):
                return part
        raise NotFound("This case shows no rows of such a dataset.")

    @property
    def rows(self) -> int:
        return sum(len(part.keys) for part in self.parts)

    @property
    def has_alerts(self) -> bool:
        return any(part.raised.exists() for part in self.parts)

    @property
    def timeline(self) -> list[Line]:
        """Lines without a time come last."""
        lines = [line for part in self.parts for line in part.lines]
        return sorted(lines, key=lambda line: line.start.timestamp() if line.start else float("inf"))

    @cached_property
    def amount_at_stake(self) -> Money | None:
        return amount_at_stake(self.user, self.case)

    @cached_property
    def history(self) -> QuerySet[CaseEntry]:
        return history_of(self.user, self.case)

    @cached_property
    def attachments(self) -> QuerySet[Attachment]:
        return self.case.attachments.select_related("user").order_by("pk")
