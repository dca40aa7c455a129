"""A row in words: who, when and how much, and each cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils.dateformat import format as format_time
from django.utils.timezone import localtime

from detection.tables.table import ColumnType
from triage.domain.privacy.masks import mask_of
from triage.domain.review.needles import SHOWN_DIGITS
from triage.domain.review.precedents import entities_of, named_columns
from triage.domain.storage.rows import Cell
from triage.models import Alert, Dataset

NEIGHBOUR_COLUMNS = 6
OTHER_ENTITIES = 2
COLUMNS_IN_VIEW = 16
DATE = "D j M Y"


@dataclass(frozen=True)
class Summary:
    who: str
    others: list[str]
    """The row's next entities."""
    when: str
    amount: str


@dataclass(frozen=True)
class Field:
    name: str
    text: str
    is_number: bool


class RowLayout:
    """How one dataset's rows are shown. Every cell on a page of the desk is masked and written here."""

    def __init__(self, dataset: Dataset) -> None:
        self.roles = dataset.roles
        self.mask = mask_of(dataset)
        self.names = [column["name"] for column in dataset.columns]
        self._times = {column["name"] for column in dataset.columns if column["type"] == ColumnType.TIME}
        self._numbers = set(self.roles.numbers)
        self._in_use = {*self.roles.ranked_columns, self.roles.row_id}
        self._group_by = dataset.ranking.group_by

    def entities(self, alert: Alert) -> list[tuple[str, ...]]:
        return entities_of(alert, self.roles, self._group_by)

    def summary(self, alert: Alert) -> Summary:
        cells, roles = alert.cells, self.roles
        names = [entity for entity in self.entities(alert) if entity] or [self._stand_in(alert)]
        who, *others = (" · ".join(f"{name} {self._text(name, cells)}" for name in entity) for entity in names)
        if alert.start and alert.end and alert.start != alert.end:
            when = _span(localtime(alert.start), localtime(alert.end))
        else:
            when = self._text(roles.time, cells) if roles.time else ""
        amount = self._text(roles.amount, cells) if roles.amount else ""
        return Summary(who or f"Row {alert.row:,}", others[:OTHER_ENTITIES], when, amount)

    def reasons(self, alert: Alert) -> list[dict]:
        return [self.mask.reason(reason, alert.cells) for reason in alert.reasons]

    def fields(self, cells: Mapping[str, Cell], names: Sequence[str]) -> list[Field]:
        return [Field(name, self._text(name, cells), name in self._numbers) for name in names]

    def in_reading_order(self, named: Sequence[str]) -> list[str]:
        """The same for every alert, unless the row is so wide that the reasons' columns would be lost in it."""
        leading = named if len(self.names) > COLUMNS_IN_VIEW else ()
        return sorted(self.names, key=lambda name: (name not in leading, name not in self._in_use))

    def beside(self, entity: Sequence[str], named: Sequence[str]) -> list[str]:
        """The columns that best tell one of an entity's rows from another, in the file's order."""
        roles = self.roles
        names = (roles.time, roles.amount, *named, *roles.entities, *roles.categories, *roles.measures)
        chosen = list(dict.fromkeys(name for name in names if name not in (None, *entity)))[:NEIGHBOUR_COLUMNS]
        return [name for name in self.names if name in chosen]

    def _stand_in(self, alert: Alert) -> tuple[str, ...]:
        """What names a row that has no entity: a lone series' odd reading, or else the row's id."""
        if self.roles.series:
            return tuple(name for name in (*named_columns(alert), *self.roles.numbers) if name in self._numbers)[:1]
        return (self.roles.row_id,) if self.roles.row_id else ()

    def _text(self, name: str, cells: Mapping[str, Cell]) -> str:
        value = self.mask.value(name, cells.get(name))
        if value is None:
            return ""
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, str):
            return _time_or_text(value) if name in self._times else value
        if name == self.roles.amount and value == round(value, 2) and abs(value) < 10**SHOWN_DIGITS:
            return f"{value:,.2f}" if isinstance(value, float) else f"{value:,}"
        grouping = "," if name in self._numbers else ""
        return f"{value:{grouping}}" if isinstance(value, int) else f"{value:{grouping}.{SHOWN_DIGITS}g}"


def _time(moment: datetime) -> str:
    return format_time(moment, f"{DATE}, H:i:s" if moment.second else f"{DATE}, H:i")


def _span(start: datetime, end: datetime) -> str:
    clock = "H:i:s" if start.second or end.second else "H:i"
    closing = clock if start.date() == end.date() else f"{DATE}, {clock}"
    return f"{format_time(start, f'{DATE}, {clock}')} to {format_time(end, closing)}"


def _time_or_text(text: str) -> str:
    """An alert keeps its cells as served, which may be from before the column was read as a time."""
    try:
        return _time(datetime.fromisoformat(text))
    except ValueError:
        return text
