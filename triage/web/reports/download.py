"""A report's figures as one CSV file."""

from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from typing import Any

from django.http import HttpResponseBase

from detection.evaluation.basis import Basis
from detection.evaluation.intervals import Estimate, Range
from detection.money import Money
from detection.tables.export import Cell, ExportFormat
from triage.downloads import table_response

UNNAMED = ("tally", "totals", "scorecard")
"""Parts whose figures need no prefix in a column's name."""


def figures_csv(name: str, basis: Basis, tables: Mapping[str, Iterable[Any]]) -> HttpResponseBase:
    """Rows are dataclasses or dicts. The first column names each row's table, and the basis comes first."""
    rows = [{"table": table} | _cells(row) for table, body in {"basis": [basis], **tables}.items() for row in body]
    header = list(dict.fromkeys(column for row in rows for column in row))
    return table_response(name, ExportFormat.CSV, header, ([row.get(column) for column in header] for row in rows))


def _cells(row: Any, prefix: str = "") -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for name, value in (row if isinstance(row, Mapping) else _figures_of(row)).items():
        column = prefix + name
        if isinstance(value, Estimate | Range):
            cells |= _cells({name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}, prefix)
        elif isinstance(value, Money):
            for currency, amount in (value.by_currency or {"": 0}).items():
                cells[f"{column}_{currency}" if currency else column] = amount
        elif is_dataclass(value) or isinstance(value, Mapping):
            cells |= _cells(value, prefix if name in UNNAMED else f"{column}_")
        elif not isinstance(value, tuple):
            cells[column] = "unknown" if value is None else value
    return cells


def _figures_of(record: Any) -> dict[str, Any]:
    """Its fields, and what it works out from them: the same attributes that the pages and the API read."""
    derived = [name for name, member in vars(type(record)).items() if isinstance(member, property)]
    return vars(record) | {name: getattr(record, name) for name in derived if not name.startswith("_")}
