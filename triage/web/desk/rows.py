"""A row in words: who, when and how much, and each cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.dateformat import format as format_time
from django.utils.text import Truncator
from django.utils.timezone import localtime

from detection.currencies import unit_of
from detection.money import written
from detection.ranking.settings import RankingSettings
from detection.reasons import Picture
from detection.tables.names import is_year_or_id
from detection.tables.table import ColumnType
from detection.wording import number
from triage.domain.desk.entities.peers import naming_columns
from triage.domain.desk.review.precedents import entities_of, named_columns
from triage.domain.desk.review.standing import ListedRow
from triage.domain.desk.review.typed_search import SHOWN_DIGITS
from triage.domain.store.privacy.entities import Entity
from triage.domain.store.privacy.reader import Cell
from triage.domain.store.privacy.shown import Shown
from triage.models import Alert, Dataset

NEIGHBOUR_COLUMNS = 6
COLUMNS_IN_VIEW = 16
TABLE_COLUMNS = 40
LONGEST_TITLE = 80
DATE = "D j M Y"


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    """What the team calls the column."""
    text: str
    is_number: bool
    link: str
    """To the entity's page, if it is one."""


@dataclass(frozen=True)
class Summary:
    who: str
    entities: list[Field]
    """The one that the alert is most about comes first."""
    when: str
    amount: str
    amount_label: str
    alert: Shown


@dataclass(frozen=True)
class Table:
    header: list[Field]
    lines: list[tuple[ListedRow, list[Field]]]


class RowLayout:
    """How one dataset's rows are shown. It is given cells as their reader may see them."""

    def __init__(self, dataset: Dataset) -> None:
        self.roles = dataset.roles
        self._currencies = _currency_columns(dataset)
        self.names = list(dataset.column_types)
        self._times = set(dataset.columns_of_type(ColumnType.TIME))
        self._numbers = set(self.roles.numbers)
        self._in_use = {*self.roles.ranked_columns, self.roles.row_id}
        self._dataset = dataset
        self._ranking = dataset.ranking

    def entities(self, alert: Alert) -> list[tuple[str, ...]]:
        return entities_of(alert, self.roles, self._ranking.grouped_entity)

    def summary(self, alert: Alert) -> Summary:
        shown, roles = Shown(alert), self.roles
        cells = shown.cells
        entities = [entity for entity in self.entities(alert) if entity and self._can_name_alerts(entity)]
        if shown.start and shown.end and shown.start != shown.end:
            when = written_span(shown.start, shown.end)
        else:
            when = self._text(roles.time, cells) if roles.time else ""
        if alert.is_outage:
            return Summary("Rows stopped coming", [], when, "", "", shown)
        linked = self.fields(cells, [name for entity in entities for name in entity], alert.key)
        who = " · ".join(f"{field.label} {field.text}" for field in linked[: len(entities[0])]) if entities else ""
        return Summary(who or self._event(alert, cells), linked, when, *self._figure(shown), shown)

    def fields(self, cells: Mapping[str, Cell], names: Sequence[str], key: int | None = None) -> list[Field]:
        """Given the row's key, its entities are links."""
        return [self.field(key, name, cells) for name in names]

    def field(self, key: int | None, name: str, cells: Mapping[str, Cell]) -> Field:
        is_entity = name in self.roles.entities and cells.get(name) is not None
        link = entity_url(self._dataset.pk, key, name) if is_entity and key is not None else ""
        return Field(name, self.label(name), self._text(name, cells), name in self._numbers, link)

    def label(self, name: str) -> str:
        return label_of(self._ranking, name)

    def entity(self, entity: Entity) -> Field:
        return self.field(entity.key, entity.column, {entity.column: entity.value})

    def table(self, rows: Sequence[ListedRow], names: Sequence[str] | None = None) -> Table:
        names = self.leading(TABLE_COLUMNS) if names is None else names
        return Table(self.fields({}, names), [(each, self.fields(each.row.cells, names, each.key)) for each in rows])

    def leading(self, count: int) -> list[str]:
        """So many columns in the file's order, and the time and amount. Those not in use are left out first."""
        roles = self.roles
        chosen = {*self.in_reading_order(())[:count], roles.time, roles.amount}
        return [name for name in self.names if name in chosen]

    def in_reading_order(self, named: Sequence[str]) -> list[str]:
        """The same for every alert, unless the row is so wide that the reasons' columns would be lost in it."""
        leading = named if len(self.names) > COLUMNS_IN_VIEW else ()
        return sorted(self.names, key=lambda name: (name not in leading, name not in self._in_use))

    def beside(self, entity: Sequence[str], named: Sequence[str]) -> list[str]:
        """The columns that best tell one of an entity's rows from another. The first are those that fit a phone."""
        roles = self.roles
        names = (roles.time, roles.amount, *named, *roles.entities, *roles.categories, *roles.measures)
        chosen = list(dict.fromkeys(name for name in names if name not in (None, *entity)))[:NEIGHBOUR_COLUMNS]
        in_file_order = [name for name in self.names if name in chosen]
        return sorted(in_file_order, key=lambda name: name not in (roles.time, roles.amount))

    def _figure(self, alert: Shown) -> tuple[str, str]:
        """The row's amount, or for an episode the figure that its first reason tells, with its column's label."""
        if not self.roles.series:
            name = self.roles.amount
            return (self._text(name, alert.cells), self.label(name)) if name else ("", "")
        first = next(iter(alert.reasons), None)
        if not (first and first.columns) or first.actual is None:
            return "", ""
        label = "Increase of " * (first.picture == Picture.RATE) + self.label(first.columns[0])
        return number(first.actual, first.expected), label

    def _can_name_alerts(self, entity: Sequence[str]) -> bool:
        is_actor = entity[0] == self._ranking.grouped_entity
        return self.roles.series or is_actor or entity[0] in naming_columns(self._dataset)

    def _event(self, alert: Alert, cells: Mapping[str, Cell]) -> str:
        """What names an alert that no entity does: a lone series' odd measure, or else the row's text or id."""
        roles = self.roles
        if roles.series:
            measures = [name for name in (*named_columns(alert), *roles.numbers) if name in self._numbers]
            return self.label(measures[0]) if measures else f"Row {alert.row}"
        if text := next(filter(None, (self._text(name, cells) for name in roles.texts)), ""):
            return Truncator(" ".join(text.split())).chars(LONGEST_TITLE)
        return f"{self.label(roles.row_id)} {self._text(roles.row_id, cells)}" if roles.row_id else f"Row {alert.row}"

    def _text(self, name: str, cells: Mapping[str, Cell]) -> str:
        value = cells.get(name)
        if value is None:
            return ""
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, str):
            return _time_or_text(value) if name in self._times else value
        if currency := unit_of(cells.get(self._currencies.get(name) or "")):
            return written(value, currency)
        if name == self.roles.amount and value == round(value, 2) and abs(value) < 10**SHOWN_DIGITS:
            return f"{value:,.2f}" if isinstance(value, float) else f"{value:,}"
        grouping = "," if name in self._numbers and not is_year_or_id(name) else ""
        return f"{value:{grouping}}" if isinstance(value, int) else f"{value:{grouping}.{SHOWN_DIGITS}g}"


def _currency_columns(dataset: Dataset) -> dict[str | None, str | None]:
    """By column of amounts. One that has been converted is still shown in its own currency."""
    own, roles = dataset.file_roles, dataset.roles
    columns = {roles.amount: roles.currency}
    if roles.amount in dataset.added.converted_from(own.currency):
        inputs = dataset.added.usable[roles.amount].formula.columns
        columns |= {own.amount: own.currency} if own.amount in inputs else {}
    return columns


def label_of(words: RankingSettings, name: str) -> str:
    """What the team calls a column, with its unit."""
    unit = words.units.get(name)
    return words.display_names.get(name, name) + (f" ({unit})" if unit else "")


def entity_url(dataset_id: int, key: int, column: str) -> str:
    return f"{reverse('entity', args=[dataset_id, key])}?{urlencode({'column': column})}"


def written_time(moment: datetime) -> str:
    """Midnight is left out, since it is all that a column of dates has."""
    if moment.time() == time.min:
        return format_time(moment, DATE)
    return format_time(moment, f"{DATE}, H:i:s" if moment.second else f"{DATE}, H:i")


def written_span(start: datetime, end: datetime) -> str:
    start, end = localtime(start), localtime(end)
    if start == end:
        return written_time(start)
    clock = "H:i:s" if start.second or end.second else "H:i"
    closing = clock if start.date() == end.date() else f"{DATE}, {clock}"
    return f"{format_time(start, f'{DATE}, {clock}')} to {format_time(end, closing)}"


def _time_or_text(text: str) -> str:
    """An alert keeps its cells as served, which may be from before the column was read as a time."""
    try:
        return written_time(datetime.fromisoformat(text))
    except ValueError:
        return text
