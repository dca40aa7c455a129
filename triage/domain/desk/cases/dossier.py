"""All that there is to show of one case."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet

from detection.money import Money
from triage.domain.desk.browsing import in_order
from triage.domain.desk.cases.contents import amount_at_stake, keys_in
from triage.domain.desk.cases.history import history_of
from triage.domain.desk.entities.amounts import shown_role
from triage.domain.desk.entities.profile import Entity
from triage.domain.desk.review.notes import WITH_NOTES
from triage.domain.desk.review.standing import alerts_about
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.storage.rows import StoredRows, read_keys
from triage.models import Alert, Attachment, Case, CaseEntry, User


@dataclass(frozen=True)
class Involved:
    entity: Entity
    rows: int


class Dossier:
    def __init__(self, user: User, case: Case) -> None:
        self.user, self.case, self.dataset = user, case, case.dataset
        self._added = keys_in(case)

    @cached_property
    def _stored(self) -> StoredRows:
        roles = self.dataset.roles
        return read_keys(self.dataset, self._added, [*roles.entities, *([roles.time] if roles.time else [])])

    @property
    def keys(self) -> list[int]:
        """Oldest first."""
        return in_order(self._stored, shown_role(self.dataset, self.dataset.roles.time), descending=False).tolist()

    @property
    def rows_gone(self) -> int:
        """No longer stored, as after their upload was removed."""
        return len(self._added) - len(self._stored.keys)

    @cached_property
    def amount_at_stake(self) -> Money | None:
        return amount_at_stake(self.case)

    @cached_property
    def entities(self) -> dict[str, list[Involved]]:
        """By column, those with the most rows first."""
        involved, reader = {}, reader_of(self.dataset)
        for column in self.dataset.roles.entities:
            values = self._stored.values[column].to_pylist()
            key_of = dict(zip(values, self._stored.keys.tolist(), strict=True))
            counts = Counter(value for value in values if value is not None).most_common()
            involved[column] = [
                Involved(Entity.of(reader, column, value, key_of[value]), rows) for value, rows in counts
            ]
        return {column: found for column, found in involved.items() if found}

    @cached_property
    def alerts(self) -> QuerySet[Alert]:
        alerts = alerts_about(self.dataset, self._stored.keys).blind_for(self.user)
        return alerts.select_related("queue", "decided_by").prefetch_related(*WITH_NOTES).order_by("pk")

    @cached_property
    def raised(self) -> list[Alert]:
        """Its alerts, without the flagged rows that have nothing to add to their line in the table."""
        return [alert for alert in self.alerts if alert.reasons or any(each.note for each in alert.verdicts.all())]

    @cached_property
    def history(self) -> QuerySet[CaseEntry]:
        return history_of(self.case)

    @cached_property
    def attachments(self) -> QuerySet[Attachment]:
        return self.case.attachments.select_related("user").order_by("pk")
