"""What each column means to the ranking."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any


class Role(StrEnum):
    TIME = "time"
    OTHER_TIME = "other_time"
    ENTITY = "entity"
    AMOUNT = "amount"
    CURRENCY = "currency"
    MEASURE = "measure"
    CATEGORY = "category"
    TEXT = "text"
    REFERENCE = "reference"
    ROW_ID = "row_id"
    LABEL = "label"
    SCORE = "score"
    OTHER_SCORE = "other_score"
    SCORE_REASONS = "score_reasons"
    IGNORED = "ignored"


ONE_COLUMN_ROLES = (Role.TIME, Role.AMOUNT, Role.CURRENCY, Role.REFERENCE, Role.ROW_ID, Role.LABEL, Role.SCORE)
"""Each is also the name of the field of Roles that holds its column."""
MANY_COLUMN_ROLES = {
    Role.ENTITY: "entities",
    Role.MEASURE: "measures",
    Role.CATEGORY: "categories",
    Role.TEXT: "texts",
    Role.OTHER_TIME: "other_times",
    Role.OTHER_SCORE: "other_scores",
    Role.SCORE_REASONS: "score_reasons",
}


@dataclass(frozen=True)
class Roles:
    """Column names by role. A column that is named nowhere is ignored."""

    time: str | None = None
    entities: tuple[str, ...] = ()
    amount: str | None = None
    measures: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    row_id: str | None = None
    label: str | None = None
    incident_values: tuple[str, ...] = ()
    """The label's values that mean an incident. If these alone are named, its other values are normal."""
    normal_values: tuple[str, ...] = ()
    unknown_values: tuple[str, ...] = ()
    score: str | None = None
    series: bool = False
    """Regular readings: each combination of the entities is one series."""
    timezone: str = "UTC"
    reference: str | None = None
    """The number of the document behind a payment, such as an invoice. One that comes twice is a finding."""
    texts: tuple[str, ...] = ()
    """Messages, requests and the like, which are judged by their words and characters."""
    other_times: tuple[str, ...] = ()
    """Such as a sign-up or a due date. The ranking reads how far they lie from the time and from each other."""
    ledger: bool | None = None
    """Payments that an office has booked, on which an auditor's checks run. None leaves it to be suggested."""
    currency: str | None = None
    """That of the amount. Amounts are compared within it, and shown with it."""
    other_scores: tuple[str, ...] = ()
    """Further outside scores, of other models or vendors. Each is trusted by its own record."""
    score_reasons: tuple[str, ...] = ()
    """What outside scores say for themselves. They are shown among an alert's reasons, and never ranked."""
    booked: tuple[str, ...] = ()
    """Where rates convert a ledger: the amount and the currency that its books have. The latter is a category."""

    @property
    def as_booked(self) -> "Roles":
        """For a ledger's checks. Converted at two rates, equal amounts differ and a round one is not round."""
        if not self.booked:
            return self
        amount, currency = self.booked
        return replace(self.with_role(currency, Role.CURRENCY), amount=amount)

    @property
    def scores(self) -> tuple[str, ...]:
        return (self.score, *self.other_scores) if self.score else self.other_scores

    @property
    def times(self) -> tuple[str, ...]:
        return (self.time, *self.other_times) if self.time else self.other_times

    @property
    def numbers(self) -> tuple[str, ...]:
        return (self.amount, *self.measures) if self.amount else self.measures

    @property
    def has_stakes(self) -> bool:
        return bool(self.amount and not self.series)

    @property
    def are_payments(self) -> bool:
        return bool(self.time and self.amount and not self.series and (self.entities or self.categories))

    @property
    def is_ledger(self) -> bool:
        return bool(self.ledger) and self.are_payments

    @property
    def ranked_columns(self) -> tuple[str, ...]:
        """Every column that the ranking may read, which never includes the label or the row id."""
        many = (*self.times, *self.entities, *self.numbers, *self.categories, *self.texts)
        return (*many, *filter(None, (self.currency, self.reference)), *self.scores, *self.booked[:1])

    def columns_with(self, role: Role) -> tuple[str, ...]:
        if role in MANY_COLUMN_ROLES:
            return getattr(self, MANY_COLUMN_ROLES[role])
        column = getattr(self, role, None)
        return (column,) if column else ()

    def only(self, columns: Collection[str]) -> "Roles":
        """The same roles, with every other column ignored."""
        fields: dict[str, Any] = {one.value: None for one in ONE_COLUMN_ROLES if getattr(self, one) not in columns}
        for many, name in MANY_COLUMN_ROLES.items():
            fields[name] = tuple(column for column in self.columns_with(many) if column in columns)
        return replace(self, booked=self.booked if {*self.booked} <= {*columns} else (), **fields)

    def role_of(self, column: str) -> Role:
        return self._by_column.get(column, Role.IGNORED)

    @cached_property
    def _by_column(self) -> dict[str, Role]:
        return {column: role for role in reversed(Role) for column in self.columns_with(role)}

    def with_role(self, column: str, role: Role) -> "Roles":
        """An amount that is displaced becomes a measure. Any other displaced column is ignored."""
        if column in self.booked:
            return replace(self, booked=()).with_role(column, role)
        if self.role_of(column) is role:
            return self
        fields: dict[str, Any] = {one.value: None for one in ONE_COLUMN_ROLES if getattr(self, one) == column}
        for many, name in MANY_COLUMN_ROLES.items():
            others = tuple(other for other in self.columns_with(many) if other != column)
            fields[name] = (*others, column) if many is role else others
        if role is Role.AMOUNT and self.amount:
            fields["measures"] += (self.amount,)
        if role in ONE_COLUMN_ROLES:
            fields[role.value] = column
        if "label" in fields:
            fields |= {"incident_values": (), "normal_values": (), "unknown_values": ()}
        return replace(self, **fields)
