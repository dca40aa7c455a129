"""Keeping a dataset's own copy of its formulas, and its alerts' cells, in step with its derived columns."""

from collections.abc import Collection
from typing import Any

from detection.currencies import unit_of
from detection.tables.added_columns import Definition, Definitions, LookupShape
from detection.tables.roles import Role, Roles
from triage.domain.core.locks import locked
from triage.domain.store.storage.rows import Cell, fetch_rows
from triage.models import Alert, Dataset, NamedList
from triage.models.datasets import DEFINITIONS

ALERTS_AT_ONCE = 500


def note_definitions(dataset: Dataset) -> set[str]:
    """Returns the added columns whose values have changed, or that have gone. Call it under the lock."""
    dataset.refresh_from_db()
    before = dataset.added.usable
    columns = {each.name: Definition(each.formula, Role(each.role)) for each in dataset.derived_columns.all()}
    tables = NamedList.objects.usable_in(dataset).exclude(key="") if columns else ()
    shapes = {each.name: LookupShape(each.pk, each.types, each.corrections) for each in tables}
    dataset.added_columns = DEFINITIONS.dump_python(Definitions(columns, shapes), mode="json", exclude_defaults=True)
    dataset.save(update_fields=["added_columns"])
    after = dataset.added.usable
    return {name for name in before if name not in after or after[name].basis != before[name].basis}


def money_in(cells: dict[str, Cell], roles: Roles) -> dict[str, Any]:
    """An alert's fields by which reports add it up."""
    return {"amount": cells.get(roles.amount or ""), "currency": unit_of(cells.get(roles.currency or ""))}


def restate_alerts(dataset: Dataset, outdated: Collection[str] = ()) -> None:
    """Give alerts the added cells that they lack or that are outdated, and their amounts as the roles now have them."""
    alerts, last = Alert.with_withdrawn.filter(dataset=dataset).only("key", "cells", "amount", "currency"), 0
    while True:
        with locked(dataset):
            if not (batch := list(alerts.filter(pk__gt=last).order_by("pk")[:ALERTS_AT_ONCE])):
                return
            dataset.refresh_from_db()
            Alert.with_withdrawn.bulk_update(_restated(dataset, batch, outdated), ["cells", "amount", "currency"])
        last = batch[-1].pk


def _restated(dataset: Dataset, alerts: list[Alert], outdated: Collection[str]) -> list[Alert]:
    added, roles, changed = dataset.added.usable, dataset.roles, []
    rows = fetch_rows(dataset, [alert.key for alert in alerts]) if added else {}
    for alert in (alert for alert in alerts if alert.cells):
        cells = {name: cell for name, cell in alert.cells.items() if name not in outdated}
        if row := rows.get(alert.key):
            cells |= {name: row.cells[name] for name in added if name not in cells}
        has_amount = isinstance(cells.get(roles.amount or ""), int | float)
        fields = {"cells": cells} | (money_in(cells, roles) if has_amount else {})
        if any(getattr(alert, name) != value for name, value in fields.items()):
            vars(alert).update(fields)
            changed.append(alert)
    return changed
