"""The table in which columns' types and roles are shown and corrected. An unchanged choice is sent as a blank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc
from django.http import QueryDict
from django.utils.timezone import localtime

from detection.tables.choices import Choices
from detection.tables.names import is_year_or_id, name_key
from detection.tables.outcomes import MOST_LABEL_VALUES, LabelValue, label_values
from detection.tables.roles import Role, Roles
from detection.tables.table import Column, ColumnType
from triage.domain.store.privacy.reader import reader_of
from triage.models import Dataset
from triage.web.uploads.meanings import read_meanings

SHOWN_COLUMNS = 100
"""A wider file gets a search box. Each column costs the page two menus."""
EXAMPLES = 3

ROLE_NAMES = {
    Role.TIME: "Time",
    Role.OTHER_TIME: "Other time",
    Role.ENTITY: "Entity",
    Role.AMOUNT: "Amount",
    Role.CURRENCY: "Currency",
    Role.MEASURE: "Measure",
    Role.CATEGORY: "Category",
    Role.TEXT: "Text",
    Role.REFERENCE: "Reference",
    Role.ROW_ID: "Row id",
    Role.LABEL: "Known label",
    Role.SCORE: "Outside score",
    Role.OTHER_SCORE: "Other outside score",
    Role.SCORE_REASONS: "Outside score's reasons",
    Role.IGNORED: "Ignored",
}
TYPE_NAMES = {
    ColumnType.NUMBER: "Number",
    ColumnType.TIME: "Date or time",
    ColumnType.BOOLEAN: "Yes or no",
    ColumnType.TEXT: "Text",
}
KIND_NAMES = {
    "records": "Separate events or records",
    "series": "Regular readings, one series for each entity",
    "ledger": "A ledger: booked payments, for an auditor's checks",
}


@dataclass(frozen=True)
class Menu:
    field: str
    options: list[tuple[str, str, bool]]
    """The value, the label, and whether it is selected."""
    label: str


@dataclass(frozen=True)
class Line:
    position: int
    name: str
    type: Menu
    role: Menu
    examples: list[str]
    blank_share: float
    note: str
    is_ignored: bool


@dataclass(frozen=True)
class ColumnTable:
    lines: list[Line]
    total: int
    is_searchable: bool
    unseen: list[tuple[str, str]]
    """Choices about columns that are not shown, as hidden fields."""
    roles: Roles
    kind: Menu
    label_values: list[LabelValue]


def read_choices(data: QueryDict) -> Choices:
    def sent(prefix: str) -> dict[str, str]:
        return {field.removeprefix(prefix): str(data[field]) for field in data if field.startswith(prefix)}

    kind = data.get("rows_are")
    return Choices(
        types={name: ColumnType(value) for name, value in sent("type:").items() if value in TYPE_NAMES},
        roles={name: Role(value) for name, value in sent("role:").items() if value in ROLE_NAMES},
        series=kind == "series" if kind in KIND_NAMES else None,
        ledger=kind == "ledger" if kind in KIND_NAMES else None,
        meanings=read_meanings(data),
    )


def column_table(
    columns: Sequence[Column],
    values: pa.Table,
    roles: Roles,
    choices: Choices,
    notes: Mapping[str, str],
    search: str,
    dataset: Dataset,
) -> ColumnTable:
    reader = reader_of(dataset)
    found = [(i, c) for i, c in enumerate(columns) if not search.strip() or name_key(search) in name_key(c.name)]
    if len(found) > SHOWN_COLUMNS:
        found.sort(key=lambda pair: roles.role_of(pair[1].name) is Role.MEASURE)
    lines = []
    for position, column in found[:SHOWN_COLUMNS]:
        name, role = column.name, roles.role_of(column.name)
        kind = choices.needed_types.get(name, column.type)
        examples = pc.unique(values[name].drop_null()[:200])[:EXAMPLES].to_pylist()
        lines.append(
            Line(
                position,
                name,
                _menu(f"type:{name}", TYPE_NAMES, kind, name in choices.types),
                _menu(f"role:{name}", ROLE_NAMES, choices.roles.get(name, role), name in choices.roles),
                [_shown(name, reader.value(name, value)) for value in examples],
                values[name].null_count / max(len(values), 1),
                notes.get(name, "") if role is Role.IGNORED else "",
                role is Role.IGNORED,
            )
        )
    hidden = {column.name for column in columns} - {line.name for line in lines}
    unseen = [(f"type:{name}", kind.value) for name, kind in choices.types.items() if name in hidden]
    unseen += [(f"role:{name}", role.value) for name, role in choices.roles.items() if name in hidden]
    kinds = _menu("rows_are", KIND_NAMES, kind_of_rows(roles), choices.series is not None)
    shown_values = label_values(values, roles)[:MOST_LABEL_VALUES] if roles.label else []
    is_wide = len(columns) > SHOWN_COLUMNS
    return ColumnTable(lines, len(columns), is_wide, unseen, roles, kinds, shown_values)


def kind_of_rows(roles: Roles) -> str:
    return "series" if roles.series else "ledger" if roles.ledger else "records"


def _menu(field: str, names: Mapping, current: str, is_chosen: bool) -> Menu:
    options = [
        ("" if value == current and not is_chosen else value, name, value == current) for value, name in names.items()
    ]
    return Menu(field, options, names[current])


def _shown(name: str, value: object) -> str:
    """As it was read, in a form that shows a misreading: months by name, numbers with their grouping."""
    match value:
        case datetime():
            return f"{localtime(value).day} {localtime(value):%b %Y %H:%M}".removesuffix(" 00:00")
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{value:.12g}" if is_year_or_id(name) else f"{value:,.12g}"
        case _:
            return str(value)[:80]
