"""What each column means to the ranking."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    TIME = "time"
    ENTITY = "entity"
    AMOUNT = "amount"
    MEASURE = "measure"
    CATEGORY = "category"
    ROW_ID = "row_id"
    LABEL = "label"
    SCORE = "score"
    IGNORED = "ignored"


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
    """The label's values that mean an incident. Empty means true, or any number but zero."""
    score: str | None = None
    series: bool = False
    """Regular readings: each combination of the entities is one series."""
    timezone: str = "UTC"

    @property
    def numbers(self) -> tuple[str, ...]:
        return (self.amount, *self.measures) if self.amount else self.measures

    @property
    def ranked_columns(self) -> tuple[str, ...]:
        """Every column that the ranking may read, which never includes the label or the row id."""
        names = (self.time, *self.entities, *self.numbers, *self.categories, self.score)
        return tuple(name for name in names if name)

    def role_of(self, column: str) -> Role:
        holders = {
            Role.TIME: (self.time,),
            Role.ENTITY: self.entities,
            Role.AMOUNT: (self.amount,),
            Role.MEASURE: self.measures,
            Role.CATEGORY: self.categories,
            Role.ROW_ID: (self.row_id,),
            Role.LABEL: (self.label,),
            Role.SCORE: (self.score,),
        }
        return next((role for role, names in holders.items() if column in names), Role.IGNORED)
