"""Keeping a dataset's own copy of its formulas, and its alerts' cells, in step with its derived columns."""

from collections.abc import Collection
from typing import Any

from detection.currencies import unit_of
from detection.tables.added_columns import Definition, Definitions, LookupShape
from detection.tables.roles import Role, Roles
from triage.domain.core.locks import locked
from triage.domain.store.storage.rows import Cell, read_keys, rows_to_show
from triage.domain.store.storage.segments import ORIGIN
from triage.models import Alert, Dataset, NamedList
from triage.models.bulk import save_fields
from triage.models.datasets import DEFINITIONS

ALERTS_AT_ONCE = 5000
"""More are restated sooner, and hold the lock for longer."""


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
    alerts = Alert.with_withdrawn.only("key", "cells", "amount", "currency")
    # In this order, a batch's rows lie together in the store.
    ids = list(alerts.filter(dataset=dataset).order_by("key").values_list("pk", flat=True))
    for start in range(0, len(ids), ALERTS_AT_ONCE):
        with locked(dataset):
            dataset.refresh_from_db()
            batch = [alert for alert in alerts.filter(id__among=ids[start : start + ALERTS_AT_ONCE]) if alert.cells]
            save_fields(_restated(dataset, batch, outdated), ["cells", "amount", "currency"])


def _restated(dataset: Dataset, alerts: list[Alert], outdated: Collection[str]) -> list[Alert]:
    added, roles, changed = dataset.added.usable, dataset.roles, []
    lacking = [alert.key for alert in alerts if outdated or added.keys() - alert.cells.keys()]
    rows = rows_to_show(read_keys(dataset, lacking, [ORIGIN, *added]), dataset) if added and lacking else {}
    for alert in alerts:
        cells = {name: cell for name, cell in alert.cells.items() if name not in outdated}
        if row := rows.get(alert.key):
            cells |= {name: row.cells[name] for name in added if name not in cells}
        has_amount = isinstance(cells.get(roles.amount or ""), int | float)
        fields = {"cells": cells} | (money_in(cells, roles) if has_amount else {})
        if any(getattr(alert, name) != value for name, value in fields.items()):
            vars(alert).update(fields)
            changed.append(alert)
    return changed
