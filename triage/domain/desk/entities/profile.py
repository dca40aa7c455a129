"""One entity, and what its rows add up to."""

from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from django.db.models import QuerySet

from detection.arrays import Keys, Mask, among
from detection.currencies import unit_of
from detection.money import Money
from triage.domain.core.errors import NotFound
from triage.domain.desk.browsing import in_order
from triage.domain.desk.review.amounts import Amounts, amounts_in, money_columns, shown_role, total_of
from triage.domain.desk.review.standing import alerts_about, confirmed_keys, of_rows
from triage.domain.ranking.scoring.feedback import known_outcomes
from triage.domain.store.privacy.blindness import (
    notes_for,
)
from triage.domain.store.privacy.entities import Entity
from triage.domain.store.storage.rows import read_keys
from triage.models import Alert, Dataset, Note, User


def get_entity(dataset: Dataset, key: int, column: str = "") -> Entity:
    """Without a column, the row's first entity."""
    columns = [name for name in dataset.roles.entities if column in ("", name)]
    for cells in read_keys(dataset, [key], columns).values.to_pylist() if columns and key < 2**63 else ():
        if entities := Entity.all_in(dataset, cells, key):
            return entities[0]
    raise NotFound("No stored row has this entity. Its upload may have been removed.")


def entities_in(alert: Alert) -> list[Entity]:
    return Entity.all_in(alert.dataset, alert.cells, alert.key)


class Profile:
    def __init__(self, user: User, dataset: Dataset, entity: Entity) -> None:
        self.user, self.dataset, self.entity = user, dataset, entity
        roles = dataset.roles
        self.time = shown_role(dataset, roles.time)
        self.measure = shown_role(dataset, roles.amount or next(iter(roles.numbers), None))
        columns = (*roles.entities, roles.time, self.measure, *money_columns(dataset))
        self.stored = Entity.rows_of([entity], list(dict.fromkeys(filter(None, columns))))

    @property
    def rows(self) -> int:
        return len(self.stored.keys)

    @property
    def newest_first(self) -> Keys:
        return in_order(self.stored, self.time, descending=True)

    @property
    def first_seen(self) -> datetime | None:
        return pc.min(self.stored.values[self.time]).as_py() if self.time else None

    @property
    def last_seen(self) -> datetime | None:
        return pc.max(self.stored.values[self.time]).as_py() if self.time else None

    @property
    def plotted(self) -> pd.DataFrame:
        """Each row's `time` and `measure`, if it has them."""
        columns = {"time": self.time, "measure": self.measure}
        return pd.DataFrame({role: self.stored.values[name].to_pandas() for role, name in columns.items() if name})

    @cached_property
    def amounts(self) -> Amounts | None:
        return amounts_in(self.stored.values, self.dataset)

    @cached_property
    def amount(self) -> Money | None:
        return total_of(self.stored.values, self.dataset)

    @cached_property
    def currencies(self) -> pd.Series | None:
        name, values = self.dataset.roles.currency, self.stored.values
        return values[name].to_pandas().map(unit_of) if name in values.column_names else None

    def in_currency(self, currency: str) -> Mask:
        return np.ones(self.rows, bool) if self.currencies is None else self.currencies.to_numpy() == currency

    @cached_property
    def is_confirmed(self) -> Mask:
        return among(self.stored.keys, confirmed_keys(self.user, self.dataset))

    @property
    def confirmed(self) -> int:
        return int(self.is_confirmed.sum())

    @property
    def amount_confirmed(self) -> Money | None:
        return total_of(self.stored.values.filter(self.is_confirmed), self.dataset)

    @cached_property
    def outcomes(self) -> Mask:
        """For each of its rows whose outcome is known, whether it is an incident."""
        return known_outcomes(self.dataset, self.stored.keys).confirmed

    @property
    def known_incidents(self) -> int:
        return int(np.sum(self.outcomes))

    @property
    def known_normal(self) -> int:
        return len(self.outcomes) - self.known_incidents

    @cached_property
    def alerts(self) -> QuerySet[Alert]:
        """Those with a verdict and those of today's queue, newest first."""
        alerts = alerts_about(self.user, self.dataset, self.stored.keys)
        return alerts.with_queue().select_related("decided_by").order_by("-pk")

    @property
    def notes(self) -> QuerySet[Note]:
        """Left without a verdict, newest first."""
        notes = of_rows(notes_for(self.user, self.dataset), self.stored.keys)
        return notes.exclude(reason="", note="").select_related("user").order_by("-pk")
